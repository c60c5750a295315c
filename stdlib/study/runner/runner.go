// Package runner is the processes of a study: the pool that shares out this machine, and each job.
// It is for sheen's own use, and is not prebound in cells.
//
// In a kernel they are started through the installed sheen. A plain Go program starts a copy of
// itself, which this package takes over before main.
package runner

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// ownArgument is the first argument of a plain program's copy.
const ownArgument = "sheen-study-process"

// The roles of a process. Its arguments are a role, the study's folder, and for a job the key.
const (
	asPool     = "pool"
	asLocalJob = "job"
	// AsSlurmJob is the role that a batch script starts.
	AsSlurmJob = "slurm-job"
)

// The exit statuses of a job. Any other is a crash.
const (
	exitFinished = 0
	exitFailed   = 3
	exitPaused   = 75 // EX_TEMPFAIL
)

func init() {
	if len(os.Args) > 2 && os.Args[1] == ownArgument {
		os.Exit(Main(os.Args[2:]))
	}
}

// Main plays a role, and returns the exit status.
func Main(arguments []string) int {
	_, _ = memlimit.Set() // outside a container there is no limit to follow
	var key store.Key
	switch {
	case len(arguments) == 2 && arguments[0] == asPool:
		if err := runPool(store.Folder(arguments[1])); err != nil {
			log.Print(err)
			return 1
		}
		return 0
	case len(arguments) == 3 && (arguments[0] == asLocalJob || arguments[0] == AsSlurmJob) && key.UnmarshalText([]byte(arguments[2])) == nil:
		return runJob(store.Folder(arguments[1]), key, arguments[0] == AsSlurmJob)
	}
	log.Print("this is started by package study")
	return 1
}

var installed []string

// UseInstalled names sheen's program, and the argument that makes it call [Main].
func UseInstalled(program, argument string) { installed = []string{program, argument} }

// Sheen returns the program that runs notebooks.
func Sheen() (string, error) {
	if installed != nil {
		return installed[0], nil
	}
	path, err := exec.LookPath("sheen")
	if err != nil {
		return "", fmt.Errorf("a notebook's job needs sheen to be installed: %w", err)
	}
	return path, nil
}

var ownDigest = sync.OnceValues(func() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	return store.DigestOf(context.Background(), program)
})

// Command returns what comes before a role on the command line. A plain program is copied into the
// study, since `go run` keeps it where nodes cannot see it, and removes it afterwards.
func Command(ctx context.Context, folder store.Folder) ([]string, error) {
	if installed != nil {
		return []string{installed[0], installed[1]}, nil
	}
	digest, err := ownDigest()
	if err != nil {
		return nil, err
	}
	path := folder.Path("programs", digest)
	return []string{path, ownArgument}, cache.Produce(ctx, path, copyOwnProgram)
}

func copyOwnProgram(to string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	file, err := os.Open(program)
	if err != nil {
		return err
	}
	defer file.Close()
	err = wholefile.Stream(to, func(w io.Writer) error {
		_, err := io.Copy(w, file)
		return err
	})
	if err != nil {
		return err
	}
	return os.Chmod(to, 0o755)
}
