package cudac

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/compiler"
)

var formulas = map[ir.Op]string{
	ir.Add: "%s + %s", ir.Sub: "%s - %s", ir.Mul: "%s * %s", ir.Div: "%s / %s",
	ir.Maximum: "maximum(%s, %s)", ir.Minimum: "minimum(%s, %s)",
	ir.Greater: "%s > %s ? 1.0f : 0.0f", ir.Select: "%s != 0.0f ? %s : %s",
	ir.Neg: "-%s", ir.Abs: "fabsf(%s)", ir.Floor: "floorf(%s)", ir.Sqrt: "sqrtf(%s)", ir.Exp: "expf(%s)", ir.Log: "logf(%s)",
	ir.Tanh: "tanhf(%s)", ir.Sigmoid: "sigmoid(%s)", ir.Softplus: "softplus(%s)", ir.ELU: "elu(%s)", ir.Round: "widen(narrow(%s))",
}

type printer struct {
	*Kernel
	text  strings.Builder
	index string // the type of indices
	names map[*compiler.Term]string
}

func (p *printer) line(format string, args ...any) { fmt.Fprintf(&p.text, format+"\n", args...) }

// Source prints the kernel under a name, once its arrays are placed. Addresses and random streams are
// arguments, so layers that are alike have the same source.
func (k *Kernel) Source(name string) string {
	p := &printer{Kernel: k, index: "unsigned", names: map[*compiler.Term]string{}}
	if k.Loop.Shape.Len() > math.MaxInt32 || slices.ContainsFunc(k.Arrays, func(a *compiler.Array) bool { return a.Len > math.MaxInt32 }) {
		p.index = "wide"
	}
	p.line("KERNEL(%d) %s(%s) {", k.Threads, name, strings.Join(p.parameters(), ", "))
	keptLane, lane, apart := fmt.Sprint("threadIdx.x % ", k.keptLanes), fmt.Sprint("threadIdx.x / ", k.keptLanes), k.keptLanes
	if k.vector.reduced {
		keptLane, lane, apart = fmt.Sprint("threadIdx.x / ", k.reducedLanes), fmt.Sprint("threadIdx.x % ", k.reducedLanes), 1
	}
	p.line("  const %[1]s kept = (%[1]s)(blockIdx.x %% %d) * %d + %s;", p.index, k.keptBlocks(), k.keptLanes, keptLane)
	p.line("  const %s split = blockIdx.x / %d, lane = %s;", p.index, k.keptBlocks(), lane)
	p.indices("  ", "kept", false)
	for i, output := range k.Loop.Outputs {
		if start, reduces := map[ir.Op]float32{ir.Sum: 0, ir.Max: float32(math.Inf(-1))}[output.Combine]; reduces {
			p.line("  float out%d[] = {%s};", i, strings.Join(slices.Repeat([]string{literal(start)}, k.vector.length), ", "))
		}
	}
	if k.reduced > k.reducedLanes && len(k.Loop.Terms) <= longestProgram/4 {
		p.line("  #pragma unroll 4")
	} else {
		p.line("  #pragma unroll 1")
	}
	turns := fmt.Sprintf("turn = split * %d + lane; turn < %d; turn += %d", k.reducedLanes, k.reduced, k.reducedLanes*k.splits)
	if k.reduced == 1 {
		turns = "turn = 0; turn < 1; turn++"
	}
	p.line("  for (%s %s) if (kept < %d) {", p.index, turns, k.kept)
	p.indices("    ", "turn", true)
	p.body()
	p.line("  }")
	p.finish(apart)
	p.line("}")
	return p.text.String()
}

// Streams lists the arguments that follow the arrays: the stream of each random term.
func (k *Kernel) Streams() (streams []uint32) {
	for _, t := range k.Loop.Terms {
		if t.Op == ir.Uniform {
			streams = append(streams, t.Stream)
		}
	}
	return streams
}

func typeOf(array *compiler.Array) string {
	if array.Narrow {
		return "bfloat16"
	}
	return "float"
}

// parameters promises no overlap for the arrays that have none.
func (p *printer) parameters() (declarations []string) {
	for i, array := range p.Arrays {
		constant, restrict := "const ", "__restrict__ "
		for _, output := range p.Loop.Outputs {
			if output.Array == array {
				constant = ""
			}
			if output.Overwrites == array || output.Array == array && output.Overwrites != nil {
				restrict = ""
			}
		}
		declarations = append(declarations, fmt.Sprintf("%s%s *%sarray%d", constant, typeOf(array), restrict, i))
	}
	for i := range p.Streams() {
		declarations = append(declarations, fmt.Sprint("wide stream", i))
	}
	return declarations
}

// indices takes a count apart into an index for each kept axis, or for each reduced one.
func (p *printer) indices(indent, count string, reduced bool) {
	inner, all := 1, map[bool]int{false: p.kept, true: p.reduced}[reduced]
	for i, a := range slices.Backward(p.axes) {
		if a.reduced != reduced || a.length == 1 {
			continue
		}
		remainder := fmt.Sprint(" % ", a.length)
		if inner*a.length == all {
			remainder = ""
		}
		p.line("%sconst %s i%d = %s / %d%s;", indent, p.index, i, count, inner, remainder)
		inner *= a.length
	}
}

