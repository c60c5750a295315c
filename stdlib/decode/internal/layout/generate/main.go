// Generate writes the assembly of package layout. The kernel and its arguments are described in its forces.go.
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
	return gen.Generate("layout", "kernels",
		gen.Kernel{Name: "interact", Args: "tile", Variants: func(simd.Set) int { return 2 }, Body: interact})
}

const (
	side    = 256 // points along a tile
	unroll  = 4   // vectors of other points at a time
	springs = 1   // the variant for SMACOF
)

func interact(a *gen.Asm, variant int) {
	own, ownForces, targets, rows := a.Arg("own"), a.Arg("ownForces"), a.Arg("targets"), a.Arg("rows")
	offset, coordinate, other, force, otherForce, count := a.Reg(), a.Reg(), a.Reg(), a.Reg(), a.Reg(), a.Reg()
	weights, total, constant := a.Vecs(unroll), a.Vec(), a.Vec()
	a.Bits(total, 0)
	a.Constant(constant, [...]float32{1, 1e-30}[variant])

	// eachAxis gives body the differences along each axis in turn.
	eachAxis := func(body func(differences []gen.Vec)) {
		differences := a.Vecs(unroll)
		a.Copy(coordinate, own)
		a.Copy(other, gen.Field("others"))
		a.Advance(other, offset)
		a.Copy(count, gen.Field("axes"))
		a.Repeat(count, func() {
			here := a.Vec()
			a.Broadcast(here, gen.At(coordinate, 0))
			for u, d := range differences {
				a.Load(d, gen.At(other, u*a.Bytes))
				a.Sub(d, here, d)
			}
			a.Free(here)
			body(differences)
			a.Advance(coordinate, 4*side)
			a.Advance(other, 4*side)
		})
		a.Free(differences...)
	}

	a.Repeat(rows, func() {
		top := a.Label()
		a.Copy(offset, 0)
		a.Mark(top)
		for _, w := range weights {
			a.Move(w, constant)
		}
		eachAxis(func(differences []gen.Vec) {
			for u, d := range differences {
				a.MulAdd(weights[u], d, d)
			}
		})
		if variant == springs {
			springWeights(a, weights, targets)
		} else {
			studentWeights(a, weights, total, constant, count)
		}
		a.Copy(force, ownForces)
		a.Copy(otherForce, gen.Field("otherForces"))
		a.Advance(otherForce, offset)
		eachAxis(func(differences []gen.Vec) {
			sum, reaction := a.Vec(), a.Vec()
			a.Load(sum, gen.At(force, 0))
			for u, d := range differences {
				a.MulAdd(sum, weights[u], d)
				a.Load(reaction, gen.At(otherForce, u*a.Bytes))
				a.MulSub(reaction, weights[u], d)
				a.Store(gen.At(otherForce, u*a.Bytes), reaction)
			}
			a.Store(gen.At(force, 0), sum)
			a.Free(sum, reaction)
			a.Advance(force, a.Bytes)
			a.Advance(otherForce, 4*side)
		})
		a.Advance(offset, unroll*a.Bytes)
		a.JumpIf(offset, gen.Less, 4*side, top)
		a.Advance(own, 4)
		a.Copy(ownForces, force)
	})
	a.Store(gen.At(a.ArgAddress("totals"), 0), total)
}

// springWeights turns squared distances into target / distance.
func springWeights(a *gen.Asm, weights []gen.Vec, targets gen.Reg) {
	target := a.Vec()
	for u, w := range weights {
		a.Sqrt(w, w)
		a.Load(target, gen.At(targets, u*a.Bytes))
		a.Div(w, target, w)
	}
	a.Advance(targets, unroll*a.Bytes)
	a.Free(target)
}

// studentWeights turns 1 + d² into q·t, where t is its reciprocal and q is t^power, perhaps times √t. It adds q to total.
func studentWeights(a *gen.Asm, weights []gen.Vec, total, one gen.Vec, count gen.Reg) {
	qs, whole, raised := a.Vecs(unroll), a.Label(), a.Label()
	for u, t := range weights {
		a.Div(t, one, t)
		a.Move(qs[u], t)
	}
	a.Copy(count, gen.Field("half"))
	a.JumpIf(count, gen.Equal, 0, whole)
	for u, t := range weights {
		a.Sqrt(qs[u], t)
		a.Mul(qs[u], qs[u], t)
	}
	a.Mark(whole)
	a.Copy(count, gen.Field("power"))
	a.Retreat(count, 1)
	a.JumpIf(count, gen.Equal, 0, raised)
	a.Repeat(count, func() {
		for u, t := range weights {
			a.Mul(qs[u], qs[u], t)
		}
	})
	a.Mark(raised)
	for u, t := range weights {
		a.Mul(t, t, qs[u])
	}
	for step := 1; step < unroll; step *= 2 {
		for u := 0; u < unroll; u += 2 * step {
			a.Add(qs[u], qs[u], qs[u+step])
		}
	}
	a.Add(total, total, qs[0])
	a.Free(qs...)
}
