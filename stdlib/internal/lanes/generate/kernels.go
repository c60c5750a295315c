package main

import (
	"fmt"
	"slices"
	"strings"
)

// tiny is lanes.tiny.
const tiny = 1e-18

var pointerRegisters = []string{"SI", "DI", "BX", "DX", "R8", "R9", "R10", "R11", "R12"}

// A kernel is a loop over streams of values, each with a register that points to it.
type kernel struct {
	program
	streams []string
	at      map[string]string // the operand of each parameter
	index   string            // what follows a stream's register in an operand
	offset  int
}

func (k *kernel) register(stream string) string {
	return pointerRegisters[slices.Index(k.streams, stream)]
}

func (k *kernel) operand(stream string) string {
	return fmt.Sprintf("%d(%s)%s", k.offset, k.register(stream), k.index)
}

func (k *kernel) load(stream string) value { return k.do("VMOVUPS "+k.operand(stream)+", {r}", "") }

func (k *kernel) store(stream string, v value) { k.do("VMOVUPS {0}, "+k.operand(stream), "", v) }

func (k *kernel) scalar(name string) value { return k.do("VBROADCASTSS "+k.at[name]+", {r}", "") }

func (k *kernel) loadComplex(stream string) complexValue {
	return complexValue{k.load(stream + "Re"), k.load(stream + "Im")}
}

func (k *kernel) square(z complexValue) value { return k.addProduct(k.mul(z.re, z.re), z.im, z.im) }

func (k *kernel) magnitude(z complexValue) value { return k.sqrt(k.square(z)) }

func (k *kernel) reciprocal(v value) value { return k.div(k.constant(1), k.max(v, k.constant(tiny))) }

func (k *kernel) unit(z complexValue) complexValue {
	scale := k.reciprocal(k.magnitude(z))
	return complexValue{k.mul(z.re, scale), k.mul(z.im, scale)}
}

// gather combines values into one of the running sums.
func (k *kernel) gather(sum int, instruction string, args ...value) {
	k.sums = max(k.sums, sum+1)
	other := sumRegister(sum)
	if len(args) == 2 {
		other = "{1}"
	}
	k.do(fmt.Sprintf("%s {0}, %s, %s", instruction, other, sumRegister(sum)), "", args...)
}

func (k *kernel) begin(out *text) {
	k.prologue(out)
	for _, stream := range k.streams {
		out.line("MOVQ %s, %s", k.at[stream], k.register(stream))
	}
}

// overSlices writes a function that runs body on the first n values of slices, n being a multiple
// of 8. When n is 0 it touches no vector register. Running sums start from and end in *sums.
func (f *files) overSlices(name, streams string, body func(*kernel), more ...string) {
	k := &kernel{streams: strings.Split(streams, ", "), index: "(AX*4)"}
	k.at = f.declare(name, frameBytes, append([]string{"n int", streams + " []float32"}, more...)...)
	body(k)
	out := &f.assembly
	moveSums := func(format string) {
		if k.sums > 0 {
			out.line("MOVQ %s, AX", k.at["sums"])
		}
		for sum := range k.sums {
			out.line(format, vectorBytes*sum, sumRegister(sum))
		}
	}
	out.line("MOVQ %s, CX; TESTQ CX, CX; JZ done", k.at["n"])
	k.begin(out)
	moveSums("VMOVUPS %d(AX), %s")
	out.line("XORQ AX, AX; loop:")
	k.writeAssembly(out)
	out.line("ADDQ $8, AX; CMPQ AX, CX; JLT loop")
	moveSums("VMOVUPS %[2]s, %[1]d(AX)")
	out.line("VZEROUPPER; done:; RET")
}

// overStrips writes a function that runs body on one or more rows of strips. A stream named
// xRe or xIm moves on by xStride values.
func (f *files) overStrips(name, streams, strides string, body func(*kernel)) {
	k := &kernel{streams: strings.Split(streams, ", ")}
	k.at = f.declare(name, frameBytes, streams+" *float32", strides+", rows int")
	for ; k.offset < 4*stripWidth; k.offset += vectorBytes {
		body(k)
	}
	out := &f.assembly
	k.begin(out)
	out.line("MOVQ %s, CX; loop:", k.at["rows"])
	k.writeAssembly(out)
	for _, stream := range k.streams {
		stride := strings.TrimSuffix(strings.TrimSuffix(stream, "Re"), "Im") + "Stride"
		out.line("MOVQ %s, AX; LEAQ (%s)(AX*4), %[2]s", k.at[stride], k.register(stream))
	}
	out.line("DECQ CX; JNZ loop; VZEROUPPER; RET")
}

func (f *files) stripKernels() {
	f.overStrips("weigh", "dstRe, dstIm, srcRe, srcIm, gain", "dstStride, srcStride, gainStride", func(k *kernel) {
		z, gain := k.loadComplex("src"), k.load("gain")
		k.store("dstRe", k.mul(z.re, gain))
		k.store("dstIm", k.mul(z.im, gain))
	})
	f.overStrips("separate", "firstRe, firstIm, secondRe, secondIm, upRe, upIm, downRe, downIm",
		"firstStride, secondStride, upStride, downStride", func(k *kernel) {
			up, down, half := k.loadComplex("up"), k.loadComplex("down"), k.constant(0.5)
			k.store("firstRe", k.mul(k.add(up.re, down.re), half))
			k.store("firstIm", k.mul(k.sub(up.im, down.im), half))
			k.store("secondRe", k.mul(k.add(up.im, down.im), half))
			k.store("secondIm", k.mul(k.sub(down.re, up.re), half))
		})
}

