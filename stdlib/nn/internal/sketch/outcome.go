package sketch

import (
	"math"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// Contents copies a buffer.
func Contents(b ir.Buffer) []float32 {
	values := make([]float32, b.Len())
	b.Read(values)
	return values
}

// Outcome runs a plan, returns what it assigned, and undoes that.
func Outcome(t *testing.T, program ir.Program, plan ir.Plan) (results [][]float32) {
	t.Helper()
	for _, a := range program.Assignments {
		defer a.Buffer.Write(Contents(a.Buffer))
	}
	if err := plan.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, a := range program.Assignments {
		results = append(results, Contents(a.Buffer))
	}
	return results
}

// OutcomeOn is [Outcome] for a new plan.
func OutcomeOn(t *testing.T, device ir.Device, program ir.Program, options ir.Options) [][]float32 {
	t.Helper()
	plan := must(device.Compile(program, options))
	defer plan.Close()
	return Outcome(t, program, plan)
}

// Compare allows an error of 1e-4 of the largest value.
func Compare(t *testing.T, what string, got, want [][]float32) {
	t.Helper()
	CompareWithin(t, what, got, want, 1e-4)
}

// CompareWithin allows an error of some share of the largest value.
func CompareWithin(t *testing.T, what string, got, want [][]float32, share float64) {
	t.Helper()
	for i := range want {
		scale := max(1, slices.Max(want[i]), -slices.Min(want[i]))
		for j, value := range want[i] {
			if !(math.Abs(float64(got[i][j]-value)) <= share*float64(scale)) {
				t.Errorf("%s: value %d of result %d is %g, want %g", what, j, i, got[i][j], value)
				return
			}
		}
	}
}
