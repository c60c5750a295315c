package render

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/img"
)

// panoramaDirection gives the direction of a place in a panorama, with u across and v down, both
// from 0 to 1. The middle looks along −z, with +x to its right.
func panoramaDirection(u, v float64) Vector {
	sinAzimuth, cosAzimuth := math.Sincos(2 * math.Pi * (u - 0.5))
	sinPolar, cosPolar := math.Sincos(math.Pi * v)
	return Vector{float32(sinPolar * sinAzimuth), float32(cosPolar), float32(-sinPolar * cosAzimuth)}
}

// panoramaPlace undoes panoramaDirection, for a direction of any length.
func panoramaPlace(d Vector) (u, v float32) {
	return 0.5 + atan2(d.X, -d.Z)/(2*math.Pi), atan2(sqrt(d.X*d.X+d.Z*d.Z), d.Y) / math.Pi
}

// atan2 is within 2e-6 of math.Atan2, and several times quicker.
func atan2(y, x float32) float32 {
	small, large := abs(y), abs(x)
	steep := small > large
	if steep {
		small, large = large, small
	}
	t := small / (large + 1e-30)
	s := t * t
	angle := t * (0.99997726 + s*(-0.33262347+s*(0.19354346+s*(-0.11643287+s*(0.05265332-s*0.01172120)))))
	if steep {
		angle = math.Pi/2 - angle
	}
	if x < 0 {
		angle = math.Pi - angle
	}
	if y < 0 {
		return -angle
	}
	return angle
}

// lookUp interpolates a panorama between its four nearest pixels.
func lookUp(panorama *img.Image, direction Vector) Color {
	u, v := panoramaPlace(direction)
	width, height := panorama.Width, panorama.Height
	x, y := clamp(u, 0, 1)*float32(width)+0.5, clamp(v, 0, 1)*float32(height)+0.5
	right, below := int(x), int(y)
	across, down := x-float32(right), y-float32(below)
	left, above := right-1, max(below-1, 0)*width
	if left < 0 || right >= width {
		left, right = width-1, 0
	}
	below = min(below, height-1) * width
	pix := panorama.Pix
	return colorAt(pix, above+left).mix(colorAt(pix, above+right), across).
		mix(colorAt(pix, below+left).mix(colorAt(pix, below+right), across), down)
}
