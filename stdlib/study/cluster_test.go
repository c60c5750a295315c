//go:build slurm

// These tests need an installed sheen on the PATH, and the cluster of .ci/with_slurm.

package study

import (
	"crypto/md5"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
)

// hostile would make a file named PWNED, or break something, if it were ever taken for more than text.
const hostile = "a b'\"$(touch PWNED)`touch PWNED`;touch PWNED;%j%a\\,|*\r\n#SBATCH --hold\n#PBS -h\n-é"

func wantNoMischief(t *testing.T, root string) {
	t.Helper()
	if found := run(t, "find", root, ".", "-name", "PWNED"); found != "" {
		t.Errorf("text was run as a command: %s", found)
	}
}

func run(t *testing.T, program string, arguments ...string) string {
	t.Helper()
	output, err := exec.Command(program, arguments...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", program, err, output)
	}
	return string(output)
}

func taskOf(s *Study, job int) string {
	task := must(s.folder.ReadQueue()).Slurm[s.entries[job].Key]
	return fmt.Sprintf("%s_%d", task.ID, task.Index)
}

func wantResumed(t *testing.T, s *Study, job int) {
	t.Helper()
	if from := logged(s, job, "at step"); len(from) < 2 || from[1] <= from[0] {
		t.Errorf("the job did not go on from its checkpoint:\n%s", must(s.Log(job)))
	}
}

func TestClusterTimeLimit(t *testing.T) {
	t.Parallel()
	ctx, name := inTime(t, "time")
	s := must(Start(ctx, name, endless(), Slurm{Time: time.Minute, Setup: []string{"renice 19 $$"}}))
	task := taskOf(s, 0)
	training(t, s, 0, 2) // with nobody waiting for it
	if wantResumed(t, s, 0); taskOf(s, 0) != task || !strings.Contains(must(s.Log(0)), "time limit is near") {
		t.Errorf("it did not requeue itself:\n%s", must(s.Log(0)))
	}
}