func (f *files) pointKernels() {
	f.overSlices("affine", "dst, src", func(k *kernel) {
		k.store("dst", k.addProduct(k.scalar("offset"), k.load("src"), k.scalar("scale")))
	}, "scale, offset float32")
	f.overSlices("reverse", "dst, src", func(k *kernel) {
		last := k.do(fmt.Sprintf("MOVQ CX, R12; SUBQ AX, R12; VPERMILPS $0x1b, -32(%s)(R12*4), {r}", k.register("src")), "")
		k.store("dst", k.mul(k.do("VPERM2F128 $1, {0}, {0}, {r}", "", last), k.scalar("scale")))
	}, "scale float32")
	f.overSlices("power", "dst, aRe, aIm, bRe, bIm", func(k *kernel) {
		k.store("dst", k.add(k.square(k.loadComplex("a")), k.square(k.loadComplex("b"))))
	})
	f.overSlices("magnitude", "dst, zRe, zIm", func(k *kernel) { k.store("dst", k.magnitude(k.loadComplex("z"))) })
	f.overSlices("doublePhase", "magnitudes, zRe, zIm", func(k *kernel) {
		z := k.loadComplex("z")
		magnitude := k.magnitude(z)
		scale := k.reciprocal(magnitude)
		k.store("magnitudes", magnitude)
		k.store("zRe", k.mul(k.subProduct(k.mul(z.im, z.im), z.re, z.re), scale))
		k.store("zIm", k.mul(k.mul(k.add(z.re, z.re), z.im), scale))
	})
	f.overSlices("coherence", "total, weights, fineRe, fineIm, middleRe, middleIm, coarseRe, coarseIm", func(k *kernel) {
		fine, middle, coarse := k.loadComplex("fine"), k.unit(k.loadComplex("middle")), k.unit(k.loadComplex("coarse"))
		ahead, behind := k.times(fine, k.times(coarse, coarse)), k.times(middle, k.times(middle, middle))
		amplitude, zero := k.magnitude(fine), k.constant(0)
		cosine := k.mul(k.addProduct(k.mul(ahead.re, behind.re), ahead.im, behind.im), k.reciprocal(amplitude))
		weight := k.max(k.sub(amplitude, k.scalar("threshold")), zero)
		k.store("total", k.addProduct(k.load("total"), weight, k.max(cosine, zero)))
		k.store("weights", k.add(k.load("weights"), weight))
	}, "threshold float32")
}

func (f *files) sumKernels() {
	const sums = "sums *[8][8]float32"
	f.overSlices("extremes", "values", func(k *kernel) {
		v := k.load("values")
		k.gather(0, "VMINPS", v)
		k.gather(1, "VMAXPS", v)
	}, sums)
	f.overSlices("products", "a0, a1, b0, b1, b2, b3", func(k *kernel) {
		a := []value{k.load("a0"), k.load("a1")}
		for j := range 4 {
			b := k.load(fmt.Sprint("b", j))
			for i := range a {
				k.gather(4*i+j, "VFMADD231PS", a[i], b)
			}
		}
	}, sums)
}

// transpose writes a function that turns blocks of 8 × 8, one under the other, into blocks side by side.
func (f *files) transpose() {
	at := f.declare("transpose", 0, "dst, src *float32", "dstStride, srcStride, blocks int")
	row := func(upper, lower, stride, triple string, index int) string {
		base := []string{upper, lower}[index/4]
		return "(" + base + ")" + []string{"", "(" + stride + "*1)", "(" + stride + "*2)", "(" + triple + "*1)"}[index%4]
	}
	out := &f.assembly
	out.line("MOVQ %s, SI; MOVQ %s, R8; SHLQ $2, R8; LEAQ (R8)(R8*2), R9", at["src"], at["srcStride"])
	out.line("MOVQ %s, DI; MOVQ %s, R10; SHLQ $2, R10; LEAQ (R10)(R10*2), R11", at["dst"], at["dstStride"])
	out.line("MOVQ %s, CX; loop:; LEAQ (SI)(R8*4), AX; LEAQ (DI)(R10*4), BX", at["blocks"])
	for half := range 2 {
		for i := range 4 {
			out.line("VMOVUPS %d%s, X%d", 16*half, row("SI", "AX", "R8", "R9", i), i)
			out.line("VINSERTF128 $1, %d%s, Y%d, Y%[3]d", 16*half, row("SI", "AX", "R8", "R9", i+4), i)
		}
		out.line("VUNPCKLPS Y1, Y0, Y4; VUNPCKLPS Y3, Y2, Y5; VUNPCKHPS Y1, Y0, Y6; VUNPCKHPS Y3, Y2, Y7")
		for i := range 4 {
			out.line("VSHUFPS $%#x, Y%d, Y%d, Y%d", []int{0x44, 0xee}[i%2], 5+i/2*2, 4+i/2*2, i)
			out.line("VMOVUPS Y%d, %s", i, row("DI", "BX", "R10", "R11", 4*half+i))
		}
	}
	out.line("LEAQ (SI)(R8*8), SI; ADDQ $%d, DI; DECQ CX; JNZ loop; VZEROUPPER; RET", vectorBytes)
}
