// Package ir is the seam between graphs and the devices that run them: a differentiated graph is
// lowered to a [Program], and a [Device] compiles that to a [Plan].
//
// Every value is a dense array of float32 in row-major order, with a shape that is known when it is
// compiled. Images are batch × height × width × channels.
package ir

// A Shape has no axes for a scalar. No length is 0.
type Shape []int

// Len returns the number of values.
func (s Shape) Len() int {
	n := 1
	for _, length := range s {
		n *= length
	}
	return n
}

// An Op is what a [Node] computes from its inputs a, b and c.
type Op uint8

// Leaves, which have no inputs.
const (
	Variable Op = iota // the content of Buffer when the run began
	Constant           // Value, in every place
)

// Elementwise operations. Each input is a scalar or has the node's rank, with each length either the
// node's or 1; so an input is broadcast at no cost.
const (
	Identity Op = iota + Constant + 1 // a, broadcast to the node's shape
	Add
	Sub
	Mul
	Div
	Maximum
	Minimum
	Greater // 1 if a > b, else 0
	Select  // b if a is not 0, else c; the other may be NaN
	Neg
	Abs
	Floor
	Sqrt
	Exp
	Log
	Tanh
	Sigmoid
	Softplus // log(1 + exp a), without overflow, and accurate where it is tiny
	ELU      // a if a > 0, else exp(a) − 1
	// Uniform is Random(a, b, Stream, the value's index), where a and b are scalars.
	Uniform
)

// Operations that move or combine values.
const (
	Sum       Op = iota + Uniform + 1 // over the axes on which the node's length is 1; the rank stays
	Max                               // likewise
	Reshape                           // the same values
	Transpose                         // axis i of the node is axis Axes[i] of a
	Slice                             // the part of a that starts at Offsets
	Pad                               // zeros, with a starting at Offsets
	Concat                            // all inputs, along Axes[0]

	// The three derivatives of one trilinear form in x, w and y, so each one's gradients are the other
	// two. A dense layer is the case of 1 × 1 pixels.
	Conv       // y from (x, w)
	ConvInput  // x from (y, w): the transposed convolution
	ConvWeight // w from (x, y)

	// Max pooling and its transpose. In each window the winner is the first greatest value of a, in
	// row-major order; padding never wins.
	PoolGather  // for each window, b at the winner; with b = a, max pooling
	PoolScatter // the sum, at each place of a, of b over the windows that it wins
)

// Round is the nearest bfloat16 to a, elementwise. No graph has it; a device adds it so that it
// can keep an array in that format.
const Round = PoolScatter + 1

// A Node is one value of a program.
type Node struct {
	Op     Op
	Inputs []*Node
	Shape  Shape
	Layer  string // for messages

	Buffer  Buffer
	Value   float32
	Stream  uint32
	Axes    []int
	Offsets []int
	Window  Window
}

// A Window places a kernel on an image. With w of shape height × width × in × out,
//
//	y[n, i, j, o] = Σ x[n, i·StrideY + u − Top, j·StrideX + v − Left, c] · w[u, v, c, o]
//
// where x is 0 outside the image. The sizes of x and y are both given, and may be anything; Top and
// Left may be negative, or larger than the kernel, which shifts the result.
type Window struct {
	Height, Width    int
	StrideY, StrideX int
	Top, Left        int
	// Causal marks a layer whose outputs must not depend on inputs outside their window. Methods that
	// mix a tile's pixels and rely on cancellation may serve it only where Options.Training allows.
	Causal bool
}

// A Program is a graph without cycles, named by its results.
type Program struct {
	// Assignments take effect together, after everything is computed from the old contents. Results
	// for the caller are assignments too.
	Assignments []Assignment
}

// An Assignment replaces the content of a buffer with a value of the same length.
type Assignment struct {
	Buffer Buffer
	Value  *Node
}
