package fig

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"
)

func TestDistributionsAgreeWithNumPyAndSciPy(t *testing.T) {
	var cases []struct {
		Count, Bins                                      int
		SecondEdge                                       float64
		FirstCounts, Seven, Density, Box, Interval, Band []float64
	}
	content, err := os.ReadFile("testdata/reference.json")
	if err != nil || json.Unmarshal(content, &cases) != nil || len(cases) == 0 {
		t.Fatal("cannot read the reference:", err)
	}
	for _, want := range cases {
		check := func(name string, tolerance float64, want []float64, got ...float64) {
			t.Helper()
			if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance*math.Abs(b) }) {
				t.Errorf("%s: got %v, want %v", name, got, want)
			}
		}
		values := indices(want.Count)
		for i, step := range values {
			values[i] = math.Exp(math.Sin(step) + math.Sin(0.37*step) + math.Cos(1.91*step))
		}
		heights := func(f *Figure) (counts []float64, secondEdge float64) {
			outline := pointsOf(chartOf(t, f).panels[0], barShape)
			for i := 1; i < len(outline)-1; i += 2 {
				counts = append(counts, outline[i][vertical])
			}
			return counts, outline[2][horizontal]
		}
		counts, secondEdge := heights(Values(values))
		check("bins", 1e-12, []float64{float64(want.Bins), want.SecondEdge}, float64(len(counts)), secondEdge)
		check("counts", 0, want.FirstCounts, counts[:min(5, len(counts))]...)
		counts, _ = heights(Values(values).Histogram(Bins(7)))
		check("seven bins", 0, want.Seven, counts...)

		_, density, _ := layer{}.kernelDensity(values, 0)
		check("density", 2e-4, want.Density, density[0], density[len(density)-1])
		b := boxOf(values)
		check("box", 1e-12, want.Box, b.low, b.lower, b.median, b.upper, b.high)
		ends := pointsOf(chartOf(t, Values(values).MeanCI()).panels[0], whiskerShape)
		check("interval", 1e-8, want.Interval, ends[0][vertical], ends[1][vertical])
		band := pointsOf(chartOf(t, XY(indices(want.Count), values).Fit(Band())).panels[0], bandShape)
		check("band", 1e-8, want.Band, band[0][vertical], band[len(band)-1][vertical])
	}
}

func TestWholeNumbersGetABinEach(t *testing.T) {
	got := pointsOf(chartOf(t, Values([]int{1, 3, 3})).panels[0], barShape)
	if want := []point{{0.5, 0}, {0.5, 1}, {1.5, 1}, {1.5, 0}, {2.5, 0}, {2.5, 2}, {3.5, 2}, {3.5, 0}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
