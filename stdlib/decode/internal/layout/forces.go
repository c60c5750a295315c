// Package layout places points by the forces between all pairs of them, for t-SNE and SMACOF.
package layout

import (
	"context"
	"math"
	"runtime"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/internal/team"
)

//go:generate go run ./generate

// Points have a row for each point, and a column for each axis.
type Points = dense.Matrix[float64]

const (
	side       = 256 // points in a block
	maxStripes = 32
	faraway    = 1e18 // where the points that fill up the last block lie, so that nothing feels them
)

// The laws of force, which are the kernel's variants.
const (
	student = iota // with t = 1/(1 + d²) and q = t^(power + half/2), the weight is q·t
	springs        // the weight is target/d
)

// A tile is the pairs of two blocks. For each, the kernel adds weight·(own − other) to the force on the one
// point and subtracts it from that on the other. A block's values are stored an axis at a time.
type tile struct {
	own, others, otherForces *float32
	ownForces                *float32 // a vector, yet to be summed, for each point and axis
	targets                  *float32 // side for each of the own points
	rows, axes, power, half  int
	totals                   [16]float32 // their sum is that of q
}

func interactPlain(law int, t *tile) {
	own, others := unsafe.Slice(t.own, t.axes*side), unsafe.Slice(t.others, t.axes*side)
	ownForces, otherForces := unsafe.Slice(t.ownForces, t.axes*t.rows), unsafe.Slice(t.otherForces, t.axes*side)
	var total float64
	for i := range t.rows {
		for j := range side {
			var square, weight float64
			for axis := range t.axes {
				d := float64(own[axis*side+i] - others[axis*side+j])
				square += d * d
			}
			if law == springs {
				weight = float64(unsafe.Slice(t.targets, side*t.rows)[i*side+j]) / math.Sqrt(square+1e-30)
			} else {
				q := studentDensity(1/(1+square), t.power, t.half)
				weight, total = q/(1+square), total+q
			}
			for axis := range t.axes {
				force := float32(weight * float64(own[axis*side+i]-others[axis*side+j]))
				ownForces[i*t.axes+axis] += force
				otherForces[axis*side+j] -= force
			}
		}
	}
	t.totals[0] = float32(total)
}

func studentDensity(t float64, power, half int) float64 {
	q := t
	for range power - 1 {
		q *= t
	}
	if half != 0 {
		q *= math.Sqrt(t)
	}
	return q
}

// A field sums the forces on every point. Each pair is visited once. The rows of tiles are dealt to a fixed
// number of stripes, each with its own sums, so that the result does not depend on the number of cores.
type field struct {
	ctx              context.Context
	team             *team.Team
	set              simd.Set
	law, power, half int
	n, axes, blocks  int
	points           []float32
	targets          []float32 // the tiles on and below the diagonal, by rows
	stripes          []stripe
	scratch          [][]float32 // for each worker
}

type stripe struct {
	forces []float32
	total  float64
}

func newField(ctx context.Context, n, axes, law int) *field {
	f := &field{ctx: ctx, set: simd.Level(), law: law, n: n, axes: axes, blocks: (n + side - 1) / side}
	f.points = dense.Aligned[float32](f.blocks * axes * side)
	for i := range f.points {
		f.points[i] = faraway
	}
	f.stripes = make([]stripe, min((f.blocks+1)/2, maxStripes))
	for i := range f.stripes {
		f.stripes[i].forces = dense.Aligned[float32](len(f.points))
	}
	f.team = team.New(min(runtime.GOMAXPROCS(0), len(f.stripes)))
	for range f.team.Size() {
		f.scratch = append(f.scratch, dense.Aligned[float32](axes*side*(f.set.Lanes()+1)))
	}
	return f
}

// place is where a point's first coordinate is stored; the others follow at intervals of side.
func (f *field) place(i int) int { return i/side*side*f.axes + i%side }

// targetPlace is where the target of a pair is stored. The block of j must not come after that of i.
func targetPlace(i, j int) int {
	row := i / side
	return ((row*(row+1)/2+j/side)*side+i%side)*side + j%side
}

// A taskFunc is work for a team.
type taskFunc func(worker, index int)

func (f taskFunc) Do(worker, index int) { f(worker, index) }

// eachPoint calls do for every point, on the team's threads.
func (f *field) eachPoint(do func(from, to int)) {
	f.team.Run(f.blocks, taskFunc(func(_, block int) { do(block*side, min((block+1)*side, f.n)) }))
}

// sum sets the forces on points that lie at scale·y, and returns the sum of q over all ordered pairs.
func (f *field) sum(forces, y Points, scale float64) (total float64) {
	for i := range f.n {
		for axis, v := range y.Row(i) {
			f.points[f.place(i)+axis*side] = float32(scale * v)
		}
	}
	f.team.Run(len(f.stripes), taskFunc(f.sumStripe))
	f.eachPoint(func(from, to int) {
		clear(forces.Values[from*forces.Stride : to*forces.Stride])
		var sums [side]float64
		for axis := range f.axes {
			clear(sums[:])
			for _, s := range f.stripes {
				dense.AddScaled(sums[:], 1, s.forces[f.place(from)+axis*side:][:side])
			}
			for i := from; i < to; i++ {
				forces.Row(i)[axis] = sums[i-from]
			}
		}
	})
	for _, s := range f.stripes {
		total += s.total
	}
	return total
}

func (f *field) sumStripe(worker, index int) {
	s, count := &f.stripes[index], len(f.stripes)
	clear(s.forces)
	s.total = 0
	for block := range f.blocks {
		// Dealing there and back gives each stripe as many long rows as short ones.
		if turn := block % (2 * count); min(turn, 2*count-1-turn) == index && f.ctx.Err() == nil {
			f.sumBlock(s, block, f.scratch[worker])
		}
	}
}

func (f *field) sumBlock(s *stripe, block int, scratch []float32) {
	size, lanes := f.axes*side, f.set.Lanes()
	clear(scratch)
	discarded, own := scratch[:size], scratch[size:]
	t := tile{own: &f.points[block*size], ownForces: &own[0], rows: min(side, f.n-block*side), axes: f.axes, power: f.power, half: f.half}
	for other := range block + 1 {
		t.others, t.otherForces = &f.points[other*size], &s.forces[other*size]
		orders := 2.0
		if other == block { // which has each pair both ways, and each point with itself
			t.otherForces, orders = &discarded[0], 1
			s.total -= float64(t.rows)
		}
		if f.law == springs {
			t.targets = &f.targets[targetPlace(block*side, other*side)]
		}
		interact(f.set, f.law, &t)
		for _, total := range t.totals[:lanes] {
			s.total += orders * float64(total)
		}
	}
	for i := range t.rows {
		for axis := range f.axes {
			var sum float32
			for _, v := range own[(i*f.axes+axis)*lanes:][:lanes] {
				sum += v
			}
			s.forces[block*size+axis*side+i] += sum
		}
	}
}

// SquaredDistance is that between two vectors.
func SquaredDistance[T dense.Float](a, b []T) (sum float64) {
	b = b[:len(a)]
	for i, v := range a {
		d := float64(v) - float64(b[i])
		sum += d * d
	}
	return sum
}
