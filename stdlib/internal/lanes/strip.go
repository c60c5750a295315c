package lanes

// Width is the number of columns in a [Strip]: a cache line of each part.
const Width = 16

// A Strip is [Width] neighbouring columns of complex numbers. Row y starts at y*Stride.
type Strip struct {
	Complex
	Stride int
}

// Swapped exchanges the real and imaginary parts. Doing so before and after a Fourier transform
// makes it the inverse.
func (s Strip) Swapped() Strip { return Strip{Complex{s.Im, s.Re}, s.Stride} }

func (s Strip) row(y int) (re, im *[Width]float32) {
	return (*[Width]float32)(s.Re[y*s.Stride:]), (*[Width]float32)(s.Im[y*s.Stride:])
}

// start returns the place of the first row, and panics unless the strip has that many.
func (s Strip) start(rows int) (re, im *float32) {
	s.row(rows - 1)
	return &s.Re[0], &s.Im[0]
}

// A Pass is one stage of Stockham's Fourier transform down the columns of a strip. For each group g
// and each q below Span, it transforms the rows (j*Groups + g)*Span + q for j below Radix,
// multiplies output k by twiddle g*Radix + k, and writes it to row (g*Radix + k)*Span + q.
type Pass struct {
	Radix        int // 1, 2, 3, 4, 5, 7 or 8
	Groups, Span int
	// Twiddles alternates real and imaginary parts, or is nil if all are 1. Unless Radix is 1, the
	// first of each group is taken to be 1.
	Twiddles []float32
}

type butterfly struct {
	plain  func(dst, src Strip, p *Pass)
	vector func(dstRe, dstIm, srcRe, srcIm, twiddles *float32, dstStride, srcStride, groups, span int)
}

// Run carries out the pass. dst may be src only if Groups or Radix is 1.
func (p *Pass) Run(dst, src Strip) {
	kernel := butterflies[p.Radix][0]
	var twiddles *float32
	if p.Twiddles != nil {
		kernel, twiddles = butterflies[p.Radix][1], &p.Twiddles[:2*p.Radix*p.Groups][0]
	}
	if !vectorized {
		kernel.plain(dst, src, p)
		return
	}
	rows := p.Radix * p.Groups * p.Span
	dstRe, dstIm := dst.start(rows)
	srcRe, srcIm := src.start(rows)
	kernel.vector(dstRe, dstIm, srcRe, srcIm, twiddles, dst.Stride, src.Stride, p.Groups, p.Span)
}

// Weigh sets dst to src times gain, which has [Width] values for each row.
func Weigh(dst, src Strip, gain []float32) {
	rows := len(gain) / Width
	if vectorized {
		dstRe, dstIm := dst.start(rows)
		srcRe, srcIm := src.start(rows)
		weighAVX2(dstRe, dstIm, srcRe, srcIm, &gain[0], dst.Stride, src.Stride, Width, rows)
		return
	}
	for y := range rows {
		dstRe, dstIm := dst.row(y)
		srcRe, srcIm := src.row(y)
		for i, g := range (*[Width]float32)(gain[y*Width:]) {
			dstRe[i], dstIm[i] = srcRe[i]*g, srcIm[i]*g
		}
	}
}

// Separate takes the transform, of length n, of a + ib for real a and b, and gives the first rows
// of the transforms of a and of b. It overwrites row n of packed.
func Separate(first, second, packed Strip, n, rows int) {
	topRe, topIm := packed.row(0)
	endRe, endIm := packed.row(n)
	*endRe, *endIm = *topRe, *topIm
	if vectorized {
		firstRe, firstIm := first.start(rows)
		secondRe, secondIm := second.start(rows)
		separateAVX2(firstRe, firstIm, secondRe, secondIm, &topRe[0], &topIm[0], &endRe[0], &endIm[0],
			first.Stride, second.Stride, packed.Stride, -packed.Stride, min(rows, n))
		return
	}
	for y := range rows {
		firstRe, firstIm := first.row(y)
		secondRe, secondIm := second.row(y)
		upRe, upIm := packed.row(y)
		downRe, downIm := packed.row(n - y)
		for i := range Width {
			firstRe[i], firstIm[i] = (upRe[i]+downRe[i])/2, (upIm[i]-downIm[i])/2
			secondRe[i], secondIm[i] = (upIm[i]+downIm[i])/2, (downRe[i]-upRe[i])/2
		}
	}
}

// Transpose sets dst[x*dstStride+y] to src[y*srcStride+x], for x below columns and y below rows.
func Transpose(dst, src []float32, dstStride, srcStride, rows, columns int) {
	dst, src = dst[:(columns-1)*dstStride+rows], src[:(rows-1)*srcStride+columns]
	wholeRows, wholeColumns := whole(rows), whole(columns)
	for x := 0; x < wholeColumns && wholeRows > 0; x += 8 {
		transposeAVX2(&dst[x*dstStride], &src[x], dstStride, srcStride, wholeRows/8)
	}
	for x := range columns {
		y := 0
		if x < wholeColumns {
			y = wholeRows
		}
		for ; y < rows; y++ {
			dst[x*dstStride+y] = src[y*srcStride+x]
		}
	}
}
