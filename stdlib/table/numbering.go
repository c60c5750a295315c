package table

import (
	"runtime"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// A numbering numbers distinct keys in order of first appearance.
type numbering struct {
	slots []numberedKey
	count int
}

// A numberedKey takes 12 bytes. Its hash stands for the key, since no two keys have the same.
type numberedKey struct {
	high, low uint32
	next      int32 // the key's number plus one
}

// scramble is the one-to-one mixing function of SplitMix64.
func scramble(key uint64) uint64 {
	key = (key ^ key>>30) * 0xbf58476d1ce4e5b9
	key = (key ^ key>>27) * 0x94d049bb133111eb
	return key ^ key>>31
}

// A keyFunc writes the keys of some rows, starting at a given one.
type keyFunc func(from int, keys []uint64)

// add sets the number of each row's key, adding those that are new.
func (n *numbering) add(numbers []int32, keysOf keyFunc) {
	keys := make([]uint64, burst)
	n.reserve(0)
	for from := 0; from < len(numbers); from += burst {
		size := min(burst, len(numbers)-from)
		n.reserve(n.count + size)
		keysOf(from, keys[:size])
		n.search(keys[:size], numbers[from:], true)
	}
}

// find sets the number of each row's key, or absent.
func (n *numbering) find(numbers []int32, keysOf keyFunc) {
	parallel.Spans(len(numbers), burst*burst, func(from, to int) {
		keys := make([]uint64, burst)
		for ; from < to; from += burst {
			size := min(burst, to-from)
			keysOf(from, keys[:size])
			n.search(keys[:size], numbers[from:], false)
		}
	})
}

func (n *numbering) reserve(keys int) {
	// While it fits the cache, a sparse table saves mispredicted branches.
	size := slotsFor(max(keys, min(4*keys, cachedSlots/2)))
	if size <= len(n.slots) {
		return
	}
	old := n.slots
	n.slots = allocate[numberedKey](size)
	for _, slot := range old {
		if slot.next != 0 {
			*n.slotOf(uint64(slot.high)<<32 | uint64(slot.low)) = slot
		}
	}
}

// slotOf returns the slot that has a hash, or the free one where it belongs.
func (n *numbering) slotOf(hash uint64) *numberedKey {
	for at := home(hash, len(n.slots)); ; at = (at + 1) & (len(n.slots) - 1) {
		if slot := &n.slots[at]; uint64(slot.high)<<32|uint64(slot.low) == hash || slot.next == 0 {
			return slot
		}
	}
}

func (n *numbering) search(keys []uint64, numbers []int32, add bool) {
	for i, key := range keys {
		keys[i] = scramble(key)
	}
	if len(n.slots) > cachedSlots {
		var sum int32
		for _, hash := range keys {
			sum += n.slots[home(hash, len(n.slots))].next
		}
		runtime.KeepAlive(sum)
	}
	for i, hash := range keys {
		slot := n.slotOf(hash)
		if slot.next == 0 && add {
			n.count++
			*slot = numberedKey{uint32(hash >> 32), uint32(hash), int32(n.count)}
		}
		numbers[i] = slot.next - 1
	}
}
