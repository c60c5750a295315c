// Package setup puts sheen on a machine, finds it there, and takes it off again.
//
// An installation under a prefix is
//
//	bin/sheen                       a link to the program of the current build
//	lib/sheen/build-ID/sheen        the program
//	lib/sheen/build-ID/kit/         what it needs to run cells
//	lib/sheen/build-ID/lock         shared by every process that uses this build
//	lib/sheen/kernelspecs.json      the Jupyter data folders in which the kernel is registered
//	share/jupyter/kernels/sheen/    the kernelspec, unless it is in the user's Jupyter data folder
//
// A build is never changed. Installing makes a new one and then replaces the link.
package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/sheen-lab/sheen/kernel/internal/filelock"
)

const (
	programName = "sheen"
	buildPrefix = "build-"
	lockName    = "lock"
)

// Reinstall is the cure for a damaged installation.
const Reinstall = "run `go run ./install` in a checkout of sheen, with the --prefix it was given before, if any"

// A Prefix is the absolute path of the folder that holds an installation's bin and lib.
type Prefix string

// Program returns the path by which users and Jupyter start sheen.
func (p Prefix) Program() string { return filepath.Join(string(p), "bin", programName) }

func (p Prefix) lib() string { return filepath.Join(string(p), "lib", programName) }

// builds returns the builds under the prefix, finished or not.
func (p Prefix) builds() ([]Build, error) {
	entries, err := os.ReadDir(p.lib())
	var builds []Build
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), buildPrefix) {
			builds = append(builds, Build(filepath.Join(p.lib(), entry.Name())))
		}
	}
	return builds, err
}

// current returns the build that the program's link names, or "" if there is no such file. It
// is an error for the file to be something that the installer did not make.
func (p Prefix) current() (Build, error) {
	target, err := os.Readlink(p.Program())
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	build := Build(filepath.Join(p.lib(), filepath.Base(filepath.Dir(target))))
	if err != nil || !strings.HasPrefix(filepath.Base(string(build)), buildPrefix) {
		return "", fmt.Errorf("%s is in the way, and sheen's installer did not make it: move it, or choose another --prefix", p.Program())
	}
	return build, nil
}

// A Target is where to install.
type Target struct {
	Prefix Prefix
	// JupyterData is the folder that gets kernels/sheen.
	JupyterData string
}

// NewTarget returns the places for an installation under prefix or, if that is "", for the
// user's own: ~/.local, and the folder that `jupyter --data-dir` prints.
func NewTarget(prefix string) (Target, error) {
	if prefix != "" {
		prefix, err := filepath.Abs(prefix)
		return Target{Prefix(prefix), filepath.Join(prefix, "share", "jupyter")}, err
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return Target{}, fmt.Errorf("%w: give a --prefix", err)
	}
	local := filepath.Join(home, ".local")
	data := filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(local, "share")), "jupyter")
	if runtime.GOOS == "darwin" {
		data = filepath.Join(home, "Library", "Jupyter")
	}
	data, err = filepath.Abs(cmp.Or(os.Getenv("JUPYTER_DATA_DIR"), data))
	return Target{Prefix(local), data}, err
}

// A Build is the folder that one run of the installer made.
type Build string

// Program returns the path of the build's own sheen.
func (b Build) Program() string { return filepath.Join(string(b), programName) }

// Kit returns the folder of the build's kit.
func (b Build) Kit() string { return filepath.Join(string(b), "kit") }

// Prefix returns the installation that the build is part of.
func (b Build) Prefix() Prefix { return Prefix(filepath.Join(string(b), "..", "..", "..")) }

func (b Build) lock() string { return filepath.Join(string(b), lockName) }

// Hold keeps the build from being removed until release is called or the process ends.
func (b Build) Hold() (release func(), err error) {
	file, err := filelock.Share(b.lock())
	if err != nil {
		return nil, fmt.Errorf("this installation is damaged or is being replaced: %w", err)
	}
	return func() { _ = file.Close() }, nil
}

// Running returns the build that the running program belongs to.
func Running() (Build, error) {
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return "", err
	}
	folder := filepath.Dir(program)
	if !strings.HasPrefix(filepath.Base(folder), buildPrefix) {
		return "", fmt.Errorf("%s is not part of an installation: run `go run ./install` in a checkout of sheen, "+
			"and link to the program instead of copying it", program)
	}
	return Build(folder), nil
}
