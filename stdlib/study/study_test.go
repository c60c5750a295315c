package study

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

func TestJobsTrainAsPlainCallsDo(t *testing.T) {
	ctx, name := inTime(t, "kinds")
	tuned := nn.Adam(0.01).Betas(0.8, 0.9).Epsilon(1e-3).EpsilonInsideRoot().WeightDecay(0.1, "*.weight").Clip(0.5).DecayEvery(2, 0.7).Warmup(2).Cosine(9)
	cases := []struct {
		kind     string
		model    []models.Option
		training []nn.Option
	}{
		{"CNN", []models.Option{models.Filters(2, 3), models.PoolAfter(), models.CenterOn(sample()), models.Seed(4)},
			[]nn.Option{nn.Labels("gloss"), nn.Validation(spots(2)), nn.CheckEvery(2), nn.KeepBest(), nn.BatchSize(8), nn.Steps(7), tuned}},
		{"CNN", smallModel(), []nn.Option{nn.Labels("gloss"), nn.Epochs(2), nn.Only("output"), nn.Seed(3), nn.Rate(0.2)}},
		{"ResNet", []models.Option{models.Width(2), models.Depth(1), models.Regression()},
			[]nn.Option{nn.Targets([]string{"level"}), nn.Loss(nn.AbsoluteError), nn.Holdout(0.2, "image"), nn.Steps(3)}},
		{"PixelVAE", []models.Option{models.Width(4), models.Depth(1), models.Components(1), models.Dropout(0)}, []nn.Option{nn.Steps(2), nn.Average(0)}},
		{"Autoencoder", []models.Option{models.Filters(2, 2)}, []nn.Option{nn.Steps(2), nn.SGD(0.1).Momentum(0.5)}},
		{"WGANGP", []models.Option{models.Width(2), models.Latent(3)}, []nn.Option{nn.Steps(2), nn.BatchSize(4)}},
	}
	var jobs Jobs
	for _, c := range cases {
		jobs = jobs.And(Train(c.kind, sample(), c.model, c.training).With("network", c.kind))
	}
	s := must(Run(ctx, name, jobs))
	for i, got := range must(s.Models()) {
		wantAsTrainedHere(t, got, must(models.New(cases[i].kind, sample().Shape(), cases[i].model...)), cases[i].training...)
	}
	history, row := must(s.Model(0)).History(), s.Table().Row(0)
	losses := history.Col("validation_loss").Floats()
	if row.Float("validation_loss") != losses[3] || row.Float("least_validation_loss") != slices.Min(losses) || row.Float("step") != 7 || row.Text("network") != "CNN" {
		t.Errorf("the row %v does not sum up\n%v", row, history)
	}
	if got := must(s.Histories()).Filter("job == 0").Col("validation_loss").Floats(); !slices.Equal(got, losses) {
		t.Errorf("the histories have %v, not %v", got, losses)
	}
	if got := s.Which(`network == "CNN"`, "step < 7"); !slices.Equal(got, []int{1}) {
		t.Errorf("Which gives %v", got)
	}
}

func TestANameWithOtherJobs(t *testing.T) {
	ctx, name := inTime(t, "lists")
	first := must(Run(ctx, name, small(3).Instances(2)))
	more := must(Run(ctx, name, small(3).With("label", "new").Instances(3).And(small(3).With("seed", 1, models.Seed(1)))))
	wantStates(t, more, "done", "done", "done", "done")
	if must(more.Path(0, "")) != must(first.Path(0, "")) || must(more.Path(3, "")) != must(first.Path(0, "")) {
		t.Error("the same job has another folder under other factors")
	}
	other := must(Run(ctx, name, small(3).With("instance", 1, models.Seed(1), spots(2))))
	if other.Table().Value("loss") == first.Table().Row(0).Float("loss") {
		t.Error("other images brought back an old result")
	}
	if reopened := must(Open(name)); reopened.String() != other.String() || first.Len() != 2 {
		t.Errorf("the study opens as\n%v", reopened)
	}
	check(os.RemoveAll(filepath.Join(name, "data")))
	again := must(Start(ctx, name, small(3).Instances(3)))
	wantStates(t, again, "done", "done", "done")
	if copies := must(os.ReadDir(filepath.Join(name, "data"))); len(copies) > 0 || starts(again, 0)+starts(again, 1)+starts(again, 2) != 3 {
		t.Errorf("finished jobs were run or supplied again: %v", copies)
	}
	check(os.RemoveAll(must(again.Path(1, ""))))
	wantStates(t, must(Run(ctx, name, small(3).Instances(3))), "done", "done", "done")
}

