package render

import (
	"fmt"
	"math"
	"sync"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/sheen-lab/sheen/stdlib/internal/fingerprint"
	"github.com/sheen-lab/sheen/stdlib/render/internal/surface"
)

// Sphere returns a ball whose outline is within 0.01% of a circle, with exact normals.
func Sphere() *Mesh { return sphere() }

var sphere = sync.OnceValue(func() *Mesh {
	var c clay
	c.patch(256, 128, onSphere)
	c.Normals = c.Positions
	for _, face := range c.Faces {
		for i := range face {
			face[i].Normal = face[i].Position
		}
	}
	shape := c.fire()
	return &Mesh{"sphere", func() string { return fingerprint.Of("sphere") }, func() *geometry { return shape }}
})

var shapeKinds = [...]struct {
	name  string
	shape func(*clay)
}{
	{"blob", (*clay).blob}, {"knot", (*clay).knot}, {"vase", (*clay).vase}, {"superquadric", (*clay).superquadric},
	{"creature", (*clay).creature}, {"ring", (*clay).ring}, {"shell", (*clay).shell}, {"assembly", (*clay).assembly},
}

// Shape returns a made-up object of some thousands of triangles. Seeds give, in turn, a lumpy blob,
// a knot, a vase, a twisted superquadric, a creature with limbs, a ring, a shell and an assembly of
// parts. It takes memory only while it is in use, so a world may have any number of them.
func Shape(seed int) *Mesh {
	kind := shapeKinds[uint(seed)%uint(len(shapeKinds))]
	name := fmt.Sprint(kind.name, " ", seed)
	return &Mesh{name, func() string { return fingerprint.Of(name) }, whileInUse(func() *geometry {
		c := clay{dice: dice{stream("shape", seed, 0)}}
		kind.shape(&c)
		return c.fire()
	})}
}

// Shapes returns that many of [Shape], with seeds from firstSeed up.
func Shapes(count, firstSeed int) []*Mesh {
	if err := inRange("the number of shapes", float64(count), 0, 1e7); err != nil {
		panic(err)
	}
	shapes := make([]*Mesh, count)
	for i := range shapes {
		shapes[i] = Shape(firstSeed + i)
	}
	return shapes
}

// clay is a shape in the making. Its parts may pass through each other.
type clay struct {
	surface.Model
	dice
}

func (c *clay) fire() *geometry {
	triangles, err := c.Triangles()
	if err != nil {
		panic(err) // every kind of shape has area
	}
	return newGeometry(triangles)
}

// patch adds a surface that closes on itself as around goes from 0 to 360 degrees, while along goes
// from 0 to 1.
func (c *clay) patch(columns, rows int, at func(around, along float64) Vector) {
	first := len(c.Positions)
	for row := range rows + 1 {
		for column := range columns {
			p := at(360*float64(column)/float64(columns), float64(row)/float64(rows))
			c.Positions = append(c.Positions, r3.Vec{X: float64(p.X), Y: float64(p.Y), Z: float64(p.Z)})
		}
	}
	corner := func(column, row int) surface.Corner {
		return surface.Corner{Position: int32(first + row*columns + column%columns), Normal: surface.NoNormal}
	}
	corners := make([]surface.Corner, 0, 6*columns*rows)
	for row := range rows {
		for column := range columns {
			near, far := corner(column, row), corner(column+1, row+1)
			corners = append(corners, near, corner(column+1, row), far, near, far, corner(column, row+1))
		}
	}
	for ; len(corners) > 0; corners = corners[3:] {
		c.Faces = append(c.Faces, corners[:3])
	}
}

func onSphere(around, along float64) Vector { return panoramaDirection(around/360, along) }

// tube sweeps an outline, given in the plane across the path, along a path that never points along
// the axis.
func (c *clay) tube(columns, rows int, axis Vector, path func(along float64) Vector, outline func(around, along float64) (x, y float32)) {
	var center, side, up Vector
	c.patch(columns, rows, func(around, along float64) Vector {
		if around == 0 {
			const step = 1e-3
			forward := path(along + step).sub(path(along - step)).unit()
			center, side = path(along), forward.cross(axis).unit()
			up = side.cross(forward)
		}
		x, y := outline(around, along)
		return center.add(side.scale(x)).add(up.scale(y))
	})
}

// limb adds a rounded tube that starts at from, bends towards via, and ends at to.
func (c *clay) limb(from, via, to Vector, startRadius, endRadius float32) {
	// Rows crowd towards the ends, where the tube closes.
	eased := func(along float64) float32 { return float32(along * along * (3 - 2*along)) }
	axis := via.sub(from).cross(to.sub(via))
	c.tube(14, 20, axis, func(along float64) Vector {
		t := 0.9*eased(along) + 0.1*float32(along)
		return from.scale((1 - t) * (1 - t)).add(via.scale(2 * t * (1 - t))).add(to.scale(t * t))
	}, func(around, along float64) (x, y float32) {
		t := eased(along)
		return circle(around, lerp(startRadius, endRadius, t)*sqrt(1-raised(abs(2*t-1), 8)))
	})
}

func circle(degrees float64, radius float32) (x, y float32) {
	sin, cos := sinCos(degrees)
	return radius * cos, radius * sin
}

func sine(degrees float64) float32 { return float32(math.Sin(degrees * math.Pi / 180)) }

func raised(base, exponent float32) float32 {
	return float32(math.Pow(float64(base), float64(exponent)))
}

// boxy is a length by which a circle becomes a superellipse. Its exponent is 1 for a diamond,
// 2 for a circle, and large for a square.
func boxy(x, y, exponent float32) float32 {
	return raised(raised(abs(x), exponent)+raised(abs(y), exponent), 1/exponent)
}

// solid moves a point of the unit sphere to a superellipsoid with those exponents.
func solid(p Vector, level, upright float32) Vector {
	return p.scale(1 / boxy(boxy(p.X, p.Z, level), p.Y, upright))
}

func (c *clay) anyDirection() Vector {
	return Vector{float32(c.NormFloat64()), float32(c.NormFloat64()), float32(c.NormFloat64())}.unit()
}

func (c *clay) anySize(low, high float32) Vector {
	return Vector{c.between(low, high), c.between(low, high), c.between(low, high)}
}

func (c *clay) anyTurn() *basis { return turned(360*c.Float64(), 180*c.Float64(), 360*c.Float64()) }
