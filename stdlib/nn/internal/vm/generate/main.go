// Generate writes the assembly of package vm.
package main

import (
	"log"

	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/internal/simd/gen"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/vm/opcode"
)

func main() {
	if err := files().Write("."); err != nil {
		log.Fatal(err)
	}
}

func files() gen.Files {
	codes := opcode.All()
	return gen.Generate("vm", "kernels",
		gen.Kernel{
			Name: "handle", Args: "machine", Variants: func(simd.Set) int { return len(codes) },
			Body: func(a *gen.Asm, variant int) { newMachine(a).handle(codes[variant]) },
		},
		gen.Kernel{Name: "locate", Args: "directory", Body: func(a *gen.Asm, _ int) {
			addresses, address := a.Arg("addresses"), a.Reg()
			for variant := range codes {
				a.AddressOf(address, "handle", variant)
				a.Write(gen.At(addresses, 8*variant), address)
			}
		}},
		gen.Kernel{Name: "eachRow", Args: "matrices", Variants: func(simd.Set) int { return int(opcode.MaxRows) + 1 }, Body: eachRow})
}

// eachRow goes down one column of vectors at a time, so that a narrow matrix needs one mask in all.
func eachRow(a *gen.Asm, variant int) {
	op := opcode.RowOp(variant)
	toStride, fromStride := a.Arg("toStride"), a.Arg("fromStride")
	to, from, rows, column := a.Reg(), a.Reg(), a.Reg(), a.Reg()
	x, old := a.Vec(), a.Vec()
	a.Copy(column, 0)
	a.Sweep(column, gen.Field("bytes"), func() {
		a.Copy(rows, gen.Field("rows"))
		a.Copy(from, gen.Field("from"))
		a.Copy(to, gen.Field("to"))
		a.Advance(to, column)
		if op != opcode.SpreadRows {
			a.Advance(from, column)
		}
		a.Repeat(rows, func() {
			if op == opcode.SpreadRows {
				a.Broadcast(x, gen.At(from, 0))
			} else {
				a.Load(x, gen.At(from, 0))
			}
			switch op {
			case opcode.AddRows:
				a.Load(old, gen.At(to, 0))
				a.Add(x, x, old)
			case opcode.MaxRows:
				a.Load(old, gen.At(to, 0))
				extreme(a, a.Max, x, x, old)
			}
			a.Store(gen.At(to, 0), x)
			a.Advance(to, toStride)
			a.Advance(from, fromStride)
		})
	})
}

// extreme applies Max or Min so that a NaN on either side comes through.
func extreme(a *gen.Asm, pick func(dst, x, y gen.Vec), dst, x, y gen.Vec) {
	if a.Set == simd.NEON {
		pick(dst, x, y)
		return
	}
	picked := a.Vec()
	defer a.Free(picked)
	pick(picked, y, x)
	a.Choose(dst, y, gen.Equal, y, picked, y)
}
