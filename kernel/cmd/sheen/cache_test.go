package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/cache"
)

func TestCacheCommands(t *testing.T) {
	t.Setenv("SHEEN_CACHE", filepath.Join(t.TempDir(), "new"))
	sheen(t, "cache list", 0, "0 entries (0 B)")
	sheen(t, "cache prune", 0, "Removed 0 entries")

	entry, err := cache.At(cache.Label{Kind: "image set", Title: "bumpy\x1b[2J sheets", Name: "imagesets/ab"})
	must(t, err)
	must(t, entry.Produce(t.Context(), func(staging string) error { return os.WriteFile(staging, []byte(strings.Repeat("x", 2000)), 0o600) }))
	sheen(t, "cache list", 0, "image set  bumpy [2J sheets  2.0 kB", "ready", "imagesets/ab", "1 entry (2.0 kB)")
	for _, keeps := range []string{"", "--older-than 1.5h", "--max-size 2kB"} {
		sheen(t, "cache prune "+keeps, 0, "Removed 0 entries (0 B), leaving 1 entry")
	}
	for _, wrong := range []string{"--older-than 7", "--older-than 1m", "--older-than -1d", "--max-size 10", "--max-size lots"} {
		sheen(t, "cache prune "+wrong, 1, "should read like")
	}
	for _, removes := range []string{"--all", "--older-than 0", "--max-size 1kB"} {
		sheen(t, "cache prune --dry-run "+removes, 0, "Would remove 1 entry (2.0 kB)")
	}
	sheen(t, "cache prune --all", 0, "Removed 1 entry")
	if cache.Present(entry.Path) {
		t.Error("the entry is still there")
	}
}
