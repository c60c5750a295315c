package reference

import (
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// An evaluator remembers the values of the nodes that it has computed.
type evaluator map[*ir.Node][]float64

// An array is the values of a node, with its shape.
type array struct {
	shape  ir.Shape
	values []float64
}

// at finds the value with an index, broadcasting along axes of length 1.
func (a array) at(index ...int) *float64 {
	offset := 0
	for axis, length := range a.shape {
		if length > 1 {
			offset = offset*length + index[axis]
		}
	}
	return &a.values[offset]
}

// each visits the indices of a shape in row-major order.
func each(shape ir.Shape, visit func(index []int)) {
	index := make([]int, len(shape))
	for range shape.Len() {
		visit(index)
		for axis := len(shape) - 1; axis >= 0; axis-- {
			if index[axis]++; index[axis] < shape[axis] {
				break
			}
			index[axis] = 0
		}
	}
}

func (e evaluator) of(node *ir.Node) []float64 {
	if values, ok := e[node]; ok {
		return values
	}
	var in []array
	for _, input := range node.Inputs {
		in = append(in, array{input.Shape, e.of(input)})
	}
	out := array{node.Shape, make([]float64, node.Shape.Len())}
	e[node] = out.values
	switch node.Op {
	case ir.Variable:
		stored := make([]float32, len(out.values))
		node.Buffer.Read(stored)
		for i, value := range stored {
			out.values[i] = float64(value)
		}
	case ir.Constant:
		fill(out, float64(node.Value))
	case ir.Uniform:
		for i := range out.values {
			out.values[i] = float64(ir.Random(float32(in[0].values[0]), float32(in[1].values[0]), node.Stream, uint32(i)))
		}
	case ir.Sum:
		each(in[0].shape, func(index []int) { *out.at(index...) += *in[0].at(index...) })
	case ir.Max:
		fill(out, math.Inf(-1))
		each(in[0].shape, func(index []int) { *out.at(index...) = max(*out.at(index...), *in[0].at(index...)) })
	case ir.Reshape:
		copy(out.values, in[0].values)
	case ir.Transpose:
		from := make([]int, len(out.shape))
		each(out.shape, func(index []int) {
			for i, axis := range node.Axes {
				from[axis] = index[i]
			}
			*out.at(index...) = *in[0].at(from...)
		})
	case ir.Slice:
		each(out.shape, func(index []int) { *out.at(index...) = *in[0].at(shifted(index, node.Offsets)...) })
	case ir.Pad:
		place(out, in[0], node.Offsets)
	case ir.Concat:
		offsets := make([]int, len(out.shape))
		for _, part := range in {
			place(out, part, offsets)
			offsets[node.Axes[0]] += part.shape[node.Axes[0]]
		}
	case ir.Conv:
		eachProduct(node.Window, in[0], in[1], out, func(x, w, y *float64) { *y += *x * *w })
	case ir.ConvInput:
		eachProduct(node.Window, out, in[1], in[0], func(x, w, y *float64) { *x += *y * *w })
	case ir.ConvWeight:
		eachProduct(node.Window, in[0], out, in[1], func(x, w, y *float64) { *w += *x * *y })
	case ir.PoolGather:
		eachWinner(node.Window, in[0], out.shape, func(window, winner []int) { *out.at(window...) = *in[1].at(winner...) })
	case ir.PoolScatter:
		eachWinner(node.Window, in[0], in[1].shape, func(window, winner []int) { *out.at(winner...) += *in[1].at(window...) })
	default:
		each(out.shape, func(index []int) {
			var operands [3]float64
			for i, input := range in {
				operands[i] = *input.at(index...)
			}
			*out.at(index...) = elementwise(node.Op, operands[0], operands[1], operands[2])
		})
	}
	return out.values
}

func fill(a array, value float64) {
	for i := range a.values {
		a.values[i] = value
	}
}

func shifted(index, offsets []int) []int {
	index = slices.Clone(index)
	for axis, offset := range offsets {
		index[axis] += offset
	}
	return index
}

func place(whole, part array, offsets []int) {
	each(part.shape, func(index []int) { *whole.at(shifted(index, offsets)...) = *part.at(index...) })
}

func elementwise(op ir.Op, a, b, c float64) float64 {
	switch op {
	case ir.Identity:
		return a
	case ir.Add:
		return a + b
	case ir.Sub:
		return a - b
	case ir.Mul:
		return a * b
	case ir.Div:
		return a / b
	case ir.Maximum:
		return max(a, b)
	case ir.Minimum:
		return min(a, b)
	case ir.Greater:
		return choose(a > b, 1, 0)
	case ir.Select:
		return choose(a != 0, b, c)
	case ir.Neg:
		return -a
	case ir.Abs:
		return math.Abs(a)
	case ir.Floor:
		return math.Floor(a)
	case ir.Sqrt:
		return math.Sqrt(a)
	case ir.Exp:
		return math.Exp(a)
	case ir.Log:
		return math.Log(a)
	case ir.Tanh:
		return math.Tanh(a)
	case ir.Sigmoid:
		return 1 / (1 + math.Exp(-a))
	case ir.Softplus:
		return max(a, 0) + math.Log1p(math.Exp(-math.Abs(a)))
	case ir.ELU:
		return choose(a > 0, a, math.Expm1(a))
	case ir.Round:
		fraction, exponent := math.Frexp(a)
		return math.Ldexp(math.RoundToEven(256*fraction), exponent-8)
	}
	panic(fmt.Sprintf("unknown operation %d", op))
}

func choose(condition bool, yes, no float64) float64 {
	if condition {
		return yes
	}
	return no
}

// eachTap visits the cells (u, v) of the window at (i, j) that lie on the image, at (row, column).
func eachTap(window ir.Window, image ir.Shape, i, j int, visit func(u, v, row, column int)) {
	for u := range window.Height {
		for v := range window.Width {
			row, column := i*window.StrideY+u-window.Top, j*window.StrideX+v-window.Left
			if row >= 0 && row < image[1] && column >= 0 && column < image[2] {
				visit(u, v, row, column)
			}
		}
	}
}

// eachProduct visits the terms of the trilinear form.
func eachProduct(window ir.Window, x, w, y array, visit func(x, w, y *float64)) {
	ins, outs := x.shape[3], y.shape[3]
	each(y.shape[:3], func(index []int) {
		result := y.values[((index[0]*y.shape[1]+index[1])*y.shape[2]+index[2])*outs:]
		eachTap(window, x.shape, index[1], index[2], func(u, v, row, column int) {
			pixel := x.values[((index[0]*x.shape[1]+row)*x.shape[2]+column)*ins:]
			weights := w.values[(u*window.Width+v)*ins*outs:]
			for c := range ins {
				for o := range outs {
					visit(&pixel[c], &weights[c*outs+o], &result[o])
				}
			}
		})
	})
}

func eachWinner(window ir.Window, image array, pooled ir.Shape, visit func(window, winner []int)) {
	each(pooled, func(index []int) {
		var winner []int
		eachTap(window, image.shape, index[1], index[2], func(_, _, row, column int) {
			if here := []int{index[0], row, column, index[3]}; winner == nil || *image.at(here...) > *image.at(winner...) {
				winner = here
			}
		})
		if winner != nil {
			visit(index, winner)
		}
	})
}
