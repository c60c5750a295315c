package search

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func bowl(p Point) float64 { return math.Hypot(p.Float("x1")-0.3, p.Float("x2")-0.6) }

var plane = Space{Real("x", 0, 1).Times(2)}

func TestASeedDecidesASearch(t *testing.T) {
	least := func(options ...Option) string {
		return outcome(must(Minimize(t.Context(), plane, plain(bowl), append([]Option{Trials(14)}, options...)...)))
	}
	if first := least(); first != least() || first == least(Seed(1)) || first == least(Random()) || !strings.HasPrefix(least(Trials(18)), first) {
		t.Errorf("the search is not its seed's:\n%s", first)
	}
	low := must(Minimize(t.Context(), plane, plain(bowl), Trials(14)))
	high := must(Maximize(t.Context(), plane, plain(func(p Point) float64 { return -1024 * bowl(p) }), Trials(14)))
	if high.Best() != low.Best() || high.Score(13) != -1024*low.Score(13) {
		t.Errorf("turned over and in other units, the search\n%v\nis\n%v", low, high)
	}
}

func TestRandomPointsAreEvenOnTheirScales(t *testing.T) {
	space := Space{Real("rate", 1e-4, 1).Log(), Int("width", 1, 64).Log(), Int("depth", -1, 2), Ordered("kernel", 1, 2, 100), Choice("unit", "a", "b")}
	found := must(Minimize(t.Context(), space, plain(func(Point) float64 { return 0 }), Random(), Trials(MaxTrials)))
	for condition, share := range map[string]float64{
		"rate < 0.001": 0.25, "width == 1": math.Log(3) / math.Log(129), "depth == -1": 0.25, "depth == 2": 0.25, "kernel == 100": 1.0 / 3, `unit == "b"`: 0.5,
	} {
		if got := float64(len(found.Which(condition))) / MaxTrials; math.Abs(got-share) > 3.5*math.Sqrt(share*(1-share)/MaxTrials) {
			t.Errorf("%s in %v of the trials, and not %v", condition, got, share)
		}
	}
}

func randomSpace(random *rand.Rand) (space Space) {
	for i := range 1 + random.IntN(4) {
		name, low := fmt.Sprintf("%c", 'a'+i), 1+random.IntN(5)
		space = append(space, []Variable{
			Real(name, -1e9, 1e-3), Real(name, 1e-200, 1e15).Log(), Int(name, -low, low-1), Int(name, low, low+random.IntN(9)).Log(),
			Ordered(name, 0.5, 2), Choice(name, []string{"x", "y", "z"}[:1+low%3]...),
		}[random.IntN(6)].Times(1+random.IntN(2)))
	}
	return space
}

func TestAnyScoresGiveNewPointsInTheSpace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for seed := range 60 {
		kinds := [][]float64{{1}, {math.NaN()}, {0, 0, 0, 0, 1}, {1e308, -1e308, 0}, {1e-320, 0}, {1, 2, 3, 1e300, math.Inf(-1)}, {1, 1 + 1e-13}}[seed%7]
		space := randomSpace(random)
		found := must(Minimize(t.Context(), space, plain(func(Point) float64 { return kinds[random.IntN(len(kinds))] }), Trials(12), Starts(1+seed%5), Seed(seed)))
		axes, seen := must(space.layOut()).axes, map[string]bool{}
		for _, trial := range found.trials {
			seen[fmt.Sprint(trial.values)] = axes.Hold(trial.values)
		}
		if len(seen) != int(min(12, axes.Size())) || strings.Contains(fmt.Sprint(seen), "false") || found.Table().Len() != len(seen) {
			t.Fatalf("the space\n%v\ngives\n%v", space, found)
		}
	}
}

func TestTrialsInFlightRunTogether(t *testing.T) {
	var together sync.WaitGroup
	var running atomic.Int32
	together.Add(3)
	found := must(Minimize(t.Context(), plane, func(p Point) (float64, error) {
		defer running.Add(-1)
		if running.Add(1) > 3 {
			return 0, errors.New("too many at once")
		}
		if p.Trial() < 3 {
			together.Done()
			together.Wait()
		}
		return bowl(p), nil
	}, InFlight(3), Trials(20)))
	if len(found.Which(`state == "done"`)) != 20 {
		t.Error(found)
	}
}

