// Package cache keeps what sheen can fetch or make again, and lists and trims it.
//
// Beside each entry lies a hidden label. It tells that the entry is sheen's and what it is, its
// time is that of the last use, and a process that needs the entry to stay holds a lock on it.
package cache

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// Dir returns the cache: $SHEEN_CACHE, or else "sheen" in the user's cache folder. It may not exist yet.
func Dir() (string, error) {
	if dir := os.Getenv("SHEEN_CACHE"); dir != "" {
		return dir, nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; set SHEEN_CACHE to a folder for sheen's cache", err)
	}
	return filepath.Join(dir, "sheen"), nil
}

// A Label describes an entry.
type Label struct {
	Kind  string `json:"kind"` // such as "image set"
	Title string `json:"title"`
	// Name is the entry's path below the cache, of at most three parts with slashes between them.
	Name string `json:"name"`
	// Lasting entries are removed only when everything is.
	Lasting bool `json:"lasting,omitempty"`
}

// An Entry is a file or folder in the cache, which may not have been made yet.
type Entry struct {
	Label
	Path string
	// Waiting, if set, is called when another process turns out to be making the entry.
	Waiting func()
}

// At returns the entry that a label describes.
func At(label Label) (Entry, error) {
	dir, err := Dir()
	return Entry{Label: label, Path: filepath.Join(dir, filepath.FromSlash(label.Name))}, err
}

// Produce is the function [Produce] for an entry, and counts as a use of it.
func (e Entry) Produce(ctx context.Context, build Build) error {
	defer e.touch()
	if Present(e.Path) {
		return nil
	}
	return e.Change(ctx, func() error { return produce(e.Path, build) })
}

// Change claims the entry's path for sheen, and calls do while no other process may make or remove it.
func (e Entry) Change(ctx context.Context, do func() error) error {
	began := false
	err := exclusively(ctx, e.Path, e.Waiting, func() error {
		label, _ := json.Marshal(e.Label) // strings and a bool cannot fail
		if err := os.WriteFile(beside(e.Path, labelEnding), label, 0o666); err != nil {
			return err
		}
		began = true
		defer func() {
			if !Present(e.Path) && !Present(beside(e.Path, partialEnding)) {
				_ = os.Remove(beside(e.Path, labelEnding)) // it would claim whatever is put there later
			}
		}()
		return do()
	})
	switch {
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("the cache's disk is full: %w\nFree some with `sheen cache prune`, or set SHEEN_CACHE to a folder with room", err)
	case err != nil && !began && ctx.Err() == nil:
		return fmt.Errorf("cannot write to the cache: %w\nSet SHEEN_CACHE to a folder that you may write to", err)
	}
	return err
}

// Labelled reports whether sheen has claimed the entry's path.
func (e Entry) Labelled() bool { return Present(beside(e.Path, labelEnding)) }

// Discard removes an entry that has turned out to be damaged, so that it is made again.
func (e Entry) Discard(ctx context.Context) error { return e.Change(ctx, e.removeContent) }

func (e Entry) removeContent() error {
	if err := setAside(e.Path); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(beside(e.Path, oldEnding)), os.RemoveAll(beside(e.Path, partialEnding)))
}

func (e Entry) touch() {
	_ = os.Chtimes(beside(e.Path, labelEnding), time.Time{}, time.Now()) // a read-only cache still serves
}

// held maps the path of each entry that this process holds to the lock on its label.
var held sync.Map

// Use is like [Entry.Produce], and the entry is then not pruned while this process lives. It is
// for entries whose path is handed to the user.
func (e Entry) Use(ctx context.Context, build Build) error {
	for {
		if err := e.Produce(ctx, build); err != nil {
			return err
		}
		lock := flock.New(beside(e.Path, labelEnding), flock.SetFlag(os.O_RDONLY))
		// Without a label, or without locks, nothing can be pruned either.
		if _, err := lock.TryRLockContext(ctx, 20*time.Millisecond); err == nil {
			if earlier, ok := held.Swap(e.Path, lock); ok {
				_ = earlier.(*flock.Flock).Close() // it only ever read
			}
		}
		if _, err := os.Stat(e.Path); !errors.Is(err, fs.ErrNotExist) { // or else it was pruned in between
			return errors.Join(err, ctx.Err())
		}
	}
}

// HoldAcrossExec counts as a use of the entry, and keeps it from being pruned while this process
// lives, even once it has become another program.
func (e Entry) HoldAcrossExec() error {
	e.touch()
	descriptor, err := syscall.Open(beside(e.Path, labelEnding), syscall.O_RDONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return syscall.Flock(descriptor, syscall.LOCK_SH)
}
