//go:build slurm

// This test needs the cluster of .ci/with_slurm.

package search

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/study"
)

func TestClusterSearchResumesAndAgreesWithOneRunHere(t *testing.T) {
	ctx, name := inTime(t)
	run := func(ctx context.Context, name string, score Scorer, place study.Place) (*Result, error) {
		return Run(ctx, name, twoDepths(), Lowest("misfit", score), Trials(4), Starts(3), InFlight(1), On(place))
	}
	interrupted, interrupt := context.WithCancel(ctx)
	defer interrupt()
	cluster := study.Slurm{AtOnce: 2}
	if _, err := run(interrupted, name, after(3, func() error { interrupt(); return interrupted.Err() }), cluster); !errors.Is(err, context.Canceled) {
		t.Fatalf("an interrupt gives %v", err)
	}
	got := must(run(ctx, name, evaluate, cluster))
	for _, log := range must(filepath.Glob(filepath.Join(name, "jobs", "*", "log.txt"))) {
		if text := string(must(os.ReadFile(log))); !strings.Contains(text, "Slurm job") {
			t.Errorf("a job did not run on the cluster:\n%s", text)
		}
	}
	_, here := inTime(t)
	if want := must(run(ctx, here, evaluate, study.Local{})); outcome(got) != outcome(want) || trainings(name) != 8 {
		t.Errorf("after %d trainings the cluster found\n%v\nand this machine\n%v", trainings(name), got, want)
	}
}
