package graph

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/reference"
)

func variable(values ...float32) *Node {
	node := Variable(ir.Shape{len(values)}, "")
	node.Buffer, _ = reference.New().Allocate(len(values))
	node.Buffer.Write(values)
	return node
}

func wantValues(t *testing.T, node *Node, want ...float64) {
	t.Helper()
	got := reference.Evaluate(node.Node)
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(b) }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDerivativesOfDerivatives(t *testing.T) {
	x, twin, unused := variable(2), variable(3), variable(5)
	y := mul(mul(x, x), mul(x, twin))
	first := Gradients(y, x, unused, twin)
	wantValues(t, first[0], 36)
	wantValues(t, first[2], 8)
	if first[1] != nil {
		t.Error("an unused variable has a gradient")
	}
	second := Gradients(first[0], x, twin)
	wantValues(t, second[0], 36)
	wantValues(t, second[1], 12)
	wantValues(t, Gradients(second[0], x)[0], 18)
	wantValues(t, Gradients(add(y, y), x)[0], 72)
}

// A salt of 0 gives alike branches one hash, as chance does now and then in a large graph.
func TestMergedSumsAreNoticed(t *testing.T) {
	x := variable(0.5)
	a, b := Apply(ir.Exp, x), Apply(ir.Tanh, x)
	y := add(add(a, a), add(b, b))
	if _, err := differentiate(y, []*Node{x}, 0); !errors.Is(err, errMerged) {
		t.Errorf("got %v, want %v", err, errMerged)
	}
	wantValues(t, Gradients(y, x)[0], 2*math.Exp(0.5)+2/math.Pow(math.Cosh(0.5), 2))
}

func TestAGraphOfTensOfThousandsOfNodes(t *testing.T) {
	x := variable(0.3)
	y, value, slope := x, float64(float32(0.3)), 1.0
	for range 2000 {
		y = add(y, mul(Apply(ir.Tanh, y), Scalar(0x1p-10)))
		value, slope = value+math.Tanh(value)/1024, slope*(1+1/math.Pow(math.Cosh(value), 2)/1024)
	}
	wantValues(t, Gradients(y, x)[0], slope)
}

func TestSlicesThatPartitionComeBackJoined(t *testing.T) {
	x := variable(1, 2, 3, 4)
	gradient := Gradients(mul(Slice(x, 0, 2, 4), Slice(x, 0, 0, 2)), x)[0]
	if wantValues(t, gradient, 3, 4, 1, 2); gradient.Op != ir.Concat {
		t.Errorf("the gradient is operation %d", gradient.Op)
	}
}
