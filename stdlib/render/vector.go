package render

import "math"

// A Vector is a point or a direction. The y axis points up.
type Vector struct{ X, Y, Z float32 }

func (a Vector) add(b Vector) Vector    { return Vector{a.X + b.X, a.Y + b.Y, a.Z + b.Z} }
func (a Vector) sub(b Vector) Vector    { return Vector{a.X - b.X, a.Y - b.Y, a.Z - b.Z} }
func (a Vector) scale(s float32) Vector { return Vector{a.X * s, a.Y * s, a.Z * s} }
func (a Vector) dot(b Vector) float32   { return a.X*b.X + a.Y*b.Y + a.Z*b.Z }
func (a Vector) length() float32        { return sqrt(a.dot(a)) }
func (a Vector) unit() Vector           { return a.scale(1 / a.length()) }

func (a Vector) cross(b Vector) Vector {
	return Vector{a.Y*b.Z - a.Z*b.Y, a.Z*b.X - a.X*b.Z, a.X*b.Y - a.Y*b.X}
}

// mirror reflects a about the unit vector normal.
func (a Vector) mirror(normal Vector) Vector { return normal.scale(2 * a.dot(normal)).sub(a) }

// A Color is a reflectance or an amount of light.
type Color struct{ R, G, B float32 }

// RGB returns the colour with those channels.
func RGB(red, green, blue float64) Color { return Color{float32(red), float32(green), float32(blue)} }

// Grey returns the colour with one value in all channels.
func Grey(value float64) Color { return RGB(value, value, value) }

func (a Color) add(b Color) Color     { return Color{a.R + b.R, a.G + b.G, a.B + b.B} }
func (a Color) mul(b Color) Color     { return Color{a.R * b.R, a.G * b.G, a.B * b.B} }
func (a Color) scale(s float32) Color { return Color{a.R * s, a.G * s, a.B * s} }
func (a Color) luminance() float32    { return 0.2126*a.R + 0.7152*a.G + 0.0722*a.B }

func (a Color) mix(b Color, t float32) Color {
	return Color{a.R + (b.R-a.R)*t, a.G + (b.G-a.G)*t, a.B + (b.B-a.B)*t}
}

func colorAt(pix []float32, index int) Color {
	p := pix[3*index : 3*index+3 : 3*index+3]
	return Color{p[0], p[1], p[2]}
}

func (a Color) store(pix []float32, index int) {
	p := pix[3*index : 3*index+3 : 3*index+3]
	p[0], p[1], p[2] = a.R, a.G, a.B
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

func clamp(x, low, high float32) float32 {
	if x > high {
		return high
	}
	if x > low {
		return x
	}
	return low
}

// sinCos takes degrees.
func sinCos(degrees float64) (sin, cos float32) {
	s, c := math.Sincos(degrees * math.Pi / 180)
	return float32(s), float32(c)
}
