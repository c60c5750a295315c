// Package kittest gives tests a kit built from this checkout.
package kittest

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/sheen-lab/sheen/kernel/internal/filelock"
	"github.com/sheen-lab/sheen/kernel/kit"
)

// Root returns the checkout's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Kit returns the checkout's kit. All test packages share it, and it is kept for the next run.
func Kit(t testing.TB) kit.Kit {
	t.Helper()
	k, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	return k
}

var shared = sync.OnceValues(func() (kit.Kit, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return kit.Kit{}, err
	}
	cache = filepath.Join(cache, "sheen-test-kits")
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return kit.Kit{}, err
	}
	lock, err := filelock.Wait(context.Background(), cache+".lock", func() {})
	if err != nil {
		return kit.Kit{}, err
	}
	defer lock.Close()
	name, err := kit.Fingerprint(context.Background(), Root())
	if err != nil {
		return kit.Kit{}, err
	}
	dir := filepath.Join(cache, name)
	if k, err := kit.Open(dir); err == nil {
		return k, os.Chtimes(dir, time.Now(), time.Now())
	}
	if err := prune(cache, name); err != nil {
		return kit.Kit{}, err
	}
	return kit.Build(context.Background(), Root(), dir, func(string, int, int) {})
})

// prune removes the half-built kit of that name, and those too old to be in use.
func prune(cache, name string) error {
	entries, err := os.ReadDir(cache)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if entry.Name() == name || time.Since(info.ModTime()) > 20*time.Minute {
			if err := os.RemoveAll(filepath.Join(cache, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}
