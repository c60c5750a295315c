package nn

import (
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/graph"
)

// Reshape gives the same values, in row-major order, another shape. One length may be −1, for
// whatever is left: Reshape(-1, 4, 4, 64) turns a batch of vectors into a batch of images.
func (t Tensor) Reshape(shape ...int) Tensor {
	values := ir.Shape(t.Shape()).Len()
	shape = slices.Clone(shape)
	if free := slices.Index(shape, -1); free >= 0 {
		if rest := -ir.Shape(shape).Len(); rest > 0 && values%rest == 0 {
			shape[free] = values / rest
		} else {
			graph.Fail("%v cannot be reshaped to %s", t, graph.Describe(shape))
		}
	}
	return t.with(graph.Reshape(t.node, shape))
}

// Flatten makes each example one vector.
func (t Tensor) Flatten() Tensor { return t.Reshape(t.Size(0), -1) }

// Transpose reorders the axes: axis i of the result is axis axes[i] of t.
func (t Tensor) Transpose(axes ...int) Tensor {
	axes = slices.Clone(axes)
	for i, axis := range axes {
		axes[i] = t.axis(axis)
	}
	if rank := len(t.Shape()); len(axes) != rank || len(slices.Compact(slices.Sorted(slices.Values(axes)))) != rank {
		graph.Fail("%v does not list each axis of %v once", axes, t)
	}
	return t.with(graph.Transpose(t.node, axes))
}

// Broadcast repeats the tensor along its axes of length 1, to fill a shape.
func (t Tensor) Broadcast(shape ...int) Tensor {
	if !slices.Equal(t.Add(t.Graph().Fill(0, shape...)).Shape(), shape) {
		graph.Fail("%v cannot be broadcast to %s", t, graph.Describe(shape))
	}
	return t.with(graph.Broadcast(t.node, slices.Clone(shape)))
}

// Slice takes the indices from ≤ i < to of one axis.
func (t Tensor) Slice(axis, from, to int) Tensor {
	if from < 0 || to <= from || to > t.Size(axis) {
		graph.Fail("axis %d of %v has no part from %d to %d", axis, t, from, to)
	}
	return t.with(graph.Slice(t.node, t.axis(axis), from, to))
}

// Split cuts one axis into equal parts.
func (t Tensor) Split(axis, parts int) []Tensor {
	if parts < 1 || t.Size(axis)%parts != 0 {
		graph.Fail("axis %d of %v cannot be cut into %d equal parts", axis, t, parts)
	}
	pieces, length := make([]Tensor, parts), t.Size(axis)/parts
	for i := range pieces {
		pieces[i] = t.Slice(axis, i*length, (i+1)*length)
	}
	return pieces
}

// Pad adds zeros before and after one axis. A negative number cuts instead.
func (t Tensor) Pad(axis, before, after int) Tensor {
	from, to := max(-before, 0), t.Size(axis)-max(-after, 0)
	shape, offsets := t.Shape(), make([]int, len(t.Shape()))
	shape[t.axis(axis)] += before + after
	offsets[t.axis(axis)] = max(before, 0)
	if from >= to {
		return t.graph.Fill(0, shape...)
	}
	return t.with(graph.Place(ir.Pad, t.Slice(axis, from, to).node, offsets, shape))
}

// Shift moves images down and to the right by whole pixels, filling with zeros.
func (t Tensor) Shift(down, right int) Tensor {
	t.needImages("Shift")
	return t.Pad(1, down, -down).Pad(2, right, -right)
}

// Concat joins tensors along one axis; −1 joins images' channels.
func Concat(axis int, parts ...Tensor) Tensor {
	if len(parts) == 0 {
		graph.Fail("Concat needs at least one tensor")
	}
	return parts[0].with(graph.Concat(parts[0].axis(axis), nodesOf(parts)...))
}

func (t Tensor) needImages(verb string) (count, height, width, channels int) {
	shape := t.Shape()
	if len(shape) != 4 {
		graph.Fail("%s needs images, batch × height × width × channels, but its input is %v", verb, t)
	}
	return shape[0], shape[1], shape[2], shape[3]
}
