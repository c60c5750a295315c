package study

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sheen-lab/sheen/stdlib/study/internal/slurm"
	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
)

// A Place is where jobs run: [Local], which is the default, or [Slurm].
type Place interface {
	check(store.Folder) error
	record(*store.List)
}

// Local is this machine. By default each GPU runs one job, or without any each core does, as
// far as memory allows. Fewer jobs than cores share them all.
type Local struct {
	AtOnce int `json:"at_once,omitempty"` // the most jobs that run together; they share the cores and GPUs evenly
	Cores  int `json:"cores,omitempty"`   // to use in all; by default as many as there are
	PerGPU int `json:"per_gpu,omitempty"` // without AtOnce, the most jobs on each GPU, as far as its memory allows
}

const maxCores = 1 << 16

func (l Local) check(store.Folder) error {
	if min(l.AtOnce, l.Cores, l.PerGPU) < 0 || max(l.AtOnce, l.Cores, l.PerGPU) > maxCores {
		return fmt.Errorf("study.Local's AtOnce, Cores and PerGPU are from 0, for the default, to %d; not %d, %d and %d", maxCores, l.AtOnce, l.Cores, l.PerGPU)
	}
	return nil
}

func (l Local) record(list *store.List) {
	list.Slurm = nil
	list.Local, _ = json.Marshal(l) // numbers only
}

// Slurm is the cluster whose commands are on this machine. Its nodes must see the study's folder and
// sheen's installation. Resources are for each job, and what is left out is the cluster's default.
type Slurm struct {
	Partition string        `json:"partition,omitempty"`
	Account   string        `json:"account,omitempty"`
	QOS       string        `json:"qos,omitempty"`
	Cores     int           `json:"cores,omitempty"`
	GPUs      int           `json:"gpus,omitempty"`     // a job then fails if it cannot use one
	GPUType   string        `json:"gpu_type,omitempty"` // such as "a100"
	Memory    string        `json:"memory,omitempty"`   // such as "16G"
	Time      time.Duration `json:"time,omitempty"`     // a job that needs longer is requeued, and goes on from its checkpoint
	AtOnce    int           `json:"at_once,omitempty"`  // the most jobs that run together
	Setup     []string      `json:"setup,omitempty"`    // lines for bash before each job, such as "module load cuda"
	Flags     []string      `json:"flags,omitempty"`    // for sbatch, in their long form, such as "--constraint=avx512"
}

var (
	memorySize = regexp.MustCompile(`(?i)^(\d+[KMGT]B?)?$`)
	// ownFlags are those by which a study follows its jobs, and those with which sbatch would queue none.
	ownFlags = []string{"array", "chdir", "error", "job-name", "open-mode", "output", "quiet", "test-only", "wait", "wrap"}
)

func (s Slurm) check(folder store.Folder) error {
	switch {
	case strings.Contains(folder.Path(), `\`): // it turns off the pattern that tells tasks apart
		return fmt.Errorf("the path %s has a backslash, with which Slurm cannot name a job's log; choose another", folder)
	case min(s.Cores, s.GPUs, s.AtOnce) < 0:
		return errors.New("study.Slurm's Cores, GPUs and AtOnce cannot be negative")
	case s.Time != 0 && s.Time < time.Minute:
		return fmt.Errorf("study.Slurm's Time is at least a minute, as in 90 * time.Minute, not %v", s.Time)
	case !memorySize.MatchString(s.Memory):
		return fmt.Errorf(`study.Slurm's Memory is a whole number with its unit, such as "16G" or "500M", not %q`, s.Memory)
	case s.GPUType != "" && s.GPUs == 0:
		return errors.New("study.Slurm has a GPUType, so give its GPUs too")
	}
	for _, flag := range s.Flags {
		name, _, _ := strings.Cut(flag, "=")
		name, isLong := strings.CutPrefix(name, "--")
		switch {
		case !isLong || name == "" || strings.ContainsAny(name, " \t\n"):
			return fmt.Errorf(`write each of study.Slurm's Flags in its long form, as in "--constraint=a100", not %q`, flag)
		case slices.Contains(ownFlags, name):
			return fmt.Errorf("a study cannot follow its jobs with the flag --%s", name)
		}
	}
	return slurm.Check()
}

func (s Slurm) record(list *store.List) {
	list.Local = nil
	list.Slurm, _ = json.Marshal(s) // text and numbers only
}

// choose returns the one place that was given, or else the usual place.
func choose(folder store.Folder, given []Place, place Place) (Place, error) {
	if len(given) > 1 {
		return nil, fmt.Errorf("a study runs in one place, not %d", len(given))
	}
	for _, one := range given {
		if v := reflect.Indirect(reflect.ValueOf(one)); v.IsValid() {
			place = v.Interface().(Place)
		}
	}
	return place, place.check(folder)
}

// placeOf returns where a study's jobs were last sent.
func placeOf(list store.List) (Place, error) {
	if list.Slurm != nil {
		var s Slurm
		err := json.Unmarshal(list.Slurm, &s)
		return s, err
	}
	var l Local
	if list.Local == nil {
		return l, nil
	}
	err := json.Unmarshal(list.Local, &l)
	return l, err
}

func samePlace(a, b Place) bool {
	var first, second store.List
	a.record(&first)
	b.record(&second)
	return reflect.DeepEqual(first, second)
}
