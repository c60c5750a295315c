package compiler

import (
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// storage says whether a value is stored. If not, it is computed within each loop that uses it.
type storage struct {
	users    []*value
	assigned int
	dense    bool // it must be an array of its own
	seeds    bool // random numbers, so it is read before a loop begins
	settled  bool // it is broadcast, or leaves the frozen part, so no work may be left in it

	stored bool
	home   *value // the assembly in which it is stored, as the piece with the number below
	piece  int
	cost   int      // of computing it from stored values
	reads  []*value // the arrays or slices of its own size that that takes, up to a few

	bias, addend *value // of a product
	array        *Array
	tasks        []*task // that store it
}

const (
	// cheap is the most work that is done again to save an array: an exponential and a few products.
	cheap = 16
	// costliest bounds the length of a loop's program.
	costliest = 400
)

// Cost is roughly an operation's time, in additions.
func Cost(op ir.Op) int {
	switch op {
	case ir.Variable, ir.Constant, ir.Identity, ir.Reshape, ir.Transpose, ir.Slice:
		return 0
	case ir.Div, ir.Sqrt:
		return 4
	case ir.Exp, ir.ELU, ir.Sigmoid, ir.Uniform:
		return 9
	case ir.Log, ir.Tanh, ir.Softplus:
		return 12
	}
	return 1
}

// chooseStorage returns the values that are needed and stored, each after its inputs.
func chooseStorage(values []*value, assignments []assignment, options Options) []*value {
	for _, a := range assignments {
		a.value.assigned++
		a.value.settled = a.value.frozen
	}
	var live []*value
	for _, v := range slices.Backward(values) {
		if v.assigned > 0 || v.users != nil {
			live = append(live, v)
			v.makeDemands()
		}
	}
	slices.Reverse(live)
	for _, v := range live {
		if v.op == ir.Add && !options.BareProducts {
			v.joinProduct()
		}
		v.decide()
	}
	return slices.DeleteFunc(live, func(v *value) bool { return !v.stored })
}

func (v *value) makeDemands() {
	dense := isProduct(v.op) || v.op == ir.Uniform
	if v.op == ir.Reshape {
		_, splits := splitAxes(v.inputs[0].shape, v.shape)
		dense = v.dense || !splits
	}
	for i, input := range v.inputs {
		if v.op == ir.Concat || !slices.Contains(v.inputs[:i], input) {
			input.users = append(input.users, v)
		}
		broadcast := v.op >= ir.Identity && v.op <= ir.Uniform && input.size < v.size
		input.dense = input.dense || dense
		input.seeds = input.seeds || v.op == ir.Uniform
		input.settled = input.settled || broadcast || input.frozen && !v.frozen
		if v.op == ir.Concat && input.frozen == v.frozen {
			input.home, input.piece = v, i
		}
	}
}

func (v *value) decide() {
	switch {
	case v.op == ir.Variable || v.op == ir.Concat || isProduct(v.op) || isReduction(v.op):
		v.stored, v.home = true, nil
		return
	case v.op == ir.Reshape && v.inputs[0].whole() != nil:
		v.reads, v.home = []*value{v.inputs[0]}, nil
		return
	}
	v.measure()
	if v.dense || v.cost == 0 {
		v.home = nil
	}
	v.stored = v.dense || v.home != nil || v.cost > 0 && v.settled || v.cost > costliest ||
		v.shared() && (v.cost > cheap || len(v.reads) > 1)
}

// whole returns the stored value that has v's values in the same order, or nil.
func (v *value) whole() *value {
	if v.op == ir.Reshape && !v.stored {
		v = v.inputs[0]
	}
	if !v.stored || v.home != nil {
		return nil
	}
	return v
}

func (v *value) measure() {
	v.cost = Cost(v.op)
	for i, input := range v.inputs {
		if slices.Contains(v.inputs[:i], input) || input.size < v.size || input.size == 1 && v.op == ir.Uniform {
			continue
		}
		reads := []*value{input}
		if !input.stored {
			v.cost, reads = v.cost+input.cost, input.reads
		}
		for _, read := range reads {
			if len(v.reads) < 2 && !slices.Contains(v.reads, read) {
				v.reads = append(v.reads, read)
			}
		}
	}
	if v.op == ir.Slice && len(v.reads) == 1 {
		v.reads = []*value{v}
	}
}

// shared says whether some of v's values may be wanted more than once.
func (v *value) shared() bool {
	wanted := v.assigned * v.size
	for _, user := range v.users {
		if user.op == ir.Slice {
			wanted += user.size
		} else {
			wanted += v.size
		}
	}
	return wanted > v.size
}

// joinProduct makes a product do the addition that follows it.
func (v *value) joinProduct() {
	for i, product := range slices.Backward(v.inputs) {
		other := v.inputs[1-i]
		if !isProduct(product.op) || product.shared() || !slices.Equal(product.shape, v.shape) || product.frozen != v.frozen || other.whole() == nil {
			continue
		}
		switch {
		case product.bias == nil && product.op != ir.ConvWeight && slices.Equal(other.shape, ir.Shape{1, 1, 1, product.shape[3]}):
			v.bias, v.addend = other, product.addend
		case product.addend == nil && other.size == v.size:
			v.bias, v.addend = product.bias, other
		default:
			continue
		}
		v.op, v.inputs, v.window, v.layer, product.stored = product.op, product.inputs, product.window, product.layer, false
		return
	}
}
