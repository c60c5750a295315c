package main

import (
	"context"
	"os/exec"
	"path/filepath"

	"github.com/sheen-lab/sheen/kernel/kit"
	"github.com/sheen-lab/sheen/kernel/setup"
	"github.com/sheen-lab/sheen/stdlib/cuda/provision"
)

// installGPU adds to a build what it needs for a GPU, as far as that can be had, and says how far.
func installGPU(ctx context.Context, checkout string, build setup.Build, fetch bool) (string, error) {
	folderOf := func(b setup.Build) string { return kit.Kit{Dir: b.Kit()}.GPU() }
	part := provision.Installation{Folder: folderOf(build), Fetch: fetch, Build: func(arguments ...string) *exec.Cmd {
		return kit.BuildPlugin(ctx, checkout, arguments...)
	}}
	if current, err := filepath.EvalSymlinks(build.Prefix().Program()); err == nil {
		part.Earlier = folderOf(setup.Build(filepath.Dir(current)))
	}
	return part.Install(ctx)
}
