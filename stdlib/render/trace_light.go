package render

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/img"
)

// A beam is one of the equally likely directions from which a light is sampled.
type beam struct {
	direction Vector
	light     Color   // radiance over the true density
	density   float32 // as densityOf gives it
	wideShare float32 // what the ambient map leaves to it
}

// A probeSampler is a light made ready for tracing. Its beams cover only what is brighter than the
// mean, which leaves the rest to the rays that surfaces scatter (Karlík et al. 2019).
type probeSampler struct {
	panorama *img.Image // nil for a lamp
	// beams follow a Hilbert curve, so that evenly spread indices give evenly spread directions.
	beams               []beam
	threshold, perLight float32
	glare               *glareMap
	ambient             *ambientMap
	irradiance          *irradianceMap
}

// beamCount makes a lobe hold thousands of beams wherever they are given any weight in it.
const beamCount = 1 << 13

func lampSampler(lamp Lamp) *probeSampler {
	return &probeSampler{beams: []beam{{lamp.direction(), lamp.light().scale(math.Pi), math.MaxFloat32, 1}}}
}

func newProbeSampler(panorama *img.Image) *probeSampler {
	s := &probeSampler{panorama: panorama, threshold: meanOverSphere(panorama).luminance(), glare: newGlareMap(panorama)}
	s.placeBeams()
	s.ambient = newAmbientMap(func(direction Vector) Color { return s.scattered(direction, wideDensity) })
	s.irradiance = newIrradianceMap(s.ambient, s.beams)
	return s
}

// scattered gives the share of the light from a direction that is left to a ray of that density.
func (s *probeSampler) scattered(direction Vector, density float32) Color {
	radiance := lookUp(s.panorama, direction)
	return radiance.scale(shareOf(density, s.densityOf(radiance)))
}

func (s *probeSampler) placeBeams() {
	panorama := s.panorama
	width, height := panorama.Width, panorama.Height
	solidAngles := make([]float64, height)
	for y := range solidAngles {
		solidAngles[y] = (math.Cos(math.Pi*float64(y)/float64(height)) - math.Cos(math.Pi*float64(y+1)/float64(height))) * 2 * math.Pi / float64(width)
	}
	excess := func(x, y int) float64 {
		return solidAngles[y] * float64(max(colorAt(panorama.Pix, y*width+x).luminance()-s.threshold, 0))
	}
	var total float64
	for i := range width * height {
		total += excess(i%width, i/width)
	}
	if total <= 1e-3*float64(s.threshold) || total < 1e-30 {
		return
	}
	s.perLight = float32(1 / total)
	// A beam is placed round its pixel with the weights of bilinear interpolation, so its density is
	// an interpolation too.
	densityAt := func(x, y float64) float64 {
		left, top := math.Floor(x-0.5), math.Floor(y-0.5)
		across, down := x-0.5-left, y-0.5-top
		row := func(y int) float64 {
			y = min(max(y, 0), height-1)
			return (1-across)*excess((int(left)+width)%width, y) + across*excess((int(left)+1)%width, y)
		}
		perPixel := ((1-down)*row(int(top)) + down*row(int(top)+1)) / total
		return perPixel * float64(width*height) / (2 * math.Pi * math.Pi * math.Sin(math.Pi*y/float64(height)))
	}
	var passed float64
	hilbert(width, height, func(column, row int) {
		for passed += excess(column, row) / total * beamCount; float64(len(s.beams))+0.5 < passed; {
			n := float64(len(s.beams) + 1)
			x := math.Mod(float64(column+width)+0.5+tent(n*0.7548776662466927), float64(width))
			y := float64(height) - math.Abs(float64(height)-math.Abs(float64(row)+0.5+tent(n*0.5698402909980532)))
			direction := panoramaDirection(x/float64(width), y/float64(height))
			radiance := lookUp(panorama, direction)
			density := s.densityOf(radiance)
			s.beams = append(s.beams, beam{direction, radiance.scale(float32(1 / densityAt(x, y))), density, shareOf(density, wideDensity)})
		}
	})
}

// densityOf is close to the density of beams in a direction of that radiance. It only decides how
// the light is shared between beams and scattered rays, so it need not be exact.
func (s *probeSampler) densityOf(radiance Color) float32 {
	excess := radiance.luminance() - s.threshold
	return (excess + abs(excess)) * 0.5 * s.perLight
}

// tent turns the fraction of a number, if that is uniform, into a triangular spread from −1 to 1.
func tent(number float64) float64 {
	_, u := math.Modf(number)
	return math.Copysign(1-math.Sqrt(1-math.Abs(2*u-1)), u-0.5)
}

// hilbert visits every cell of a grid, nearly always stepping to a neighbour.
func hilbert(width, height int, visit func(x, y int)) {
	// A square is entered at the cell x, y, and left at the far end of its side along ax, ay.
	var square func(side, x, y, ax, ay, bx, by int)
	square = func(side, x, y, ax, ay, bx, by int) {
		last, half := side-1, side/2
		switch {
		case min(x, x+last*(ax+bx)) >= width || min(y, y+last*(ay+by)) >= height:
		case side == 1:
			visit(x, y)
		default:
			square(half, x, y, bx, by, ax, ay)
			square(half, x+half*bx, y+half*by, ax, ay, bx, by)
			square(half, x+half*(ax+bx), y+half*(ay+by), ax, ay, bx, by)
			square(half, x+last*ax+(half-1)*bx, y+last*ay+(half-1)*by, -bx, -by, -ax, -ay)
		}
	}
	side := 1
	for side < max(width, height) {
		side *= 2
	}
	square(side, 0, 0, 1, 0, 0, 1)
}
