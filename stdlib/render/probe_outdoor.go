package render

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/img"
)

type landKind int

const (
	shore landKind = iota
	country
	woodland
	town
)

const eyeHeight = 1.6 // metres

// A landscape is an outdoor scene, in metres, around an eye at the origin. Radiance is in units of
// the clear sky's.
type landscape struct {
	kind            landKind
	seed            uint32
	sun             Vector
	sunlight        Color // the radiance of white paper that faces the sun
	zenith, horizon Color
	cloudless       float32 // the level of noise above which there is cloud
	soil, growth    Color
	hills           float32
	crowns          []ball
	trunks          []block
	buildings       []block
}

func newLandscape(d dice, kind landKind) *landscape {
	elevation := d.between(25, 70)
	sin, cos := sinCos(float64(elevation))
	l := &landscape{
		kind: kind, seed: d.Uint32(), sun: d.onGround(cos).add(Vector{Y: sin}),
		sunlight: Color{1, 0.72, 0.45}.mix(Color{1, 0.96, 0.9}, smoothStep(15, 50, elevation)).scale(d.between(2.5, 6)),
		zenith:   d.near(Color{0.22, 0.42, 0.95}, 0.15), horizon: d.near(Color{0.95, 1.1, 1.3}, 0.08),
		cloudless: d.between(0, 0.3), hills: d.between(0.04, 0.16),
		soil: d.near(Color{0.26, 0.19, 0.11}, 0.2), growth: d.near(Color{0.11, 0.16, 0.04}, 0.3),
	}
	switch kind {
	case shore:
		l.soil, l.growth = d.near(Color{0.42, 0.35, 0.24}, 0.1), d.near(Color{0.3, 0.25, 0.18}, 0.1)
		l.plant(d, 2, 6, 14)
	case country:
		l.plant(d, 6, 6, 35)
	case woodland:
		l.plant(d, 14, 3, 20)
	case town:
		l.soil, l.growth = d.near(Color{0.22, 0.21, 0.2}, 0.1), d.near(Color{0.14, 0.14, 0.14}, 0.1)
		l.plant(d, 2, 5, 9)
		for range 11 {
			place, half := d.onGround(d.between(17, 36)), Vector{d.between(4, 9), 0, d.between(4, 9)}
			l.buildings = append(l.buildings, block{
				low: place.sub(half).add(Vector{Y: -eyeHeight}), high: place.add(half).add(Vector{Y: d.between(8, 36)}),
				color: Color{0.4, 0.17, 0.1}.mix(d.near(Color{0.55, 0.52, 0.45}, 0.15), d.Float32()),
			})
		}
	}
	return l
}

func (l *landscape) plant(d dice, trees int, nearest, furthest float32) {
	for range trees {
		place, height, girth := d.onGround(d.between(nearest, furthest)), d.between(5, 11), d.between(0.1, 0.25)
		l.trunks = append(l.trunks, block{
			low: place.sub(Vector{girth, eyeHeight, girth}), high: place.add(Vector{girth, height, girth}),
			color: d.near(Color{0.12, 0.085, 0.055}, 0.15),
		})
		leaves := d.near(Color{0.09, 0.15, 0.03}, 0.35)
		for range 2 {
			crown := ball{place.add(d.onGround(height / 7)).add(Vector{Y: height * d.between(0.8, 1.1)}), height * d.between(0.28, 0.4), leaves}
			l.crowns = append(l.crowns, crown)
		}
	}
}

func (l *landscape) radiance(direction Vector) Color {
	if color, found := l.nearby(direction); found {
		return color
	}
	if direction.Y < 0 {
		return l.ground(direction)
	}
	// Two ranges of hills, the further one higher and hazier.
	for depth := float32(1); depth <= 2 && direction.Y < 3*l.hills; depth++ {
		height := l.hills * depth * (0.35 + 0.7*fractalNoise(Vector{2 * direction.X, 7 * depth, 2 * direction.Z}, 5, l.seed))
		if direction.Y < height*l.inland(direction) {
			slope := l.growth.mul(l.daylight(Vector{Y: 1}, 0.7+fractalNoise(direction.scale(25), 2, l.seed)))
			return slope.mix(l.horizon, 0.17*depth)
		}
	}
	return l.sky(direction)
}

// inland is 0 in the directions of the sea.
func (l *landscape) inland(direction Vector) float32 {
	if l.kind != shore {
		return 1
	}
	return smoothStep(0, 0.6, direction.X)
}

// daylight gives the radiance of white paper with a normal, of which a share is in the sun.
func (l *landscape) daylight(normal Vector, sunny float32) Color {
	sky := l.zenith.mix(l.horizon, 0.5).scale(0.65 + 0.35*normal.Y)
	return sky.add(l.sunlight.scale(positive(normal.dot(l.sun)) * clamp(sunny, 0, 1)))
}

func (l *landscape) sky(direction Vector) Color {
	low := 1 - direction.Y
	glow := 1 / (1 + 60*(1-direction.dot(l.sun)))
	blue := l.zenith.mix(l.horizon, low*low*low).add(l.sunlight.scale(0.5 * glow))
	cloud := l.cloud(direction)
	if cloud <= 0 {
		return blue
	}
	lit := l.sunlight.mix(Grey(float64(l.sunlight.G)), 0.6).scale(0.25 + 2*glow + 1.3*min(cloud, 0.7))
	return blue.mix(lit, smoothStep(0, 0.3, cloud)*smoothStep(0, 0.12, direction.Y))
}

