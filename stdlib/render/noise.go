package render

// noise is gradient noise (Perlin 2002): smooth, zero on average, within about ±1, and with
// features about one unit across.
func noise(p Vector, seed uint32) float32 {
	ix, x := split(p.X)
	iy, y := split(p.Y)
	iz, z := split(p.Z)
	const strideX, strideY, strideZ = 0x8da6b343, 0xd8163841, 0xcb1ab31f
	h := ix*strideX + iy*strideY + iz*strideZ + seed*0x9e3779b9
	u, v, w := fade(x), fade(y), fade(z)
	near := lerp(lerp(slope(h, x, y, z), slope(h+strideX, x-1, y, z), u),
		lerp(slope(h+strideY, x, y-1, z), slope(h+strideX+strideY, x-1, y-1, z), u), v)
	h += strideZ
	far := lerp(lerp(slope(h, x, y, z-1), slope(h+strideX, x-1, y, z-1), u),
		lerp(slope(h+strideY, x, y-1, z-1), slope(h+strideX+strideY, x-1, y-1, z-1), u), v)
	return lerp(near, far, w)
}

// fractalNoise adds octaves of noise, each twice as fine and half as strong as the last.
func fractalNoise(p Vector, octaves int, seed uint32) float32 {
	var sum float32
	strength := float32(1)
	for octave := range uint32(octaves) {
		sum += strength * noise(p, seed+octave*101)
		p, strength = p.scale(2), strength/2
	}
	return sum
}

func split(x float32) (whole uint32, fraction float32) {
	i := int32(x)
	if float32(i) > x {
		i--
	}
	return uint32(i), x - float32(i)
}

func fade(t float32) float32 { return t * t * t * (t*(t*6-15) + 10) }

func lerp(a, b, t float32) float32 { return a + (b-a)*t }

// gradients are the edges of a cube, four of them twice.
var gradients = [16]Vector{
	{1, 1, 0}, {-1, 1, 0}, {1, -1, 0}, {-1, -1, 0}, {1, 0, 1}, {-1, 0, 1}, {1, 0, -1}, {-1, 0, -1},
	{0, 1, 1}, {0, -1, 1}, {0, 1, -1}, {0, -1, -1}, {1, 1, 0}, {-1, 1, 0}, {0, -1, 1}, {0, -1, -1},
}

func slope(corner uint32, x, y, z float32) float32 {
	g := &gradients[(corner^corner>>15)*0x2c1b3c6d>>28]
	return g.X*x + g.Y*y + g.Z*z
}
