package stats

import (
	"context"
	"math/bits"
	"math/rand/v2"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/progress"
)

func (s settings) random() *rand.Rand { return rand.New(rand.NewPCG(s.seed, 0)) }

// A stream is Wang Yi's wyrand generator. Its one word of state stays in a register, where those of
// math/rand would take most of a bootstrap's time.
type stream uint64

func (r stream) next() (stream, uint64) {
	r += 0xa0761d6478bd642f
	high, low := bits.Mul64(uint64(r), uint64(r)^0xe7037ed1a0b428db)
	return r, high ^ low
}

// Uint64 makes a stream a [rand.Source].
func (r *stream) Uint64() (word uint64) {
	*r, word = r.next()
	return word
}

// below returns a whole number under n, with a bias of no more than n / 2⁶⁴.
func (r *stream) below(n int) int {
	index, _ := bits.Mul64(r.Uint64(), uint64(n))
	return int(index)
}

// shuffle puts a random choice of the values, in random order, in the first m places.
func (r *stream) shuffle(values []float64, m int) {
	for i := range m {
		j := i + r.below(len(values)-i)
		values[i], values[j] = values[j], values[i]
	}
}

// inBatches spreads draws, each of which handles that many values, over the cores. Each batch has
// a stream of its own, so the result does not depend on their number.
func (s settings) inBatches(ctx context.Context, draws, values int, do func(from, to int, random *stream) error) error {
	const valuesInBatch = 1 << 15
	size := 1 + valuesInBatch/values
	bar := progress.New("Resampling", draws)
	defer bar.Finish()
	start := s.random().Uint64()
	return parallel.For(ctx, (draws+size-1)/size, func(batch int) error {
		_, state := stream(start + uint64(batch)*0x9e3779b97f4a7c15).next()
		from, to, random := batch*size, min((batch+1)*size, draws), stream(state)
		defer bar.Add(to - from)
		return do(from, to, &random)
	})
}
