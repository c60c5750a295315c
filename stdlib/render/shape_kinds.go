package render

import "math"

func (c *clay) blob() {
	seed, size, offset := c.Uint32(), c.anySize(0.7, 1), c.anySize(0, 9)
	frequency := c.between(0.8, 2.6)
	depth, warp := c.between(0.5, 0.9)/sqrt(frequency), c.between(0, 0.5)
	c.patch(80, 48, func(around, along float64) Vector {
		p := onSphere(around, along)
		q := p.scale(frequency).add(offset)
		bump := noise(q, seed) + 0.2*noise(q.scale(2.1), seed+1)
		p = p.scale(float32(math.Exp(float64(depth * bump)))).times(size)
		return p.add(noiseVector(p.scale(0.8), 1, seed+2).scale(warp))
	})
}

func (c *clay) knot() {
	windings := [...][2]float64{{2, 3}, {3, 2}, {2, 5}, {3, 4}, {1, 4}, {1, 6}, {3, 5}}[c.IntN(7)]
	swing, height, radius := c.between(0.3, 0.55), c.between(0.35, 0.7), c.between(0.2, 0.34)
	beads, swell, turn := float64(c.IntN(12)), c.between(0, 0.25), c.anyTurn()
	c.tube(18, 200, turn.y, func(along float64) Vector {
		out, up := circle(360*along*windings[1], 1)
		x, z := circle(360*along*windings[0], 1+swing*out)
		return turn.apply(Vector{x, height * up, z})
	}, func(around, along float64) (x, y float32) {
		return circle(around, radius*(1+swell*sine(360*along*beads)))
	})
}

func (c *clay) vase() {
	seed, height, width := c.Uint32(), c.between(1.2, 2.2), c.between(0.55, 0.85)
	waves, flare, offset := c.between(1.5, 3.5), c.between(-0.6, 0.4), c.between(0, 9)
	flutes, twist, grooves := float64(4+c.IntN(8)), float64(c.between(-500, 500)), positive(c.between(-0.06, 0.07))
	radiusAt := func(y float32) float32 {
		return width * (1 + flare*(y-0.5)) * float32(math.Exp(float64(0.8*noise(Vector{offset, waves * y, 0.5}, seed))))
	}
	// The profile runs out along the base, up the outside, over the lip and down the inside.
	const outside, inside = 36, 16
	profile := []Vector{{}, {X: 0.9}}
	for i := range outside + 1 {
		profile = append(profile, Vector{X: 1, Y: 0.02 + 0.96*float32(i)/outside})
	}
	profile = append(profile, Vector{X: 0.98, Y: 0.995}, Vector{X: 0.95, Y: 1}, Vector{X: 0.92, Y: 0.995})
	for i := range inside {
		profile = append(profile, Vector{X: 0.89, Y: 0.98 - 0.9*float32(i)/inside})
	}
	profile = append(profile, Vector{Y: 0.06})
	rows := len(profile) - 1
	c.patch(64, rows, func(around, along float64) Vector {
		p := profile[int(along*float64(rows)+0.5)]
		x, z := circle(around, p.X*radiusAt(p.Y)*(1+grooves*sine(flutes*around+twist*float64(p.Y))))
		return Vector{x, height * p.Y, z}
	})
	low, high, reach, thickness := c.between(0.2, 0.4), c.between(0.7, 0.9), c.between(0.7, 1.2), c.between(0.06, 0.11)
	for _, side := range []float32{1, -1}[:c.IntN(3)] {
		wall := func(y float32) Vector { return Vector{side * 0.9 * radiusAt(y), height * y, 0} }
		c.limb(wall(low), wall((low+high)/2).add(Vector{side * reach, 0.3, 0}), wall(high), thickness, thickness)
	}
}

func (c *clay) superquadric() {
	level, upright, size := raised(2, c.between(0.3, 3)), raised(2, c.between(0.3, 3)), c.anySize(0.55, 1)
	twist, taper, bend, waist := c.between(-110, 110), c.between(-0.4, 0.4), c.between(-0.5, 0.5), c.between(-0.2, 0.5)
	c.patch(72, 48, func(around, along float64) Vector {
		p := solid(onSphere(around, along), level, upright)
		width := (1 + taper*p.Y) * (1 - waist*(1-p.Y*p.Y))
		p = turned(float64(twist*p.Y), 0, 0).apply(p.times(size).times(Vector{width, 1, width}))
		return p.add(Vector{X: bend * p.Y * p.Y})
	})
}