func TestEverySettingIsInTheKey(t *testing.T) {
	seen := map[string]int{}
	for i, setting := range []any{
		[]any{}, spots(2), sample().Sort("gloss"), sample().WithFactors(sample().Factors.Derive("gloss", `ifelse(image < 9, "a", "b")`)),
		models.Seed(1), models.Kernels(5), models.PoolAfter(), models.CenterOn(sample()), models.Classes(3),
		nn.Seed(1), nn.Steps(4), nn.Epochs(3), nn.BatchSize(4), nn.Rate(0.1), nn.SGD(0.003), nn.SGD(0.003).Clip(1), nn.Average(0.5),
		nn.Labels("level"), nn.Targets("level"), nn.Loss(nn.SquaredError), nn.Only("output"), nn.BFloat16(), nn.CPU(), nn.Holdout(0.5),
		nn.Holdout(0.5, "gloss"), nn.Validation(sample()), nn.Validation(spots(2)), nn.CheckEvery(2), nn.EarlyStopping(2), nn.KeepBest(),
	} {
		key := string(must(describe(t.Context(), "/study", small(3).With("case", i, setting)))[0].Key)
		if earlier, ok := seen[key]; ok {
			t.Errorf("settings %d and %d give one key", earlier, i)
		}
		seen[key] = i
	}
}

func TestCancelledJobsGoOnToTheSameBits(t *testing.T) {
	const steps = 12_000
	ctx, name := inTime(t, "cancel")
	jobs := small(steps).And(small(2))
	s := must(Start(ctx, name, jobs, Local{AtOnce: 1}))
	process := training(t, s, 0, 1)
	check(process.Signal(syscall.SIGSTOP)) // so that it cannot finish first
	time.AfterFunc(700*time.Millisecond, func() { _ = process.Signal(syscall.SIGCONT) })
	check(Cancel(ctx, name))
	wantStates(t, s, "stopped", "stopped")
	_, err := s.Model(0)
	wantError(t, err, "job 0 is stopped")
	wantError(t, s.Wait(ctx), "no job has a result", "2 stopped")
	s = must(Run(ctx, name, jobs, Local{AtOnce: 2}))
	if from := logged(s, 0, "at step"); len(from) != 2 || from[1] <= from[0] {
		t.Errorf("the job began at steps %v", from)
	}
	wantAsTrainedHere(t, must(s.Model(0)), models.CNN(sample().Shape(), smallModel()...), smallTraining(steps)...)
}

func TestTheLastJobGetsTheIdleCores(t *testing.T) {
	t.Setenv("SHEEN_DEVICE", "cpu")
	ctx, name := inTime(t, "last")
	s := must(Start(ctx, name, endless().And(small(2)), Local{Cores: 2}))
	training(t, s, 0, 2)
	wantStates(t, s, "running", "done")
	if threads, from := logged(s, 0, "with"), logged(s, 0, "at step"); !slices.Equal(threads, []int{1, 2}) || from[1] <= from[0] {
		t.Errorf("the job had %v threads, from the steps %v", threads, from)
	}
}

func TestFailuresLeaveTheOthers(t *testing.T) {
	ctx, name := inTime(t, "failures")
	jobs := endless().And(small(3), small(50).With("rate", 1e30, nn.Rate(1e30)), small(3).With("only", "nothing", nn.Only("nothing")))
	s := must(Start(ctx, name, jobs, Local{AtOnce: 2}))
	check(training(t, s, 0, 1).Kill())
	check(s.Wait(ctx))
	wantStates(t, s, "failed", "done", "diverged", "failed")
	if problems := s.Table().Col("error").Texts(); !strings.Contains(problems[0], "killed") || problems[1] != "" || !strings.Contains(problems[2], "finite") {
		t.Errorf("the errors are %q", problems)
	}
	_, err := s.Models()
	wantError(t, err, "job 0 failed", "killed", "starting on")
	_, err = s.Model(3)
	wantError(t, err, "job 3 (only nothing) failed", `"nothing"`)

	wantStates(t, must(Start(ctx, name, jobs)), "failed", "done", "diverged", "failed")
	check(s.Retry(ctx, Local{AtOnce: 2}))
	training(t, s, 0, 2)
	check(s.WaitUntil(ctx, 1))
	if got := []int{starts(s, 0), starts(s, 1), starts(s, 2), starts(s, 3)}; !slices.Equal(got, []int{2, 1, 1, 2}) {
		t.Errorf("the jobs were started %v times", got)
	}
}

type lastShown struct {
	sync.Mutex
	text string
}

func (l *lastShown) Show(content display.Content, id string) { l.Update(content, id) }

func (l *lastShown) Update(content display.Content, _ string) {
	l.Lock()
	defer l.Unlock()
	l.text = content.Text()
}

func TestInterruptsAndNewLists(t *testing.T) {
	ctx, name := inTime(t, "interrupt")
	var shown lastShown
	defer display.SetSink(display.SetSink(&shown))
	s := must(Start(ctx, name, endless().Instances(3), Local{AtOnce: 2}))
	training(t, s, 0, 1)
	training(t, s, 1, 1)
	brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	if err := s.Wait(brief); !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(shown.text, "0 of 3 jobs done, 2 running, 1 waiting. The jobs go on") {
		t.Errorf("the interrupt gave %v and showed %q", err, shown.text)
	}
	check(s.Cancel(ctx, 1))
	training(t, s, 2, 1)
	wantStates(t, s, "running", "stopped", "running")

	next := must(Start(ctx, name, endless().Instances(1), Local{AtOnce: 2}))
	check(next.Add(ctx, small(2).Instances(2)))
	check(next.WaitUntil(ctx, 1))
	wantStates(t, must(Open(name)), "running", "done", "done")
	wantStates(t, s, "running", "stopped", "stopped")
	if starts(s, 0) != 1 {
		t.Error("a job that stayed in the list was started again")
	}
}

