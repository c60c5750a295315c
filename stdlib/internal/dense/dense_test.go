package dense

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/internal/simd"
)

func eachSet(t *testing.T, test func(t *testing.T, random *rand.Rand)) {
	defer func(old simd.Set) { vectorSet = old }(vectorSet)
	for _, vectorSet = range simd.Available() {
		t.Run(vectorSet.String(), func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 1))) })
	}
}

func randomMatrix[T Float](random *rand.Rand, rows, columns int) Matrix[T] {
	m := New[T](rows, columns)
	for i := range rows {
		for j := range columns {
			m.Row(i)[j] = T(random.NormFloat64())
		}
	}
	return m
}

func toGonum[T Float](m Matrix[T]) *mat.Dense {
	return mat.NewDense(m.Rows, m.Columns, Compact(m, 1).Values)
}

func checkProducts[T Float](t *testing.T, random *rand.Rand, tolerance float64) {
	for range 40 {
		rows, depth, columns := 1+random.IntN(110), 1+random.IntN(1<<random.IntN(12)), 1+random.IntN(1<<random.IntN(10))
		mode := []Mode{0, Add, Subtract}[random.IntN(3)] | Mode(random.IntN(4))
		if random.IntN(3) == 0 {
			mode, columns = mode|Lower, rows
		}
		a, b, c := randomMatrix[T](random, rows, depth), randomMatrix[T](random, depth, columns), randomMatrix[T](random, rows, columns)
		var want mat.Dense
		if want.Mul(toGonum(a), toGonum(b)); mode&Add != 0 {
			want.Add(toGonum(c), &want)
		} else if mode&Subtract != 0 {
			want.Sub(toGonum(c), &want)
		}
		if mode&TransposeA != 0 {
			a = Transposed[T](a)
		}
		if mode&TransposeB != 0 {
			b = Transposed[T](b)
		}
		Mul(t.Context(), c, a, b, mode)
		for i := range rows {
			for j, got := range c.Row(i) {
				if (mode&Lower == 0 || j <= i) && !(math.Abs(float64(got)-want.At(i, j)) <= tolerance) {
					t.Fatalf("%d × %d × %d in mode %b: got %v at (%d, %d), want %v", rows, depth, columns, mode, got, i, j, want.At(i, j))
				}
			}
		}
	}
}

func TestProductsAgreeWithGonum(t *testing.T) {
	eachSet(t, func(t *testing.T, random *rand.Rand) {
		checkProducts[float32](t, random, 2e-4)
		checkProducts[float64](t, random, 1e-12)
	})
}

func checkVectors[T Float](t *testing.T, random *rand.Rand, n int) {
	x, rows := randomMatrix[T](random, 1, n).Row(0), randomMatrix[float64](random, 3, n)
	a, b, c := rows.Row(0), rows.Row(1), rows.Row(2)
	added, sums, squares, standard := make([]float64, n), make([]float64, n), make([]float64, n), make([]T, n)
	for range 2 {
		AddScaled(added, 1.5, x)
		AddMoments(sums, squares, a, b)
	}
	Standardize(standard, a, b, c)
	dot := Dot(x, a)
	for i, v := range x {
		d := a[i] - b[i]
		dot -= float64(v) * a[i]
		if !floats.EqualApprox([]float64{added[i], sums[i], squares[i]}, []float64{3 * float64(v), 2 * d, 2 * d * d}, 1e-15) || standard[i] != T(d*c[i]) {
			t.Fatalf("value %d of %d is wrong", i, n)
		}
	}
	if !(math.Abs(dot) < 1e-13) {
		t.Errorf("a dot product of %d is off by %v", n, dot)
	}
}

func TestVectorsFollowTheirFormulas(t *testing.T) {
	eachSet(t, func(t *testing.T, random *rand.Rand) {
		for n := 1; n < 70; n++ {
			checkVectors[float32](t, random, n)
			checkVectors[float64](t, random, n)
		}
	})
}

