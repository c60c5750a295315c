package main

import (
	"fmt"
	"math"
)

// stripWidth is lanes.Width, which cannot be imported before its package has been generated.
const stripWidth = 16

type complexValue struct{ re, im value }

func (p *program) times(a, b complexValue) complexValue {
	return complexValue{
		p.subProduct(p.mul(a.re, b.re), a.im, b.im),
		p.addProduct(p.mul(a.re, b.im), a.im, b.re),
	}
}

func (p *program) plus(a, b complexValue) complexValue {
	return complexValue{p.add(a.re, b.re), p.add(a.im, b.im)}
}

func (p *program) minus(a, b complexValue) complexValue {
	return complexValue{p.sub(a.re, b.re), p.sub(a.im, b.im)}
}

// dft transforms n values, where n is odd or divides 8. It loads all before it stores any.
func (p *program) dft(n int, load func(int) complexValue, store func(int, complexValue)) {
	if n%2 == 1 {
		p.oddDFT(n, load, store)
		return
	}
	var halves [2][4]complexValue
	for parity := range halves {
		p.dft(n/2, func(j int) complexValue { return load(2*j + parity) }, func(k int, v complexValue) { halves[parity][k] = v })
	}
	for k := range n / 2 {
		even, odd := halves[0][k], halves[1][k]
		plus, minus := p.add, p.sub
		eighths := 8 * k / n
		if eighths%2 == 1 { // odd × (1 − i) / √2
			odd = complexValue{p.add(odd.re, odd.im), p.sub(odd.im, odd.re)}
			root := p.constant(math.Sqrt(0.5))
			plus = func(a, b value) value { return p.addProduct(a, b, root) }
			minus = func(a, b value) value { return p.subProduct(a, b, root) }
		}
		if eighths < 2 {
			store(k, complexValue{plus(even.re, odd.re), plus(even.im, odd.im)})
			store(k+n/2, complexValue{minus(even.re, odd.re), minus(even.im, odd.im)})
		} else { // odd × −i
			store(k, complexValue{plus(even.re, odd.im), minus(even.im, odd.re)})
			store(k+n/2, complexValue{minus(even.re, odd.im), plus(even.im, odd.re)})
		}
	}
}

// oddDFT pairs input j with n − j, and output k with n − k, which share their cosines and sines.
func (p *program) oddDFT(n int, load func(int) complexValue, store func(int, complexValue)) {
	var sums, differences []complexValue
	for j := 1; j <= n/2; j++ {
		a, b := load(j), load(n-j)
		sums, differences = append(sums, p.plus(a, b)), append(differences, p.minus(a, b))
	}
	first := load(0)
	total := first
	for _, sum := range sums {
		total = p.plus(total, sum)
	}
	store(0, total)
	for k := 1; k <= n/2; k++ {
		even, odd := first, complexValue{}
		for j, sum := range sums {
			sin, cos := math.Sincos(2 * math.Pi * float64(k*(j+1)) / float64(n))
			c := p.constant(cos)
			even = complexValue{p.addProduct(even.re, sum.re, c), p.addProduct(even.im, sum.im, c)}
			s, d := p.constant(sin), differences[j]
			if j == 0 {
				odd = complexValue{p.mul(d.re, s), p.mul(d.im, s)}
			} else {
				odd = complexValue{p.addProduct(odd.re, d.re, s), p.addProduct(odd.im, d.im, s)}
			}
		}
		store(k, complexValue{p.add(even.re, odd.im), p.sub(even.im, odd.re)})
		store(n-k, complexValue{p.sub(even.re, odd.im), p.add(even.im, odd.re)})
	}
}

// A side names the registers that address the source or the destination of a butterfly.
type side struct{ name, base, imaginary, leg string }

var (
	source      = side{"src", "SI", "R8", "R9"}
	destination = side{"dst", "DI", "R10", "R11"}
)

// address returns the instructions that find a leg, and the operands of its two parts.
func (s side) address(leg int) (prepare, re, im string) {
	row := "AX"
	switch leg {
	case 0:
		row = s.base
	case 1, 2, 4:
		prepare = fmt.Sprintf("LEAQ (%s)(%s*%d), %s; ", s.base, s.leg, leg, row)
	default:
		prepare = fmt.Sprintf("IMUL3Q $%d, %s, %s; ADDQ %s, %[3]s; ", leg, s.leg, row, s.base)
	}
	return prepare, "(" + row + ")", fmt.Sprintf("(%s)(%s*1)", row, s.imaginary)
}

