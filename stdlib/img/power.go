package img

import "math"

// A power raises numbers to one exponent, to a part in 10⁹, several times as fast as [math.Pow].
// A number is 2^octave × center × (1 + t), where center is the middle of one of 64 steps: tables
// hold the powers of the first two, and t is small enough for four terms of the binomial series.
type power struct {
	exponent float64
	series   [3]float64
	octaves  [128]float64
	steps    [64]struct{ inverse, raised float64 }
}

const lowestOctave = -16

func newPower(exponent float64) *power {
	p := &power{exponent: exponent}
	p.series = [3]float64{exponent, exponent * (exponent - 1) / 2, exponent * (exponent - 1) * (exponent - 2) / 6}
	for i := range p.octaves {
		p.octaves[i] = math.Exp2(exponent * float64(i+lowestOctave))
	}
	for i := range p.steps {
		center := 1 + (float64(i)+0.5)/float64(len(p.steps))
		p.steps[i].inverse, p.steps[i].raised = 1/center, math.Pow(center, exponent)
	}
	return p
}

func (p *power) of(x float64) float64 {
	const fractionBits, bias = 52, 1023
	bits := math.Float64bits(x)
	octave := bits>>fractionBits - (bias + lowestOctave)
	if octave >= uint64(len(p.octaves)) {
		return math.Pow(x, p.exponent)
	}
	step := &p.steps[bits>>(fractionBits-6)%64]
	t := math.Float64frombits(bits&(1<<fractionBits-1)|bias<<fractionBits)*step.inverse - 1
	return p.octaves[octave] * step.raised * (1 + t*p.series[0] + t*t*(p.series[1]+t*p.series[2]))
}
