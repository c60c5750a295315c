package kit

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
)

// GPU returns the folder in which the installer puts what is for GPUs.
func (k Kit) GPU() string { return filepath.Join(k.Dir, "gpu") }

// BuildPlugin returns `go build` for a plugin that the worker of the checkout's kit can open.
func BuildPlugin(ctx context.Context, moduleDir string, args ...string) *exec.Cmd {
	return Go(ctx, moduleDir, slices.Concat([]string{"build"}, buildFlags(forCells), args)...)
}