func TestCholeskySolves(t *testing.T) {
	eachSet(t, func(t *testing.T, random *rand.Rand) {
		for _, n := range []int{1, 5, 64, 65, 200} {
			x, want := randomMatrix[float64](random, n, n+3), randomMatrix[float64](random, 1, n)
			a := Product(t.Context(), x, x, TransposeB)
			b := Product(t.Context(), want, a, 0).Row(0)
			Cholesky(t.Context(), a, 0)
			if Solve(a, b); !floats.EqualApprox(b, want.Row(0), 1e-9) {
				t.Errorf("a system of %d is off by %v", n, floats.Distance(b, want.Row(0), 2))
			}
		}
	})
}

// withSpectrum returns a symmetric matrix, which is diagonal unless it is to be turned.
func withSpectrum(t *testing.T, random *rand.Rand, values []float64, turned bool) Matrix[float64] {
	n := len(values)
	q, scaled := New[float64](n, n), New[float64](n, n)
	for i := range n {
		q.Row(i)[i] = 1
	}
	if turned {
		q = randomMatrix[float64](random, n, n)
		orthonormalize(t.Context(), q, q.Slice(0, 0), random)
	}
	for i, value := range values {
		AddScaled(scaled.Row(i), value, q.Row(i))
	}
	return Product(t.Context(), q, scaled, TransposeA)
}

func TestLeadingIfQuickReadsOneTriangleAndGivesUpOnFlatSpectra(t *testing.T) {
	const n, count = 270, 5
	for fall, quick := range map[float64]bool{0.5: true, 0.999: false} {
		want := make([]float64, n)
		for i := range want {
			want[i] = math.Pow(fall, float64(i))
		}
		a := withSpectrum(t, rand.New(rand.NewPCG(1, 1)), want, true)
		for i := range n {
			clear(a.Row(i)[i+1 : n])
		}
		values, _, err := LeadingIfQuick(t.Context(), a, count, 1e-8)
		if err != nil || quick != (values != nil) || quick && !floats.EqualApprox(values, want[:count], 1e-10) {
			t.Errorf("falling by %v: got %v, %v", fall, values, err)
		}
	}
}

func TestEigenvectorsOfAwkwardSpectra(t *testing.T) {
	spectra := map[string]func(i float64) float64{
		"falling": func(i float64) float64 { return 1 / (i + 1) }, "repeated": func(i float64) float64 { return 1 / (math.Floor(i/7) + 1) },
		"low rank": func(i float64) float64 { return max(1-i/3, 0) }, "signed": func(i float64) float64 { return 1 - i/40 },
		"steep": func(i float64) float64 { return math.Exp2(-2 * i) }, "equal": func(float64) float64 { return 1 },
	}
	eachSet(t, func(t *testing.T, random *rand.Rand) {
		for name, spectrum := range spectra {
			for _, n := range []int{1, 2, 30, 131, 150} {
				want, count := make([]float64, n), min(n, 12)
				for i := range want {
					want[i] = spectrum(float64(i))
				}
				a := withSpectrum(t, random, want, n != 131)
				check := func(values []float64, vectors Matrix[float64]) {
					images := Product(t.Context(), vectors, a, 0)
					for i := range count {
						AddScaled(images.Row(i), -want[i], vectors.Row(i))
						miss := math.Abs(values[i]-want[i]) + floats.Norm(images.Row(i), 2) + math.Abs(Dot(vectors.Row(i), vectors.Row(i))-1)
						for j := range i {
							miss += math.Abs(Dot(vectors.Row(i), vectors.Row(j)))
						}
						if !(miss < 1e-9) {
							t.Fatalf("%s, of size %d: vector %d is off by %v", name, n, i, miss)
						}
					}
				}
				eigen := NewEigen(t.Context(), Transposed[float64](a))
				check(eigen.Values, eigen.Vectors(t.Context(), count))
				values, vectors, err := Leading(t.Context(), n, count, 1e-10, func(dst, src Matrix[float64]) { Mul(t.Context(), dst, src, a, 0) })
				if err != nil {
					t.Fatal(err)
				}
				check(values, vectors)
			}
		}
	})
}
