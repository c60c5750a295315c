package gpu

import (
	"math/big"

	"github.com/sheen-lab/sheen/stdlib/cuda"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/compiler"
)

// A span is some of the card's memory.
type span struct{ start, end cuda.Pointer }

func (p *plan) spans(arrays []*compiler.Array) (spans []span) {
	for _, array := range arrays {
		spans = append(spans, span{p.address(array), p.address(array) + cuda.Pointer(4*array.Room())})
	}
	return spans
}

func meet(some, others []span) bool {
	for _, a := range some {
		for _, b := range others {
			if a.start < b.end && b.start < a.end {
				return true
			}
		}
	}
	return false
}

// dependencies lists for each step the earlier ones that touch the same memory, where one of the two
// writes it. Those that another on the list already waits for are left out.
func (p *plan) dependencies(steps []*step) [][]int {
	needs, before := make([][]int, len(steps)), make([]big.Int, len(steps))
	reads, writes := make([][]span, len(steps)), make([][]span, len(steps))
	for i, s := range steps {
		reads[i], writes[i] = p.spans(s.Reads()), p.spans(s.written())
		for j := i - 1; j >= 0; j-- {
			if before[i].Bit(j) == 0 && (meet(reads[i], writes[j]) || meet(writes[i], writes[j]) || meet(writes[i], reads[j])) {
				needs[i] = append(needs[i], j)
				before[i].SetBit(before[i].Or(&before[i], &before[j]), j, 1)
			}
		}
	}
	return needs
}
