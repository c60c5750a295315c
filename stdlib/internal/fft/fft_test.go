package fft

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/dsp/fourier"
)

func noise(n int) []float32 {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

// gonumForward gives the transposed spectrum in float64.
func gonumForward(pixels []float32, width, height int) []complex128 {
	spectrum := make([]complex128, width*height)
	across, line := fourier.NewCmplxFFT(width), make([]complex128, width)
	for y := range height {
		for x := range line {
			line[x] = complex(float64(pixels[y*width+x]), 0)
		}
		for x, z := range across.Coefficients(line, line) {
			spectrum[x*height+y] = z
		}
	}
	down := fourier.NewCmplxFFT(height)
	for x := range width {
		down.Coefficients(spectrum[x*height:][:height], spectrum[x*height:][:height])
	}
	return spectrum
}

func (p Plane) at(i int) complex128 { return complex128(complex(p.Re[i], p.Im[i])) }

func sizes() [][2]int {
	list := [][2]int{{128, 128}, {256, 256}, {576, 576}, {800, 800}, {224, 298}, {1009, 3}, {2, 4096}}
	for n := 1; n <= 70; n++ {
		list = append(list, [2]int{n, n}, [2]int{n, 71 - n})
	}
	return list
}

func TestAgreesWithGonumAndInverts(t *testing.T) {
	for _, size := range sizes() {
		width, height := size[0], size[1]
		n := width * height
		pixels := noise(n)
		spectrum, back := NewPlane(width, height), NewPlane(height, width)
		Forward(spectrum, pixels)
		Inverse(back, spectrum)
		var forward, inverse float64
		for i, want := range gonumForward(pixels, width, height) {
			forward = max(forward, cmplx.Abs(spectrum.at(i)-want)/math.Sqrt(float64(n)))
			inverse = max(inverse, cmplx.Abs(back.at(i)/complex(float64(n), 0)-complex(float64(pixels[i]), 0)))
		}
		if !(forward < 2e-6 && inverse < 2e-6) {
			t.Errorf("%d × %d: the worst errors are %g forwards and %g there and back", width, height, forward, inverse)
		}
	}
}

func TestFewerColumnsAreTheFirstOnes(t *testing.T) {
	const width, height = 50, 96
	pixels, whole := noise(width*height), NewPlane(width, height)
	Forward(whole, pixels)
	for columns := 1; columns < height; columns++ {
		part := NewPlane(width, columns)
		Forward(part, pixels)
		for i := range part.Re {
			if want := whole.at(i/columns*height + i%columns); part.at(i) != want {
				t.Fatalf("with %d columns, value %d is %v, want %v", columns, i, part.at(i), want)
			}
		}
	}
}

type spike struct {
	across, down int
	gain         float64
}

func (s spike) At(across, down int) float64 {
	if across == s.across && down == s.down {
		return s.gain
	}
	return 0
}

func TestGainsPickOutAWave(t *testing.T) {
	const width, height, across, down = 44, 70, 3, -5
	spectrum, image := NewPlane(width, height), NewPlane(height, width)
	for i := range spectrum.Re {
		spectrum.Im[i], image.Re[i] = 1, float32(math.NaN())
	}
	Inverse(image, spectrum, GainOf(spike{across, down, 4}, width, height), GainOf(spike{across, down, 0.25}, width, height))
	for i := range image.Re {
		want := 1i * cmplx.Rect(1, 2*math.Pi*(float64(across*(i%width))/width+float64(down*(i/width))/height))
		if !(cmplx.Abs(image.at(i)-want) < 2e-6) {
			t.Fatalf("pixel %d is %v, want %v", i, image.at(i), want)
		}
	}
}

func TestCacheIsBounded(t *testing.T) {
	type key int
	built := 0
	get := func(k, bytes int) {
		if got := Cached(key(k), func() (int, int) { built++; return k, bytes }); got != k {
			t.Fatalf("key %d gave %d", k, got)
		}
	}
	for _, k := range []int{1, 2, 1, 3, 1, 2} { // 3 displaces 2, which was used longest ago
		get(k, mostBytes/2)
	}
	if built != 4 {
		t.Errorf("built %d times, want 4", built)
	}
	for k := range 2 * cacheEntries {
		get(10+k, 1)
	}
	if len(cache.entries) != cacheEntries {
		t.Errorf("the cache has %d entries", len(cache.entries))
	}
	for k := range 100 {
		get(-k, usualBytes/32)
	}
	if len(cache.entries) != 32 {
		t.Errorf("the cache has %d entries of middling size", len(cache.entries))
	}
}

func TestLargeJobsTakeTurns(t *testing.T) {
	var first Memory
	first.Reserve(1 << 40)
	if reservations.TryAcquire(1) {
		t.Fatal("there is room beside a job that needs it all")
	}
	first.Release()
	if !reservations.TryAcquire(reservableBytes) {
		t.Fatal("the room was not given back")
	}
	reservations.Release(reservableBytes)
}

func TestSizeClassesFit(t *testing.T) {
	for n := range 5000 {
		class, size := sizeClass(n)
		if again, _ := sizeClass(size); again != class || size < n || size > max(256, n+n/4) {
			t.Fatalf("%d values get class %d of size %d", n, class, size)
		}
	}
}

func BenchmarkTransforms(b *testing.B) {
	for _, n := range []int{32, 128, 256, 298, 512, 576, 800} {
		pixels, spectrum, image := noise(n*n), NewPlane(n, n), NewPlane(n, n)
		for name, do := range map[string]func(){
			"forward": func() { Forward(spectrum, pixels) },
			"inverse": func() { Inverse(image, spectrum) },
			"gonum":   func() { gonumForward(pixels, n, n) },
		} {
			b.Run(fmt.Sprint(name, n), func(b *testing.B) {
				for b.Loop() {
					do()
				}
			})
		}
	}
}
