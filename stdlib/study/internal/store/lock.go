package store

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// A Lock is the path of a file that one process at a time may hold, until it lets go or ends.
type Lock string

// Lock guards the list and the queue.
func (f Folder) Lock() Lock { return Lock(f.Path(".lock")) }

// PoolLock is held by the process that runs the local queue. Take or test it only under [Folder.Lock].
func (f Folder) PoolLock() Lock { return Lock(f.Path(".pool.lock")) }

// Lock is held by the process that runs the job.
func (j Job) Lock() Lock { return Lock(j.Path(".lock")) }

// Take waits for the lock.
func (l Lock) Take(ctx context.Context) (release func(), err error) {
	lock := flock.New(string(l), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// Held reports whether any process has the lock.
func (l Lock) Held() bool {
	lock := flock.New(string(l), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	taken, err := lock.TryRLock()
	return !taken && err == nil
}

// HasNoLocks reports whether an error of [Lock.Take] is that of a file system without them.
func HasNoLocks(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK)
}
