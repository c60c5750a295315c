package table

const shortWordBits = 12

// shortWords remembers words of up to 16 bytes by their bytes, which takes neither a call to hash
// them nor one to compare them. Padding is safe, since no file with a zero byte is read.
type shortWords [1 << shortWordBits]struct {
	low, high uint64
	place     int32 // in the list, from 1
}

// firstBytes has masks for so many of 16 bytes.
var firstBytes = func() (masks [17][2]uint64) {
	for count := range masks {
		for i := range count {
			masks[count][i/8] |= 0xff << (i % 8 * 8)
		}
	}
	return masks
}()

// list appends the words of a column, with few repeats, and sets each row's place among them.
func (known *shortWords) list(words []string, b *batch, column int, places []int32) []string {
	clear(known[:])
	text, at := b.text, column
	for row := range places {
		from, to := int(b.cells[at].from), int(b.cells[at].to)
		at += b.width
		if length := to - from; length <= 16 && from+16 <= len(text) {
			padded, mask := text[from:from+16], &firstBytes[length]
			low, high := eightBytes(padded)&mask[0], eightBytes(padded[8:])&mask[1]
			slot := (low*0x9e3779b97f4a7c15 + high*0xd1b54a32d192ed03) >> (64 - shortWordBits)
			for known[slot].place != 0 && (known[slot].low != low || known[slot].high != high) {
				slot = (slot + 1) % uint64(len(known))
			}
			if entry := &known[slot]; entry.place != 0 {
				places[row] = entry.place - 1
				continue
			} else if len(words) < len(known)/4 {
				entry.low, entry.high, entry.place = low, high, int32(len(words)+1)
			}
		}
		places[row], words = int32(len(words)), append(words, text[from:to])
	}
	return words
}
