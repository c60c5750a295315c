package provision

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/cuda"
)

// fetchedFolder lies in an installation's folder for GPUs.
const fetchedFolder = "cuda"

// An Installation is the part of one build of sheen that is for GPUs.
type Installation struct {
	Folder  string // which is made
	Earlier string // the same of the build that is being replaced, if any
	Fetch   bool   // the libraries, unless the earlier build has
	// Build returns `go build` in the checkout, with the flags of a plugin for the kernel.
	Build func(arguments ...string) *exec.Cmd
}

// Install builds the binding as a plugin, notes where the libraries are, and returns a line that says how
// far it got. Unless they are to be fetched, a machine without them is no error.
func (i Installation) Install(ctx context.Context) (finding string, err error) {
	fetched := filepath.Join(i.Folder, fetchedFolder)
	if err := os.MkdirAll(i.Folder, 0o777); err != nil {
		return "", err
	}
	if err := i.inherit(fetched); err != nil {
		return "", err
	}
	if _, missing := os.Stat(fetched); missing != nil && i.Fetch {
		if err := fetch(ctx, fetched); err != nil {
			return "", err
		}
	}
	roots := slices.Concat([]string{fetched}, cuda.Roots())
	libraries, err := cuda.Find(roots, cuda.LatestMajor)
	if err == nil {
		err = i.build(ctx, roots, libraries)
	}
	switch {
	case err == nil:
		return fmt.Sprintf("A GPU will be used where there is one, with CUDA %d from %s.", libraries.Major, strings.Join(libraries.Roots, ", ")), nil
	case i.Fetch || ctx.Err() != nil:
		return "", err
	case libraries.Major == 0 || errors.Is(err, ErrNoHeader):
		return "Networks will train on the CPU. For an NVIDIA GPU, here or on a cluster's other nodes, install again with --gpu.", nil
	}
	return fmt.Sprintf("Networks will train on the CPU. CUDA was found, but %v\nInstalling again with --gpu fetches one that is known to build.", err), nil
}

// inherit shares the files that an earlier build fetched, which outlive its removal.
func (i Installation) inherit(fetched string) error {
	earlier := filepath.Join(i.Earlier, fetchedFolder)
	files, err := os.ReadDir(earlier)
	if i.Earlier == "" || err != nil {
		return nil
	}
	err = os.Mkdir(fetched, 0o777)
	for _, file := range files {
		err = errors.Join(err, os.Link(filepath.Join(earlier, file.Name()), filepath.Join(fetched, file.Name())))
	}
	if err != nil { // as on a file system without links
		return errors.Join(os.RemoveAll(fetched), os.CopyFS(fetched, os.DirFS(earlier)))
	}
	return nil
}

func (i Installation) build(ctx context.Context, roots []string, libraries cuda.Libraries) error {
	var complaints strings.Builder
	command := i.Build("-tags=cu", "-ldflags=-s -w", "-o", filepath.Join(i.Folder, cuda.PluginFile), "./stdlib/cuda/plugin")
	command.Stderr = &complaints
	if err := WithBinding(ctx, slices.Concat(libraries.Roots, roots), command); err != nil {
		return fmt.Errorf("the driver's binding did not build: %w\n%s", err, strings.TrimSpace(complaints.String()))
	}
	return os.WriteFile(filepath.Join(i.Folder, cuda.RootsFile), []byte(strings.Join(libraries.Roots, "\n")), 0o666)
}
