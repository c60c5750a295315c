package render

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/img"
)

// A standardShader is the Standard shader of Unity 2018.2, specular setup, for one material and light.
type standardShader struct {
	linear                bool
	diffuse               Color
	specular, grazing     float32
	perceptual, roughness float32

	toLamp    Vector
	lampLight Color

	ambient, sharper, softer *cubeMap // nil under a lamp
	softness, reduction      float32
}

func mipLevel(perceptual float32) float32 { return 6 * perceptual * (1.7 - 0.7*perceptual) }

func newStandardShader(s *Sheet) *standardShader {
	albedo, specular, smoothness := s.Color, float32(s.Specular), float32(s.Smoothness)
	if s.Linear {
		albedo, specular = Color{img.DecodeSRGB(albedo.R), img.DecodeSRGB(albedo.G), img.DecodeSRGB(albedo.B)}, img.DecodeSRGB(specular)
	}
	perceptual := 1 - smoothness
	roughness := max(perceptual*perceptual, 0.002)
	shader := &standardShader{
		linear: s.Linear, diffuse: albedo.scale(1 - specular), specular: specular, grazing: min(1, smoothness+specular),
		perceptual: perceptual, roughness: roughness,
	}
	if lamp, ok := lampOf(s.Light); ok {
		shader.toLamp, shader.lampLight = lamp.direction(), lamp.light()
		return shader
	}
	environment := s.Light.(*Probe).cube()
	maps := &environment.gamma
	shader.reduction = 1 - 0.28*roughness*perceptual
	if s.Linear {
		maps, shader.reduction = &environment.linear, 1/(roughness*roughness+1)
	}
	level := mipLevel(perceptual)
	sharper := min(int(level), mipLevels-2)
	shader.ambient, shader.sharper, shader.softer = &maps.ambient, &maps.reflections[sharper], &maps.reflections[sharper+1]
	shader.softness = level - float32(sharper)
	return shader
}

func (s *standardShader) shade(normal, toEye Vector) (diffuse, specular Color) {
	nv := abs(normal.dot(toEye))
	if s.ambient == nil {
		return s.underLamp(normal, toEye, nv)
	}
	mirrored := cubePlaceOf(toEye.mirror(normal))
	reflected := s.sharper.at(mirrored).mix(s.softer.at(mirrored), s.softness)
	return s.diffuse.mul(s.ambient.at(cubePlaceOf(normal))), reflected.scale(s.reduction * lerp(s.specular, s.grazing, fifthPower(1-nv)))
}

func (s *standardShader) underLamp(normal, toEye Vector, nv float32) (diffuse, specular Color) {
	nl := normal.dot(s.toLamp)
	if nl <= 0 {
		return Color{}, Color{}
	}
	half := s.toLamp.add(toEye)
	half = half.scale(1 / max(half.length(), 1e-3))
	lh := clamp(s.toLamp.dot(half), 0, 1)
	edge := 2*s.perceptual*lh*lh - 0.5
	diffuse = s.diffuse.mul(s.lampLight).scale(nl * (1 + edge*fifthPower(1-nl)) * (1 + edge*fifthPower(1-nv)))
	if s.specular == 0 {
		return diffuse, Color{}
	}
	a := s.roughness
	// 1 − nh², as a cross product: the difference would be lost to rounding in a sharp highlight.
	tilt := normal.cross(half)
	falloff := tilt.dot(tilt)*(1-a*a) + a*a
	distribution := a * a / (math.Pi * (falloff*falloff + 1e-7))
	visibility := 0.5 / (nl*(nv*(1-a)+a) + nv*(nl*(1-a)+a) + 1e-5)
	lobe := math.Pi * distribution * visibility
	if !s.linear {
		lobe = sqrt(max(lobe, 1e-4))
	}
	return diffuse, s.lampLight.scale(lobe * nl * lerp(s.specular, 1, fifthPower(1-lh)))
}

func fifthPower(x float32) float32 { return x * x * (x * x) * x }
