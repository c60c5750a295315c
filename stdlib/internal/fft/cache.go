package fft

import (
	"slices"
	"sync"
)

// The cache drops what was used longest ago when it has too many entries or bytes, but never the
// entry that was just made. Its usual room grows for large images, so that one measure's filters fit.
const (
	cacheEntries      = 256
	usualBytes        = 128 << 20
	mostBytes         = 1 << 30
	filtersPerMeasure = 12
)

type entry struct {
	key   any
	value func() any
	bytes int
}

var cache struct {
	sync.Mutex
	entries []*entry // the last used comes last
}

// Cached returns the plan or the filters for a key, whose type must belong to one caller. If they
// are not at hand it calls build, which also says how many bytes they hold.
func Cached[K comparable, V any](key K, build func() (V, int)) V {
	cache.Lock()
	var found *entry
	for i, e := range slices.Backward(cache.entries) {
		if other, ok := e.key.(K); ok && other == key {
			found, cache.entries = e, slices.Delete(cache.entries, i, i+1)
			break
		}
	}
	if found == nil {
		made := &entry{key: key}
		made.value = sync.OnceValue(func() any {
			value, bytes := build()
			made.admit(bytes)
			return value
		})
		found = made
	}
	cache.entries = append(cache.entries, found)
	cache.Unlock()
	return found.value().(V)
}

func (e *entry) admit(bytes int) {
	cache.Lock()
	defer cache.Unlock()
	e.bytes = bytes
	count, held, room := len(cache.entries), 0, usualBytes
	for _, other := range cache.entries {
		held, room = held+other.bytes, max(room, min(filtersPerMeasure*other.bytes, mostBytes))
	}
	cache.entries = slices.DeleteFunc(cache.entries, func(other *entry) bool {
		drop := other != e && (count > cacheEntries || held > room)
		if drop {
			count, held = count-1, held-other.bytes
		}
		return drop
	})
}
