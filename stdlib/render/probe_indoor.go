package render

type fitting int

const (
	skylights fitting = iota
	panels
	globes
	strips
)

// A room is an indoor scene, in metres, around an eye at the origin. Radiance is in the units of
// the landscape outside.
type room struct {
	shell          block // its colour is the walls'
	outside        *landscape
	floor, ceiling Color
	tiled          bool
	bay, pane      float32 // the spacing of the windows, and half their width
	sill, lintel   float32
	glazed         [4]bool // for the walls at −x, +x, −z, +z
	furniture      []block

	fitting  fitting
	spacing  float32
	shift    Vector // of the grid of fittings
	litSide  Vector // only the fittings towards this side are there, which gives the light a direction
	lampSize Vector // half the extent of a fitting in the ceiling
	lampGlow Color
	globes   []ball
}

func newRoom(d dice, fitting fitting) *room {
	height := d.between(1.8, 3.6)
	r := &room{
		shell: block{
			low: Vector{-d.between(2.5, 6), -eyeHeight, -d.between(3, 8)}, high: Vector{d.between(2.5, 6), height, d.between(3, 8)},
			color: d.near(Color{0.62, 0.57, 0.5}, 0.2),
		},
		outside: newLandscape(d, landKind(1+2*d.IntN(2))),
		floor:   d.near(Color{0.33, 0.2, 0.11}, 0.25), ceiling: d.near(Color{0.6, 0.58, 0.55}, 0.08).scale(d.between(0.5, 1.1)),
		tiled: d.chance(0.4), bay: d.between(2, 3.2), pane: d.between(0.5, 0.85), sill: d.between(-0.9, -0.4), lintel: height - d.between(0.3, 0.7),
		glazed:  [4]bool{d.chance(0.3), false, d.chance(0.3), false},
		fitting: fitting, spacing: height * d.between(0.75, 1),
		lampGlow: Color{1, 0.78, 0.5}.mix(Color{0.95, 1, 1}, d.Float32()).scale(d.between(0.7, 1.4)),
	}
	r.glazed[d.IntN(4)] = true
	r.hangLamps(d)
	for range 9 {
		place := Vector{d.between(r.shell.low.X, r.shell.high.X), -eyeHeight, d.between(r.shell.low.Z, r.shell.high.Z)}
		half, tall := Vector{d.between(0.25, 0.8), 0, d.between(0.25, 0.8)}, d.between(0.4, 1.1)
		color := d.near(Color{0.3, 0.24, 0.2}, 0.7)
		if d.chance(0.25) { // a pillar
			half, tall, color = Vector{0.2, 0, 0.2}, height+eyeHeight, r.shell.color
		}
		if max(abs(place.X), abs(place.Z)) > 1.5 {
			r.furniture = append(r.furniture, block{place.sub(half), place.add(half).add(Vector{Y: tall}), color})
		}
	}
	return r
}

func (r *room) hangLamps(d dice) {
	r.shift, r.litSide = d.onGround(r.spacing*d.between(0.2, 0.5)), d.onGround(1)
	switch r.fitting {
	case skylights:
		r.spacing *= 1.5
		r.lampSize = Vector{X: r.spacing * 0.2, Z: r.spacing * 0.3}
	case panels:
		r.lampSize, r.lampGlow = Vector{X: r.spacing * 0.08, Z: r.spacing * 0.13}, r.lampGlow.scale(40)
	case strips:
		r.lampSize, r.lampGlow = Vector{X: r.spacing * 0.022, Z: r.spacing * 0.3}, r.lampGlow.scale(60)
	case globes:
		drop := r.shell.high.Y * d.between(0.7, 0.85)
		for i := range 16 {
			center := Vector{(float32(i%4) - 1.5) * r.spacing, drop, (float32(i/4) - 1.5) * r.spacing}.sub(r.shift)
			if r.fitted(center) {
				r.globes = append(r.globes, ball{center, 0.065 * r.spacing, r.lampGlow.scale(70)})
			}
		}
	}
}

// daylightGain is how much brighter the day is than in a probe exposed for it.
const daylightGain = 4

func (r *room) radiance(direction Vector) Color {
	_, distance := r.shell.span(reciprocal(direction))
	piece, distance := nearestBlock(r.furniture, direction, distance)
	for i := range r.globes {
		if along, halfSquared := r.globes[i].chord(Vector{}, direction); halfSquared > 0 && along > 0 && along < distance {
			return r.globes[i].color
		}
	}
	p := direction.scale(distance)
	if piece != nil {
		grain := 1 + 0.25*noise(Vector{3 * p.X, 12 * p.Y, 3 * p.Z}, r.outside.seed)
		return piece.color.mul(r.illumination(p, piece.normal(p))).scale(grain)
	}
	normal := r.shell.normal(p).scale(-1)
	switch {
	case r.open(p, normal):
		return r.outside.radiance(direction).scale(daylightGain)
	case normal.Y < 0 && r.onLamp(p) && r.fitting != skylights:
		return r.lampGlow
	}
	return r.paintwork(p, normal).mul(r.illumination(p, normal))
}

