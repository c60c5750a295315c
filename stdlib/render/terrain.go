package render

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/fingerprint"
)

// SheetWidth is the side of a sheet, in centimetres.
const SheetWidth = 40

const (
	terrainCells    = 512
	maxTerrainCells = 4096
)

// A Terrain is the shape of a sheet: heights from 0 to 1 over a square. It never changes.
type Terrain struct {
	name     string
	digest   func() string
	field    func() *heightField
	geometry func() *geometry // for tracing
}

func newTerrain(name string, content any, heights func() *img.Image) *Terrain {
	field := sync.OnceValue(func() *heightField { return newHeightField(heights()) })
	return &Terrain{
		name:     name,
		digest:   sync.OnceValue(func() string { return fingerprint.Of(name, content) }),
		field:    field,
		geometry: sync.OnceValue(func() *geometry { return field().geometry() }),
	}
}

// Bumps returns irregular bumps: white noise, blurred by a Gaussian whose standard deviation is
// width, from 0.1 to 10 centimetres.
func Bumps(seed int, width float64) *Terrain {
	if err := inRange("the width of the bumps", width, 0.1, 10); err != nil {
		panic(err)
	}
	return newTerrain(fmt.Sprint("bumps ", seed), width, func() *img.Image {
		return smoothNoise(dice{stream("bumps", seed, 0)}, width)
	})
}

// Landform returns shapes of a random size that differ more than [Bumps] do. Seeds give, in turn,
// winding ridges, domes, dents, folds, and terraces.
func Landform(seed int) *Terrain {
	return newTerrain(fmt.Sprint("landform ", seed), nil, func() *img.Image {
		d := dice{stream("landform", seed, 0)}
		width := float64(d.between(0.45, 1))
		heights, second := smoothNoise(d, width), smoothNoise(d, 1.5*width)
		sin, cos := sinCos(360 * d.Float64())
		pitch := SheetWidth / (1.1 * float32(width) * terrainCells)
		for i, h := range heights.Pix {
			swell := second.Pix[i]
			switch (seed%5 + 5) % 5 {
			case 1:
				h = 0.3*swell - sqrt(h*h+0.08)
			case 2:
				h = 0.2*swell + h + sqrt(h*h+0.1)
			case 3:
				h = 0.2*swell - h - sqrt(h*h+0.1)
			case 4:
				along := (float32(i%terrainCells)*sin + float32(i/terrainCells)*cos) * pitch
				h = 0.4*h + float32(math.Sin(float64(along+1.2*swell)))
			default:
				h = 0.4*swell + h/sqrt(h*h+0.4)
			}
			heights.Pix[i] = h
		}
		return heights
	})
}

// Landforms returns that many of [Landform], with seeds from firstSeed up.
func Landforms(count, firstSeed int) []*Terrain {
	var terrains []*Terrain
	for i := range count {
		terrains = append(terrains, Landform(firstSeed+i))
	}
	return terrains
}

// smoothNoise has a variance of about 1 and wraps round, so that its edges are like its middle.
func smoothNoise(d dice, width float64) *img.Image {
	sigma := width * terrainCells / SheetWidth
	white := img.New(terrainCells, terrainCells, 1, img.Data)
	for i := range white.Pix {
		white.Pix[i] = float32(d.NormFloat64() * 2 * math.SqrtPi * sigma)
	}
	return white.BlurWith(sigma, img.Wrap)
}

// TerrainOf makes a terrain of a square height map, in which brighter is higher. Its darkest and
// brightest values become 0 and 1. A map of 8 bits shows its steps unless it is blurred first.
func TerrainOf(name string, heights *img.Image) (*Terrain, error) {
	if err := heights.Check(); err != nil {
		return nil, fmt.Errorf("terrain %s: %w", name, err)
	}
	if heights.Width != heights.Height || heights.Width < 2 || heights.Width > maxTerrainCells {
		return nil, fmt.Errorf("terrain %s is %d × %d pixels, but must be square, with a side of 2 to %d", name, heights.Width, heights.Height, maxTerrainCells)
	}
	grey := heights.Grey()
	return newTerrain(name, grey, func() *img.Image { return grey }), nil
}

// Name returns the name under which the terrain appears in a table of factors.
func (t *Terrain) Name() string { return t.name }

func (t *Terrain) String() string { return "terrain " + t.name }

// Digest identifies the terrain's name and content.
func (t *Terrain) Digest() string { return t.digest() }

// Heights returns the height map. Its top is towards −z, and its right towards +x.
func (t *Terrain) Heights() *img.Image {
	field := t.field()
	heights := img.New(field.side, field.side, 1, img.Data)
	for i, node := range field.nodes {
		heights.Pix[i] = node.height
	}
	return heights
}

func (t *Terrain) check() error {
	if t == nil || t.field == nil {
		return errors.New("the sheet has no terrain: give one, such as render.Bumps(1, 0.8)")
	}
	return nil
}

// A heightField is a grid whose outer nodes lie on the sheet's edges. Row 0 is at −z.
type heightField struct {
	side     int
	nodes    []heightNode
	steepest float32 // a bound on the slope anywhere
}

// A heightNode has a height from 0 to 1, and its slopes per centimetre.
type heightNode struct{ height, slopeX, slopeZ float32 }

func newHeightField(heights *img.Image) *heightField {
	side, low := heights.Width, float64(slices.Min(heights.Pix))
	span := max(float64(slices.Max(heights.Pix))-low, 1e-30)
	f := &heightField{side: side, nodes: make([]heightNode, side*side)}
	for i, h := range heights.Pix {
		f.nodes[i].height = float32((float64(h) - low) / span)
	}
	perCentimeter := float32(side-1) / SheetWidth
	at := func(x, z int) float32 { return f.nodes[z*side+x].height }
	for z := range side {
		back, front := max(z-1, 0), min(z+1, side-1)
		for x := range side {
			left, right := max(x-1, 0), min(x+1, side-1)
			node := &f.nodes[z*side+x]
			node.slopeX = (at(right, z) - at(left, z)) * perCentimeter / float32(right-left)
			node.slopeZ = (at(x, front) - at(x, back)) * perCentimeter / float32(front-back)
			across := max(abs(at(right, z)-node.height), abs(at(right, front)-at(x, front)))
			down := max(abs(at(x, front)-node.height), abs(at(right, front)-at(right, z)))
			f.steepest = max(f.steepest, sqrt(across*across+down*down)*perCentimeter)
		}
	}
	return f
}

// at interpolates at a place in centimetres from the middle. Beyond the edge it gives the edge.
func (f *heightField) at(x, z float32) heightNode {
	last := float32(f.side - 1)
	u, v := clamp((x*(1.0/SheetWidth)+0.5)*last, 0, last), clamp((z*(1.0/SheetWidth)+0.5)*last, 0, last)
	column, row := min(int(u), f.side-2), min(int(v), f.side-2)
	u, v = u-float32(column), v-float32(row)
	back, front := f.nodes[row*f.side+column:][:2], f.nodes[(row+1)*f.side+column:][:2]
	d := u * v
	b, c := u-d, v-d
	a := 1 - u - c
	return heightNode{
		a*back[0].height + b*back[1].height + c*front[0].height + d*front[1].height,
		a*back[0].slopeX + b*back[1].slopeX + c*front[0].slopeX + d*front[1].slopeX,
		a*back[0].slopeZ + b*back[1].slopeZ + c*front[0].slopeZ + d*front[1].slopeZ,
	}
}
