package fft

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/sheen-lab/sheen/stdlib/internal/lanes"
)

// A line is the plan for transforming the columns of a strip, of one length.
type line struct {
	length int
	passes []lanes.Pass
	// A length with a prime factor above 7 has no passes. Its transform is a convolution with a
	// chirp, done at a greater length that has (Bluestein 1970).
	padded          *line
	chirp, response lanes.Pass
}

func lineOf(length int) *line {
	type key int
	return Cached(key(length), func() (*line, int) { return newLine(length), 128 * length })
}

func newLine(length int) *line {
	radices := radicesOf(length)
	if radices == nil {
		return newChirpLine(length)
	}
	l := &line{length: length}
	span := 1
	for _, radix := range radices {
		pass := lanes.Pass{Radix: radix, Groups: length / span / radix, Span: span}
		for i := 0; pass.Groups > 1 && i < pass.Groups*radix; i++ {
			pass.Twiddles = appendTwiddle(pass.Twiddles, turn(i/radix*(i%radix), pass.Groups*radix))
		}
		l.passes = append(l.passes, pass)
		span *= radix
	}
	return l
}

// radicesOf returns the radices whose product is n, or nil if there are none.
func radicesOf(n int) []int {
	if n == 1 {
		return []int{1}
	}
	var radices []int
	for _, radix := range []int{3, 5, 7, 8, 4, 2} {
		for n%radix == 0 && (radix != 8 || n != 16) { // 4 × 4 is quicker than 8 × 2
			radices, n = append(radices, radix), n/radix
		}
	}
	if n > 1 {
		return nil
	}
	return radices
}

// turn returns exp(−2πi k / n).
func turn(k, n int) complex128 { return cmplx.Rect(1, -2*math.Pi*float64(k%n)/float64(n)) }

func appendTwiddle(twiddles []float32, z complex128) []float32 {
	return append(twiddles, float32(real(z)), float32(imag(z)))
}

func newChirpLine(length int) *line {
	padded := 2*length - 1
	for padded%8 != 0 || radicesOf(padded) == nil {
		padded++
	}
	l := &line{length: length, padded: newLine(padded)}
	l.chirp = lanes.Pass{Radix: 1, Groups: length, Span: 1}
	l.response = lanes.Pass{Radix: 1, Groups: padded, Span: 1}
	kernel := make([]complex128, padded)
	for k := range length {
		chirp := turn(k*k, 2*length)
		l.chirp.Twiddles = appendTwiddle(l.chirp.Twiddles, chirp)
		kernel[k] = cmplx.Conj(chirp) / complex(float64(padded), 0)
		kernel[(padded-k)%padded] = kernel[k]
	}
	for _, z := range fourier.NewCmplxFFT(padded).Coefficients(nil, kernel) {
		l.response.Twiddles = appendTwiddle(l.response.Twiddles, z)
	}
	return l
}

// A bench is the room in which a line's columns are transformed: a strip that the caller may use,
// and two between which the passes alternate. Each has a row to spare.
type bench struct {
	*line
	own   lanes.Strip
	spare [2]lanes.Strip
}

func (l *line) bench(memory *Memory) bench {
	rows := l.length
	if l.padded != nil {
		rows = l.padded.length
	}
	const stride = 2 * lanes.Width
	size := (rows + 1) * stride
	values := memory.Floats(3 * size)
	strip := func(i int) lanes.Strip {
		part := values[i*size : (i+1)*size]
		return lanes.Strip{Complex: lanes.Complex{Re: part, Im: part[lanes.Width:]}, Stride: stride}
	}
	return bench{l, strip(0), [2]lanes.Strip{strip(1), strip(2)}}
}

// transform sets the columns of dst to the transforms of those of src, which may be the same strip.
// It may overwrite b.own.
func (b *bench) transform(dst, src lanes.Strip) {
	if b.padded == nil {
		b.run(b.passes, dst, src)
		return
	}
	b.chirp.Run(b.own, src)
	clear(b.own.Re[b.length*b.own.Stride:])
	b.run(b.padded.passes, b.own, b.own)
	b.response.Run(b.own, b.own)
	b.run(b.padded.passes, b.own.Swapped(), b.own.Swapped())
	b.chirp.Run(dst, b.own)
}

func (b *bench) run(passes []lanes.Pass, dst, src lanes.Strip) {
	last := len(passes) - 1
	for i := range last {
		passes[i].Run(b.spare[i%2], src)
		src = b.spare[i%2]
	}
	passes[last].Run(dst, src)
}