// fromLamp gives a place's distances from the nearest point of the grid of fittings.
func (r *room) fromLamp(p Vector) (x, z float32) {
	_, x = repeat(p.X+r.shift.X, r.spacing)
	_, z = repeat(p.Z+r.shift.Z, r.spacing)
	return x, z
}

// fitted reports whether the point of the grid nearest to a place has a fitting.
func (r *room) fitted(p Vector) bool {
	column, _ := repeat(p.X+r.shift.X, r.spacing)
	row, _ := repeat(p.Z+r.shift.Z, r.spacing)
	return Vector{X: float32(int32(column)) + 0.5, Z: float32(int32(row)) + 0.5}.dot(r.litSide) > 0
}

func (r *room) onLamp(p Vector) bool {
	x, z := r.fromLamp(p)
	return r.fitted(p) && x < r.lampSize.X && z < r.lampSize.Z && (r.fitting == strips || min(x, z) > 0.025)
}

// inBay tells, for a place on a wall, whether the wall has windows, and where in its bay it lies.
func (r *room) inBay(p, normal Vector) (glazed bool, bay uint32, offset float32) {
	wall, along := 0, p.Z
	if normal.Z != 0 {
		wall, along = 2, p.X
	}
	if normal.X+normal.Z < 0 {
		wall++
	}
	bay, offset = repeat(along, r.bay)
	return r.glazed[wall], bay + 64*uint32(wall), offset
}

// open reports whether a place on the shell is glass.
func (r *room) open(p, normal Vector) bool {
	if normal.Y != 0 {
		return normal.Y < 0 && r.fitting == skylights && r.onLamp(p)
	}
	glazed, _, offset := r.inBay(p, normal)
	_, fromBar := repeat(p.Y-r.sill, 0.75)
	return glazed && offset < r.pane && offset > 0.035 && p.Y > r.sill && p.Y < r.lintel && fromBar < 0.345
}

func (r *room) paintwork(p, normal Vector) Color {
	switch {
	case normal.Y < 0:
		if _, offset := repeat(p.X+r.shift.X, r.spacing); offset > 0.44*r.spacing { // a beam
			return r.ceiling.scale(0.4)
		}
		return r.ceiling
	case normal.Y > 0 && r.tiled:
		column, _ := repeat(p.X, 0.6)
		row, _ := repeat(p.Z, 0.6)
		return r.floor.mix(r.ceiling, float32((column+row)%2)*0.7).scale(0.85 + 0.3*scatter(column, row))
	case normal.Y > 0:
		plank, _ := repeat(p.X, 0.18)
		length, _ := repeat(p.Z+2*scatter(plank, 0), 2)
		return r.floor.scale(0.7 + 0.6*scatter(plank, length) + 0.25*noise(Vector{30 * p.X, 0, 2 * p.Z}, plank))
	}
	glazed, bay, offset := r.inBay(p, normal)
	luck := scatter(bay, r.outside.seed)
	switch {
	case !glazed && luck < 0.25 && offset < 0.45 && p.Y < 0.5: // a door
		return r.floor.scale(0.6)
	case !glazed && luck > 0.45 && offset < 0.6*luck && abs(p.Y-0.25) < 0.45: // a picture
		q := p.scale(2.5)
		return Color{positive(0.3 + 0.6*noise(q, bay)), positive(0.25 + 0.5*noise(q, bay+1)), positive(0.25 + 0.5*noise(q, bay+2))}
	case p.Y < r.sill-0.1:
		return r.shell.color.mix(r.floor, 0.6)
	}
	return r.shell.color
}

// illumination gives the radiance of white paper: a glow from all round that fails in the corners,
// pools of light near the lamps, and the sun through the glass.
func (r *room) illumination(p, normal Vector) Color {
	low, high := p.sub(r.shell.low), r.shell.high.sub(p)
	openness := float32(1)
	for _, gap := range [...]float32{min(low.X, high.X) + abs(normal.X), min(low.Y, high.Y) + abs(normal.Y), min(low.Z, high.Z) + abs(normal.Z)} {
		openness *= 1 - 0.4/(1+4*positive(gap))
	}
	x, z := r.fromLamp(p)
	pool := 0.6 * smoothStep(-r.spacing, r.spacing, p.dot(r.litSide)) / (1 + (x*x+z*z+high.Y*high.Y/4)*6/(r.spacing*r.spacing))
	light := Grey(1).mix(r.lampGlow.scale(1/r.lampGlow.R), 0.5).scale(openness*(0.45+0.2*normal.Y+0.1*normal.X) + pool)

	sun := r.outside.sun
	if facing := normal.dot(sun); facing > 0 {
		around := block{low: low.scale(-1), high: high}
		_, distance := around.span(reciprocal(sun))
		if exit := p.add(sun.scale(distance)); r.open(exit, r.shell.normal(exit).scale(-1)) {
			light = light.add(r.outside.sunlight.scale(facing * 1.5))
		}
	}
	return light
}