func TestClusterSplitsArraysUnderOneCap(t *testing.T) {
	t.Parallel()
	ctx, name := inTime(t, strings.ReplaceAll(hostile, `\`, ""))
	events := filepath.Join(t.TempDir(), "events")
	cluster := Slurm{AtOnce: 2, Flags: []string{"--comment=" + hostile}, Setup: []string{"echo in >>" + events, "sleep 2", "echo out >>" + events}}
	s := must(Start(ctx, name, small(5).With(hostile, hostile).Instances(5), cluster))
	check(s.Add(ctx, small(6)))
	check(s.Wait(ctx))
	wantStates(t, s, slices.Repeat([]string{"done"}, 6)...)
	running, most := 0, 0
	for event := range strings.FieldsSeq(string(must(os.ReadFile(events)))) {
		running += map[string]int{"in": 1, "out": -1}[event]
		most = max(most, running)
	}
	if scripts := run(t, "find", name, "-name", "*.sh", "-printf", "."); most != 2 || scripts != "..." {
		t.Errorf("%d jobs ran at once, in %d arrays", most, len(scripts))
	}
	if must(Open(name)).Table().Row(0).Text(hostile) != hostile || starts(s, 4) != 1 {
		t.Errorf("the factor or the log was lost:\n%v", s)
	}
	wantNoMischief(t, filepath.Dir(name))
	wantAsTrainedHere(t, must(s.Model(4)), models.CNN(sample().Shape(), append(smallModel(), models.Seed(5))...), smallTraining(5)...)
}

func TestClusterGetsTheResourcesAskedFor(t *testing.T) {
	t.Parallel()
	ctx, name := inTime(t, "resources")
	s := must(Start(ctx, name, small(1), Slurm{
		Partition: "main", Account: "lab", QOS: "normal", Cores: 2, GPUs: 1, Memory: "300mb", Time: 90 * time.Second, AtOnce: 3, Flags: []string{"--hold"},
	}))
	shown := run(t, "scontrol", "show", "job", taskOf(s, 0))
	for _, want := range []string{"Partition=main", "Account=lab", "CPUs/Task=2", "gpu:1", "MinMemoryNode=300M", "TimeLimit=00:02:00", "ArrayTaskThrottle=3", "Requeue=1"} {
		if !strings.Contains(shown, want) {
			t.Errorf("Slurm has no %s in\n%s", want, shown)
		}
	}
	if !strings.Contains(s.String(), "1 waiting (JobHeldUser)") {
		t.Error(s)
	}
	run(t, "scontrol", "release", taskOf(s, 0))
	wantError(t, s.Wait(ctx), "with 2 threads", "a GPU was asked for")

	wantError(t, s.Retry(ctx, Slurm{Partition: hostile}), "invalid partition")
	wantStates(t, s, "stopped")
	s = must(Start(ctx, name, small(1), Slurm{Flags: []string{"--hold"}}))
	held, _, _ := strings.Cut(taskOf(s, 0), "_")
	wantStates(t, must(Run(ctx, name, small(1))), "done")
	if state := run(t, "squeue", "--noheader", "--states=all", "--format=%T", "--jobs", held); state != "CANCELLED\n" {
		t.Errorf("the job that moved to this machine is %s in Slurm", state)
	}
}

func TestClusterKilledAndCancelledJobs(t *testing.T) {
	t.Parallel()
	ctx, name := inTime(t, "killed")
	jobs := endless().And(small(2))
	s, err := Run(ctx, name, small(2), Slurm{Setup: []string{"echo no such module", "false"}})
	wantError(t, err, "a line of Setup failed", "no such module")
	check(s.Retry(ctx, Slurm{}))
	s = must(Start(ctx, name, jobs, Slurm{}))
	check(training(t, s, 0, 1).Kill())
	check(s.Wait(ctx))
	wantStates(t, s, "failed", "done")
	_, err = s.Model(0)
	wantError(t, err, "FAILED", "at step")

	check(s.Retry(ctx))
	training(t, s, 0, 2)
	check(s.Cancel(ctx))
	wantStates(t, s, "stopped", "done")
	s = must(Start(ctx, name, jobs, Slurm{}))
	training(t, s, 0, 3)
	run(t, "scancel", taskOf(s, 0))
	check(s.Wait(ctx))
	wantStates(t, s, "stopped", "done")
	if from := logged(s, 0, "at step"); len(from) != 3 || from[2] <= from[1] || starts(s, 1) != 1 {
		t.Errorf("the job began at steps %v", from)
	}
}

func TestClusterPreemptsAndRequeues(t *testing.T) {
	t.Parallel()
	const steps = 30_000
	ctx, name := inTime(t, "preempted")
	s := must(Start(ctx, name, small(steps), Slurm{Partition: "spare", Cores: 40, Setup: []string{"GOMAXPROCS=1"}}))
	waited := make(chan error, 1)
	go func() { waited <- s.Wait(ctx) }()
	first := training(t, s, 0, 1)
	check(first.Signal(syscall.SIGSTOP)) // so that it cannot finish first; Slurm continues what it ends
	run(t, "sbatch", "--partition=urgent", "--cpus-per-task=40", "--output=/dev/null", "--wrap=true")
	check(training(t, s, 0, 2).Signal(syscall.SIGSTOP))
	run(t, "scontrol", "requeue", taskOf(s, 0))
	check(<-waited)
	if wantResumed(t, s, 0); !regexp.MustCompile(`(?s)PREEMPTION.*REQUEUE`).MatchString(must(s.Log(0))) {
		t.Error(must(s.Log(0)))
	}
	wantAsTrainedHere(t, must(s.Model(0)), models.CNN(sample().Shape(), smallModel()...), smallTraining(steps)...)
}

func TestClusterAndLocalJobsOutliveTheKernel(t *testing.T) {
	t.Parallel()
	for _, place := range []string{"study.Local{}", "study.Slurm{}"} {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			ctx, name := inTime(t, "sweep")
			home := filepath.Dir(name)
			writeFile(filepath.Join(home, "input.txt"), "beside")
			path := writeNotebook(filepath.Join(home, "job.ipynb"), "word := \"\"\nn := 0",
				"!while [ ! -e gate ]; do sleep 0.1; done",
				`study.Report("said", word, "n", 100/(n-1), "input", string(must(os.ReadFile("input.txt"))))`,
				`os.WriteFile(study.Path("word.txt"), []byte(word), 0o666)`,
				`study.Report(table.New(table.Texts("said", "twice")))`)
			driver := writeNotebook(filepath.Join(home, "driver.ipynb"), fmt.Sprintf(
				`must(study.Run(ctx, "sweep", study.Notebook("job.ipynb", study.Parameter("word", %q)).Vary("n", 1, 2, 5), %s))`, hostile, place))
			kernel := exec.Command("sheen", "run", driver)
			kernel.Stderr, kernel.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setpgid: true}
			check(kernel.Start())
			await(t, "the kernel to start a job", func() bool {
				s, err := Open(name)
				return err == nil && s.Len() == 3 && starts(s, 0) > 0
			})
			check(syscall.Kill(-kernel.Process.Pid, syscall.SIGKILL))
			wantError(t, kernel.Wait(), "killed")
			original := must(os.ReadFile(path))
			writeNotebook(path, "an edit that queued jobs must not see")
			writeFile(filepath.Join(home, "gate"), "")

			s := must(Open(name))
			check(s.Wait(ctx))
			wantStates(t, s, "failed", "done", "done", "done", "done")
			rows := s.Table()
			if !slices.Equal(rows.Col("said").Texts(), []string{"", hostile, "twice", hostile, "twice"}) || rows.Row(3).Float("n_") != 25 || rows.Row(1).Text("input") != "beside" {
				t.Errorf("the results are\n%v", rows)
			}
			if !strings.Contains(rows.Row(0).Text("error"), "divide by zero") || string(must(os.ReadFile(must(s.Path(2, "word.txt"))))) != hostile {
				t.Errorf("the failure or the file is lost:\n%s", must(s.Log(0)))
			}
			must(os.Stat(must(s.Path(0, store.NotebookName))))
			writeFile(path, string(original))
			if said := run(t, "sheen", "run", driver); !strings.Contains(said, "2 of 3 jobs done, 1 failed") || starts(s, 0)+starts(s, 1)+starts(s, 2) != 3 {
				t.Errorf("a second run repeated a job, or showed:\n%s", said)
			}
			wantNoMischief(t, home)
		})
	}
}

func TestClusterGetsNoJobThatCannotRun(t *testing.T) {
	ctx, name := inTime(t, "unready")
	path := writeNotebook(name+".ipynb", "size := 1")
	for want, jobs := range map[string]Jobs{
		`unknown parameter "sise"`:         Notebook(path).Vary("sise", 1),
		`job 1 (size 1.5)`:                 Notebook(path).Vary("size", 1, 1.5),
		`fetching the data set "declared"`: Notebook(path, Fetches("declared")),
	} {
		_, err := Start(ctx, name, jobs, Slurm{})
		wantError(t, err, want)
	}
	if _, err := os.Stat(filepath.Join(name, scriptFolder)); err == nil {
		t.Error("something was submitted")
	}
}

func TestClusterJobsFindTheirDataFetched(t *testing.T) {
	const ratings = "gloss,rating\nhigh,5\n"
	var downloads atomic.Int32
	zenodo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/file" {
			downloads.Add(1)
			fmt.Fprint(w, ratings)
			return
		}
		fmt.Fprintf(w, `{"id": 7, "files": [{"key": "ratings.csv", "size": %d, "checksum": "md5:%x", "links": {"self": "http://%s/file"}}]}`,
			len(ratings), md5.Sum([]byte(ratings)), r.Host)
	}))
	defer zenodo.Close()
	t.Setenv("SHEEN_ZENODO", zenodo.URL)
	t.Setenv("SHEEN_CACHE", t.TempDir())
	ctx, name := inTime(t, "offline")
	path := writeNotebook(name+".ipynb", `record := must(data.Zenodo(ctx, "7"))`, `study.Report(must(record.Read(ctx, "ratings.csv")))`,
		`_, err := data.Fetch(ctx, "one that it can do without")`)
	s := must(Start(ctx, name, Notebook(path), Slurm{Flags: []string{"--hold"}}))
	before := downloads.Load()
	run(t, "scontrol", "release", taskOf(s, 0))
	if check(s.Wait(ctx)); before != 1 || downloads.Load() != 1 || s.Table().Value("rating") != 5 {
		t.Errorf("after %d downloads, %d of them before submission:\n%v", downloads.Load(), before, s)
	}
}
