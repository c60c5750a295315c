package cache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

const day = 24 * time.Hour

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func emptyCache(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "a [cache]")
	t.Setenv("SHEEN_CACHE", dir)
	return dir
}

func kilobyte(staging string) error {
	return os.WriteFile(staging, []byte(strings.Repeat("x", 1000)), 0o666)
}

func entryNamed(t *testing.T, name string) Entry {
	entry, err := At(Label{Kind: "test", Title: filepath.Base(name), Name: name})
	check(t, err)
	return entry
}

func aged(t *testing.T, name string, age time.Duration) Entry {
	entry := entryNamed(t, name)
	check(t, entry.Produce(t.Context(), kilobyte))
	check(t, os.Chtimes(beside(entry.Path, labelEnding), time.Time{}, time.Now().Add(-age)))
	return entry
}

func checkPrune(t *testing.T, policy Policy, want ...string) {
	t.Helper()
	removed, _, err := Prune(t.Context(), policy)
	check(t, err)
	var got []string
	for _, l := range removed {
		if got = append(got, l.Title); Present(l.Path) != policy.DryRun {
			t.Errorf("%+v: the presence of %s is %v", policy, l.Title, !policy.DryRun)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%+v removed %q, want %q", policy, got, want)
	}
}

func TestPruneGoesByLastUse(t *testing.T) {
	dir := emptyCache(t)
	aged(t, "sets/new", day)
	aged(t, "sets/middling", 10*day)
	aged(t, "downloads/digest/old", 50*day)
	check(t, aged(t, "sets/reused", 90*day).Produce(t.Context(), nil))
	checkPrune(t, Policy{OlderThan: 30 * day, MaxSize: -1, DryRun: true}, "old")
	checkPrune(t, Policy{OlderThan: -1, MaxSize: 2500}, "old", "middling")
	checkPrune(t, Policy{All: true}, "new", "reused")
	if left, _ := filepath.Glob(strings.ReplaceAll(dir, "[", `\[`) + "/*/*"); left != nil {
		t.Errorf("left %q", left)
	}
}

func TestPruneLeavesWhatIsNotSheens(t *testing.T) {
	dir := emptyCache(t)
	aged(t, "sets/ours", day)
	check(t, os.CopyFS(filepath.Join(dir, "backup"), os.DirFS(filepath.Join(dir, "sets"))))
	own := []string{"backup/ours", "data/storrs2021", "sets/notes", "sets/.notes.sheen", "sets/.notes.sheen.partial"}
	for _, name := range own[1:] {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		check(t, kilobyte(filepath.Join(dir, name)))
	}
	checkPrune(t, Policy{All: true}, "ours")
	for _, name := range own {
		if !Present(filepath.Join(dir, name)) {
			t.Errorf("%s was removed", name)
		}
	}
}

func TestPruneLeavesWhatIsInUse(t *testing.T) {
	emptyCache(t)
	check(t, entryNamed(t, "data/held").Use(t.Context(), kilobyte))
	interrupted := entryNamed(t, "sets/partial").Produce(t.Context(), func(staging string) error {
		check(t, kilobyte(staging))
		checkPrune(t, Policy{All: true})
		return context.Canceled
	})
	listings, err := List()
	check(t, err)
	if l := listings[slices.IndexFunc(listings, func(l Listing) bool { return l.Title == "partial" })]; !errors.Is(interrupted, context.Canceled) || !l.Partial || l.InUse || l.Size != 1000 {
		t.Errorf("got %+v, %v", l, interrupted)
	}
	checkPrune(t, Policy{All: true}, "partial")
}

func TestBuildersExcludeEachOtherWhilePruning(t *testing.T) {
	emptyCache(t)
	entry := entryNamed(t, "sets/contested")
	var building atomic.Int32
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 15 {
				err := entry.Produce(t.Context(), func(staging string) error {
					defer building.Add(-1)
					if building.Add(1) > 1 {
						t.Error("two builders are at work")
					}
					time.Sleep(time.Millisecond)
					return kilobyte(staging)
				})
				if _, _, pruneErr := Prune(t.Context(), Policy{All: true}); err != nil || pruneErr != nil {
					t.Error(err, pruneErr)
				}
			}
		})
	}
	group.Wait()
}

func TestFailuresSayWhatToDo(t *testing.T) {
	dir := emptyCache(t)
	err := entryNamed(t, "sets/large").Produce(t.Context(), func(string) error { return syscall.ENOSPC })
	if listings, _ := List(); err == nil || !strings.Contains(err.Error(), "sheen cache prune") || listings != nil {
		t.Errorf("got %v, and the cache lists %v", err, listings)
	}
	check(t, kilobyte(filepath.Join(dir, "file")))
	t.Setenv("SHEEN_CACHE", filepath.Join(dir, "file"))
	if err := entryNamed(t, "sets/any").Produce(t.Context(), kilobyte); err == nil || !strings.Contains(err.Error(), "Set SHEEN_CACHE") {
		t.Errorf("got %v", err)
	}
}
