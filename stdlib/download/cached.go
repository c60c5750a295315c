package download

import (
	"context"

	"github.com/sheen-lab/sheen/stdlib/cache"
)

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
