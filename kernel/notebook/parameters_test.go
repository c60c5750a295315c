package notebook_test

import (
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/kernel/notebook"
)

const parametersCell = `import "time"

func helper() { inner := 1 }

scale := "laptop" // or "test"; or "paper"
n, rate := 10*1000, 1e-3
seed := uint8(1)
var verbose bool
var (
	gain float32 = 2
)
const width = 1.5
const depth int = 3
twice := 2 * n
wait := time.Second
sizes := []int{
	1, 2,
}
for i := 0; i < n; i++ { local := i }
last := true`

func withParameters() *notebook.Notebook {
	return tag(notebook.New("before", parametersCell, "after"), 1, "parameters")
}

func TestParameterNames(t *testing.T) {
	want := []string{"depth", "gain", "last", "n", "rate", "scale", "seed", "sizes", "twice", "verbose", "wait", "width"}
	if got, err := withParameters().ParameterNames(); !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, broken := range []string{"}", "x := (", "x := `", "var"} {
		_, err := tag(notebook.New(broken), 0, "parameters").ParameterNames()
		wantError(t, err, `the cell tagged "parameters", line 1`)
	}
}

func TestValuesBecomeLiteralsOfDeclaredType(t *testing.T) {
	for parameter, want := range map[notebook.Parameter]string{
		{Name: "scale", Value: "test"}:               `scale = "test"`,
		{Name: "scale", Value: "12"}:                 `scale = "12"`,
		{Name: "scale", Value: "\"; os.Exit(1)\n//"}: `scale = "\"; os.Exit(1)\n//"`,
		{Name: "n", Value: "010"}:                    `n = 10`,
		{Name: "twice", Value: "-4"}:                 `twice = -4`,
		{Name: "rate", Value: "2"}:                   `rate = 2.0`,
		{Name: "gain", Value: "1e-9"}:                `gain = 1e-09`,
		{Name: "seed", Value: "255"}:                 `seed = 255`,
		{Name: "verbose", Value: "True"}:             `verbose = true`,
		{Name: "width", Value: "2"}:                  `const width = 2.0`,
		{Name: "depth", Value: "2"}:                  `const depth int = 2`,
	} {
		book := withParameters()
		check(t, book.SetParameters([]notebook.Parameter{parameter}))
		if got := book.Cells[2].Source(); got != want || book.Cells[3].Source() != "after" {
			t.Errorf("%q gives %s, want %s", parameter, got, want)
		}
	}
}

func TestRefusesValuesOfAnotherType(t *testing.T) {
	for parameter, want := range map[notebook.Parameter]string{
		{Name: "n", Value: "1.5"}:        "its type, int",
		{Name: "n", Value: "os.Exit(1)"}: "its type, int",
		{Name: "seed", Value: "256"}:     "its type, uint8",
		{Name: "seed", Value: "-1"}:      "its type, uint8",
		{Name: "rate", Value: "NaN"}:     "its type, float64",
		{Name: "gain", Value: "1e99"}:    "its type, float32",
		{Name: "verbose", Value: "yes"}:  "its type, bool",
		{Name: "sizes", Value: "1"}:      "plain string, number or bool",
		{Name: "wait", Value: "1s"}:      "plain string, number or bool",
		{Name: "inner", Value: "1"}:      "declares it",
	} {
		wantError(t, withParameters().SetParameters([]notebook.Parameter{parameter}), want)
	}
}

func TestSecondInjectionReplacesFirst(t *testing.T) {
	book := withParameters()
	check(t, book.SetParameters([]notebook.Parameter{{Name: "n", Value: "1"}}))
	book = decode(t, encode(t, book))
	check(t, book.SetParameters([]notebook.Parameter{{Name: "n", Value: "2"}, {Name: "last", Value: "false"}}))
	if len(book.Cells) != 4 || book.Cells[2].Source() != "n = 2\nlast = false" {
		t.Errorf("got %s", encode(t, book))
	}
}
