package study

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
)

// mockSlurm stands in for what the real cluster of the other tests cannot do. Each command notes its
// arguments in NAME.asked, and prints NAME.says or fails if there is none.
func mockSlurm(t *testing.T) (say func(program, text string), asked func(program string) []string) {
	folder := t.TempDir()
	for _, program := range []string{"sbatch", "squeue", "sacct", "scancel", "scontrol"} {
		writeFile(filepath.Join(folder, program), "#!/bin/sh\necho \"$SQUEUE_PARTITION$*\" >>\"$0.asked\"\nexec cat \"$0.says\"\n")
	}
	t.Setenv("PATH", folder+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("SQUEUE_PARTITION", "a filter that hides jobs")
	say = func(program, text string) { writeFile(filepath.Join(folder, program+".says"), text) }
	say("scontrol", "MaxArraySize            = 1001\n")
	say("sbatch", "70;far\n")
	return say, func(program string) []string {
		calls, _ := os.ReadFile(filepath.Join(folder, program+".asked"))
		return strings.FieldsFunc(string(calls), func(r rune) bool { return r == '\n' })
	}
}

func TestTasksThatHaveLeftTheQueue(t *testing.T) {
	say, asked := mockSlurm(t)
	cases := []struct{ squeue, sacct, phase, want, reason string }{
		{"COMPLETED", "", store.Begun, "running", ""}, // its outcome is still on the way
		{"A_NEW_STATE", "", store.Begun, "running", ""},
		{"REQUEUE_HOLD", "", store.Paused, "waiting", ""},
		{"OUT_OF_MEMORY", "", store.Begun, "failed", "more Memory"},
		{"FAILED", "", "", "failed", "could not start"},
		{"FAILED", "", store.Paused, "stopped", ""},
		{"", "CANCELLED by 1000", store.Begun, "stopped", ""},
		{"", "OUT_OF_MEMORY", store.Begun, "failed", "more Memory"},
		{"", "NODE_FAIL", store.Begun, "stopped", ""},
		{"", "", store.Begun, "failed", "no longer knows"},
		{"", "", store.Paused, "stopped", ""},
		{"", "", "", "stopped", ""},
		{"PREEMPTED", "", store.Paused, "stopped", ""},
	}
	s := must(Start(t.Context(), t.TempDir(), small(1).Instances(len(cases)), Slurm{Flags: []string{"--clusters=far"}}))
	array := must(s.folder.ReadQueue()).Slurm[s.entries[0].Key].Array
	queue, accounts := "CLUSTER: far\n70|9|RUNNING|another|None\n", ""
	for i, c := range cases {
		if c.squeue != "" {
			queue += fmt.Sprintf("70|%d|%s|%s|None\n", i, c.squeue, array)
		}
		if c.sacct != "" {
			accounts += fmt.Sprintf("70_%d|%s|%s\n", i, c.sacct, array)
		}
		check(s.folder.Job(s.entries[i].Key).SetPhase(c.phase))
	}
	_, err := Start(t.Context(), s.name, small(1).Instances(len(cases)), s.place)
	if wantError(t, err, "cannot see Slurm's queue"); len(asked("sbatch")) != 1 {
		t.Error("jobs were submitted again while Slurm did not answer")
	}
	say("squeue", queue)
	say("sacct", accounts)
	for range 2 {
		rows := must(Open(s.name)).Table()
		for i, c := range cases {
			if row := rows.Row(i); row.Text("state") != c.want || !strings.Contains(row.Text("error"), c.reason) {
				t.Errorf("%+v gives %v", c, row)
			}
		}
	}
	if len(asked("sacct")) != 1 || !strings.HasPrefix(asked("squeue")[0], "--clusters=far ") {
		t.Errorf("Slurm was asked %q and %q", asked("sacct"), asked("squeue"))
	}
	check(s.Cancel(t.Context(), 12))
	check(s.WaitUntil(t.Context(), 5))
	if calls := asked("sbatch"); len(calls) != 2 || !strings.Contains(calls[1], " --array=0-1 ") {
		t.Errorf("the two jobs that the cluster ended, and we did not, were submitted as %q", calls[1:])
	}
}

func TestArraysFitTheLimits(t *testing.T) {
	say, asked := mockSlurm(t)
	say("scontrol", "MaxArraySize            = 100001\nSchedulerParameters     = bf_continue,max_array_tasks=4\n")
	cluster := Slurm{AtOnce: 2, QOS: "long", GPUs: 1, GPUType: "a100", Flags: []string{"--dependency=afterok:5"}}
	must(Start(t.Context(), t.TempDir(), small(1).Instances(5), cluster))
	calls := asked("sbatch")
	if len(calls) != 2 || !strings.Contains(calls[0], "--qos=long --gres=gpu:a100:1 --dependency=afterok:5 --array=0-3%2 ") ||
		!strings.Contains(calls[1], " --dependency=afterok:5,afterany:70 --array=0-0%2 ") {
		t.Errorf("sbatch was given %q", calls)
	}
	say("scontrol", "MaxArraySize            = 0\n")
	_, err := Start(t.Context(), t.TempDir(), small(1), cluster)
	wantError(t, err, "arrays off")
}
