package render

import (
	"math"
	"math/rand/v2"
	"testing"
)

func wantClose(t *testing.T, what string, got float32, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance) {
		t.Errorf("%s is %g, want %g ± %g", what, got, want, tolerance)
	}
}

func anyDirection(random *rand.Rand) Vector {
	return Vector{float32(random.NormFloat64()), float32(random.NormFloat64()), float32(random.NormFloat64())}.unit()
}

// The values follow from the source of Unity's built-in shaders, 2018.2.
func TestStandardShaderUnderALamp(t *testing.T) {
	wantClose(t, "the mip level", mipLevel(1-0.3), 5.082, 1e-5)
	wantClose(t, "the mip level", mipLevel(1-0.85), 1.4355, 1e-5)
	for _, c := range []struct {
		elevation         float64
		linear            bool
		diffuse, specular float64
	}{{90, false, 0.4, 0.4}, {90, true, 0.4, 0.8}, {30, false, 0.20156, 0.05615}, {30, true, 0.20156, 0.03152}, {-10, false, 0, 0}} {
		shader := newStandardShader(&Sheet{Color: Grey(0.5), Specular: 0.2, Smoothness: 0.5, Light: Lamp{Elevation: c.elevation, Azimuth: 70}})
		shader.linear = c.linear
		diffuse, specular := shader.shade(Vector{Y: 1}, Vector{Y: 1})
		wantClose(t, "diffuse", diffuse.G, c.diffuse, 1e-5)
		wantClose(t, "specular", specular.G, c.specular, 5e-5)
	}
}

func TestStandardShaderUnderEvenLight(t *testing.T) {
	const albedo, reflectance, light = 0.6, 0.3, 0.4
	probe := UniformProbe(Grey(light))
	decode := func(v float64) float64 { return math.Pow((v+0.055)/1.055, 2.4) }
	for _, smoothness := range []float64{0, 0.3, 0.85, 1} {
		for _, linear := range []bool{false, true} {
			p := 1 - smoothness
			a := max(p*p, 0.002)
			base, c, environment, k := albedo, reflectance, 1.055*math.Pow(light, 1/2.4)-0.055, 1-0.28*a*p
			if linear {
				base, c, environment, k = decode(albedo), decode(reflectance), light, 1/(a*a+1)
			}
			shader := newStandardShader(&Sheet{Color: Grey(albedo), Specular: reflectance, Smoothness: smoothness, Light: probe, Linear: linear})
			diffuse, specular := shader.shade(Vector{Y: 1}, Vector{0.96, 0.28, 0})
			wantClose(t, "diffuse", diffuse.R, base*(1-c)*environment, 5e-4)
			wantClose(t, "specular", specular.B, k*environment*(c+(min(1, smoothness+c)-c)*math.Pow(0.72, 5)), 1e-4)
		}
	}
}

func TestCubePlacesRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		d := anyDirection(random)
		wantClose(t, "the cube's error", cubePlaceOf(d).direction().sub(d).length(), 0, 1e-6)
		u, v := panoramaPlace(d)
		wantClose(t, "the panorama's error", panoramaDirection(float64(u), float64(v)).sub(d).length(), 0, 1e-5)
	}
}

// Each level is compared with a plain sum over every pixel of the panorama.
func TestPrefilterAgreesWithDirectSums(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, probe := range []*Probe{Outdoor(3), Indoor(2)} {
		panorama, maps := probe.panorama(), &probe.cube().linear
		directions := make([]Vector, panorama.Width*panorama.Height)
		for i := range directions {
			directions[i] = panoramaDirection((float64(i%panorama.Width)+0.5)/float64(panorama.Width), (float64(i/panorama.Width)+0.5)/float64(panorama.Height))
		}
		average := func(n Vector, weight func(cosine float64) float64) (sum, weights float64) {
			for i, d := range directions {
				w := weight(float64(d.dot(n))) * math.Hypot(float64(d.X), float64(d.Z))
				sum, weights = sum+w*float64(panorama.Pix[3*i+1]), weights+w
			}
			return sum, weights
		}
		for i, p := range []float64{0.102, 0.215, 0.342, 0.492, 0.681, 1} {
			level := &maps.reflections[i+1]
			for range 3 {
				node := random.IntN(len(level.nodes))
				sum, weights := average(level.direction(node), func(cosine float64) float64 {
					falloff := (1+cosine)/2*(p*p*p*p-1) + 1
					return max(cosine, 0) / (falloff * falloff)
				})
				wantClose(t, "a blurred reflection", level.nodes[node].G, sum/weights, 0.05*sum/weights)
			}
		}
		// Nine harmonics are close to the true irradiance, though not equal to it.
		sum, weights := average(Vector{Y: 1}, func(cosine float64) float64 { return max(cosine, 0) })
		wantClose(t, "the light from above", maps.ambient.at(cubePlaceOf(Vector{Y: 1})).G, sum/weights, 0.07*sum/weights)
	}
}

// Light of 1 + y + y² lies within the nine harmonics, where irradiance / π is 4/3 + 2y/3 + (y² − 1/3)/4.
func TestAmbientLightOfAKnownProbe(t *testing.T) {
	maps := newEnvironment(paintPanorama(64, func(d Vector) Color { return Grey(float64(1 + d.Y + d.Y*d.Y)) })).linear
	random := rand.New(rand.NewPCG(3, 3))
	for range 100 {
		n := anyDirection(random)
		y := float64(n.Y)
		wantClose(t, "ambient light", maps.ambient.at(cubePlaceOf(n)).R, 4.0/3+2*y/3+(y*y-1.0/3)/4, 0.005)
		wantClose(t, "the sharpest reflection", maps.reflections[0].at(cubePlaceOf(n)).R, 1+y+y*y, 0.01)
	}
	for level, reflection := range maps.reflections {
		for node, c := range reflection.nodes {
			if !(c.R > 0.74 && c.R < 3.01) {
				t.Fatalf("node %d of level %d is %g, outside the range of the light", node, level, c.R)
			}
		}
	}
}