// butterfly is the work on one column of one butterfly. The first output needs no twiddle, unless
// it is the only one.
func butterfly(radix int, twiddled bool) *program {
	p := &program{}
	load := func(leg int) complexValue {
		prepare, re, im := source.address(leg)
		return complexValue{
			p.do(prepare+"VMOVUPS "+re+", {r}", fmt.Sprintf("{r} := srcRe%d[i]", leg)),
			p.do("VMOVUPS "+im+", {r}", fmt.Sprintf("{r} := srcIm%d[i]", leg)),
		}
	}
	twiddle := func(index int) value {
		return p.do(fmt.Sprintf("VBROADCASTSS %d(BX), {r}", 4*index), fmt.Sprintf("{r} := twiddles[%d]", index))
	}
	p.dft(radix, load, func(leg int, v complexValue) {
		if twiddled && (leg > 0 || radix == 1) {
			v = p.times(v, complexValue{twiddle(2 * leg), twiddle(2*leg + 1)})
		}
		prepare, re, im := destination.address(leg)
		p.do(prepare+"VMOVUPS {0}, "+re, fmt.Sprintf("dstRe%d[i] = {0}", leg), v.re)
		p.do("VMOVUPS {0}, "+im, fmt.Sprintf("dstIm%d[i] = {0}", leg), v.im)
	})
	return p
}

func (f *files) butterflies() {
	var table text
	for _, radix := range []int{1, 2, 3, 4, 5, 7, 8} {
		plain, twiddled := fmt.Sprint("radix", radix), fmt.Sprint("twiddledRadix", radix)
		f.butterflyAssembly(plain, radix, false)
		f.butterflyAssembly(twiddled, radix, true)
		f.butterflyTwin(plain, radix, false)
		f.butterflyTwin(twiddled, radix, true)
		table.line("%d: {{%s, %[2]sAVX2}, {%s, %[3]sAVX2}},", radix, plain, twiddled)
	}
	f.twins.line("// butterflies holds the kernels of each radix, without twiddles and with.")
	f.twins.line("var butterflies = [...][2]butterfly{\n%s}", table.String())
}

func (f *files) butterflyAssembly(name string, radix int, twiddled bool) {
	p, out := butterfly(radix, twiddled), &f.assembly
	at := f.declare(name, frameBytes, "dstRe, dstIm, srcRe, srcIm, twiddles *float32", "dstStride, srcStride, groups, span int")
	p.prologue(out)
	for _, s := range []side{source, destination} {
		out.line("MOVQ %s, %s; MOVQ %s, %s; SUBQ %[2]s, %[4]s", at[s.name+"Re"], s.base, at[s.name+"Im"], s.imaginary)
		out.line("MOVQ %s, %s; SHLQ $2, %[2]s; IMULQ %s, %[2]s", at[s.name+"Stride"], s.leg, at["span"])
	}
	out.line("MOVQ %s, CX; IMULQ CX, %s; MOVQ %s, BX", at["groups"], source.leg, at["twiddles"])
	out.line("group:; MOVQ %s, DX; row:; MOVQ $%d, R12; vector:", at["span"], stripWidth/8)
	p.writeAssembly(out)
	out.line("ADDQ $%d, SI; ADDQ $%[1]d, DI; DECQ R12; JNZ vector", vectorBytes)
	for _, s := range []side{source, destination} {
		out.line("MOVQ %s, AX; LEAQ -%d(%s)(AX*4), %[3]s", at[s.name+"Stride"], 4*stripWidth, s.base)
	}
	out.line("DECQ DX; JNZ row")
	out.line("IMUL3Q $%d, %s, AX; ADDQ AX, DI; ADDQ $%d, BX; DECQ CX; JNZ group", radix-1, destination.leg, 8*radix)
	out.line("VZEROUPPER; RET")
}

func (f *files) butterflyTwin(name string, radix int, twiddled bool) {
	out := &f.twins
	out.line("func %s(dst, src Strip, p *Pass) {\nfor group := range p.Groups {", name)
	if twiddled {
		out.line("twiddles := (*[%d]float32)(p.Twiddles[%[1]d*group:])", 2*radix)
	}
	out.line("for row := range p.Span {")
	for leg := range radix {
		out.line("srcRe%d, srcIm%[1]d := src.row((%[1]d*p.Groups+group)*p.Span + row)", leg)
		out.line("dstRe%d, dstIm%[1]d := dst.row((%d*group+%[1]d)*p.Span + row)", leg, radix)
	}
	out.line("for i := range Width {")
	butterfly(radix, twiddled).writeSource(out)
	out.line("}\n}\n}\n}\n")
}
