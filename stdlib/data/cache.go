package data

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// CacheDir returns the folder of everything that sheen can fetch or make again: $SHEEN_CACHE, or
// else "sheen" in the user's cache folder. It may not exist yet.
func CacheDir() (string, error) {
	if dir := os.Getenv("SHEEN_CACHE"); dir != "" {
		return dir, nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; set SHEEN_CACHE to a folder for sheen's cache", err)
	}
	return filepath.Join(dir, "sheen"), nil
}

func cachePath(names ...string) (string, error) {
	dir, err := CacheDir()
	return filepath.Join(dir, filepath.Join(names...)), err
}

// present reports whether path is a file, or a folder with something in it.
func present(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return err == nil
	}
	entries, _ := os.ReadDir(path)
	return len(entries) > 0
}

// produce makes path appear whole or not at all, unless it is there already. One process at a
// time builds it at a staging path, where it finds what an interrupted one left.
func produce(ctx context.Context, path string, build func(staging string) error) error {
	if present(path) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	hidden := filepath.Join(filepath.Dir(path), "."+filepath.Base(path))
	lock := flock.New(hidden+".lock", flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if !present(path) {
		if err := build(hidden + ".partial"); err != nil {
			return err
		}
		_ = os.Remove(path) // an empty folder would block the rename
		if err := os.Rename(hidden+".partial", path); err != nil {
			return err
		}
	}
	// Whoever takes the lock from now on finds path, so it no longer has to exclude anyone.
	_ = os.Remove(lock.Path())
	return nil
}

// produceFolder is produce for a folder, which is always built from nothing.
func produceFolder(ctx context.Context, path string, fill func(staging string) error) error {
	return produce(ctx, path, func(staging string) error {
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
	})
}
