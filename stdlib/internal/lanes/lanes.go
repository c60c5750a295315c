// Package lanes holds the inner loops of the Fourier transform and of the measures built on it.
//
// Each has two forms that agree to rounding: AVX2 and FMA assembly, which works on eight float32
// values at a time, and Go, which takes what is left over and serves other processors.
package lanes

//go:generate go run ./generate

import (
	"math"

	"golang.org/x/sys/cpu"
)

// vectorized is a variable so that tests can compare the two forms.
var vectorized = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// tiny is the least divisor. A magnitude below it has no phase to speak of.
const tiny = 1e-18

// whole returns how many of n values the assembly takes.
func whole(n int) int {
	if vectorized {
		return n &^ 7
	}
	return 0
}

// Complex is a list of complex numbers.
type Complex struct{ Re, Im []float32 }

// Slice returns a part of the list.
func (z Complex) Slice(from, to int) Complex { return Complex{z.Re[from:to], z.Im[from:to]} }

func (z Complex) square(i int) float32 { return z.Re[i]*z.Re[i] + z.Im[i]*z.Im[i] }

func (z Complex) magnitude(i int) float32 { return float32(math.Sqrt(float64(z.square(i)))) }

func (z Complex) unit(i int) complex64 {
	scale := 1 / max(z.magnitude(i), tiny)
	return complex(z.Re[i]*scale, z.Im[i]*scale)
}

// Affine sets dst to src × scale + offset.
func Affine(dst, src []float32, scale, offset float32) {
	done := whole(len(dst))
	affineAVX2(done, dst, src[:len(dst)], scale, offset)
	for i := done; i < len(dst); i++ {
		dst[i] = src[i]*scale + offset
	}
}

// Reverse sets dst to src backwards, times scale. They must not overlap.
func Reverse(dst, src []float32, scale float32) {
	done := whole(len(dst))
	reverseAVX2(done, dst, src[len(dst)-done:len(dst)], scale)
	for i := done; i < len(dst); i++ {
		dst[i] = src[len(dst)-1-i] * scale
	}
}

// Power sets dst to |a|² + |b|².
func Power(dst []float32, a, b Complex) {
	done, a, b := whole(len(dst)), a.Slice(0, len(dst)), b.Slice(0, len(dst))
	powerAVX2(done, dst, a.Re, a.Im, b.Re, b.Im)
	for i := done; i < len(dst); i++ {
		dst[i] = a.square(i) + b.square(i)
	}
}

// Magnitude sets dst to |z|.
func Magnitude(dst []float32, z Complex) {
	done, z := whole(len(dst)), z.Slice(0, len(dst))
	magnitudeAVX2(done, dst, z.Re, z.Im)
	for i := done; i < len(dst); i++ {
		dst[i] = z.magnitude(i)
	}
}

// DoublePhase sets magnitudes to |z|, and z to z² / |z| with its real part negated.
func DoublePhase(magnitudes []float32, z Complex) {
	done, z := whole(len(magnitudes)), z.Slice(0, len(magnitudes))
	doublePhaseAVX2(done, magnitudes, z.Re, z.Im)
	for i := done; i < len(magnitudes); i++ {
		magnitudes[i] = z.magnitude(i)
		re, im, scale := z.Re[i], z.Im[i], 1/max(magnitudes[i], tiny)
		z.Re[i], z.Im[i] = (im*im-re*re)*scale, 2*re*im*scale
	}
}

// AddCoherence adds w = max(0, |fine| − threshold) to weights, and to total
// w × max(0, cos(arg fine − 3 arg middle + 2 arg coarse)).
func AddCoherence(total, weights []float32, fine, middle, coarse Complex, threshold float32) {
	n := len(total)
	done, fine, middle, coarse := whole(n), fine.Slice(0, n), middle.Slice(0, n), coarse.Slice(0, n)
	coherenceAVX2(done, total, weights[:n], fine.Re, fine.Im, middle.Re, middle.Im, coarse.Re, coarse.Im, threshold)
	for i := done; i < n; i++ {
		if weight := fine.magnitude(i) - threshold; weight > 0 {
			m, c := middle.unit(i), coarse.unit(i)
			ahead, behind := fine.unit(i)*c*c, m*m*m
			total[i] += weight * max(0, real(ahead)*real(behind)+imag(ahead)*imag(behind))
			weights[i] += weight
		}
	}
}
