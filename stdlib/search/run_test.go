package search

import (
	"context"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/study"
)

func twoDepths() Searches {
	return Over(tinySpace(1), tiny).With("depth", 1).And(Over(tinySpace(2), tiny).With("depth", 2))
}

func runTwo(ctx context.Context, name string, score Scorer, trials int) (*Result, error) {
	return Run(ctx, name, twoDepths(), Lowest("misfit", score), Trials(trials), Starts(3), InFlight(1))
}

// after calls a function in place of scoring a network, once so many have been scored.
func after(count int, instead func() error) Scorer {
	return func(ctx context.Context, model *models.Model) (Scores, error) {
		if count--; count < 0 {
			return nil, instead()
		}
		return evaluate(ctx, model)
	}
}

const doomedVariable = "SHEEN_TEST_DOOMED_SEARCH"

func TestASearchSurvivesAnythingAndTrainsNothingTwice(t *testing.T) {
	if name := os.Getenv(doomedVariable); name != "" {
		must(runTwo(t.Context(), name, after(7, func() error { return syscall.Kill(os.Getpid(), syscall.SIGKILL) }), 5))
	}
	t.Parallel()
	ctx, unbroken := inTime(t)
	want := must(runTwo(ctx, unbroken, evaluate, 6))

	ctx, name := inTime(t)
	interrupted, interrupt := context.WithCancel(ctx)
	defer interrupt()
	if _, err := runTwo(interrupted, name, after(1, func() error { interrupt(); return interrupted.Err() }), 5); !errors.Is(err, context.Canceled) {
		t.Fatalf("an interrupt gives %v", err)
	}
	_, err := runTwo(ctx, name, after(4, func() error { return errors.New("no ratings") }), 5)
	wantError(t, err, "scoring trial", "filters1", "no ratings")
	doomed := exec.Command(os.Args[0], "-test.run", t.Name())
	doomed.Env = append(os.Environ(), doomedVariable+"="+name)
	wantError(t, doomed.Run(), "killed")
	if shorter := must(runTwo(ctx, name, evaluate, 5)); shorter.Table().Len() != 10 {
		t.Errorf("two searches of five give\n%v", shorter)
	}
	got := must(runTwo(ctx, name, evaluate, 6))
	if outcome(got) != outcome(want) || got.warning != "" {
		t.Errorf("it found\n%v\nand without a break\n%v", got, want)
	}
	if fewer := must(runTwo(ctx, name, evaluate, 2)); fewer.Table().Len() != 4 || fewer.Score(2) != want.Score(6) {
		t.Errorf("its first two trials are\n%v", fewer)
	}
	if got = must(runTwo(ctx, name, evaluate, 6)); outcome(got) != outcome(want) || trainings(name) != 12 {
		t.Errorf("%d networks were trained for\n%v", trainings(name), got)
	}

	rows := got.Table()
	if names := strings.Join(rows.Names(), " "); !strings.HasPrefix(names, "job depth trial state misfit weights filters1 filters2 rate seconds") {
		t.Errorf("the columns are %s", names)
	}
	for row := range rows.Len() {
		p := got.Point(row)
		model := models.CNN(noisy().Shape(), models.Filters(p.Ints("filters")...), models.Kernels(3))
		must(nn.Train(ctx, model, noisy(), append(tinyTraining(p), nn.NoCache(), nn.Quiet())...))
		here, loaded := must(evaluate(ctx, model))["misfit"], must(evaluate(ctx, must(got.Model(row))))["misfit"]
		if r := rows.Row(row); here != r.Float("misfit") || here != loaded || r.Float("job") != float64(row) || r.IsMissing("filters2") != (row < 6) {
			t.Errorf("row %d is %v, but its point trains to %v and its model gives %v", row, r, here, loaded)
		}
	}
	if best := got.Best("depth == 2"); got.Score(best) != slices.Min(rows.Col("misfit").Floats()[6:]) {
		t.Errorf("the best of depth 2 is said to be row %d of\n%v", best, got)
	}
}

func TestOldScoresNeverComeBack(t *testing.T) {
	t.Parallel()
	ctx, name := inTime(t)
	run := func(job func(Point) study.Jobs, score Scorer) *Result {
		return must(Run(ctx, name, Over(tinySpace(1), job), Lowest("misfit", score), Trials(4), Starts(3), InFlight(1)))
	}
	first := run(tiny, evaluate)
	ratings := 2.0
	rated := func(ctx context.Context, model *models.Model) (Scores, error) {
		return Scores{"misfit": ratings * must(evaluate(ctx, model))["misfit"]}, nil
	}
	for _, ratings = range []float64{2, 2, 3, 1 + 1e-9} {
		again := run(tiny, rated)
		if again.Score(1) != ratings*first.Score(1) || strings.Contains(again.String(), "scores of 3 of the trials are not those") != (ratings >= 2) {
			t.Errorf("with scores times %v it shows\n%v", ratings, again)
		}
	}
	longer := run(func(p Point) study.Jobs { return tiny(p).With("length", "long", nn.Steps(30)) }, evaluate)
	if longer.warning != "" || longer.Score(0) == first.Score(0) || longer.Table().Row(0).Text("length") != "long" {
		t.Errorf("other training gives\n%v", longer)
	}
	if back := run(tiny, evaluate); outcome(back) != outcome(first) || trainings(name) != 8 {
		t.Errorf("after %d trainings the first search is\n%v", trainings(name), back)
	}
}

