package study

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sheen-lab/sheen/stdlib/study/internal/slurm"
	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
	"github.com/sheen-lab/sheen/stdlib/study/runner"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

const (
	// largestArray keeps a script far below Slurm's max_script_size of 4 MB.
	largestArray = 10_000
	// warning is how long before its time limit a job is told to save its work, at most.
	warning = 2 * time.Minute

	scriptFolder = "slurm"
)

// submit hands jobs to Slurm, in as few arrays as it allows.
func (v *survey) submit(ctx context.Context, s Slurm, keys []store.Key) error {
	if len(keys) == 0 {
		return nil
	}
	cluster := slurm.Cluster(s.flag("clusters"))
	size, err := cluster.LargestArray(ctx)
	if err != nil {
		return err
	}
	command, err := runner.Command(ctx, v.folder)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(keys, min(size, largestArray)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		name := arrayName(v.folder)
		script, err := s.writeArray(v.folder, name, some)
		if err != nil {
			return err
		}
		arguments := slices.Concat(s.arguments(v.folder, name, len(some), v.predecessors(s.AtOnce, len(some))),
			[]string{script}, command, []string{runner.AsSlurmJob, string(v.folder)})
		// The tasks are recorded first, so that their name finds them if we die before sbatch answers.
		task := store.Task{Array: name, User: os.Getuid(), Cluster: string(cluster)}
		if err := v.record(task, some); err != nil {
			return err
		}
		if task.ID, err = slurm.Submit(ctx, arguments...); err != nil {
			return err
		}
		if err := v.record(task, some); err != nil {
			return err
		}
	}
	return nil
}

func (v *survey) record(task store.Task, keys []store.Key) error {
	for i, key := range keys {
		task.Index = i
		v.queue.Slurm[key], v.live[key] = task, slurm.Sighting{ID: task.ID, State: "PENDING"}
	}
	return v.folder.WriteQueue(v.queue)
}

// predecessors returns the arrays that a new one must wait for. Slurm caps each array by itself, so
// two may overlap only if all their tasks together are within the cap.
func (v *survey) predecessors(atOnce, count int) []string {
	if atOnce == 0 || len(v.live)+count <= atOnce {
		return nil
	}
	ids := map[string]bool{}
	for _, sighting := range v.live {
		ids[sighting.ID] = true
	}
	return slices.Sorted(maps.Keys(ids))
}

var unplain = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// arrayName is for people to recognise in squeue, and for us to find.
func arrayName(folder store.Folder) string {
	plain := strings.Trim(unplain.ReplaceAllString(filepath.Base(string(folder)), "-"), "-")
	return strings.TrimPrefix(fmt.Sprintf("%.24s-%s", plain, strings.ToLower(rand.Text()[:10])), "-")
}

// writeArray returns the path of a new batch script.
func (s Slurm) writeArray(folder store.Folder, name string, keys []store.Key) (string, error) {
	err := os.MkdirAll(folder.Path(scriptFolder), 0o777)
	for i, key := range keys {
		log := filepath.Join("..", "jobs", string(key), store.LogName)
		err = errors.Join(err, os.Symlink(log, folder.Path(scriptFolder, fmt.Sprintf("%s-%d.log", name, i))))
		if err != nil {
			return "", err
		}
	}
	path := folder.Path(scriptFolder, name+".sh")
	return path, wholefile.Write(path, []byte(s.script(keys)))
}

// script holds no text of the user's but the lines of Setup. Paths come as its arguments, and the
// rest is in the job's own files.
func (s Slurm) script(keys []store.Key) string {
	lines := []string{"#!/bin/bash", "set -e", "sheen_keys=("}
	for _, key := range keys {
		lines = append(lines, "\t"+string(key))
	}
	lines = append(lines, ")",
		`sheen_command=("$@" "${sheen_keys[SLURM_ARRAY_TASK_ID]}")`,
		fmt.Sprintf(`printf %s >"$4/jobs/${sheen_command[4]}/%s"`, store.Begun, store.PhaseName),
		"set --",
		`echo "Slurm job ${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"`,
		`export GOMAXPROCS=$SLURM_CPUS_ON_NODE`)
	if s.GPUs > 0 {
		lines = append(lines, "export SHEEN_DEVICE=gpu")
	}
	return strings.Join(slices.Concat(lines, s.Setup, []string{"", `exec "${sheen_command[@]}"`, ""}), "\n")
}

// flag returns the last value that Flags give an option.
func (s Slurm) flag(name string) (value string) {
	for _, flag := range s.Flags {
		if rest, ok := strings.CutPrefix(flag, "--"+name+"="); ok {
			value = rest
		}
	}
	return value
}

// arguments are those of sbatch, for which the last of an option wins.
func (s Slurm) arguments(folder store.Folder, name string, count int, after []string) []string {
	lead := warning
	if s.Time > 0 {
		lead = min(lead, s.Time/4)
	}
	arguments := []string{"--requeue", fmt.Sprintf("--signal=B:USR1@%.0f", lead.Seconds())}
	add := func(wanted bool, format string, values ...any) {
		if wanted {
			arguments = append(arguments, fmt.Sprintf(format, values...))
		}
	}
	add(s.Partition != "", "--partition=%s", s.Partition)
	add(s.Account != "", "--account=%s", s.Account)
	add(s.QOS != "", "--qos=%s", s.QOS)
	add(s.Cores > 0, "--cpus-per-task=%d", s.Cores)
	add(s.GPUs > 0, "--gres=%s:%d", strings.TrimSuffix("gpu:"+s.GPUType, ":"), s.GPUs)
	add(s.Memory != "", "--mem=%s", strings.TrimSuffix(strings.ToUpper(s.Memory), "B"))
	add(s.Time > 0, "--time=%d", (s.Time+time.Minute-1)/time.Minute)
	arguments = append(arguments, s.Flags...)
	add(len(after) > 0, "--dependency=%s", strings.TrimPrefix(s.flag("dependency")+",afterany:"+strings.Join(after, ":"), ","))
	add(s.AtOnce == 0, "--array=0-%d", count-1)
	add(s.AtOnce > 0, "--array=0-%d%%%d", count-1, s.AtOnce)
	log := strings.ReplaceAll(folder.Path(scriptFolder, name), "%", "%%") + "-%a.log"
	return append(arguments, "--job-name="+name, "--chdir="+string(folder), "--output="+log, "--error="+log, "--open-mode=append")
}