// cloud is positive, and thicker the higher it is, where there is cloud.
func (l *landscape) cloud(direction Vector) float32 {
	reach := 2 / (direction.Y + 0.2)
	return fractalNoise(Vector{direction.X * reach, 0.5, direction.Z * reach}, 5, l.seed) - l.cloudless
}

func (l *landscape) ground(direction Vector) Color {
	distance := eyeHeight / (1e-4 - direction.Y)
	p := direction.scale(distance)
	detail := 1 / (1 + distance*distance/400) // texture fades where a pixel would not resolve it
	if l.kind == shore && p.X < -3+2*noise(p.scale(0.15), l.seed) {
		ripple := 0.25 * detail * fractalNoise(Vector{3 * p.X, 0, p.Z}, 2, l.seed)
		grazing := 1 + direction.Y
		mirrored := Vector{direction.X, abs(ripple - direction.Y), direction.Z}.unit()
		return Color{0.06, 0.22, 0.28}.mix(l.sky(mirrored), 0.05+0.6*grazing*grazing*grazing*grazing)
	}
	surface := l.soil.mix(l.growth, smoothStep(-0.3, 0.1, fractalNoise(p.scale(0.3), 3, l.seed)))
	surface = surface.scale(1 + 0.6*detail*noise(p.scale(9), l.seed))
	if l.kind == town {
		column, across := repeat(p.X, 0.8)
		row, along := repeat(p.Z, 0.5)
		surface = surface.scale(1 + detail*(0.5*scatter(column, row)-0.25-0.5*smoothStep(-0.04, -0.02, max(across-0.4, along-0.25))))
	}
	sunny := float32(1)
	if crown, _ := l.leaf(p, l.sun, faraway); crown != nil {
		sunny = 0
	}
	return surface.mul(l.daylight(Vector{Y: 1}, sunny)).mix(l.horizon, 0.3*distance/(distance+200))
}

// leaf finds the nearest crown in which a ray meets a leaf. Crowns thin out towards their edges.
func (l *landscape) leaf(origin, direction Vector, within float32) (nearest *ball, distance float32) {
	for i := range l.crowns {
		crown := &l.crowns[i]
		along, halfSquared := crown.chord(origin, direction)
		if halfSquared <= 0 || along <= 0 || along-sqrt(halfSquared) > within {
			continue
		}
		half := sqrt(halfSquared)
		middle := origin.add(direction.scale(along))
		if 0.8*noise(middle.scale(0.8), l.seed)+0.7*noise(middle.scale(4), l.seed) < 0.95*half/crown.radius-0.55 {
			nearest, within = crown, along-half
		}
	}
	return nearest, within
}

// nearby gives the light of the tree or building in a direction, if there is one.
func (l *landscape) nearby(direction Vector) (color Color, found bool) {
	distance := float32(faraway)
	if direction.Y < -0.6 {
		return color, false
	}
	building, distance := nearestBlock(l.buildings, direction, distance)
	trunk, distance := nearestBlock(l.trunks, direction, distance)
	crown, distance := l.leaf(Vector{}, direction, distance)
	p := direction.scale(distance)
	switch {
	case crown != nil:
		flutter := noise(p.scale(5), l.seed+1)
		normal := p.sub(crown.center).unit()
		through := l.sunlight.scale(0.35 * positive(flutter+noise(p, l.seed))) // sun through the leaves
		return crown.color.mul(l.daylight(normal, 0.6+2*flutter).add(through)).scale(1 + 0.8*flutter), true
	case trunk != nil:
		bark := 1 + 0.6*noise(Vector{14 * p.X, 2 * p.Y, 14 * p.Z}, l.seed)
		return trunk.color.mul(l.daylight(trunk.normal(p), 0.4)).scale(bark), true
	case building != nil:
		return l.facade(building, p), true
	}
	return color, false
}

func (l *landscape) facade(building *block, p Vector) Color {
	column, across := repeat(p.X+p.Z, 2+3*building.color.B)
	floor, up := repeat(p.Y+eyeHeight, 3.2)
	if across < 0.7 && up < 0.9 {
		return l.zenith.mix(l.horizon, 0.5).scale(0.04 + 0.4*scatter(column, floor)*scatter(floor, column))
	}
	return building.color.mul(l.daylight(building.normal(p), 1)).scale(1 + 0.2*noise(p.scale(0.5), l.seed))
}

// addSun draws the sun as a soft disc of one degree, apart from the rest so that its power does not
// depend on where the pixels fall. It always finds a gap in whatever stands before it.
func (l *landscape) addSun(panorama *img.Image) {
	const spread = 0.3 * math.Pi / 180
	peak := l.sunlight.scale(1 / (2 * spread * spread)) // so that it delivers π × sunlight
	_, v := panoramaPlace(l.sun)
	middle := int(v * float32(panorama.Height))
	for y := middle - 5; y <= middle+5; y++ {
		for x := range panorama.Width {
			offset := panoramaDirection((float64(x)+0.5)/float64(panorama.Width), (float64(y)+0.5)/float64(panorama.Height)).sub(l.sun)
			strength := float32(math.Exp(-float64(offset.dot(offset)) / (2 * spread * spread)))
			i := y*panorama.Width + x
			colorAt(panorama.Pix, i).add(peak.scale(strength)).store(panorama.Pix, i)
		}
	}
}
