package main

import (
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/conv/recipe"
	"github.com/sheen-lab/sheen/stdlib/internal/simd/gen"
)

// nest runs body for each vector of a box. The offsets advance by the steps in the named fields, and
// body adds the offset within the row.
func nest(a *gen.Asm, offsets []gen.Reg, steps []field, body func(within gen.Reg)) {
	outer, inner, within := a.Arg(field("counts").At(0)), a.Reg(), a.Reg()
	advance := func(level int) {
		for i, offset := range offsets {
			a.Advance(offset, steps[i].At(level))
		}
	}
	a.Repeat(outer, func() {
		a.Copy(inner, field("counts").At(1))
		a.Repeat(inner, func() {
			a.Copy(within, 0)
			a.Sweep(within, field("bytes"), func() { body(within) })
			advance(1)
		})
		advance(0)
	})
}

// combine adds three boxes, or in its second variant rounds two to bfloat16 and pairs them.
func combine(a *gen.Asm, variant int) {
	to, x, y, z := a.Arg("to"), a.Arg("x"), a.Arg("y"), a.Arg("z")
	total, term, order := a.Vec(), a.Vec(), a.Vec()
	if variant == 1 {
		a.PairOrder(order)
	}
	nest(a, []gen.Reg{to, x, y, z}, []field{"toSteps", "xSteps", "ySteps", "zSteps"}, func(within gen.Reg) {
		a.Load(total, gen.Indexed(x, within))
		a.Load(term, gen.Indexed(y, within))
		if variant == 1 {
			a.Pair(total, total, term, order)
		} else {
			a.Add(total, total, term)
			a.Load(term, gen.Indexed(z, within))
			a.Add(total, total, term)
		}
		a.Store(gen.Indexed(to, within), total)
	})
}

func transpose(a *gen.Asm, _ int) {
	from, to, fromRow, toRow, source := a.Arg("from"), a.Arg("to"), a.Arg("fromRow"), a.Arg("toRow"), a.Reg()
	rows := a.Vecs(a.Lanes)
	a.Repeat(a.Arg("count"), func() {
		a.Copy(source, from)
		for _, row := range rows {
			a.Load(row, gen.At(source, 0))
			a.Advance(source, fromRow)
		}
		a.Transpose(rows)
		for _, row := range rows {
			a.Store(gen.At(to, 0), row)
			a.Advance(to, toRow)
		}
		a.Advance(from, a.Bytes)
	})
}

func transform(a *gen.Asm, variant int) {
	matrix := recipe.Toom().Matrices[variant]
	from, table, to, pitch, at, pointer := a.Reg(), a.ArgAddress("from"), a.Arg("to"), a.Arg("toPitch"), a.Reg(), a.Reg()
	a.Copy(from, 0)
	c := combiner{Asm: a, inputs: a.Vecs(matrix.In), even: a.Vec(), odd: a.Vec(), spare: a.Vec()}
	rows := make([][]float32, matrix.Out)
	for i, row := range matrix.Rows {
		rows[i] = slices.Clone(row)
	}
	folded := foldColumns(rows)
	c.holdConstants(rows)

	nest(a, []gen.Reg{from, to}, []field{"fromSteps", "toSteps"}, func(within gen.Reg) {
		a.Address(at, gen.Indexed(from, within))
		for i, v := range c.inputs {
			a.Read(pointer, gen.At(table, 8*i))
			a.Load(v, gen.Indexed(pointer, at))
		}
		for _, i := range folded {
			a.Sub(c.spare, c.inputs[i], c.inputs[i+1])
			a.Add(c.inputs[i], c.inputs[i], c.inputs[i+1])
			c.inputs[i+1], c.spare = c.spare, c.inputs[i+1]
		}
		a.Address(at, gen.Indexed(to, within))
		c.apply(rows, func(i int, v gen.Vec) {
			if i > 0 {
				a.Advance(at, pitch)
			}
			a.Store(gen.At(at, 0), v)
		})
	})
}

// foldColumns finds the columns of a point and its negative, and rewrites them to act on the sum and the
// difference of their inputs, which halves their terms. It returns the first of each pair.
func foldColumns(rows [][]float32) (folded []int) {
	for i := 0; i+1 < len(rows[0]) && len(rows) > 1; i++ {
		if slices.ContainsFunc(rows, func(row []float32) bool { return row[i] == 0 || abs(row[i]) != abs(row[i+1]) }) {
			continue
		}
		for _, row := range rows {
			row[i], row[i+1] = (row[i]+row[i+1])/2, (row[i]-row[i+1])/2
		}
		folded = append(folded, i)
		i++
	}
	return folded
}

func abs(x float32) float32 { return max(x, -x) }

// A combiner forms weighted sums of its inputs.
type combiner struct {
	*gen.Asm
	inputs           []gen.Vec
	even, odd, spare gen.Vec
	constants        map[float32]gen.Vec
}

// holdConstants loads as many magnitudes as there are registers for.
func (c *combiner) holdConstants(rows [][]float32) {
	c.constants = map[float32]gen.Vec{}
	for _, weight := range slices.Concat(rows...) {
		size := abs(weight)
		if _, held := c.constants[size]; !held && size != 0 && size != 1 && c.Spare() > 1 {
			c.constants[size] = c.Vec()
			c.Constant(c.constants[size], size)
		}
	}
}

// apply computes each row. Those of a point and its negative share their even and odd parts.
func (c *combiner) apply(rows [][]float32, store func(row int, v gen.Vec)) {
	for i := 0; i < len(rows); i++ {
		if i+1 == len(rows) || !slices.EqualFunc(rows[i], rows[i+1], func(x, y float32) bool { return abs(x) == abs(y) }) {
			store(i, c.combine(c.even, rows[i]))
			continue
		}
		evenPart, oddPart := make([]float32, len(c.inputs)), make([]float32, len(c.inputs))
		for j, weight := range rows[i] {
			evenPart[j], oddPart[j] = (weight+rows[i+1][j])/2, (weight-rows[i+1][j])/2
		}
		even, odd := c.combine(c.even, evenPart), c.combine(c.odd, oddPart)
		c.Add(c.spare, even, odd)
		store(i, c.spare)
		i++
		c.Sub(c.spare, even, odd)
		store(i, c.spare)
	}
}

// combine returns the register that holds a weighted sum: dst, unless the sum is just one input.
func (c *combiner) combine(dst gen.Vec, weights []float32) gen.Vec {
	first := slices.Index(weights, 1)
	if first < 0 {
		first = slices.IndexFunc(weights, func(w float32) bool { return w != 0 && w == abs(w) })
	}
	if first < 0 {
		first = slices.IndexFunc(weights, func(w float32) bool { return w != 0 })
	}
	total := c.inputs[first]
	if weights[first] != 1 {
		c.Mul(dst, total, c.constant(weights[first]))
		total = dst
	}
	for i, weight := range weights {
		switch {
		case i == first || weight == 0:
			continue
		case weight == 1:
			c.Add(dst, total, c.inputs[i])
		case weight == -1:
			c.Sub(dst, total, c.inputs[i])
		case weight > 0:
			c.Move(dst, total)
			c.MulAdd(dst, c.inputs[i], c.constant(weight))
		default:
			c.Move(dst, total)
			c.MulSub(dst, c.inputs[i], c.constant(-weight))
		}
		total = dst
	}
	return total
}

func (c *combiner) constant(value float32) gen.Vec {
	if v, held := c.constants[value]; held {
		return v
	}
	c.Constant(c.spare, value)
	return c.spare
}
