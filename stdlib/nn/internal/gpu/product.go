package gpu

import (
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/compiler"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/nvidia"
)

// A product is a convolution or one of its gradients, with the shapes that package ir gives it.
type product struct {
	op      ir.Op
	x, w, y [4]int
	window  ir.Window
}

func scheduled(p *compiler.Product) product {
	return product{p.Op, [4]int(p.X), [4]int(p.W), [4]int(p.Y), p.Window}
}

func (p product) rows() int { return p.y[0] * p.y[1] * p.y[2] }

func (p product) hasOneTap() bool {
	return p.window.Height == 1 && p.window.Width == 1 && p.window.StrideY == 1 && p.window.StrideX == 1
}

// isMatrix says whether it is a plain product of matrices.
func (p product) isMatrix() bool {
	return p.hasOneTap() && p.window.Top == 0 && p.window.Left == 0 && p.x[1] == p.y[1] && p.x[2] == p.y[2]
}

// extent is the height and width that all the windows cover together.
func (p product) extent() [2]int {
	return [2]int{(p.y[1]-1)*p.window.StrideY + p.window.Height, (p.y[2]-1)*p.window.StrideX + p.window.Width}
}

// convolution puts it in cuDNN's terms, and says whether the padding is of a usual kind: never negative,
// and less than the kernel.
func (p product) convolution(precision nvidia.Precision) (c nvidia.Convolution, usual bool) {
	c = nvidia.Convolution{
		Op: p.op, X: p.x, W: [4]int{p.w[3], p.w[0], p.w[1], p.w[2]}, Y: p.y, Precision: precision,
		Strides: [2]int{p.window.StrideY, p.window.StrideX}, Before: [2]int{p.window.Top, p.window.Left},
	}
	usual = true
	for axis, before := range c.Before {
		// Any padding after the image that is short of another stride gives the same result.
		least := p.extent()[axis] - before - p.x[1+axis]
		most := least + c.Strides[axis] - 1
		if c.After[axis] = max(least, 0); before >= least && before <= most {
			c.After[axis] = before
		}
		usual = usual && before >= 0 && c.After[axis] <= most && max(before, c.After[axis]) < p.w[axis]
	}
	return c, usual
}

func (p product) multiplication(precision nvidia.Precision) nvidia.Multiplication {
	rows, inputs, outputs := p.rows(), p.w[2], p.w[3]
	switch p.op {
	case ir.ConvInput:
		return nvidia.Multiplication{Rows: rows, Inner: outputs, Columns: inputs, TransposeB: true, Precision: precision}
	case ir.ConvWeight:
		return nvidia.Multiplication{Rows: inputs, Inner: rows, Columns: outputs, TransposeA: true, Precision: precision}
	}
	return nvidia.Multiplication{Rows: rows, Inner: inputs, Columns: outputs, Precision: precision}
}

// methods chooses how a plan's products are done, each only once. It needs the device's lock.
type methods struct {
	device  *Device
	options ir.Options
	claim   *claim
	chosen  map[product]chosen
}

type chosen struct {
	method nvidia.Method
	err    error
}

// fewRows is the most for which rounding a matrix's weights to bfloat16 takes longer than the product.
const fewRows = 256

func (m *methods) precision(p product) nvidia.Precision {
	switch {
	case m.options.BFloat16 && (!p.isMatrix() || p.rows() > fewRows):
		return nvidia.BFloat16
	case m.device.tf32 && (m.options.Training || m.options.BFloat16):
		return nvidia.TF32
	}
	return nvidia.Float32
}

// markNarrow keeps in bfloat16 what products take or give in it, and whatever else has been rounded to it.
func (m *methods) markNarrow(schedule *compiler.Schedule) {
	wide := map[*compiler.Array]bool{}
	for _, s := range schedule.Steps {
		for i := 0; s.Loop != nil && i < len(s.Loop.Outputs); i++ {
			o := s.Loop.Outputs[i]
			wide[o.Array] = wide[o.Array] || o.Array.Buffer != nil || o.Combine != ir.Identity || o.Term.Op != ir.Round
			o.Array.Narrow = !wide[o.Array]
		}
	}
	for _, s := range schedule.Steps {
		if p := s.Product; p != nil && m.precision(scheduled(p)) == nvidia.BFloat16 {
			p.Result.Narrow, p.A.Narrow, p.B.Narrow = true, true, true
		}
	}
}

func (m *methods) of(p product) (nvidia.Method, error) {
	c, known := m.chosen[p]
	if !known {
		if p.isMatrix() {
			c.method, c.err = m.device.cublas.Plan(p.multiplication(m.precision(p)))
		} else {
			convolution, _ := p.convolution(m.precision(p))
			c.method, c.err = m.device.cudnn.Plan(convolution)
		}
		if m.chosen[p] = c; c.err == nil {
			m.claim.undo = append(m.claim.undo, c.method.Close)
		}
	}
	return c.method, c.err
}

// suits says whether a library does a product well as it stands. Only some of cuDNN's engines take
// padding that differs between the sides, as that of a causal layer does.
func (m *methods) suits(p product) bool {
	if p.hasOneTap() {
		return p.isMatrix()
	}
	c, usual := p.convolution(m.precision(p))
	if !usual || c.Before == c.After {
		return usual
	}
	if c.Precision == nvidia.Float32 {
		return false
	}
	method, err := m.of(p)
	return err == nil && method.(*nvidia.Convolver).TensorCores
}