// place prints the index of the first value of a vector, and gives the largest power of two up to the
// vector's length that divides it.
func (p *printer) place(access compiler.Access) (index string, alignment int) {
	parts, divisors := []string{fmt.Sprint(access.Offset)}, access.Offset|p.vector.length
	add := func(name string, stride int) {
		if stride != 0 {
			parts, divisors = append(parts, fmt.Sprint(name, " * ", stride)), divisors|stride
		}
	}
	for i, a := range p.axes {
		if a.length > 1 {
			add(fmt.Sprint("i", i), a.stride(access))
		}
	}
	if p.partial[access.Array] && p.splits > 1 {
		add("split", access.Array.Len/p.splits)
	}
	return strings.Join(parts, " + "), divisors & -divisors
}

// count is how many different values of an access a vector has.
func (p *printer) count(access compiler.Access) int {
	if p.vector.stride(access) == 0 {
		return 1
	}
	return p.vector.length
}

// move loads or stores a vector, in pieces that are as wide as their alignment allows.
func (p *printer) move(verb, values string, access compiler.Access) string {
	index, width := p.place(access)
	stride := p.vector.stride(access)
	if stride != 1 {
		width = 1
	}
	var calls []string
	for i := 0; i < p.count(access); i += width {
		calls = append(calls, fmt.Sprintf("%s_%s_%d(%s + %d, array%d + (%s) + %d);",
			verb, typeOf(access.Array), width, values, i, slices.Index(p.Arrays, access.Array), index, i*stride))
	}
	return strings.Join(calls, " ")
}

// body loads everything before it stores anything, since a result may replace an operand.
func (p *printer) body() {
	for i, t := range p.Loop.Terms {
		switch t.Op {
		case ir.Constant:
			p.names[t] = literal(t.Value)
		case ir.Variable:
			p.line("    float in%d[%d]; %s", i, p.count(t.Access), p.move("load", fmt.Sprint("in", i), t.Access))
			p.names[t] = fmt.Sprintf("in%d[v %% %d]", i, p.count(t.Access))
		}
	}
	for i, output := range p.Loop.Outputs {
		if output.Combine == ir.Identity {
			p.line("    float out%d[%d];", i, p.vector.length)
		}
	}
	p.line("    UNROLLED for (unsigned v = 0; v < %d; v++) {", p.vector.length)
	p.terms()
	for i, output := range p.Loop.Outputs {
		switch {
		case output.Array.Narrow && output.Term.Op == ir.Round: // as the store does
			p.line("      out%d[v] = %s;", i, p.names[output.Term.Args[0]])
		case output.Combine == ir.Identity:
			p.line("      out%d[v] = %s;", i, p.names[output.Term])
		default:
			p.line("      out%d[v] = join(%d, out%[1]d[v], %[3]s);", i, greatest(output), p.names[output.Term])
		}
	}
	p.line("    }")
	for i, output := range p.Loop.Outputs {
		if output.Combine == ir.Identity {
			p.line("    %s", p.move("store", fmt.Sprint("out", i), output.Access))
		}
	}
}

func (p *printer) terms() {
	streams := 0
	for i, t := range p.Loop.Terms {
		var args []any
		for _, arg := range t.Args {
			args = append(args, p.names[arg])
		}
		switch {
		case t.Op == ir.Constant || t.Op == ir.Variable:
			continue
		case t.Op == ir.Round && t.Args[0].Op == ir.Variable && t.Args[0].Array.Narrow:
			p.names[t] = p.names[t.Args[0]]
			continue
		case t.Op == ir.Uniform:
			index, _ := p.place(t.Access)
			p.line("      const float t%d = uniform(%s, %s, stream%d, %s + v * %d);", i, args[0], args[1], streams, index, p.vector.stride(t.Access))
			streams++
		default:
			p.line("      const float t%d = %s;", i, fmt.Sprintf(formulas[t.Op], args...))
		}
		p.names[t] = fmt.Sprint("t", i)
	}
}

// finish combines each reduction over a thread's vector and its block's lanes, and stores it.
func (p *printer) finish(apart int) {
	if p.reducedLanes > 1 {
		p.line("  __shared__ float shared[%d];", p.Threads*p.vector.length)
	}
	for i, output := range p.Loop.Outputs {
		if output.Combine == ir.Identity {
			continue
		}
		count := p.count(output.Access)
		for v := count; v < p.vector.length; v++ {
			p.line("  out%d[0] = join(%d, out%[1]d[0], out%[1]d[%[3]d]);", i, greatest(output), v)
		}
		if p.reducedLanes > 1 {
			p.line("  combine(%d, out%d, %d, shared, lane, %d, %d, %d);", greatest(output), i, count, p.reducedLanes, apart, p.Threads)
		}
		p.line("  if (lane == 0 && kept < %d) { %s }", p.kept, p.move("store", fmt.Sprint("out", i), output.Access))
	}
}

func greatest(output compiler.Output) int {
	if output.Combine == ir.Max {
		return 1
	}
	return 0
}

func literal(value float32) string {
	if math.IsInf(float64(value), 0) || math.IsNaN(float64(value)) {
		return fmt.Sprintf("__uint_as_float(%#xu)", math.Float32bits(value))
	}
	return fmt.Sprintf("(%.8ef)", value)
}
