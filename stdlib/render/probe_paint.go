package render

import (
	"fmt"
	"math/rand/v2"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/fingerprint"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

const (
	proceduralHeight = 512
	proceduralMean   = 0.5
)

// Outdoor returns a made-up place under the sky, with sun and clouds. Seeds give, in turn, open
// country, woodland, a town and a shore. Its mean luminance is 0.5.
func Outdoor(seed int) *Probe {
	return proceduralProbe("outdoor", seed, func(d dice) *img.Image {
		land := newLandscape(d, landKind(seed&3))
		panorama := paintPanorama(proceduralHeight, land.radiance)
		land.addSun(panorama)
		return panorama
	})
}

// Indoor returns a made-up furnished room with windows. Seeds give, in turn, ceiling panels,
// hanging globes, strip lights and skylights. Its mean luminance is 0.5.
func Indoor(seed int) *Probe {
	return proceduralProbe("indoor", seed, func(d dice) *img.Image {
		return paintPanorama(proceduralHeight, newRoom(d, fitting(seed&3)).radiance)
	})
}

// Probes returns that many made-up probes, outdoor and then indoor, with seeds from firstSeed up.
func Probes(outdoor, indoor, firstSeed int) []*Probe {
	var probes []*Probe
	for i := range outdoor {
		probes = append(probes, Outdoor(firstSeed+i))
	}
	for i := range indoor {
		probes = append(probes, Indoor(firstSeed+i))
	}
	return probes
}

func proceduralProbe(kind string, seed int, paint func(dice) *img.Image) *Probe {
	name := fmt.Sprint(kind, " ", seed)
	return newProbe(name, func() string { return fingerprint.Of(name) }, func() *img.Image {
		panorama := paint(dice{stream(kind, seed, 0)})
		tint(panorama, Grey(proceduralMean/float64(meanOverSphere(panorama).luminance())))
		return panorama
	})
}

// paintPanorama samples each pixel once, and four more times where that shows an edge.
func paintPanorama(height int, radiance func(direction Vector) Color) *img.Image {
	width := 2 * height
	// Directions are tabled by quarters of a pixel.
	around, down := make([]Vector, 4*width), make([]Vector, 4*height)
	for x := range around {
		around[x] = panoramaDirection(float64(x)/float64(len(around)), 0.5)
	}
	for y := range down {
		down[y] = panoramaDirection(0.75, float64(y)/float64(len(down)))
	}
	at := func(x, y int) Color {
		return radiance(Vector{around[x].X * down[y].X, down[y].Y, around[x].Z * down[y].X})
	}
	rough := img.New(width, height, 3, img.Linear)
	parallel.Spans(height, 8, func(from, to int) {
		for i := from * width; i < to*width; i++ {
			at(4*(i%width)+2, 4*(i/width)+2).store(rough.Pix, i)
		}
	})
	smooth := rough.Clone()
	parallel.Spans(height, 8, func(from, to int) {
		for i := max(from, 1) * width; i < min(to, height-1)*width; i++ {
			centre := colorAt(rough.Pix, i)
			around := rough.Pix[3*(i-1)+1] + rough.Pix[3*(i+1)+1] + rough.Pix[3*(i-width)+1] + rough.Pix[3*(i+width)+1]
			if abs(around-4*centre.G) > 0.5*centre.G {
				x, y := 4*(i%width), 4*(i/width)
				centre.add(at(x+1, y)).add(at(x, y+3)).add(at(x+3, y+1)).add(at(x+3, y+3)).scale(0.2).store(smooth.Pix, i)
			}
		}
	})
	return smooth
}

// dice draws the settings of a made-up place.
type dice struct{ *rand.Rand }

func (d dice) between(low, high float32) float32 { return low + (high-low)*d.Float32() }

func (d dice) chance(p float32) bool { return d.Float32() < p }

// near varies each channel of a colour by up to a share of itself.
func (d dice) near(c Color, share float32) Color {
	return c.mul(Color{d.between(1-share, 1+share), d.between(1-share, 1+share), d.between(1-share, 1+share)})
}

// onGround returns a point at a random bearing.
func (d dice) onGround(distance float32) Vector {
	sin, cos := sinCos(360 * d.Float64())
	return Vector{distance * sin, 0, distance * cos}
}

const faraway = 1e9

// A block is a box along the axes.
type block struct {
	low, high Vector
	color     Color
}

// span gives the distances at which a ray from the origin enters and leaves the block.
func (b *block) span(inverse Vector) (enter, leave float32) {
	enter, leave = -faraway, faraway
	for _, t := range [3][2]float32{
		{b.low.X * inverse.X, b.high.X * inverse.X},
		{b.low.Y * inverse.Y, b.high.Y * inverse.Y},
		{b.low.Z * inverse.Z, b.high.Z * inverse.Z},
	} {
		if t[0] > t[1] {
			t[0], t[1] = t[1], t[0]
		}
		if t[0] > enter {
			enter = t[0]
		}
		if t[1] < leave {
			leave = t[1]
		}
	}
	return enter, leave
}

// normal gives the outward direction of the face nearest to a point.
func (b *block) normal(p Vector) Vector {
	normal, least := Vector{}, float32(faraway)
	for _, face := range [...]struct {
		gap    float32
		normal Vector
	}{
		{p.X - b.low.X, Vector{X: -1}}, {p.X - b.high.X, Vector{X: 1}}, {p.Y - b.low.Y, Vector{Y: -1}},
		{p.Y - b.high.Y, Vector{Y: 1}}, {p.Z - b.low.Z, Vector{Z: -1}}, {p.Z - b.high.Z, Vector{Z: 1}},
	} {
		if abs(face.gap) < least {
			normal, least = face.normal, abs(face.gap)
		}
	}
	return normal
}

// nearestBlock finds the first block that a ray from the origin meets within a distance.
func nearestBlock(blocks []block, direction Vector, within float32) (nearest *block, distance float32) {
	inverse := reciprocal(direction)
	for i := range blocks {
		if enter, leave := blocks[i].span(inverse); enter > 0 && enter < leave && enter < within {
			nearest, within = &blocks[i], enter
		}
	}
	return nearest, within
}

func reciprocal(v Vector) Vector {
	return Vector{1 / (v.X + 1e-20), 1 / (v.Y + 1e-20), 1 / (v.Z + 1e-20)}
}

// A ball is a sphere of one colour.
type ball struct {
	center Vector
	radius float32
	color  Color
}

// chord gives the distance along a ray to its closest approach, and the square of half the length
// that lies inside the ball, which is negative for a miss.
func (b *ball) chord(origin, direction Vector) (along, halfSquared float32) {
	offset := b.center.sub(origin)
	along = offset.dot(direction)
	return along, b.radius*b.radius - offset.dot(offset) + along*along
}

// repeat divides a line into cells of one period, and gives a place's cell and its distance from
// the middle of it.
func repeat(x, period float32) (cell uint32, offset float32) {
	cell, fraction := split(x / period)
	return cell, abs(fraction-0.5) * period
}

// scatter gives a fixed random number from 0 to 1 for each cell of a grid.
func scatter(a, b uint32) float32 {
	h := a*0x8da6b343 + b*0xd8163841 + 0x9e3779b9
	h = (h ^ h>>15) * 0x2c1b3c6d
	return float32((h^h>>12)*0x297a2d39>>8) / (1 << 24)
}

func smoothStep(from, to, x float32) float32 {
	t := clamp((x-from)/(to-from), 0, 1)
	return t * t * (3 - 2*t)
}

func positive(x float32) float32 { return clamp(x, 0, faraway) }
