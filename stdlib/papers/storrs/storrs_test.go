package storrs_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/papers/internal/papertest"
	"github.com/sheen-lab/sheen/stdlib/papers/storrs"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func ExampleBesidePaper() {
	ours := table.New(table.Texts("link", "line", "logistic"), table.Numbers("r2", 0.485, 0.656))
	beside, err := storrs.BesidePaper("exp4 links", ours)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(beside)
	// Output:
	// link      statistic  paper   ours
	// line      r2         0.60   0.485
	// logistic  r2         0.74   0.656
}

func TestBesidePaperNamesWhatIsWrong(t *testing.T) {
	ours := table.New(table.Texts("link", "line"))
	for finding, want := range map[string]string{"exp4": `"exp4 links"`, "exp4 links": `no column "r2"`} {
		if _, err := storrs.BesidePaper(finding, ours); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}

func TestPrintedNumbersOccurInThePaper(t *testing.T) {
	paper := papertest.Text(t, "papers/storrs2021.txt")
	ofTheirCode := papertest.Text(t, "methods/storrs.md") + papertest.Text(t, "methods/storrs-data.md")
	for _, finding := range storrs.Findings() {
		source := paper
		if finding == "comparison models" || finding == "layers" {
			source = ofTheirCode
		}
		for _, number := range must(storrs.Printed(finding)).Col("paper").Texts() {
			if !strings.Contains(source, number) {
				t.Errorf("%s: the paper has no %s", finding, number)
			}
		}
	}
}

func TestLoadRefusesDamagedData(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "release"), os.DirFS(papertest.Outside(t, "data/storrs2021"))); err != nil {
		t.Fatal(err)
	}
	first := func(pattern string) string {
		return must(filepath.Glob(filepath.Join(dir, "release", "analysis_data", pattern)))[0]
	}
	ratings, sorts := first("psychophysics/expt1/*.csv"), first("psychophysics/expt2/*.csv")
	lines := bytes.SplitAfter(must(os.ReadFile(ratings)), []byte("\n"))
	// Load stops at the first fault, so these go from the last that it would meet to the first.
	for _, damage := range []struct {
		path, want string
		content    []byte
	}{
		{first("*/expt4_images/*skewness*"), "has the shape [50]", must(os.ReadFile(first("*/expt1_images/*skewness*")))},
		{sorts, "not an order", bytes.Replace(must(os.ReadFile(sorts)), []byte("[1, 2, 3, 4, 5]"), []byte("[1, 1, 3, 4, 5]"), 1)},
		{ratings, "same number of trials", bytes.Join(lines[:100], nil)},
	} {
		if err := os.WriteFile(damage.path, damage.content, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := storrs.Load(dir); err == nil || !strings.Contains(err.Error(), damage.want) {
			t.Errorf("got %v, want an error with %q", err, damage.want)
		}
	}
}