func TestDeadNetworksAreResults(t *testing.T) {
	t.Parallel()
	ctx, name := inTime(t)
	job := func(p Point) study.Jobs {
		return study.Train("CNN", noisy(), models.Filters(p.Int("filters")), nn.Labels("gloss"), nn.BatchSize(8), nn.Holdout(0), nn.Steps(6), nn.Rate(p.Float("rate")))
	}
	narrowest := float64(models.CNN(noisy().Shape(), models.Filters(1)).ParameterCount())
	score := func(ctx context.Context, model *models.Model) (Scores, error) {
		scores := must(evaluate(ctx, model))
		if scores["weights"] == narrowest {
			scores["misfit"] = math.NaN()
		}
		return scores, nil
	}
	found := must(Run(ctx, name, Over(Space{Int("filters", 1, 3), Ordered("rate", 0.01, 1e30)}, job), Highest("misfit", score), Starts(2), InFlight(3)))
	rows := found.Table().Sort("rate", "filters")
	if !slices.Equal(rows.Col("state").Texts(), []string{dead, done, done, dead, dead, dead}) || rows.Row(0).Float("weights") != narrowest {
		t.Errorf("the six points give\n%v", rows)
	}
	_, err := found.Model(found.Which("rate > 1")[0])
	wantError(t, err, "diverged")
	if content := must(found.Display()); !strings.Contains(content.Text(), "2 done, 4 dead") {
		t.Errorf("it displays as %s", content.Text())
	}
}

func TestFailuresStopASearchUntilTheyAreMended(t *testing.T) {
	t.Parallel()
	ctx, name := inTime(t)
	run := func(trials int) (*Result, error) {
		return Run(ctx, name, Over(tinySpace(1), tiny), Lowest("misfit", evaluate), Trials(trials), InFlight(2))
	}
	must(run(1))
	images := must(filepath.Glob(filepath.Join(name, "data", "[^.]*")))[0]
	check(errors.Join(os.Rename(images, images+" away"), os.MkdirAll(filepath.Join(images, "no images"), 0o777)))
	_, err := run(9)
	wantError(t, err, "5 trials in a row have failed", filepath.Base(images))
	check(must(study.Open(name)).WaitUntil(ctx, 0))
	check(errors.Join(os.RemoveAll(images), os.Rename(images+" away", images)))
	if found := must(run(9)); len(found.Which(`state == "done"`)) != 9 {
		t.Errorf("once mended it gives\n%v", found)
	}
}

func TestMistakesInARun(t *testing.T) {
	t.Parallel()
	ctx, name := inTime(t)
	one, goal := Over(tinySpace(1), tiny), Lowest("misfit", evaluate)
	run := func(searches Searches, goal Goal) error {
		return failure(func() error { _, err := Run(ctx, name, searches, goal, Trials(1)); return err })
	}
	wantError(t, run(Searches{}, goal), "no search")
	wantError(t, run(one, Goal{}), "no function")
	wantError(t, run(one.And(one), goal), "tell them apart")
	wantError(t, run(one.With("rate", 1), goal), `"rate" names both`)
	wantError(t, run(one, Lowest("rate", evaluate)), `score cannot be called "rate"`)
	wantError(t, run(Over(tinySpace(1), func(p Point) study.Jobs { return tiny(p).Instances(2) }), goal), "one job for each point")
	wantError(t, run(Over(Space{Int("filters", -9, 0), Real("rate", 1, 2)}, tiny), goal), "Filters takes")
	if _, err := os.Stat(name); err == nil {
		t.Error("a search that was refused has made its folder")
	}
	wantError(t, run(one, Lowest("misft", evaluate)), `no score "misft"`, "misfit")
	journal := must(filepath.Glob(filepath.Join(name, journalFolder, "*.json")))[0]
	sound := string(must(os.ReadFile(journal)))
	for damaged, want := range map[string]string{
		sound[:40]: "damaged",
		strings.Replace(sound, `"version": 1`, `"version": 2`, 1): "newer sheen",
		strings.Replace(sound, `"point": [`, `"point": [9,`, 1):   "outside the space",
	} {
		check(os.WriteFile(journal, []byte(damaged), 0o666))
		wantError(t, run(one, goal), want)
	}
}

func TestSearchesShowTheirSpaces(t *testing.T) {
	if got := twoDepths().String(); !strings.HasSuffix(got, "A search, depth 2\nfilters: 1 to 4, whole, 2 times\nrate: 0.001 to 0.3, logarithmic") {
		t.Error(got)
	}
}

func TestRoomFillsThePlace(t *testing.T) {
	t.Setenv("SHEEN_DEVICE", "cpu")
	for _, c := range []struct {
		place          study.Place
		searches, each int
	}{
		{study.Local{Cores: 8}, 1, 9}, {&study.Local{Cores: 8}, 9, 1}, {study.Local{AtOnce: 32}, 9, 4},
		{study.Slurm{}, 9, 4}, {&study.Slurm{AtOnce: 50}, 9, 6},
	} {
		r := newRoom(settings{place: c.place}, c.searches)
		if local, isLocal := r.place.(study.Local); r.each != c.each || isLocal && local.PerGPU < 2 {
			t.Errorf("%+v gives %+v", c, r)
		}
	}
}

func TestAVersion1SearchGoesOn(t *testing.T) {
	t.Parallel()
	ctx, name := inTime(t)
	check(os.CopyFS(name, os.DirFS("testdata/version1")))
	found := must(Run(ctx, name, Over(tinySpace(1), tiny).With("depth", 1), Lowest("misfit", evaluate), Trials(3), Starts(1), InFlight(1)))
	if rates := found.Table().Col("rate").Floats(); rates[0] != 0.125 || rates[1] != 0.0625 || !strings.Contains(found.warning, "1 of the trials") {
		t.Errorf("its points or its first score are forgotten:\n%v", found)
	}
}