func TestAnEndedSearchKeepsItsTrials(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	until := func(last func() error) (*Result, error) {
		return Minimize(ctx, plane, func(p Point) (float64, error) {
			if p.Trial() == 9 {
				return 0, last()
			}
			return bowl(p), nil
		})
	}
	found, err := until(func() error { return errors.New("no power") })
	if wantError(t, err, "trial 9 (x1 ", "no power"); found.Table().Len() != 9 {
		t.Error(found)
	}
	wantError(t, failure(func() error { _, err := until(func() error { panic("a fuse") }); return err }), "a fuse")
	if found, err = until(func() error { interrupt(); return nil }); !errors.Is(err, context.Canceled) || found.Table().Len() != 10 {
		t.Error(err, found)
	}
	if found, err = until(nil); err == nil || !strings.HasPrefix(must(found.Display()).Text(), "Trials: 0 done.") {
		t.Error(err, found)
	}
}

func TestPointsAreReadByName(t *testing.T) {
	space := Space{Int("filters", 7, 7).Times(2), Int("place", 0, 6).Times(0), Ordered("kernel", 5), Choice("unit", "relu").Times(1)}
	p := must(Minimize(t.Context(), space, plain(func(Point) float64 { return 0 }))).Point(0)
	if !slices.Equal(p.Ints("filters"), []int{7, 7}) || len(p.Ints("place")) != 0 || p.Int("kernel") != 5 || p.Float("filters2") != 7 ||
		p.Text("unit") != "relu" || p.String() != "filters1 7, filters2 7, kernel 5, unit1 relu" {
		t.Error(p)
	}
}

func TestMistakes(t *testing.T) {
	over := func(space Space, options ...Option) *Result {
		return must(Minimize(t.Context(), space, plain(func(Point) float64 { return math.NaN() }), append([]Option{Trials(1)}, options...)...))
	}
	found := over(Space{Real("rate", 0, 1), Choice("unit", "a"), Int("n", 1, 2).Times(2)})
	for want, mistake := range map[string]func(){
		"needs a name":       func() { Real("", 0, 1) },
		"must rise":          func() { Real("x", 1, 1) },
		"unlike 3 to 2":      func() { Int("x", 3, 2) },
		"within ±1e+15":      func() { Real("x", 0, math.NaN()) },
		"finite and rise":    func() { Ordered("x", 5, 3) },
		"must differ":        func() { Choice("x", "a", "a") },
		"100 values, not 0":  func() { Choice("x") },
		"above 0":            func() { Real("x", 0, 1).Log() },
		"Times takes":        func() { Real("x", 0, 1).Times(-1) },
		"variables, not 0":   func() { over(nil) },
		"variables, not 102": func() { over(append(Space{Int("y", 0, 1).Times(100)}, plane...)) },
		"variable is empty":  func() { over(Space{{}}) },
		`called "x2"`:        func() { over(append(Space{Int("x2", 0, 1)}, plane...)) },
		`called "trial"`:     func() { over(Space{Int("trial", 0, 1)}) },
		`called "score"`:     func() { over(Space{Int("score", 0, 1)}) },
		"1000, not 1001":     func() { over(plane, Trials(MaxTrials+1)) },
		"InFlight takes":     func() { over(plane, InFlight(0)) },
		"option":             func() { over(plane, Option{}) },
		`"rate"`:             func() { found.Point(0).Float("rat") },
		"read it with Float": func() { found.Point(0).Int("rate") },
		"read it with Text":  func() { found.Point(0).Float("unit") },
		"has 2 values":       func() { found.Point(0).Int("n") },
		"no row 1":           func() { found.Score(1) },
		"no trial has":       func() { found.Best() },
		"no models":          func() { must(found.Model(0)) },
	} {
		wantError(t, failure(func() error { mistake(); return nil }), want)
	}
}
