package stats

import (
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/lists"
)

// A lottery resamples the units of one stratum, and sums their values in each of some lists.
type lottery struct {
	constants []float64 // the sum of each list in which all values are equal, and otherwise zero
	varying   []int     // the other lists
	// Those go two to an urn, as the parts of complex numbers, which halves the picks.
	pairs [][]urn[complex128]
	last  []urn[float64] // any that is left over
}

func lotteryOf(samples [][]float64, units []int32, strata int) lottery {
	l := lottery{constants: make([]float64, len(samples))}
	var waiting []float64
	for i, list := range samples {
		values := lists.Pick(list, units)
		if floats.Min(values) == floats.Max(values) {
			l.constants[i] = float64(len(values)) * values[0]
			continue
		}
		if l.varying = append(l.varying, i); waiting == nil {
			waiting = values
			continue
		}
		both := make([]complex128, len(values))
		for unit := range both {
			both[unit] = complex(waiting[unit], values[unit])
		}
		l.pairs, waiting = append(l.pairs, urnsOf(both, strata)), nil
	}
	if waiting != nil {
		l.last = urnsOf(waiting, strata)
	}
	return l
}

// addTo takes sums by list and resample.
func (l lottery) addTo(sums [][]float64, random *stream) {
	// Every list sees the same random numbers, and so the same units.
	starts := [2]stream{stream(random.Uint64()), stream(random.Uint64())}
	for i, constant := range l.constants {
		if constant != 0 {
			floats.AddConst(constant, sums[i])
		}
	}
	for i, urns := range l.pairs {
		first, second, both := sums[l.varying[2*i]], sums[l.varying[2*i+1]], make([]complex128, len(sums[0]))
		for j, u := range urns {
			u.addTo(both, starts[j])
		}
		for resample, sum := range both {
			first[resample] += real(sum)
			second[resample] += imag(sum)
		}
	}
	for j, u := range l.last {
		u.addTo(sums[l.varying[len(l.varying)-1]], starts[j])
	}
}

// An urn holds values, of which a resample sums that many picks.
type urn[T float64 | complex128] struct {
	values []T
	picks  int
}

// urnsOf plans the sum of as many picks as there are values. A few values are first summed in every
// pair or triple, so that one pick stands for several.
func urnsOf[T float64 | complex128](values []T, strata int) []urn[T] {
	const cached = 8192 // values for all strata
	n := len(values)
	tuples := [][]T{{0}, values} // the sums of every tuple of each length
	for last := values; len(last)*n <= cached/strata && len(tuples) <= n; last = tuples[len(tuples)-1] {
		longer := slices.Repeat(last, n)
		for i, v := range values {
			for j := range last {
				longer[i*len(last)+j] += v
			}
		}
		tuples = append(tuples, longer)
	}
	length := len(tuples) - 1
	if n%length == 0 {
		return []urn[T]{{tuples[length], n / length}}
	}
	return []urn[T]{{tuples[length], n / length}, {tuples[n%length], 1}}
}

// addTo adds a new sum of picks to each of the sums. A pick is the high word of the number of
// values times a random word, and the low word is random enough for the next.
//
// Reference: Brackett-Rozinsky and Lemire (2025), Software: Practice and Experience 55, 155–169.
func (u urn[T]) addTo(sums []T, random stream) {
	const mostForFour = 1 << 13 // values of which one word can pick four
	values, n := u.values, uint64(len(u.values))
	var word, at uint64
	for i := range sums {
		var a, b, c, d T
		left := u.picks
		for ; left >= 4; left -= 4 {
			random, word = random.next()
			at, word = bits.Mul64(word, n)
			a += values[at]
			at, word = bits.Mul64(word, n)
			b += values[at]
			if n > mostForFour {
				random, word = random.next()
			}
			at, word = bits.Mul64(word, n)
			c += values[at]
			at, _ = bits.Mul64(word, n)
			d += values[at]
		}
		for random, word = random.next(); left > 0; left-- {
			at, word = bits.Mul64(word, n)
			a += values[at]
		}
		sums[i] += (a + b) + (c + d)
	}
}
