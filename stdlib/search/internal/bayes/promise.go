package bayes

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// farTail is where the normal distribution's tail gives way to its series, well before it would underflow.
const farTail = -25

// logImprovement returns the logarithm of the expected improvement on a loss, which still tells points
// apart where the improvement itself rounds to zero.
func logImprovement(b belief, best float64) (worth, byMean, byVariance float64) {
	sd := math.Sqrt(b.variance)
	u := (best - b.mean) / sd
	var slope float64 // of the worth, by u
	if u > farTail {
		below := distuv.UnitNormal.CDF(u)
		improvement := u*below + distuv.UnitNormal.Prob(u)
		worth, slope = math.Log(improvement), below/improvement
	} else {
		w := 1 / (u * u)
		series := 1 - w*(3-w*(15-105*w))
		worth, slope = distuv.UnitNormal.LogProb(u)+math.Log(w*series), -u*(1-w*(1-w*(3-15*w)))/series
	}
	return worth + math.Log(sd), -slope / sd, (1 - slope*u) / (2 * b.variance)
}

// improving judges by the expected improvement times 1 − √(noise / (noise + variance)). That factor keeps
// a search from returning to where one more noisy trial would teach it nothing.
func improving(best, noise float64) judge {
	return func(b belief) (worth, byMean, byVariance float64) {
		worth, byMean, byVariance = logImprovement(b, best)
		total := math.Sqrt(b.variance + noise)
		sum := total + math.Sqrt(noise)
		return worth + math.Log(b.variance/(total*sum)), byMean, byVariance + 1/b.variance - (1/total+1/sum)/(2*total)
	}
}

// caution is the power of the chance of living. Dead trials give no losses, so the improvement that is
// expected among them stays high, and would outweigh the plain chance.
const caution = 8

// living judges by the chance that an observation is above zero.
func living(noise float64) judge {
	return func(b belief) (worth, byMean, byVariance float64) {
		variance := b.variance + noise
		u := max(b.mean/math.Sqrt(variance), farTail)
		chance := distuv.UnitNormal.CDF(u)
		slope := caution * distuv.UnitNormal.Prob(u) / chance
		return caution * math.Log(chance), slope / math.Sqrt(variance), -slope * u / (2 * variance)
	}
}

// A promise is the logarithm of what a trial at a point is worth: the sum of each judge's view of its process.
type promise []view

type view struct {
	*process
	judge
}

// newPromise also returns what it believes of each living trial. Their losses must not be all alike.
func newPromise(ctx context.Context, axes Axes, trials []Trial) (promise, []belief) {
	var alive, dead, pending [][]float64
	var losses []float64
	for _, t := range trials {
		switch x := axes.features(t.Point); {
		case t.Pending:
			pending = append(pending, x)
		case t.lives():
			alive, losses = append(alive, x), append(losses, t.Loss)
		default:
			dead = append(dead, x)
		}
	}
	p := newFit(axes, alive, standardise(losses), lossNoise, lossPower).solve(ctx)
	beliefs := p.predict(slices.Concat(alive, pending, dead))
	best := math.Inf(1)
	for _, b := range beliefs[:len(alive)+len(pending)] {
		best = min(best, b.mean)
	}
	// A trial under way is taken to come out as expected, and a dead one as no better than the best.
	// Nothing is then left to learn at either, and the next point goes elsewhere.
	if len(beliefs) > len(alive) {
		y, noise := slices.Clone(p.y), slices.Clone(p.noise)
		for _, b := range beliefs[len(alive):] {
			y, noise = append(y, max(b.mean, best)), append(noise, max(p.noise[0]/100, leastNoise))
		}
		p = p.given(slices.Concat(alive, pending, dead), y, noise)
	}
	all := promise{{p, improving(best, p.noise[0]*p.variance)}}
	if len(dead) > 0 {
		fates := slices.Concat(slices.Repeat([]float64{1}, len(alive)), slices.Repeat([]float64{-1}, len(dead)))
		life := newFit(axes, slices.Concat(alive, dead), fates, lifeNoise, unwarped).solve(ctx)
		all = append(all, view{life, living(life.noise[0] * life.variance)})
	}
	return all, beliefs[:len(alive)]
}

func (p promise) of(x [][]float64) []float64 {
	worths := make([]float64, len(x))
	for _, v := range p {
		for i, b := range v.predict(x) {
			worth, _, _ := v.judge(b)
			worths[i] += worth
		}
	}
	return worths
}

// at sets the gradient too.
func (p promise) at(x, gradient []float64) (worth float64) {
	clear(gradient)
	for _, v := range p {
		worth += v.differentiate(x, v.judge, gradient)
	}
	return worth
}
