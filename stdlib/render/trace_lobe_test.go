package render

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

var zenith = Vector{Y: 1}

// leaning is that many degrees from the zenith, towards +x.
func leaning(degrees float64) Vector {
	sin, cos := sinCos(degrees)
	return Vector{sin, cos, 0}
}

func reflectance(l lobe, toEye, toLight Vector) float32 {
	value, _, _ := l.evaluate(zenith, toEye, toLight)
	return value / toLight.Y
}

func TestLobesHaveTheirPublishedValues(t *testing.T) {
	ward := lobe{0.1, true}
	wantClose(t, "Ward head-on", reflectance(ward, zenith, zenith), 7.9577, 1e-4)
	wantClose(t, "Ward at 30° and 40°", reflectance(ward, leaning(30), leaning(-40)), 4.5444, 2e-4)
	wantClose(t, "GGX head-on", reflectance(lobe{roughness: 0.1}, zenith, zenith), 1/(4*math.Pi*0.01), 1e-4)
	// Walter et al.'s equations 20, 33 and 34, as they print them.
	const alpha, degree = 0.3, math.Pi / 180
	tanSquared := func(degrees float64) float64 { return math.Pow(math.Tan(degrees*degree), 2) }
	shadowing := func(degrees float64) float64 { return 2 / (1 + math.Sqrt(1+alpha*alpha*tanSquared(degrees))) }
	facets := alpha * alpha / (math.Pi * math.Pow(math.Cos(20*degree), 4) * math.Pow(alpha*alpha+tanSquared(20), 2))
	wantClose(t, "GGX at 30° and 70°", reflectance(lobe{roughness: alpha}, leaning(30), leaning(-70)),
		facets*shadowing(30)*shadowing(70)/(4*math.Cos(30*degree)*math.Cos(70*degree)), 1e-5)
}

func TestLobesAreReciprocal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 2000 {
		l := lobe{0.05 + 0.9*random.Float32(), i%2 == 0}
		a, _ := sampleCosine(zenith, random.Float32(), random.Float32())
		b, _ := sampleCosine(zenith, random.Float32(), random.Float32())
		want := float64(reflectance(l, b, a))
		wantClose(t, fmt.Sprint(l, a, b), reflectance(l, a, b), want, 1e-3*want+1e-9)
	}
}

// overSphere integrates on a grid.
func overSphere(rows int, integrand func(Vector) Color) Color {
	panorama := blankPanorama(rows)
	for i := range 2 * rows * rows {
		integrand(panoramaDirection((float64(i%(2*rows))+0.5)/float64(2*rows), (float64(i/(2*rows))+0.5)/float64(rows))).store(panorama.Pix, i)
	}
	return meanOverSphere(panorama).scale(4 * math.Pi)
}

func TestSamplingAgreesWithEvaluation(t *testing.T) {
	// Besides the albedo, these weigh where the light comes from.
	weighed := func(l Vector) Color { return Color{1, l.X * l.Y, l.Z * l.Z} }
	for _, l := range []lobe{{0.1, true}, {0.25, true}, {0.1, false}, {0.6, false}} {
		for _, toEye := range []Vector{zenith, leaning(40), leaning(75)} {
			want := overSphere(200, func(toLight Vector) Color {
				value, _, _ := l.evaluate(zenith, toEye, toLight)
				return weighed(toLight).scale(value)
			})
			const count = 1 << 14
			var got Color
			numbers := sampler{table: sequences()}
			for i := range count {
				numbers.begin(7, i)
				u, v := numbers.pair(0)
				toLight := l.sample(zenith, toEye, u, v)
				if value, density, _ := l.evaluate(zenith, toEye, toLight); value > 0 {
					got = got.add(weighed(toLight).scale(value / density / count))
				}
			}
			wantColor(t, fmt.Sprint(l, toEye), got, want, 0.002)
			if want.R > 1.001 {
				t.Errorf("%v reflects %g of the light", l, want.R)
			}
		}
	}
}

func TestAnyPixelsFirstPointsAreStratified(t *testing.T) {
	numbers := sampler{table: sequences()}
	for key := range uint32(100) {
		for columns := 1; columns <= 64; columns *= 2 {
			filled := map[[2]int]bool{}
			for i := range 64 {
				numbers.begin(mixBits(key), i)
				u, v := numbers.pair(int(key % 5))
				filled[[2]int{int(u * float32(columns)), int(v * float32(64/columns))}] = true
			}
			if len(filled) != 64 {
				t.Fatalf("64 points fill %d cells of a grid with %d columns", len(filled), columns)
			}
		}
	}
}
