package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/sheen-lab/sheen/kernel/kit"
	"github.com/sheen-lab/sheen/kernel/setup"
	"github.com/sheen-lab/sheen/stdlib/cuda"
)

// describeGPUCell prints the cause of a failure itself, so that no cell's traceback comes with it.
const describeGPUCell = `found, err := nn.DescribeGPU()
fmt.Printf("%t %v\x00%s", err == nil, err, found)`

// checkGPU asks a kernel, which loads the binding and checks the card just as it would for training.
func checkGPU(ctx context.Context, start starter) (string, error) {
	if _, err := cuda.Probe(); errors.Is(err, cuda.ErrNoCard) {
		return "", remark(fmt.Sprintf("%v, so networks train on the CPU\n%s", err, readinessForGPU()))
	}
	printed, _, err := runCells(ctx, start, describeGPUCell)
	if err != nil {
		return "", err
	}
	verdict, found, _ := strings.Cut(printed, "\x00")
	if cause, failed := strings.CutPrefix(verdict, "false "); failed {
		return "", fmt.Errorf("the card cannot be used: %s\nUntil that is mended, networks train on the CPU", cause)
	}
	return found, nil
}

// readinessForGPU is for a cluster's login node, whose installation serves other nodes.
func readinessForGPU() string {
	if build, err := setup.Running(); err == nil {
		if roots, err := os.ReadFile(filepath.Join(kit.Kit{Dir: build.Kit()}.GPU(), cuda.RootsFile)); err == nil {
			return "Where there is one, this install will use it with CUDA from " + strings.ReplaceAll(string(roots), "\n", ", ")
		}
	}
	return "For other machines that have one, install again with --gpu"
}
