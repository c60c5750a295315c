package table

import (
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// A numbering numbers distinct keys in order of first appearance.
type numbering struct {
	slots  []numberedKey
	firsts []int32 // the first row of each key
}

// A numberedKey takes 12 bytes. Its hash stands for the key, since no two keys have the same.
type numberedKey struct {
	high, low uint32
	next      int32 // the key's number plus one
}

func (k *numberedKey) hash() uint64 { return uint64(k.high)<<32 | uint64(k.low) }

// scramble is the one-to-one mixing function of SplitMix64.
func scramble(key uint64) uint64 {
	key = (key ^ key>>30) * 0xbf58476d1ce4e5b9
	key = (key ^ key>>27) * 0x94d049bb133111eb
	return key ^ key>>31
}

// A keyFunc writes the keys of some rows, starting at a given one.
type keyFunc func(from int, keys []uint64)

// A newcomer is a row whose key was not in the table.
type newcomer struct {
	hash uint64
	row  int
}

const keysPerSpan = 1 << 13

// add sets the number of each row's key, adding those that are new. It goes in waves: all cores look
// keys up, and then one adds those that were not found, in order.
func (n *numbering) add(numbers []int32, keysOf keyFunc) {
	var newcomers [16][]newcomer
	n.reserve(0)
	for start, end := 0, 0; start < len(numbers); start = end {
		end = min(len(numbers), start+min(burst+start/2, len(newcomers)*keysPerSpan))
		parallel.Spans(end-start, keysPerSpan, func(from, to int) {
			list := &newcomers[from/keysPerSpan]
			*list = n.lookUp(numbers, start+from, start+to, keysOf, slices.Grow((*list)[:0], 1))
		})
		for _, list := range newcomers[:(end-start+keysPerSpan-1)/keysPerSpan] {
			n.reserve(len(n.firsts) + len(list))
			for _, c := range list {
				slot := n.slotOf(c.hash)
				if slot.next == 0 {
					n.firsts = append(n.firsts, int32(c.row))
					*slot = numberedKey{uint32(c.hash >> 32), uint32(c.hash), int32(len(n.firsts))}
				}
				numbers[c.row] = slot.next - 1
			}
		}
	}
}

// find sets the number of each row's key, or absent.
func (n *numbering) find(numbers []int32, keysOf keyFunc) {
	parallel.Spans(len(numbers), 2*keysPerSpan, func(from, to int) { n.lookUp(numbers, from, to, keysOf, nil) })
}

func (n *numbering) reserve(keys int) {
	n.firsts = withRoom(n.firsts, keys)
	// While it is small, a table is kept sparse and grows in long steps, which saves collisions and copying.
	const small = 1 << 18
	if slotsFor(max(keys, min(2*keys, small))) <= len(n.slots) {
		return
	}
	size := slotsFor(max(keys, min(8*keys, small)))
	old := n.slots
	n.slots = allocate[numberedKey](size)
	for _, slot := range old {
		if slot.next != 0 {
			*n.slotOf(slot.hash()) = slot
		}
	}
}

// slotOf returns the slot that has a hash, or the free one where it belongs.
func (n *numbering) slotOf(hash uint64) *numberedKey {
	for at := home(hash, len(n.slots)); ; at = (at + 1) & (len(n.slots) - 1) {
		if slot := &n.slots[at]; slot.hash() == hash || slot.next == 0 {
			return slot
		}
	}
}

// lookUp numbers some rows, and appends those that are absent to the list, unless it is nil.
func (n *numbering) lookUp(numbers []int32, from, to int, keysOf keyFunc, list []newcomer) []newcomer {
	buffer := make([]uint64, burst)
	var homes [burst]numberedKey
	var unsettled [burst]uint8
	for slots := n.slots; from < to; from += burst {
		hashes := buffer[:min(burst, to-from)]
		keysOf(from, hashes)
		for i, key := range hashes {
			hashes[i] = scramble(key)
		}
		for i, hash := range hashes {
			homes[i] = slots[home(hash, len(slots))]
		}
		// Most keys are in their home slot. A branch for the others would often be mispredicted.
		count := 0
		for i, hash := range hashes {
			slot := &homes[i]
			numbers[from+i], unsettled[count] = slot.next-1, uint8(i)
			differs := (slot.hash() ^ hash) | uint64(uint32(slot.next-1)>>31)
			count += int((differs | -differs) >> 63)
		}
		for _, i := range unsettled[:count] {
			row := from + int(i)
			if numbers[row] = n.slotOf(hashes[i]).next - 1; numbers[row] == absent && list != nil {
				list = append(list, newcomer{hashes[i], row})
			}
		}
	}
	return list
}