func TestKernelsShareAStudy(t *testing.T) {
	ctx, name := inTime(t, "shared")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { must(Run(ctx, name, small(20).Instances(5))) })
	}
	group.Wait()
	s := must(Open(name))
	for job := range 5 {
		if starts(s, job) != 1 {
			t.Errorf("job %d was started %d times", job, starts(s, job))
		}
	}
}

const starterVariable = "TEST_STARTS_STUDY"

func TestJobsOutliveTheirStarter(t *testing.T) {
	if name := os.Getenv(starterVariable); name != "" {
		must(Start(t.Context(), name, small(2000).Instances(3), Local{AtOnce: 1}))
		check(os.Remove(must(os.Executable()))) // as `go run` would
		check(syscall.Kill(0, syscall.SIGKILL))
	}
	ctx, name := inTime(t, "orphans")
	program := writeFile(name+".program", string(must(os.ReadFile(must(os.Executable())))))
	starter := exec.Command(program, "-test.run=^"+t.Name()+"$")
	starter.Env, starter.SysProcAttr = append(os.Environ(), starterVariable+"="+name), &syscall.SysProcAttr{Setpgid: true}
	output, err := starter.CombinedOutput()
	wantError(t, err, "killed")
	s, err := Open(name)
	if err != nil {
		t.Fatal(err, string(output))
	}
	check(s.Wait(ctx))
	wantStates(t, s, "done", "done", "done")
}

func TestRefusals(t *testing.T) {
	ctx, name := inTime(t, "refused")
	for want, jobs := range map[string]Jobs{
		"at least one job":           {},
		`no model "CNM"`:             Train("CNM", sample()),
		"image set is nil":           Train("CNN", nil),
		"job 1 (latent 3): CNN":      small(1).And(small(1).Vary("latent", models.Latent, 3)),
		"glos":                       Train("CNN", sample(), nn.Labels("glos")),
		"by their factors' names":    Train("CNN", sample(), nn.Labels([]int{1})),
		"is code":                    Train("CNN", sample(), nn.Loss(func(a, _ nn.Tensor) nn.Tensor { return a })),
		"leave out nn.Checkpoint":    Train("CNN", sample(), nn.Checkpoint("x")),
		"nn.Validation an image set": Train("CNN", sample(), nn.Validation([]float64{1})),
		"nn.Epochs takes":            Train("CNN", sample(), nn.Epochs(0)),
		"no such file":               Notebook(name + ".ipynb"),
	} {
		_, err := Start(ctx, name, jobs)
		wantError(t, err, want)
	}
	for want, place := range map[string]Place{
		"AtOnce": Local{AtOnce: -1}, "at least a minute": Slurm{Time: 90}, "with its unit": &Slurm{Memory: "16"}, "GPUs too": Slurm{GPUType: "a100"},
		"long form": Slurm{Flags: []string{"-C a100"}}, "--array": Slurm{Flags: []string{"--array=1"}},
	} {
		_, err := Start(ctx, name, small(1), place)
		wantError(t, err, want)
	}
	_, err := Start(ctx, name+`\`, small(1), Slurm{})
	wantError(t, err, "backslash")
	t.Setenv("PATH", "")
	_, err = Start(ctx, name, small(1), Slurm{})
	wantError(t, err, "start sheen on the cluster")
	if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		t.Error("a refused study left a folder")
	}
	if _, err := Open(name); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
	writeFile(filepath.Join(name, "thesis.tex"), "")
	_, err = Start(ctx, name, small(1))
	wantError(t, err, "holds thesis.tex")
	for content, want := range map[string]string{
		`{"format": "sheen study", "version": 2}`: "newer sheen", `{}`: "not the list", `{"form`: "damaged",
		`{"format": "sheen study", "version": 1, "jobs": [{"key": "../elsewhere"}]}`: "not the key",
	} {
		path := writeFile(filepath.Join(name, "study.json"), content)
		_, err = Start(ctx, name, small(1))
		if wantError(t, err, want); string(must(os.ReadFile(path))) != content {
			t.Error("the list was overwritten")
		}
	}
}

func TestWaitAnyGivesTheJobsThatHaveEnded(t *testing.T) {
	t.Parallel()
	ctx, name := inTime(t, "any")
	jobs := endless().And(small(2))
	keys := must(jobs.Keys(ctx, name))
	s := must(Start(ctx, name, jobs, Local{AtOnce: 2}))
	if ended := must(s.WaitAny(ctx, 0, 1)); len(ended) != 1 || ended[1] != "done" || filepath.Base(must(s.Path(1, ""))) != keys[1] {
		t.Errorf("%v have ended, of %v", ended, keys)
	}
	_, err := s.WaitAny(ctx, 2)
	wantError(t, err, "no job 2")
}
