package table

import (
	"math/bits"
	"slices"
	"unicode/utf8"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// landmarks have a bit for each byte of a text, set where it is of their kind. With them 64 bytes
// are cut into fields at once, as in Langdale & Lemire (2019), The VLDB Journal 28, 941–960.
type landmarks struct{ separators, feeds, returns, quotes, spaces []uint64 }

func (l *landmarks) find(text string, separator byte) {
	bytes, blocks := unsafe.Slice(unsafe.StringData(text), len(text)), (len(text)+63)/64
	where := func(marks []uint64, wanted byte) []uint64 {
		marks = slices.Grow(marks[:0], blocks)[:blocks]
		vec.Where(marks, bytes, wanted)
		return marks
	}
	*l = landmarks{where(l.separators, separator), where(l.feeds, '\n'), where(l.returns, '\r'), where(l.quotes, '"'), where(l.spaces, ' ')}
}

// A carry is what the last byte of one block means for the next. Each field is 0 or 1.
type carry struct{ inQuotes, ended, closed, spaced, returned uint64 }

// fieldEnds returns the live bytes of a block at which a field ends. They stop before any quote or
// space that needs care, and more is then false.
func (l *landmarks) fieldEnds(block int, live uint64, last *carry) (ends uint64, more bool) {
	quotes := l.quotes[block] & live
	inQuotes := -last.inQuotes
	if quotes != 0 {
		odd := quotes ^ quotes<<1
		odd ^= odd << 2
		odd ^= odd << 4
		odd ^= odd << 8
		odd ^= odd << 16
		inQuotes ^= odd ^ odd<<32
	}
	bare := live &^ inQuotes
	returns, feeds, spaces, closing := l.returns[block]&bare, l.feeds[block]&bare, l.spaces[block]&bare, quotes&bare
	ends = l.separators[block]&bare | returns | feeds
	starts := ends<<1 | last.ended*(live&-live)
	awkward := quotes&inQuotes&^starts | (closing<<1|last.closed)&^ends | spaces&starts | (spaces<<1|last.spaced)&ends
	single := ends &^ (feeds & (returns<<1 | last.returned)) // CRLF ends only one
	last.inQuotes, last.ended, last.closed, last.spaced, last.returned = inQuotes>>63, ends>>63, closing>>63, spaces>>63, returns>>63
	return single & (awkward&-awkward - 1), awkward == 0
}

// scanRows is a quicker scan for many records. It fills cells with those of the given width, stops
// before any other or any that is unusual, and returns how many cells it filled.
func (s *scanner) scanRows(cells []span, width int, l *landmarks) (filled int) {
	text, from, count := s.text, s.at, 0
	last, live := carry{ended: 1}, ^uint64(0)<<(from%64)
	for block, more := from/64, true; more && block < len(l.quotes); block++ {
		var ends uint64
		ends, more = l.fieldEnds(block, live, &last)
		for live = ^uint64(0); ends != 0; ends &= ends - 1 {
			if count >= len(cells) {
				return filled
			}
			to := 64*block + bits.TrailingZeros64(ends)
			if cells[count] = (span{int32(from), int32(to)}); text[from] == '"' {
				cells[count] = span{int32(from + 1), int32(to - 1)}
			}
			if from, count = to+1, count+1; text[to] == s.separator {
				continue
			}
			if count-filled != width || mayBeBlank(text, cells[filled]) && mayBeBlank(text, cells[count-1]) {
				return filled
			}
			if text[to] == '\r' && from < len(text) && text[from] == '\n' {
				from++
			}
			s.at, filled = from, count
		}
	}
	return filled
}

func mayBeBlank(text string, f span) bool {
	return f.from == f.to || text[f.from] <= ' ' || text[f.from] >= utf8.RuneSelf
}
