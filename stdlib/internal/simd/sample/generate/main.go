// Generate writes the assembly of package sample.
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
	return gen.Generate("sample", "kernels",
		gen.Kernel{Name: "apply", Args: "args", Variants: func(simd.Set) int { return len(operations()) }, Body: apply},
		gen.Kernel{Name: "transpose", Args: "args", Body: transpose})
}

// An operation leaves its result in x.
type operation func(a *gen.Asm, x, y, factor gen.Vec)

func operations() []operation {
	type asm = *gen.Asm
	var all []operation
	for _, binary := range []func(a asm, dst, x, y gen.Vec){
		asm.Add, asm.Sub, asm.Mul, asm.Div, asm.Min, asm.Max, asm.MulAdd, asm.MulSub, asm.Horner,
		asm.And, asm.Or, asm.Xor, asm.AddInt, asm.SubInt, asm.MulInt,
	} {
		all = append(all, func(a asm, x, y, _ gen.Vec) { binary(a, x, x, y) })
	}
	all = append(all,
		func(a asm, x, y, _ gen.Vec) {
			z := a.Vec()
			a.ShiftLeft(y, x, 3)
			a.ShiftRight(z, x, 5)
			a.ShiftRightSigned(x, x, 7)
			a.Xor(x, x, y)
			a.Xor(x, x, z)
			a.Free(z)
		},
		func(a asm, x, y, _ gen.Vec) { a.Mul(y, x, x); a.Sqrt(x, y) },
		func(a asm, x, _, _ gen.Vec) { a.Floor(x, x) },
		func(a asm, x, _, _ gen.Vec) { a.Round(x, x) },
		func(a asm, x, y, _ gen.Vec) { a.ToInt(y, x); a.ToFloat(x, y) },
		func(a asm, x, y, factor gen.Vec) { a.Constant(y, 3); a.MulAddFactor(y, x, factor); a.Move(x, y) },
	)
	for c := gen.Equal; c <= gen.GreaterOrEqual; c++ {
		all = append(all, func(a asm, x, y, factor gen.Vec) { a.Choose(x, x, c, y, factor, y) })
	}
	return all
}

func apply(a *gen.Asm, variant int) {
	result, left, right, offset := a.Arg("result"), a.Arg("x"), a.Arg("y"), a.Reg()
	x, y, factor := a.Vec(), a.Vec(), a.Vec()
	a.BroadcastArg(factor, "factor")
	a.Copy(offset, 0)
	a.Sweep(offset, gen.Field("bytes"), func() {
		a.Load(x, gen.Indexed(left, offset))
		a.Load(y, gen.Indexed(right, offset))
		operations()[variant](a, x, y, factor)
		a.Store(gen.Indexed(result, offset), x)
	})
}

func transpose(a *gen.Asm, _ int) {
	result, x := a.Arg("result"), a.Arg("x")
	rows := a.Vecs(a.Lanes)
	for i, row := range rows {
		a.Load(row, gen.At(x, i*a.Bytes))
	}
	a.Transpose(rows)
	for i, row := range rows {
		a.Store(gen.At(result, i*a.Bytes), row)
	}
}
