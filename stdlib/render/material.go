package render

import (
	"errors"
	"fmt"
)

// A Model is a shape of highlight.
type Model string

// The models, as described on [GGX] and [Ward].
const (
	GGXModel  Model = "ggx"
	WardModel Model = "ward"
)

// A Material is a Lambertian part plus a specular part. Its colours are linear reflectances, whose
// sum must not pass 1. The zero Material is a glossy grey.
type Material struct {
	Diffuse, Specular Color
	// Roughness is the model's alpha, from 0 to 1: about the slope of the tiny facets. Below 0.001
	// the specular part is a perfect mirror. Under a [Lamp], which has no size, it is at least 0.01.
	Roughness float64
	Model     Model // "" means GGX
	// Fresnel makes the specular part rise to white at grazing angles, by (1 − cos)⁵ (Schlick 1994),
	// and takes that share of the light from the diffuse part, both on its way in and on its way out.
	Fresnel bool
	// Layered traces each part on a white object that has that part alone, and colours the result
	// afterwards, as Prokott et al. (2021) do. The passes can then be reweighted exactly.
	Layered bool
}

// Mirror returns a perfect white mirror.
func Mirror() Material { return GGX(Color{}, Grey(1), 0) }

// Lambertian returns a matte material, equally bright from every side.
func Lambertian(albedo Color) Material { return GGX(albedo, Color{}, 0) }

// Ward returns the material of Radiance and of much research on gloss. With δ the angle between the
// normal and the half vector, and θi and θo those of the light and the eye from the normal,
//
//	f = diffuse/π + specular × exp(−tan²δ / α²) / (4π α² √(cos θi cos θo)).
//
// It is meant for a roughness α of up to about 0.2.
//
// Reference: Ward (1992), Computer Graphics 26(2), 265–272.
func Ward(diffuse, specular Color, roughness float64) Material {
	return Material{Diffuse: diffuse, Specular: specular, Roughness: roughness, Model: WardModel}
}

// GGX returns the material of most modern renderers, whose highlights have long tails:
//
//	f = diffuse/π + specular × D G(θi) G(θo) / (4 cos θi cos θo),
//	D = α² / (π (α² cos²δ + sin²δ)²),  G(θ) = 2 / (1 + √(1 + α² tan²θ)).
//
// Light that would meet a second facet is lost, which darkens a very rough surface. Blender's and
// Unity's roughness is √α.
//
// Reference: Walter, Marschner, Li & Torrance (2007), Eurographics Symposium on Rendering, 195–206.
func GGX(diffuse, specular Color, roughness float64) Material {
	return Material{Diffuse: diffuse, Specular: specular, Roughness: roughness, Model: GGXModel}
}

func (m Material) check() error {
	if m.Model != "" && m.Model != GGXModel && m.Model != WardModel {
		return fmt.Errorf("there is no model named %q; the models are %q and %q", m.Model, GGXModel, WardModel)
	}
	err := errors.Join(m.Diffuse.inRange("the diffuse reflectance", 1), m.Specular.inRange("the specular reflectance", 1),
		inRange("the roughness", m.Roughness, 0, 1))
	if sum := m.Diffuse.add(m.Specular); err == nil && sum.brightest() > 1+1e-6 {
		return fmt.Errorf("the diffuse and specular reflectances add up to %v, but no surface reflects more than 1", sum)
	}
	return err
}

func (a Color) brightest() float32 { return max(a.R, a.G, a.B) }

// A coating is a material made ready for tracing.
type coating struct {
	diffuse, specular Color
	lobe              lobe
	fresnel           bool
	// diffuseChance is how often a path that cannot follow both parts follows the diffuse one.
	diffuseChance float32
	// afterDiffuse and afterSpecular are what the object is made of for the rest of a path.
	afterDiffuse, afterSpecular *coating
}

func (m Material) coating(leastRoughness float64) *coating {
	if m == (Material{}) {
		m = GGX(Grey(0.5), Grey(0.1), 0.03)
	}
	c := &coating{diffuse: m.Diffuse, specular: m.Specular, fresnel: m.Fresnel}
	if roughness := max(m.Roughness, leastRoughness); roughness >= 0.001 {
		c.lobe = lobe{float32(roughness), m.Model == WardModel}
	}
	diffuse, specular := m.Diffuse.brightest(), m.Specular.brightest()
	if m.Fresnel {
		specular = max(specular, 0.1)
	}
	if c.diffuseChance = 1; specular > 0 {
		c.diffuseChance = diffuse / (diffuse + specular)
	}
	if diffuse > 0 && specular > 0 {
		c.diffuseChance = clamp(c.diffuseChance, 0.1, 0.9)
	}
	c.afterDiffuse, c.afterSpecular = c, c
	if m.Layered {
		c.afterDiffuse = Lambertian(Grey(1)).coating(0)
		c.afterSpecular = Material{Specular: Grey(1), Roughness: m.Roughness, Model: m.Model}.coating(leastRoughness)
	}
	return c
}

// specularAt gives the specular reflectance for light that meets a facet at an angle of that cosine.
func (c *coating) specularAt(cosine float32) Color {
	if !c.fresnel {
		return c.specular
	}
	return c.specular.mix(Color{1, 1, 1}, fifthPower(1-clamp(cosine, 0, 1)))
}

// admitted gives the share of light at an angle of that cosine that reaches the diffuse part.
func (c *coating) admitted(cosine float32) float32 {
	if !c.fresnel {
		return 1
	}
	return 1 - fifthPower(1-abs(cosine))
}
