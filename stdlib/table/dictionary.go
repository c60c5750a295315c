package table

import (
	"hash/maphash"
	"math"
	"math/bits"
	"runtime"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// The hash tables, dictionary and numbering, are open-addressed and take keys a burst at a time. They
// first touch the memory that a burst needs, so that the processor waits once and not for each key.
const (
	burst       = 128
	cachedSlots = 1 << 15 // a table up to this size needs no touching
)

var wordSeed = maphash.MakeSeed()

// A dictionary numbers distinct words in order of first appearance. It keeps them end to end, which
// spares the garbage collector a string for each.
type dictionary struct {
	slots []uint64 // the upper half of a word's hash, then its code plus one
	text  []byte
	ends  []uint32 // word i is text[ends[i]:ends[i+1]]

	unindexed int // how many were stored without a slot, and so cannot be found
}

func (d *dictionary) size() int { return max(0, len(d.ends)-1) }

// reset forgets the words, and will overwrite any that were handed out.
func (d *dictionary) reset() {
	clear(d.slots)
	d.text, d.ends = d.text[:0], d.ends[:min(len(d.ends), 1)]
}

func (d *dictionary) word(code uint32) string {
	text := d.text[d.ends[code]:d.ends[code+1]]
	return unsafe.String(unsafe.SliceData(text), len(text))
}

func (d *dictionary) words() []string {
	words := allocate[string](d.size())
	parallel.Spans(len(words), grain, func(from, to int) {
		for code := from; code < to; code++ {
			words[code] = d.word(uint32(code))
		}
	})
	return words
}

// slotsFor returns the power of two that keeps that many keys from crowding a table.
func slotsFor(keys int) int { return 1 << bits.Len(uint(keys+keys/3+8)) }

// home returns the slot at which the search for a hash starts. It rises with the hash, so a table
// grows in one sweep.
func home(hash uint64, slots int) int { return int((hash >> 32) * uint64(slots) >> 32) }

// reserve makes room for that many words in all.
func (d *dictionary) reserve(words int) {
	if len(d.ends) == 0 {
		d.ends = []uint32{0}
	}
	if size := slotsFor(words - d.unindexed); size > len(d.slots) {
		old := d.slots
		d.slots = allocate[uint64](size)
		for _, slot := range old {
			if slot != 0 {
				i := home(slot, size)
				for d.slots[i] != 0 {
					i = (i + 1) & (size - 1)
				}
				d.slots[i] = slot
			}
		}
	}
}

// withRoom doubles a slice's capacity, where append would leave five times its size as garbage.
func withRoom[T any](values []T, size int) []T {
	if size <= cap(values) {
		return values
	}
	return append(allocate[T](max(size, 2*cap(values)))[:0], values...)
}

// add sets the code of each word, adding those that are new. The empty word is absent.
func (d *dictionary) add(words []string, codes []int32) {
	for from := 0; from < len(words); from += burst {
		to := min(from+burst, len(words))
		d.reserve(d.size() + to - from)
		d.search(words[from:to], codes[from:to], true)
	}
}

// find returns the code of each word, or absent.
func (d *dictionary) find(words []string) []int32 {
	d.reserve(d.size())
	codes := allocate[int32](len(words))
	parallel.Spans(len(words), burst*burst, func(from, end int) {
		for ; from < end; from += burst {
			to := min(from+burst, end)
			d.search(words[from:to], codes[from:to], false)
		}
	})
	return codes
}

func (d *dictionary) search(words []string, codes []int32, add bool) {
	var hashes [burst]uint64
	for i, word := range words {
		hashes[i] = maphash.String(wordSeed, word) &^ math.MaxUint32
	}
	slots := d.slots
	if len(slots) > cachedSlots {
		d.touch(hashes[:len(words)])
	}
	for i, word := range words {
		codes[i] = absent
		for at := home(hashes[i], len(slots)); word != ""; at = (at + 1) & (len(slots) - 1) {
			slot := slots[at]
			if slot == 0 {
				if add {
					codes[i] = d.store(word)
					slots[at] = hashes[i] | uint64(codes[i]+1)
				}
				break
			}
			if code := uint32(slot) - 1; slot&^math.MaxUint32 == hashes[i] && d.word(code) == word {
				codes[i] = int32(code)
				break
			}
		}
	}
}

func (d *dictionary) store(word string) int32 {
	if len(d.text)+len(word) > math.MaxUint32 {
		fail("a column holds at most 4 GiB of distinct text")
	}
	if len(d.text)+len(word) > cap(d.text) || len(d.ends) == cap(d.ends) {
		d.text, d.ends = withRoom(d.text, len(d.text)+len(word)), withRoom(d.ends, max(len(d.ends)+1, 16))
	}
	d.text = append(d.text, word...)
	d.ends = append(d.ends, uint32(len(d.text)))
	return int32(d.size() - 1)
}

func (d *dictionary) touch(hashes []uint64) {
	var likely [burst]uint32
	var sum uint64
	for _, hash := range hashes {
		sum += d.slots[home(hash, len(d.slots))]
	}
	found := 0
	for _, hash := range hashes {
		for at := home(hash, len(d.slots)); d.slots[at] != 0; at = (at + 1) & (len(d.slots) - 1) {
			if slot := d.slots[at]; slot&^math.MaxUint32 == hash {
				likely[found] = uint32(slot) - 1
				found++
				break
			}
		}
	}
	for i, code := range likely[:found] {
		likely[i] = d.ends[code]
	}
	for _, start := range likely[:found] {
		sum += uint64(d.text[start])
	}
	runtime.KeepAlive(sum)
}