func (c *clay) lump(center, size Vector) {
	seed := c.Uint32()
	c.patch(36, 22, func(around, along float64) Vector {
		p := onSphere(around, along)
		return center.add(p.scale(1 + 0.3*noise(p.scale(1.3), seed)).times(size))
	})
}

func (c *clay) creature() {
	body := Vector{c.between(0.5, 0.7), c.between(0.5, 0.8), c.between(0.6, 0.95)}
	head, skull := Vector{0, c.between(0.3, 1.2), c.between(0.5, 1)}.times(body).scale(1.15), c.between(0.3, 0.48)
	c.lump(Vector{}, body)
	c.lump(head, c.anySize(0.85, 1.2).scale(skull))
	pair := func(from, reach Vector, startRadius, endRadius float32) {
		via, to := from.add(reach.scale(0.5)).add(c.anyDirection().scale(0.35*reach.length())), from.add(reach)
		opposite := Vector{-1, 1, 1}
		c.limb(from, via, to, startRadius, endRadius)
		c.limb(from.times(opposite), via.times(opposite), to.times(opposite), startRadius, endRadius)
	}
	legs, stride, thickness := 1+c.IntN(3), Vector{c.between(0.1, 0.7), -c.between(0.7, 1.1), 0}, c.between(0.15, 0.28)
	for leg := range legs {
		z := (float32(2*leg+1)/float32(legs) - 1) * 0.9 * body.Z
		pair(Vector{0.4 * body.X, -0.1, z}, stride.add(Vector{Z: 0.5 * z}), thickness, thickness*c.between(0.4, 0.9))
	}
	pair(head.add(Vector{X: 0.3 * skull}), Vector{c.between(0.1, 0.6), c.between(0.3, 0.7), c.between(-0.3, 0.3)}, 0.16, 0.04)
	rump := Vector{Z: -0.7 * body.Z}
	c.limb(rump, rump.add(Vector{0.1, 0, -0.7}), rump.add(Vector{c.between(-0.4, 0.4), c.between(0.3, 0.9), -0.5}), 0.18, 0.05)
}

func (c *clay) ring() {
	lobes, twists, waves := float64(2+c.IntN(4)), float64(c.IntN(7)), float64(2+c.IntN(4))
	radius, ridge, swell, buckle, turn := c.between(0.38, 0.6), c.between(0, 0.25), c.between(0, 0.25), c.between(0, 0.25), c.anyTurn()
	c.tube(36, 96, turn.y, func(along float64) Vector {
		x, z := circle(360*along, 1)
		return turn.apply(Vector{x, buckle * sine(720*along), z})
	}, func(around, along float64) (x, y float32) {
		return circle(around, radius*(1+ridge*sine(lobes*around+360*twists*along))*(1+swell*sine(360*waves*along)))
	})
}

func (c *clay) shell() {
	turns, growth, spire := float64(c.between(2.5, 4)), float64(c.between(0.5, 0.9)), c.between(0, 2.6)
	mouth, ribs, ridge, turn := c.between(0.6, 0.95), float64(c.between(12, 30)), c.between(0, 0.07), c.anyTurn()
	// Rows crowd into the last and largest whorl.
	wound := func(along float64) (angle float64, size float32) {
		left := turns * (1 - along) * (1 - 0.6*along)
		return 360 * left, float32(math.Exp(-growth * left))
	}
	c.tube(24, 160, turn.y, func(along float64) Vector {
		angle, size := wound(along)
		x, z := circle(angle, size)
		return turn.apply(Vector{x, -spire * size, z})
	}, func(around, along float64) (x, y float32) {
		angle, size := wound(along)
		return circle(around, mouth*size*(1+ridge*sine(360*ribs*along*along+angle))*sqrt(min(float32(40*along), 1)))
	})
}

func (c *clay) assembly() {
	turn, aligned := turned(0, 0, 0), c.chance(0.5)
	for part := range 3 + c.IntN(4) {
		if !aligned {
			turn = c.anyTurn()
		}
		center, size := c.anyDirection().scale(0.6), c.anySize(0.2, 0.75)
		if part == 0 {
			center, size = Vector{}, c.anySize(0.5, 0.75)
		}
		exponents := [...][2]float32{{10, 10}, {2, 10}, {2, 2}, {4, 4}}[c.IntN(4)] // box, drum, egg, cushion
		c.patch(40, 24, func(around, along float64) Vector {
			return center.add(turn.apply(solid(onSphere(around, along), exponents[0], exponents[1]).times(size)))
		})
	}
	for range c.IntN(3) {
		from, to := c.anyDirection(), c.anyDirection()
		c.limb(from.scale(0.4), from.add(to).unit().scale(2), to.scale(0.4), 0.08, 0.08)
	}
}
