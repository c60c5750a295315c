package fft

import (
	"slices"
	"sync"
)

// The cache drops what was used longest ago when it has more entries or bytes than this, but never
// the entry that was just made.
const (
	cacheEntries = 256
	cacheBytes   = 256 << 20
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
	count, held := len(cache.entries), 0
	for _, other := range cache.entries {
		held += other.bytes
	}
	cache.entries = slices.DeleteFunc(cache.entries, func(other *entry) bool {
		drop := other != e && (count > cacheEntries || held > cacheBytes)
		if drop {
			count, held = count-1, held-other.bytes
		}
		return drop
	})
}
