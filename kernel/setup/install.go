package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/sheen-lab/sheen/kernel/internal/filelock"
)

// Whatever the umask, everybody may use an installation and only its owner may change it.
const (
	publicFile    fs.FileMode = 0o644
	publicProgram fs.FileMode = 0o755
	publicDir     fs.FileMode = 0o755
)

// Install makes a new build beside any others and has fill complete and test it. Only then does
// it register the kernel and make the build current, so an earlier one works throughout. Builds
// that no process holds are removed. Installers of one prefix take turns.
func Install(ctx context.Context, target Target, log io.Writer, fill func(Build) error) error {
	prefix := target.Prefix
	if _, err := prefix.current(); err != nil {
		return err
	}
	// Find out about missing rights before the slow part.
	for _, dir := range []string{prefix.lib(), filepath.Dir(prefix.Program()), filepath.Dir(KernelspecDir(target.JupyterData))} {
		if err := makeWritableDir(dir); err != nil {
			return fmt.Errorf("cannot install there: %w; choose a --prefix that you may write to", err)
		}
	}
	turn, err := prefix.awaitTurn(ctx, log)
	if err != nil {
		return err
	}
	defer turn.Close()
	defer func() {
		if err := prefix.prune(); err != nil {
			_, _ = fmt.Fprintln(log, "An unused build could not be removed:", err)
		}
	}()

	folder, err := os.MkdirTemp(prefix.lib(), buildPrefix)
	if err != nil {
		return err
	}
	build := Build(folder)
	if err := os.WriteFile(build.lock(), nil, publicFile); err != nil {
		return err
	}
	if err := fill(build); err != nil {
		return err
	}
	if err := errors.Join(context.Cause(ctx), makePublic(folder)); err != nil {
		return err
	}
	if err := target.register(); err != nil {
		return err
	}
	return renameio.Symlink(build.Program(), prefix.Program())
}

func (p Prefix) turnLock() string { return filepath.Join(p.lib(), lockName) }

func (p Prefix) awaitTurn(ctx context.Context, log io.Writer) (*filelock.Lock, error) {
	return filelock.Wait(ctx, p.turnLock(), func() {
		_, _ = fmt.Fprintln(log, "Waiting for another installer to finish with", p)
	})
}

// prune removes the builds that are neither current nor held, unfinished ones included.
func (p Prefix) prune() error {
	current, err := p.current()
	if err != nil {
		return err
	}
	builds, err := p.builds()
	for _, build := range builds {
		if build == current {
			continue
		}
		lock, lockErr := filelock.Try(build.lock())
		if lockErr == nil {
			err = errors.Join(err, build.remove(lock))
		} else if !errors.Is(lockErr, filelock.ErrHeld) {
			err = errors.Join(err, lockErr)
		}
	}
	return err
}

// remove deletes a build whose lock is taken. The lock goes first, so that nobody starts to use
// the rest, and because NFS cannot remove a folder with an open file in it.
func (b Build) remove(lock *filelock.Lock) error {
	return errors.Join(os.Remove(lock.Path()), lock.Close(), os.RemoveAll(string(b)))
}

// Uninstall removes what Install made under a prefix, and the kernelspecs that start it. While a
// process holds a build it removes nothing.
func Uninstall(ctx context.Context, prefix Prefix, log io.Writer) error {
	turn, err := prefix.awaitTurn(ctx, log)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("sheen is not installed in %s", prefix)
	} else if err != nil {
		return err
	}
	defer turn.Close()
	registered, registryErr := prefix.JupyterData()
	builds, err := prefix.builds()
	if err := errors.Join(registryErr, err); err != nil {
		return err
	}
	locks := make([]*filelock.Lock, len(builds))
	for i, build := range builds {
		if locks[i], err = filelock.Try(build.lock()); errors.Is(err, filelock.ErrHeld) {
			return errors.New("sheen is running: shut down its kernels and runs, then uninstall again")
		} else if err != nil {
			return err
		}
		defer locks[i].Close()
	}

	var paths []string
	for _, data := range registered {
		paths = append(paths, kernelspecFile(KernelspecDir(data)), KernelspecDir(data))
	}
	if current, _ := prefix.current(); current != "" { // anything else of that name is not ours
		paths = append(paths, prefix.Program())
	}
	err = removeEach(paths...)
	for i, build := range builds {
		err = errors.Join(err, build.remove(locks[i]))
	}
	err = errors.Join(err, removeEach(prefix.registry(), prefix.turnLock()), turn.Close(), removeEach(prefix.lib()))
	if err == nil {
		_, _ = fmt.Fprintf(log, "Removed sheen from %s. Your notebooks and the cache are as they were.\n", prefix)
	}
	return err
}

// removeEach removes files and empty folders. A folder with somebody's files in it stays.
func removeEach(paths ...string) (err error) {
	for _, path := range paths {
		if failure := os.Remove(path); !errors.Is(failure, fs.ErrNotExist) && !errors.Is(failure, syscall.ENOTEMPTY) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

func makeWritableDir(dir string) error {
	if err := makePublicDir(dir); err != nil {
		return err
	}
	probe, err := os.MkdirTemp(dir, ".sheen-")
	if err != nil {
		return err
	}
	return os.Remove(probe)
}

// makePublicDir is os.MkdirAll without the umask. Folders that exist keep their mode.
func makePublicDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makePublicDir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, publicDir); err != nil {
		return err
	}
	return os.Chmod(dir, publicDir)
}

func makePublic(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if info.Mode()&0o100 != 0 { // a folder or a program
			return os.Chmod(path, publicProgram)
		}
		return os.Chmod(path, publicFile)
	})
}
