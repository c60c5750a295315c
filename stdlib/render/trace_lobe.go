package render

import "math"

// A lobe is the spread of a white specular reflection. With no roughness it is a mirror, which has
// no value or density.
type lobe struct {
	roughness float32
	ward      bool
}

// grazing is the least cosine that is divided by.
const grazing = 1e-4

// evaluate gives the reflectance function times the light's cosine, the density with which sample
// draws that light, and the cosine at which it meets the facets that mirror it.
func (l lobe) evaluate(normal, toEye, toLight Vector) (value, density, facing float32) {
	lightCosine, eyeCosine := normal.dot(toLight), clamp(normal.dot(toEye), grazing, 1)
	if lightCosine <= grazing {
		return 0, 0, 0
	}
	half := toEye.add(toLight).unit()
	// The sine comes from a cross product, since 1 − cos² is lost to rounding in a sharp lobe.
	tilt, cosine, facing := normal.cross(half), normal.dot(half), half.dot(toLight)
	sineSquared, alphaSquared := tilt.dot(tilt), l.roughness*l.roughness
	if l.ward {
		exponent := sineSquared / (cosine * cosine * alphaSquared)
		if exponent > 40 {
			return 0, 0, facing
		}
		peak := float32(math.Exp(float64(-exponent))) / (4 * math.Pi * alphaSquared)
		return peak * sqrt(lightCosine/eyeCosine), peak / (cosine * cosine * cosine * facing), facing
	}
	falloff := alphaSquared*cosine*cosine + sineSquared
	density = alphaSquared / (2 * math.Pi * falloff * falloff * (eyeCosine + l.slant(eyeCosine)))
	return density * 2 * lightCosine / (lightCosine + l.slant(lightCosine)), density, facing
}

// slant is cos θ √(1 + α² tan²θ).
func (l lobe) slant(cosine float32) float32 {
	alphaSquared := l.roughness * l.roughness
	return sqrt(alphaSquared + (1-alphaSquared)*cosine*cosine)
}

// sample draws a direction of light from two uniform numbers. For GGX it mirrors the eye in a facet
// that the eye can see (Dupuy & Benyoub 2023).
func (l lobe) sample(normal, toEye Vector, u, v float32) Vector {
	var frame basis
	frame.surround(normal)
	x, y := onCircle(v)
	if l.ward {
		slope := l.roughness * sqrt(-float32(math.Log(float64(1-u))))
		return toEye.mirror(frame.apply(Vector{slope * x, slope * y, 1}).unit())
	}
	squeeze := Vector{l.roughness, l.roughness, 1}
	eye := frame.undo(toEye).times(squeeze).unit()
	height := (1 - u) * (1 + eye.Z)
	z := height - eye.Z
	radius := sqrt(positive(1 - z*z))
	return toEye.mirror(frame.apply(Vector{radius*x + eye.X, radius*y + eye.Y, height + 1e-9}.times(squeeze)).unit())
}

// sampleCosine draws a direction with the density cosine/π.
func sampleCosine(normal Vector, u, v float32) (direction Vector, cosine float32) {
	var frame basis
	frame.surround(normal)
	x, y := onCircle(v)
	radius, cosine := sqrt(u), sqrt(1-u)
	return frame.apply(Vector{radius * x, radius * y, cosine}), cosine
}

// onCircle goes once round the unit circle as share goes from 0 to 1. It doubles half the angle,
// for which short series are good to 1e-6.
func onCircle(share float32) (x, y float32) {
	half := (share - 0.5) * math.Pi
	s := half * half
	sin := half * (0.99999998 + s*(-0.16666648+s*(0.0083328998+s*(-0.00019800897+s*2.5904885e-6))))
	cos := 0.99999995 + s*(-0.49999905+s*(0.041663585+s*(-0.0013853704+s*2.3153932e-5)))
	return cos*cos - sin*sin, 2 * sin * cos
}
