package table

import "hash/maphash"

// A column of ids has a new word in nearly every row, and indexing them all would take most of the
// time of reading. A Bloom filter, an eighth of the index's size, proves most of them new, and
// those are stored without being indexed. One that does come again is then stored a second time,
// in the index, and [rawColumn.takeWords] joins the two.

// A wordFilter is a Bloom filter that keeps the bits of each word in one element.
type wordFilter []uint64

// add notes at most a burst of words, and says which had surely not been noted before.
func (f wordFilter) add(words []string) (isNew [burst]bool) {
	var places [burst]uint32
	var bits, before [burst]uint64
	for i, word := range words {
		hash := maphash.String(wordSeed, word)
		places[i], bits[i] = uint32(home(hash, len(f))), 1<<(hash&63)|1<<(hash>>6&63)|1<<(hash>>12&63)|1<<(hash>>18&63)
	}
	for i, place := range places[:len(words)] { // alone, so that many wait for memory at once
		before[i] = f[place]
		f[place] |= bits[i]
	}
	for i := range words {
		isNew[i] = before[i]&bits[i] != bits[i]
	}
	return isNew
}

// addWords sets the code of each word. The caller holds the column's lock.
func (c *rawColumn) addWords(words []string, codes []int32) {
	const enoughToJudge = 1 << 14
	d := &c.words
	for from := 0; from < len(words); from += burst {
		to := min(from+burst, len(words))
		before := d.size()
		if c.filter != nil {
			c.addFiltered(words[from:to], codes[from:to])
			continue
		}
		d.add(words[from:to], codes[from:to])
		c.offered += to - from - countIf(words[from:to], func(word string) bool { return word == "" })
		if before < enoughToJudge && d.size() >= enoughToJudge && c.offered-d.size() < enoughToJudge/256 {
			c.filter, d.slots, d.unindexed = allocate[uint64](len(c.codes)/4+1), nil, d.size()
			for known := d.words(); len(known) > 0; known = known[min(burst, len(known)):] {
				c.filter.add(known[:min(burst, len(known))])
			}
		}
	}
}

func (c *rawColumn) addFiltered(words []string, codes []int32) {
	d, isNew, doubtful := &c.words, c.filter.add(words), 0
	for i, word := range words {
		switch {
		case word == "":
			codes[i] = absent
		case isNew[i]:
			codes[i] = d.store(word)
			d.unindexed++
		default:
			d.add(words[i:i+1], codes[i:i+1])
			doubtful++
		}
	}
	if doubtful > burst/8 {
		c.filter = nil // words repeat after all, and each would be stored twice
	}
}

// takeWords returns the distinct words that the codes stand for, and frees the dictionary.
func (c *rawColumn) takeWords() []string {
	d := c.words
	c.words, c.filter = dictionary{}, nil
	words := d.words()
	if d.unindexed == 0 {
		return words
	}
	d.reserve(d.size() + min(16*(d.size()-d.unindexed), cachedSlots/2)) // a miss is quickest in an empty table
	// The indexed copy of a word is the later one, and the one to keep.
	codes, kept := d.find(words), len(words)
	for code := len(words) - 1; code >= 0; code-- {
		if twin := codes[code]; int(twin) > code {
			codes[code] = codes[twin]
			continue
		}
		if kept--; kept != code {
			words[kept] = words[code]
		}
		codes[code] = int32(kept)
	}
	if kept > 0 {
		for code := range codes {
			codes[code] -= int32(kept)
		}
		gatherInto(c.codes, codes, c.codes, absent)
	}
	return words[kept:]
}
