// Package slurm calls Slurm's commands. No shell stands between, so arguments stay text.
package slurm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
)

// patience is far above Slurm's own MessageTimeout, with its retries.
const patience = 3 * time.Minute

// ErrNoAnswer is in the error of a look at the queue that may work if it is tried again.
var ErrNoAnswer = errors.New("cannot see Slurm's queue")

// A Cluster is a name for --clusters, or "" for the default one.
type Cluster string

// unwanted are the variables that would hide jobs from us, or make a command wait.
var unwanted = regexp.MustCompile(`^(SQUEUE_|SCANCEL_|SACCT_|SBATCH_WAIT=)`)

func (c Cluster) run(ctx context.Context, program string, arguments ...string) (string, error) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if c != "" {
		arguments = slices.Insert(arguments, 0, "--clusters="+string(c))
	}
	var complaint bytes.Buffer
	command := exec.CommandContext(limited, program, arguments...)
	command.Env, command.Stderr, command.WaitDelay = slices.DeleteFunc(store.Environment(), unwanted.MatchString), &complaint, time.Second
	output, err := command.Output()
	switch {
	case err == nil:
		return string(output), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return "", err
	}
	return "", fmt.Errorf("%s failed: %s", program, cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
}

// Check reports whether this machine has Slurm's commands.
func Check() error {
	for _, program := range []string{"sbatch", "squeue", "scancel", "scontrol"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("this machine cannot send jobs to Slurm, so start sheen on the cluster: %w", err)
		}
	}
	return nil
}

var (
	arraySize  = regexp.MustCompile(`(?m)^MaxArraySize\s*=\s*(\d+)`)
	arrayTasks = regexp.MustCompile(`(?mi)^SchedulerParameters\s*=.*\bmax_array_tasks=(\d+)`)
)

// LargestArray returns how many tasks an array may have, if they are numbered from 0.
func (c Cluster) LargestArray(ctx context.Context) (int, error) {
	config, err := c.run(ctx, "scontrol", "show", "config")
	if err != nil {
		return 0, err
	}
	largest := 1001 // Slurm's default
	if found := arraySize.FindStringSubmatch(config); found != nil {
		largest, _ = strconv.Atoi(found[1]) // digits
	}
	if found := arrayTasks.FindStringSubmatch(config); found != nil {
		if tasks, _ := strconv.Atoi(found[1]); tasks > 0 {
			largest = min(largest, tasks)
		}
	}
	if largest == 0 {
		return 0, errors.New("this cluster has turned job arrays off, with MaxArraySize=0")
	}
	return largest, nil
}

var submitted = regexp.MustCompile(`(?m)^(\d+)(;.*)?$`)

// Submit calls sbatch, which it does not interrupt, and returns the job's id.
func Submit(ctx context.Context, arguments ...string) (string, error) {
	output, err := Cluster("").run(context.WithoutCancel(ctx), "sbatch", slices.Insert(arguments, 0, "--parsable")...)
	if err != nil {
		return "", err
	}
	found := submitted.FindStringSubmatch(output)
	if found == nil {
		return "", fmt.Errorf("sbatch gave no job id, but %q", output)
	}
	return found[1], nil
}

// A Place is a task's index in the array of some name.
type Place struct {
	Array string
	Index int
}

// A Sighting is what Slurm says of a task.
type Sighting struct {
	ID     string // of its array
	State  string
	Reason string // why it waits
}

// Live reports whether the task is yet to run or to end. A state that we do not know is taken for that.
func (s Sighting) Live() bool {
	return !slices.Contains([]string{
		"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "TIMEOUT",
	}, s.State)
}

// Waits reports whether the task has yet to be given a node.
func (s Sighting) Waits() bool {
	return s.State == "PENDING" || s.State == "RESV_DEL_HOLD" || s.State == "SPECIAL_EXIT" || strings.HasPrefix(s.State, "REQUEUE")
}

// Queue returns the tasks of some users that the controller remembers, which it does until MinJobAge after their end.
func (c Cluster) Queue(ctx context.Context, users []string) (map[Place]Sighting, error) {
	output, err := c.run(ctx, "squeue", "--noheader", "--all", "--array", "--states=all",
		"--user="+strings.Join(users, ","), "--format=%F|%K|%T|%j|%r")
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	seen := map[Place]Sighting{}
	for line := range strings.Lines(output) {
		if fields := strings.SplitN(strings.TrimSpace(line), "|", 5); len(fields) == 5 {
			if index, err := strconv.Atoi(fields[1]); err == nil {
				seen[Place{fields[3], index}] = Sighting{ID: fields[0], State: fields[2], Reason: fields[4]}
			}
		}
	}
	return seen, err
}

// Accounts returns how the tasks of some arrays ended. Many clusters keep no accounts, and it is then empty.
func (c Cluster) Accounts(ctx context.Context, ids []string) map[Place]string {
	output, _ := c.run(ctx, "sacct", "--noheader", "--parsable2", "--allocations", "--jobs="+strings.Join(ids, ","), "--format=JobID,State,JobName")
	endings := map[Place]string{}
	for line := range strings.Lines(output) {
		if fields := strings.SplitN(strings.TrimSpace(line), "|", 3); len(fields) == 3 {
			_, task, _ := strings.Cut(fields[0], "_")
			state, _, _ := strings.Cut(fields[1], " ") // as in "CANCELLED by 1000"
			if index, err := strconv.Atoi(task); err == nil && !(Sighting{State: state}).Live() {
				endings[Place{fields[2], index}] = state
			}
		}
	}
	return endings
}

// Cancel ends tasks, given as ID_INDEX.
func (c Cluster) Cancel(ctx context.Context, tasks []string) error {
	for some := range slices.Chunk(tasks, 1000) {
		if _, err := c.run(ctx, "scancel", slices.Concat([]string{"--quiet"}, some)...); err != nil {
			return err
		}
	}
	return nil
}

// Requeue puts the task that this process is part of back in the queue, which also ends it.
func Requeue(ctx context.Context) error {
	// One task's own job id is that of the whole array.
	_, err := Cluster("").run(ctx, "scontrol", "requeue", os.Getenv("SLURM_ARRAY_JOB_ID")+"_"+os.Getenv("SLURM_ARRAY_TASK_ID"))
	return err
}
