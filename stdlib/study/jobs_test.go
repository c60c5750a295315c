package study

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/data"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func keys(t *testing.T, jobs Jobs) (all []store.Key) {
	for _, d := range must(describe(t.Context(), "/study", jobs)) {
		all = append(all, d.Key)
	}
	return all
}

func TestAGridIsItsLoops(t *testing.T) {
	base := Train("CNN", sample(), nn.Labels("gloss"), models.Kernels(3))
	grid := base.Vary("filters", models.Filters, [][]int{{2}, {3, 4}}).Vary("rate", nn.Rate, 1, 0.5).
		Vary("steps", func(n int) []nn.Option { return []nn.Option{nn.Steps(n)} }, 2.0).Instances(2)
	var loops Jobs
	for _, filters := range [][]int{{2}, {3, 4}} {
		for _, rate := range []float64{1, 0.5} {
			for seed := 1; seed <= 2; seed++ {
				loops = loops.And(Train("CNN", sample(), nn.Labels("gloss"), models.Kernels(3), models.Filters(filters...), nn.Rate(rate), nn.Steps(2), models.Seed(seed)))
			}
		}
	}
	if !slices.Equal(keys(t, grid), keys(t, loops)) {
		t.Error("the grid has other jobs than the loops")
	}
	row := grid.Table().Row(6)
	if got := fmt.Sprint(row.Text("job"), "|", row.Text("filters"), "|", row.Float("rate"), "|", row.Float("instance")); got != "6|3 4|0.5|1" {
		t.Errorf("row 6 is %s", got)
	}
	mixed := base.With("size", 1).And(base.With("size", "large"), base).Table()
	if got := mixed.Col("size").Texts(); !slices.Equal(got, []string{"1", "large", ""}) {
		t.Errorf("a factor of numbers and text is %q", got)
	}
}

func TestMistakesInLists(t *testing.T) {
	for want, mistake := range map[string]func(){
		"not a string":       func() { Train("CNN", sample(), "gloss") },
		"not a <nil>":        func() { Train("CNN", sample(), nil) },
		"are for a notebook": func() { Train("CNN", sample(), Parameter("a", 1)) },
		"not a models":       func() { Notebook("a.ipynb", models.Width(1)) },
		"say what":           func() { small(1).Vary("width", 1, 2) },
		"no values":          func() { small(1).Vary("width", models.Width) },
		"type int, not 1.5":  func() { small(1).Vary("width", models.Width, 1.5) },
		"take one value":     func() { small(1).Vary("regression", models.Regression, true) },
		"cannot be called":   func() { small(1).With("state", 1) },
		"finite number":      func() { small(1).With("rate", math.NaN()) },
		"limit is 100000":    func() { small(1).Instances(1000).Instances(1000) },
		`"a=b" cannot be`:    func() { Parameter("a=b", 1) },
	} {
		func() {
			defer func() { wantError(t, fmt.Errorf("%v", recover()), want) }()
			mistake()
		}()
	}
}

func TestWhatChangesANotebooksJob(t *testing.T) {
	home := t.TempDir()
	path := filepath.Join(home, "job.ipynb")
	code := []string{`file := "a.csv"`, `table.Read(file, table.Skip(1)); table.ReadAll("runs/*.csv"); t.Write("out.csv")`}
	writeNotebook(path, code...)
	for _, name := range []string{"a.csv", "b.csv", "runs/1.csv", "out.csv", "more/c.txt"} {
		writeFile(filepath.Join(home, name), "1")
	}
	jobs := Notebook(path, Reads("more")).Vary("file", "a.csv", "b.csv")
	before := keys(t, jobs)
	for _, c := range []struct {
		change string
		do     func()
		want   [2]bool
	}{
		{"an output file", func() { writeFile(filepath.Join(home, "out.csv"), "2") }, [2]bool{}},
		{"prose", func() {
			content := string(must(os.ReadFile(path)))
			writeFile(path, content[:len(content)-2]+`, {"cell_type": "markdown", "source": ["A", "B"]}]}`)
		}, [2]bool{}},
		{"a file named by a parameter", func() { writeFile(filepath.Join(home, "b.csv"), "2") }, [2]bool{false, true}},
		{"a new match of a pattern", func() { writeFile(filepath.Join(home, "runs/2.csv"), "1") }, [2]bool{true, true}},
		{"a declared folder", func() { writeFile(filepath.Join(home, "more/c.txt"), "2") }, [2]bool{true, true}},
		{"code", func() { writeNotebook(path, append(code, "1")...) }, [2]bool{true, true}},
	} {
		c.do()
		after := keys(t, jobs)
		if got := [2]bool{after[0] != before[0], after[1] != before[1]}; got != c.want {
			t.Errorf("after a change to %s the jobs differ: %v", c.change, got)
		}
		before = after
	}
}

func TestWhatANotebookFetches(t *testing.T) {
	code := must(readCode(writeNotebook(filepath.Join(t.TempDir(), "job.ipynb"), `set := "one"`,
		"%time\nmust(data.Fetch(ctx, set)) // data.Fetch(ctx, \"comment\")\ndata.Fetch(ctx, \"a\"+set)",
		"render.FetchProbes(ctx,\n\"sky\", `lab`,\n)\nrender.FetchProbes(ctx)", `must(data.Zenodo(ctx, "123")).Read(ctx, "x.csv"); models.Pretrained(ctx, "VGG16", shape))))`)))
	want := needs{dataSets: []string{"two", "vgg16"}, probes: append([]string{"sky", "lab"}, data.ProbeNames()...), records: []string{"123"}, members: []string{"x.csv"}}
	if got := code.needs(map[string]string{"set": "two"}); !reflect.DeepEqual(got, want) {
		t.Errorf("it needs %q", got)
	}
}

func TestReportOutsideAStudy(t *testing.T) {
	t.Setenv(store.JobVariable, "")
	t.Chdir(t.TempDir())
	if rows := must(Report("accuracy", 0.5, "kind", "a")); rows.Value("accuracy") != 0.5 || rows.Row(0).Text("kind") != "a" || must(Report(struct{ *table.Table }{rows})).String() != rows.String() {
		t.Errorf("the rows are %v", rows)
	}
	for _, bad := range [][]any{nil, {"a"}, {1, 2}, {"a", []int{1}}, {"a", 1, "a", 2}, {(*table.Table)(nil)}} {
		if _, err := Report(bad...); err == nil {
			t.Errorf("%v was taken", bad)
		}
	}
	if len(must(os.ReadDir("."))) > 0 || Path("a.png") != "a.png" {
		t.Error("a report outside a study has an effect")
	}
}
