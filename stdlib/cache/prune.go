package cache

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// A Listing is the state of an entry.
type Listing struct {
	Entry
	Size    int64 // the bytes that it takes on disk
	LastUse time.Time
	Partial bool // its making has not ended, and can go on
	InUse   bool // a process is making or holding it
}

// List returns the entries of the cache, the most recently used first.
func List() ([]Listing, error) {
	dir, err := Dir()
	if err != nil {
		return nil, err
	}
	if _, err := os.ReadDir(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the cache: %w", err)
	}
	var listings []Listing
	for depth := range 3 {
		labels, _ := fs.Glob(os.DirFS(dir), strings.Repeat("*/", depth)+".*"+labelEnding) // the pattern is valid
		for _, name := range labels {
			if listing, ok := inspect(dir, name); ok {
				listings = append(listings, listing)
			}
		}
	}
	slices.SortStableFunc(listings, func(a, b Listing) int { return b.LastUse.Compare(a.LastUse) })
	return listings, nil
}

// inspect accepts a label only in the place that it names, so that a user's copy is left alone.
func inspect(dir, labelName string) (l Listing, ok bool) {
	labelPath := filepath.Join(dir, filepath.FromSlash(labelName))
	info, err := os.Lstat(labelPath)
	if err != nil || !info.Mode().IsRegular() {
		return l, false
	}
	file, err := os.Open(labelPath)
	if err != nil {
		return l, false
	}
	defer file.Close()
	if json.NewDecoder(io.LimitReader(file, 1<<16)).Decode(&l.Label) != nil || !fs.ValidPath(l.Name) || l.Name == "." {
		return l, false
	}
	l.Path, l.LastUse = filepath.Join(dir, filepath.FromSlash(l.Name)), info.ModTime()
	if beside(l.Path, labelEnding) != labelPath {
		return l, false
	}
	l.Size = diskUse(l.Path, beside(l.Path, partialEnding), beside(l.Path, oldEnding))
	l.Partial = !Present(l.Path)
	l.InUse = isLocked(labelPath) || isLocked(beside(l.Path, lockEnding))
	return l, true
}

func diskUse(roots ...string) (bytes int64) {
	for _, root := range roots {
		// Whatever vanishes meanwhile takes no room.
		_ = filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				if info, err := entry.Info(); err == nil {
					bytes += min(info.Size(), info.Sys().(*syscall.Stat_t).Blocks*512)
				}
			}
			return nil
		})
	}
	return bytes
}

func isLocked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	taken, err := lock.TryLock()
	return err == nil && !taken
}

// A Policy says what [Prune] removes.
type Policy struct {
	OlderThan time.Duration // entries unused for longer go; negative for no such limit
	MaxSize   int64         // then the least recently used go until the rest fit; negative for no such limit
	All       bool          // everything goes
	DryRun    bool          // nothing is in fact removed
}

// Prune removes the entries that a policy names, other than those in use, and returns them with
// those that it kept. An entry that cannot be removed is kept, and reported in the error.
func Prune(ctx context.Context, policy Policy) (removed, kept []Listing, err error) {
	listings, err := List()
	total := Size(listings)
	for _, l := range slices.Backward(listings) {
		tooOld := policy.OlderThan >= 0 && time.Since(l.LastUse) > policy.OlderThan
		tooMuch := policy.MaxSize >= 0 && total > policy.MaxSize
		goes := ctx.Err() == nil && !l.InUse && (policy.All || !l.Lasting && (tooOld || tooMuch))
		if goes && !policy.DryRun {
			var failure error
			if goes, failure = l.remove(); failure != nil {
				err = errors.Join(err, fmt.Errorf("cannot remove %s: %w", l.Path, failure))
			}
		}
		if goes {
			removed, total = append(removed, l), total-l.Size
		} else {
			kept = append(kept, l)
		}
	}
	return removed, kept, errors.Join(err, ctx.Err())
}

// Size returns the bytes that entries take together.
func Size(listings []Listing) (bytes int64) {
	for _, l := range listings {
		bytes += l.Size
	}
	return bytes
}

func (e Entry) remove() (removed bool, err error) {
	_, err = tryExclusively(e.Path, func() error {
		label := flock.New(beside(e.Path, labelEnding), flock.SetFlag(os.O_RDWR))
		defer label.Close()
		if taken, err := label.TryLock(); !taken {
			return err
		}
		if err := e.removeContent(); err != nil {
			return err
		}
		removed = true
		return os.Remove(label.Path())
	})
	if removed && path.Dir(path.Dir(e.Name)) != "." {
		_ = syscall.Rmdir(filepath.Dir(e.Path)) // a folder made for this entry goes if it is empty
	}
	return removed, err
}
