package cache

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// The endings of the hidden files that lie beside what is produced.
const (
	lockEnding    = ".sheen.lock"
	partialEnding = ".sheen.partial"
	oldEnding     = ".sheen.old"
	labelEnding   = ".sheen"
)

func beside(path, ending string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+ending)
}

// Present reports whether path is a file, or a folder with something in it.
func Present(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return err == nil
	}
	entries, _ := os.ReadDir(path)
	return len(entries) > 0
}

// A Build makes a file or folder at a staging path, where it finds what an interrupted one left.
type Build func(staging string) error

// Afresh returns a Build that fills an empty folder, and leaves nothing if it fails.
func Afresh(fill func(staging string) error) Build {
	return func(staging string) error {
		if err := os.RemoveAll(staging); err != nil {
			return err
		}
		if err := os.Mkdir(staging, 0o777); err != nil {
			return err
		}
		err := fill(staging)
		if err != nil {
			_ = os.RemoveAll(staging) // the next attempt removes whatever is left
		}
		return err
	}
}

// Produce makes path appear whole or not at all, unless it is there already. One process at a time
// builds it. The path need not be in the cache.
func Produce(ctx context.Context, path string, build Build) error {
	if Present(path) {
		return nil
	}
	return exclusively(ctx, path, nil, func() error { return produce(path, build) })
}

func produce(path string, build Build) error {
	if Present(path) {
		return nil
	}
	if err := build(beside(path, partialEnding)); err != nil {
		return err
	}
	_ = os.Remove(path) // an empty folder would block the rename
	return os.Rename(beside(path, partialEnding), path)
}

// Replace is like [Produce], but what it builds takes the place of whatever is there.
func Replace(ctx context.Context, path string, build Build) error {
	return exclusively(ctx, path, nil, func() error {
		staging, old := beside(path, partialEnding), beside(path, oldEnding)
		if err := build(staging); err != nil {
			return err
		}
		if err := setAside(path); err != nil {
			return errors.Join(err, os.RemoveAll(staging))
		}
		if err := os.Rename(staging, path); err != nil {
			return errors.Join(err, os.Rename(old, path))
		}
		_ = os.RemoveAll(old) // a network file system keeps files that are open; the next call tries again
		return nil
	})
}

// setAside frees a path in one step, so that something half removed is never taken for whole.
func setAside(path string) error {
	old := beside(path, oldEnding)
	if err := os.RemoveAll(old); err != nil {
		return err
	}
	if err := os.Rename(path, old); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// exclusively calls do while no other process is changing path. If it has to wait it calls
// waiting, if there is one, once.
func exclusively(ctx context.Context, path string, waiting func(), do func() error) error {
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		if done, err := tryExclusively(path, do); done || err != nil {
			return err
		}
		if waiting != nil {
			waiting()
			waiting = nil
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func tryExclusively(path string, do func() error) (done bool, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return false, err
	}
	lock := flock.New(beside(path, lockEnding), flock.SetPermissions(0o666))
	defer lock.Close()
	if taken, err := lock.TryLock(); !taken || !isCurrent(lock) {
		return false, err
	}
	defer os.Remove(lock.Path())
	return true, do()
}

// isCurrent reports whether a lock's file is still the one at its path. One that its last holder
// removed excludes nobody.
func isCurrent(lock *flock.Flock) bool {
	locked, lockedErr := lock.Stat()
	named, namedErr := os.Stat(lock.Path())
	return lockedErr == nil && namedErr == nil && os.SameFile(locked, named)
}
