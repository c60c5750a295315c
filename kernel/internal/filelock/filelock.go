// Package filelock takes advisory locks that the system releases when their process ends,
// however it ends. Closing a lock releases it.
package filelock

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// ErrHeld means that another process has the lock.
var ErrHeld = errors.New("in use by another process")

// A Lock is a lock that has been taken.
type Lock = flock.Flock

// Share takes a lock that others may take too. It needs only the right to read the file.
func Share(path string) (*Lock, error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	return take(lock, lock.TryRLock)
}

// Try takes a lock that excludes all others, creating its file if need be.
func Try(path string) (*Lock, error) {
	lock := flock.New(path)
	return take(lock, lock.TryLock)
}

// Wait is like Try, but if the lock is held it calls waiting, once, and waits for it.
func Wait(ctx context.Context, path string, waiting func()) (*Lock, error) {
	if lock, err := Try(path); !errors.Is(err, ErrHeld) {
		return lock, err
	}
	waiting()
	lock := flock.New(path)
	return take(lock, func() (bool, error) { return lock.TryLockContext(ctx, 100*time.Millisecond) })
}

func take(lock *Lock, try func() (bool, error)) (*Lock, error) {
	taken, err := try()
	if err == nil && !taken {
		err = &fs.PathError{Op: "lock", Path: lock.Path(), Err: ErrHeld}
	}
	return lock, err
}
