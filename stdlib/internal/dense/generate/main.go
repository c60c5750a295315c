// Generate writes the assembly of package dense. The functions of its vector.go say what each kernel computes.
package main

import (
	"log"

	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/internal/simd/gen"
)

func main() {
	if err := files().Write("."); err != nil {
		log.Fatal(err)
	}
}

func files() gen.Files {
	both := func(simd.Set) int { return 2 }
	return gen.Generate("dense", "kernels",
		gen.Kernel{Name: "dot", Args: "operands", Variants: both, Body: dot, Optional: true},
		gen.Kernel{Name: "addScaled", Args: "operands", Variants: both, Body: addScaled, Optional: true},
		gen.Kernel{Name: "standardize", Args: "operands", Variants: both, Body: standardize, Optional: true},
		gen.Kernel{Name: "addMoments", Args: "operands", Body: addMoments, Optional: true},
		gen.Kernel{Name: "reflect", Args: "operands", Body: reflect, Optional: true})
}

const stepValues = 16

// A place is where one vector of a step lies in x, and in each of the other arrays.
type place struct {
	index  int
	x      gen.Mem
	others []gen.Mem
}

// eachVector runs body on every vector of x and of so many other arrays.
func eachVector(a *gen.Asm, variant, others int, body func(place)) {
	size, x := 8>>variant, a.Arg("x")
	var arrays []gen.Reg
	for _, name := range []gen.Field{"a", "b", "c", "d"}[:others] {
		arrays = append(arrays, a.Arg(name))
	}
	a.Repeat(a.Arg("steps"), func() {
		for i := range stepValues / a.Lanes {
			at := place{index: i, x: gen.At(x, i*a.Lanes*size)}
			for _, array := range arrays {
				at.others = append(at.others, gen.At(array, i*a.Bytes))
			}
			body(at)
		}
		a.Advance(x, stepValues*size)
		for _, array := range arrays {
			a.Advance(array, stepValues*8)
		}
	})
}

func loadX(a *gen.Asm, variant int, x gen.Vec, at place) {
	if variant == 1 {
		a.LoadSingles(x, at.x)
	} else {
		a.Load(x, at.x)
	}
}

func factors(a *gen.Asm, n int) []gen.Vec {
	vectors, from := a.Vecs(n), a.ArgAddress("factors")
	for i, v := range vectors {
		a.Broadcast(v, gen.At(from, 8*i))
	}
	return vectors
}

// summing gives body a sum for each vector of a step, and leaves their total in the arguments.
func summing(a *gen.Asm, body func(sums []gen.Vec)) {
	sums := a.Vecs(stepValues / a.Lanes)
	for _, sum := range sums {
		a.Bits(sum, 0)
	}
	body(sums)
	for _, sum := range sums[1:] {
		a.Add(sums[0], sums[0], sum)
	}
	a.Store(gen.At(a.ArgAddress("sums"), 0), sums[0])
}

func dot(a *gen.Asm, variant int) {
	a.Double()
	x, y := a.Vec(), a.Vec()
	summing(a, func(sums []gen.Vec) {
		eachVector(a, variant, 1, func(at place) {
			loadX(a, variant, x, at)
			a.Load(y, at.others[0])
			a.MulAdd(sums[at.index], x, y)
		})
	})
}

func addScaled(a *gen.Asm, variant int) {
	a.Double()
	x, y, factor := a.Vec(), a.Vec(), factors(a, 1)[0]
	eachVector(a, variant, 1, func(at place) {
		loadX(a, variant, x, at)
		a.Load(y, at.others[0])
		a.MulAdd(y, x, factor)
		a.Store(at.others[0], y)
	})
}

func standardize(a *gen.Asm, variant int) {
	a.Double()
	x, y := a.Vec(), a.Vec()
	eachVector(a, variant, 3, func(at place) {
		a.Load(x, at.others[0])
		a.Load(y, at.others[1])
		a.Sub(x, x, y)
		a.Load(y, at.others[2])
		a.Mul(x, x, y)
		if variant == 1 {
			a.StoreSingles(at.x, x)
		} else {
			a.Store(at.x, x)
		}
	})
}

func addMoments(a *gen.Asm, _ int) {
	a.Double()
	x, y := a.Vec(), a.Vec()
	eachVector(a, 0, 3, func(at place) {
		origin, sums, squares := at.others[0], at.others[1], at.others[2]
		a.Load(x, at.x)
		a.Load(y, origin)
		a.Sub(x, x, y)
		a.Load(y, squares)
		a.MulAdd(y, x, x)
		a.Store(squares, y)
		a.AddFrom(x, sums)
		a.Store(sums, x)
	})
}

func reflect(a *gen.Asm, _ int) {
	a.Double()
	x, y, f := a.Vec(), a.Vec(), factors(a, 3)
	summing(a, func(sums []gen.Vec) {
		eachVector(a, 0, 4, func(at place) {
			a.Load(x, at.x)
			for i := range 2 {
				a.Load(y, at.others[i])
				a.MulSub(x, y, f[i])
			}
			a.Store(at.x, x)
			a.Load(y, at.others[2])
			a.MulAdd(sums[at.index], x, y)
			a.Load(y, at.others[3])
			a.MulAdd(y, x, f[2])
			a.Store(at.others[3], y)
		})
	})
}
