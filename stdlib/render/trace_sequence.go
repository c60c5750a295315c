package render

import (
	"math/bits"
	"sync"
)

const (
	sequenceCount  = 32
	sequenceLength = 1024
)

// sequences are points of the unit square, 16 bits an axis, of which any first 2ⁿ are evenly spread.
// They are Sobol's, scrambled and shuffled so that no two sequences are related (Burley 2020).
var sequences = sync.OnceValue(func() *[sequenceCount][sequenceLength]uint32 {
	var table [sequenceCount][sequenceLength]uint32
	for s := range uint32(sequenceCount) {
		for i := range uint32(sequenceLength) {
			index := scramble(i, mixBits(3*s+1))
			var second uint32
			for rest, direction := index, uint32(1<<31); rest != 0; rest, direction = rest>>1, direction^direction>>1 {
				second ^= rest & 1 * direction
			}
			table[s][i] = scramble(bits.Reverse32(index), mixBits(3*s+2))&^0xffff | scramble(second, mixBits(3*s+3))>>16
		}
	}
	return &table
})

// scramble flips each bit at random, depending only on the bits above it.
func scramble(x, seed uint32) uint32 {
	var flips uint32
	for bit := range uint32(32) {
		flips |= mixBits((x>>bit>>1|1<<(31-bit))^seed) & 1 << bit
	}
	return x ^ flips
}

func mixBits(x uint32) uint32 {
	x = (x ^ x>>16) * 0x7feb352d
	x = (x ^ x>>15) * 0x846ca68b
	return x ^ x>>16
}

// A sampler gives the random numbers of one sample of one pixel.
type sampler struct {
	table      *[sequenceCount][sequenceLength]uint32
	key, index uint32
}

func (s *sampler) begin(pixelKey uint32, sample int) {
	s.key, s.index = pixelKey+uint32(sample/sequenceLength)*0x9e3779b9, uint32(sample)
}

// pair gives the two numbers, from 0 up to 1, that make one choice along a path. Flipping the same
// random bits in all of a pixel's points keeps their spread, and makes each of them uniform.
func (s *sampler) pair(choice int) (u, v float32) {
	key := s.key + uint32(choice)
	flips := (uint64(key) ^ uint64(key)<<29) * 0x9e3779b97f4a7c15
	flips = (flips ^ flips>>32) * 0xd6e8feb86659fd93
	point := s.table[key%sequenceCount][s.index%sequenceLength]
	return float32(int32(point>>16<<8^uint32(flips>>40))) / (1 << 24), float32(int32(point<<16>>8^uint32(flips)>>8)) / (1 << 24)
}
