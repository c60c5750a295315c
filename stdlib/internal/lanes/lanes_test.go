package lanes

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"
)

// inBothForms runs a test with the assembly, where the processor has it, and without.
func inBothForms(t *testing.T, test func(*testing.T, source)) {
	available := vectorized
	defer func() { vectorized = available }()
	for name, vector := range map[string]bool{"assembly": true, "go": false} {
		if vectorized = vector; available || !vector {
			t.Run(name, func(t *testing.T) { test(t, source{rand.New(rand.NewPCG(1, 2))}) })
		}
	}
}

type source struct{ *rand.Rand }

func (s source) floats(n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = 2*s.Float32() - 1
	}
	return values
}

func (s source) complex(n int) Complex { return Complex{s.floats(n), s.floats(n)} }

func (s source) strip(rows, stride int) Strip { return Strip{s.complex(rows * stride), stride} }

func (z Complex) at(i int) complex128 { return complex128(complex(z.Re[i], z.Im[i])) }

func near(t *testing.T, what string, got, want complex128) {
	t.Helper()
	if !(cmplx.Abs(got-want) <= 2e-6*max(1, cmplx.Abs(want))) {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func nearReal[F float32 | float64](t *testing.T, what string, got F, want float64) {
	t.Helper()
	near(t, what, complex(float64(got), 0), complex(want, 0))
}

func TestPassesFollowTheirDefinition(t *testing.T) {
	inBothForms(t, func(t *testing.T, random source) {
		const groups, span = 3, 2
		for _, radix := range []int{1, 2, 3, 4, 5, 7, 8} {
			for _, twiddles := range [][]float32{nil, random.floats(2 * radix * groups)} {
				rows := radix * groups * span
				src, dst := random.strip(rows, 19), random.strip(rows, 23)
				(&Pass{radix, groups, span, twiddles}).Run(dst, src)
				for i := range rows * Width {
					row, x := i/Width, i%Width
					group, k := row/span/radix, row/span%radix
					var want complex128
					for j := range radix {
						want += src.at(((j*groups+group)*span+row%span)*src.Stride+x) * cmplx.Rect(1, -2*math.Pi*float64(j*k)/float64(radix))
					}
					if twiddles != nil && (k > 0 || radix == 1) {
						want *= complex128(complex(twiddles[2*(row/span)], twiddles[2*(row/span)+1]))
					}
					near(t, "an output", dst.at(row*dst.Stride+x), want)
				}
			}
		}
	})
}

func TestStripKernels(t *testing.T) {
	inBothForms(t, func(t *testing.T, random source) {
		const n = 5
		src, gain := random.strip(n+1, 17), random.floats(n*Width)
		weighed, first, second := random.strip(n, 18), random.strip(n, 19), random.strip(n, 20)
		Weigh(weighed, src, gain)
		Separate(first, second, src, n, n)
		for i, g := range gain {
			y, x := i/Width, i%Width
			up, down := src.at(y*17+x), cmplx.Conj(src.at((n-y)%n*17+x))
			near(t, "the weighed value", weighed.at(y*18+x), up*complex(float64(g), 0))
			near(t, "the first transform", first.at(y*19+x), (up+down)/2)
			near(t, "the second transform", second.at(y*20+x), (up-down)/2i)
		}
	})
}

func TestTransposeTouchesOnlyItsBlock(t *testing.T) {
	inBothForms(t, func(t *testing.T, random source) {
		for range 200 {
			rows, columns := 1+random.IntN(27), 1+random.IntN(27)
			src, dst := random.floats(30*30), random.floats(31*31)
			want := slices.Clone(dst)
			for i := range rows * columns {
				want[i%columns*31+i/columns] = src[i/columns*30+i%columns]
			}
			if Transpose(dst, src, 31, 30, rows, columns); !slices.Equal(dst, want) {
				t.Fatalf("%d rows of %d are wrong", rows, columns)
			}
		}
	})
}

func TestPointKernels(t *testing.T) {
	inBothForms(t, func(t *testing.T, random source) {
		for n := 1; n < 40; n++ {
			z, middle, coarse := random.complex(n), random.complex(n), random.complex(n)
			z.Re[0], z.Im[0], middle.Re[0], middle.Im[0] = 0, 0, 0, 0
			affine, reversed, power, magnitude, doubledMagnitude := random.floats(n), random.floats(n), random.floats(n), random.floats(n), random.floats(n)
			doubled := Complex{slices.Clone(z.Re), slices.Clone(z.Im)}
			total, weights := slices.Repeat([]float32{1}, n), slices.Repeat([]float32{2}, n)
			Affine(affine, z.Re, 3, 4)
			Reverse(reversed, z.Re, -2)
			Power(power, z, middle)
			Magnitude(magnitude, z)
			DoublePhase(doubledMagnitude, doubled)
			AddCoherence(total, weights, z, middle, coarse, 0.5)
			for i := range n {
				amplitude, phase := cmplx.Polar(z.at(i))
				weight := max(0, amplitude-0.5)
				nearReal(t, "Affine", affine[i], 3*real(z.at(i))+4)
				nearReal(t, "Reverse", reversed[i], -2*real(z.at(n-1-i)))
				nearReal(t, "Power", power[i], amplitude*amplitude+math.Pow(cmplx.Abs(middle.at(i)), 2))
				nearReal(t, "Magnitude", magnitude[i], amplitude)
				nearReal(t, "DoublePhase's magnitude", doubledMagnitude[i], amplitude)
				near(t, "DoublePhase", doubled.at(i), cmplx.Rect(amplitude, math.Pi-2*phase))
				nearReal(t, "the weight", weights[i], 2+weight)
				nearReal(t, "the coherence", total[i], 1+weight*max(0, math.Cos(phase-3*cmplx.Phase(middle.at(i))+2*cmplx.Phase(coarse.at(i)))))
			}
		}
	})
}

func TestSums(t *testing.T) {
	inBothForms(t, func(t *testing.T, random source) {
		for _, n := range []int{1, 7, 8, 61, 2*block + 13} {
			var lists [][]float32
			for range 7 {
				lists = append(lists, random.floats(n))
			}
			if least, greatest := Extremes(lists[0]); least != slices.Min(lists[0]) || greatest != slices.Max(lists[0]) {
				t.Errorf("the extremes of %d values are %v and %v", n, least, greatest)
			}
			gram, products := Gram(lists, n), Products(lists[:3], lists, n)
			for i, got := range gram {
				var want float64
				for k := range n {
					want += float64(lists[i/7][k]) * float64(lists[i%7][k])
				}
				nearReal(t, "Gram", got/math.Sqrt(float64(n)), want/math.Sqrt(float64(n)))
				if i < len(products) && products[i] != got {
					t.Errorf("product %d is %v, and %v in Gram", i, products[i], got)
				}
			}
		}
	})
}
