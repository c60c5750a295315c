package data

import (
	"context"

	"github.com/sheen-lab/sheen/stdlib/cache"
)

// CacheDir returns the folder of everything that sheen can fetch or make again: $SHEEN_CACHE, or
// else "sheen" in the user's cache folder. It may not exist yet.
func CacheDir() (string, error) { return cache.Dir() }

// cached returns the path of an entry of the cache, building it first if it is not there.
func cached(ctx context.Context, label cache.Label, build cache.Build) (string, error) {
	entry, err := cache.At(label)
	if err == nil {
		err = entry.Use(ctx, build)
	}
	if err != nil {
		return "", err
	}
	return entry.Path, nil
}
