package main

import (
	"github.com/sheen-lab/sheen/stdlib/internal/conv/recipe"
	"github.com/sheen-lab/sheen/stdlib/internal/simd/gen"
)

type field = gen.Field

func product(a *gen.Asm, variant int) {
	blocks := recipe.Blocks(a.Set)
	block := blocks[variant%len(blocks)]
	sums := make([][]gen.Vec, block.Rows)
	for r := range sums {
		sums[r] = a.Vecs(block.Vectors)
	}
	top := a.Label()
	a.Mark(top)
	if block.Rows >= 4 {
		fetchAhead(a)
	}
	accumulate(a, sums, variant >= len(blocks))

	// The addend comes last, so that a long sum is made of short ones and loses less to rounding.
	eachRow := func(pointer gen.Reg, name field, do func(v gen.Vec, m gen.Mem)) {
		pitch := a.Arg(name + "Row")
		for _, row := range sums {
			for i, v := range row {
				do(v, gen.At(pointer, i*a.Bytes))
			}
			a.Advance(pointer, pitch)
		}
		a.Save(name, pointer)
		a.FreeRegs(pitch)
	}
	pointer, store := a.Arg("addend"), a.Label()
	a.JumpIf(pointer, gen.Equal, 0, store)
	eachRow(pointer, "addend", a.AddFrom)
	a.Mark(store)
	a.Copy(pointer, field("c"))
	eachRow(pointer, "c", func(v gen.Vec, m gen.Mem) { a.Store(m, v) })

	rows := a.Arg("rows")
	a.Retreat(rows, block.Rows)
	a.Save("rows", rows)
	a.JumpIf(rows, gen.GreaterOrEqual, block.Rows, top)
}

func doubleProduct(a *gen.Asm, variant int) {
	a.Double()
	product(a, variant)
}

// accumulate leaves a block of a·b in sums, and moves a on to the next block.
func accumulate(a *gen.Asm, sums [][]gen.Vec, paired bool) {
	pitch, next := a.Arg("aRow"), a.Arg("a")
	var thirds []gen.Reg // each reaches three rows of a
	for r := range sums {
		if r%3 == 0 {
			thirds = append(thirds, a.Reg())
			a.Copy(thirds[r/3], next)
		}
		a.Advance(next, pitch)
		for _, v := range sums[r] {
			a.Bits(v, 0)
		}
	}
	a.Save("a", next)
	a.FreeRegs(next)

	depth, aStep, b, bStep := a.Arg("depth"), a.Arg("aStep"), a.Arg("b"), a.Arg("bStep")
	soon, soonStep := a.Arg("soon"), a.Arg("soonStep")
	row, factor := a.Vecs(len(sums[0])), a.Vec()
	a.Repeat(depth, func() {
		for i, v := range row {
			a.Load(v, gen.At(b, i*a.Bytes))
		}
		a.Advance(b, bStep)
		a.Prefetch(gen.At(soon, 0))
		a.Advance(soon, soonStep)
		for r := range sums {
			at := gen.At(thirds[r/3], 0)
			if r%3 != 0 {
				at.Index, at.Scale = pitch, r%3
			}
			if len(row) == 1 && !paired {
				a.MulAddFrom(sums[r][0], row[0], at, factor)
				continue
			}
			a.LoadFactor(factor, at)
			for i, v := range row {
				if paired {
					a.MulAddPairs(sums[r][i], v, factor)
				} else {
					a.MulAddFactor(sums[r][i], v, factor)
				}
			}
		}
		for _, third := range thirds {
			a.Advance(third, aStep)
		}
	})
	a.Save("soon", soon)
	a.Free(append(row, factor)...)
	a.FreeRegs(append(thirds, pitch, depth, aStep, b, bStep, soon, soonStep)...)
}

// fetchAhead prefetches the next few rows of the first unfinished region.
func fetchAhead(a *gen.Asm) {
	const start, pitch, rows, lines, rate, size = 0, 8, 16, 24, 32, 40 // the layout of a region
	next, done := a.Arg("nextRegion"), a.Label()
	a.JumpIf(next, gen.GreaterOrEqual, field("endRegion"), done)
	region, row, left, count, line, n := a.ArgAddress("regions"), a.Reg(), a.Reg(), a.Reg(), a.Reg(), a.Reg()
	a.Advance(region, next)
	a.Read(row, gen.At(region, start))
	a.Read(count, gen.At(region, rate))
	a.Read(left, gen.At(region, rows))
	a.Retreat(left, count)
	a.Write(gen.At(region, rows), left)
	a.Repeat(count, func() {
		a.Copy(line, row)
		a.Read(n, gen.At(region, lines))
		a.Repeat(n, func() {
			a.Prefetch(gen.At(line, 0))
			a.Advance(line, 64)
		})
		a.Read(n, gen.At(region, pitch))
		a.Advance(row, n)
	})
	a.Write(gen.At(region, start), row)
	a.JumpIf(left, gen.Greater, 0, done)
	a.Advance(next, size)
	a.Save("nextRegion", next)
	a.Mark(done)
	a.FreeRegs(next, region, row, left, count, line, n)
}

// spin does one independent multiplication and addition for each vector register but two, in each round.
func spin(a *gen.Asm, _ int) {
	vectors := a.Vecs(a.Spare())
	for _, v := range vectors {
		a.Bits(v, 0)
	}
	a.Repeat(a.Arg("count"), func() {
		for _, v := range vectors[2:] {
			a.MulAdd(v, vectors[0], vectors[1])
		}
	})
}
