package search

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

var seeds = flag.Int("seeds", 5, "how many times each problem is searched")

// A rival is what Optuna's samplers found, one value for each seed.
type rival struct {
	Trials                int
	TPESampler, GPSampler []float64
	Point                 map[string]any // at which the first of the GPSampler's was found
}

func (r rival) point(space Space) Point {
	p := Point{layout: must(space.layOut())}
	for _, v := range p.layout.variables {
		switch value := r.Point[v.name]; {
		case v.texts != nil:
			p.values = append(p.values, float64(slices.Index(v.texts, value.(string))))
		case v.numbers != nil:
			p.values = append(p.values, float64(slices.Index(v.numbers, value.(float64))))
		default:
			p.values = append(p.values, value.(float64))
		}
	}
	return p
}

// found returns for each seed the value, without noise, of the trial that seemed best.
func (p problem) found(t *testing.T, seeds int, options ...Option) []float64 {
	values := make([]float64, seeds)
	check(parallel.For(t.Context(), seeds, func(seed int) error {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		noisy := func(x Point) float64 { return p.function(x) + p.noise*random.NormFloat64() }
		found := must(Minimize(t.Context(), p.space, plain(noisy), append([]Option{Seed(seed)}, options...)...))
		values[seed] = p.function(found.Point(found.Best()))
		return nil
	}))
	return values
}

func (p problem) regret(values []float64) float64 {
	return summary.Quantile(slices.Clone(values), 0.5) - p.least
}

// wins is the share of all pairs of seeds in which we found less.
func wins(ours, theirs []float64) (share float64) {
	for _, a := range ours {
		for _, b := range theirs {
			if a < b {
				share += 1 / float64(len(ours)*len(theirs))
			}
		}
	}
	return share
}

// With -v -seeds 21 this prints the table of docs/search.md.
func TestItBeatsChanceAndMatchesOptuna(t *testing.T) {
	t.Parallel()
	var rivals map[string]rival
	check(wholefile.ReadJSON("testdata/optuna.json", &rivals))
	overall := 0.0
	for _, p := range problems {
		r, known := rivals[p.name]
		if !known {
			t.Fatalf("%s is not in optuna.json; run testdata/optuna_reference.py", p.name)
		}
		if got := p.function(r.point(p.space)); !(square(got-r.GPSampler[0]) < 1e-18) {
			t.Fatalf("%s is %v where Optuna's is %v", p.name, got, r.GPSampler[0])
		}
		ours, chance, best := p.found(t, *seeds, Trials(r.Trials)), p.found(t, 21, Trials(r.Trials), Random()), r.GPSampler
		if p.regret(r.TPESampler) < p.regret(best) {
			best = r.TPESampler
		}
		t.Logf("| %s | %d | %.2g | %.2g | %.2g | %.2g | %.0f%% |",
			p.name, r.Trials, p.regret(chance), p.regret(r.TPESampler), p.regret(r.GPSampler), p.regret(ours), 100*wins(ours, best))
		// Rounding sends a search another way on another processor, so no single seed can be relied on.
		if p.regret(ours) >= p.regret(chance) || p.regret(ours) > slices.Max(best)-p.least {
			t.Errorf("on %s it found %v, and Optuna %v", p.name, ours, best)
		}
		overall += wins(ours, best) / float64(len(problems))
	}
	if overall < 0.6 {
		t.Errorf("it beat Optuna's better sampler in %.0f%% of the pairs of seeds", 100*overall)
	}
}

// Each trial is chosen with the three before it still under way.
func TestFourInFlightStillFindTheLeastOfMixedVariables(t *testing.T) {
	t.Parallel()
	p, values := problem{space: mixedSpace, function: mixed}, make([]float64, 5)
	for seed := range values {
		q := must(newSequence(p.space, must(settle([]Option{Seed(seed), Trials(40)}))))
		values[seed] = math.Inf(1)
		for ended := range q.length {
			for q.hasRoom(4) {
				q.begin(must(q.next(t.Context())).values)
			}
			oldest := q.trials[ended]
			oldest.end(aim{scoreColumn, 1}, Scores{scoreColumn: p.function(oldest.Point)})
			values[seed] = min(values[seed], oldest.loss)
		}
	}
	if chance := p.found(t, 21, Trials(40), Random()); p.regret(values) > p.regret(chance)/10 {
		t.Errorf("it found %v, and chance %v", values, chance)
	}
}

func TestItSteersAwayFromTheDead(t *testing.T) {
	t.Parallel()
	living := 0
	for seed := range 12 {
		found := must(Minimize(t.Context(), Space{Real("x", 0, 1).Times(4)}, plain(cliff), Trials(40), Seed(seed)))
		living += len(found.Which(`trial >= 20 && state == "done"`))
	}
	if living < 180 { // chance gives 114
		t.Errorf("of 240 late trials, %d lived", living)
	}
}
