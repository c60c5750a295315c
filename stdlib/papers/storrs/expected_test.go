package storrs_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/papers/internal/papertest"
	"github.com/sheen-lab/sheen/stdlib/papers/storrs"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A reanalysis collects numbers under the keys of expected.json.
type reanalysis struct {
	*storrs.Data
	t      *testing.T
	values map[string]float64
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

// record keeps a column's value in each row, under a key in which {name} stands for another column.
func (r reanalysis) record(results *table.Table, key, column string) {
	for i := range results.Len() {
		row := results.Row(i)
		name := placeholder.ReplaceAllStringFunc(key, func(p string) string { return row.Text(strings.Trim(p, "{}")) })
		if _, twice := r.values[name]; twice {
			r.t.Errorf("%s was computed twice", name)
		}
		r.values[name] = row.Float(column)
	}
}

// recordTest keeps the parts of a t test, under a key in which * stands for each part's name.
func (r reanalysis) recordTest(test *table.Table, key, interval string) {
	for part, column := range map[string]string{"t": "t", "p": "p", "d": "d", interval + "_low": "low", interval + "_high": "high"} {
		r.record(test, strings.Replace(key, "*", part, 1), column)
	}
}

func tolerance(key string, want float64) float64 {
	switch {
	case strings.Contains(key, "_boot_") || key == "exp4_r2_logistic_corrected":
		return 0.005
	case want == 0:
		return 1e-9
	}
	return 1e-5 * math.Abs(want)
}

func TestEveryExpectedValueFollowsFromTheRawFiles(t *testing.T) {
	dir := papertest.Outside(t, "data/storrs2021")
	var expected map[string]struct{ Value float64 }
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "expected.json"))), &expected); err != nil {
		t.Fatal(err)
	}
	if len(expected) != 501 {
		t.Fatalf("expected.json has %d values, want 501", len(expected))
	}
	r := reanalysis{must(storrs.Load(dir)), t, map[string]float64{}}
	r.observers()
	r.rankings()
	exp1, exp3, exp4 := r.experiment1(), r.experiment3(), r.experiment4()
	r.overall(exp1, exp3, exp4)
	r.trainingSets(exp1, exp3, exp4)
	for key, want := range expected {
		got, ok := r.values[key]
		if !ok {
			t.Errorf("%s was not computed", key)
		} else if math.IsNaN(got) || math.Abs(got-want.Value) > tolerance(key, want.Value) {
			t.Errorf("%s = %.7g, want %g", key, got, want.Value)
		}
	}
}
