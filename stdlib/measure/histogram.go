package measure

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// LuminanceHistogram gives the share of pixels whose grey lies in each of 50 equal [Bins] from 0 to
// 1, as luminance_00 to luminance_49. A bin includes its lower limit. Values outside 0 to 1 count
// in the bins at the ends, as a screen would show them.
func LuminanceHistogram(options ...Option) Measure {
	settings, err := settle("LuminanceHistogram", options, Bins(50))
	if err != nil {
		return pictureMeasure{mistake: err}
	}
	bins := int(settings[0])
	return greyMeasure(binNames("luminance", bins), func(grey *img.Image) []float64 {
		counts := make(tally, bins)
		var stretch [512]float32
		for values := range slices.Chunk(grey.Pix, len(stretch)) {
			vec.Clamp(stretch[:len(values)], values, 0, 1)
			counts.addValues(stretch[:len(values)])
		}
		return counts.shares(grey.Width * grey.Height)
	})
}

// OrientationHistogram gives the share of pixels whose gradient points into each of 50 equal [Bins]
// from −180° to 180°, as orientation_00 to orientation_49, whatever its strength. The angle is
// atan2(v, h) of scikit-image's scharr_v and scharr_h on the grey image: 0° where it brightens
// downwards, and 90° where it brightens to the right. A bin includes its lower limit, and the last
// one 180°.
//
// The border is left out, so an image under 3 pixels a side gives NaN. A pixel with no gradient at
// all has no direction and counts in no bin, so the shares of a flat image are all 0.
//
// Reference: Fründ & Stalker (2018), Journal of Vision 18(11), 20.
func OrientationHistogram(options ...Option) Measure {
	settings, err := settle("OrientationHistogram", options, Bins(50))
	if err != nil {
		return pictureMeasure{mistake: err}
	}
	bins := int(settings[0])
	dial := newDial(bins)
	return greyMeasure(binNames("orientation", bins), func(grey *img.Image) []float64 {
		counts, inner := make(tally, bins), max(grey.Width-2, 0)
		spare := make([]float32, 5*grey.Width)
		h, v, steps := spare[:inner], spare[grey.Width:][:inner], spare[2*grey.Width:]
		// Differences come before smoothing, so that equal pixels give exactly zero. The weights add
		// up to a half, so that nothing overflows.
		difference, smoothing := []float32{-0.25, 0.25}, []float32{3.0 / 32, 10.0 / 32}
		across := func(y int) []float32 { return steps[y%3*grey.Width:][:inner] }
		down := make([]float32, grey.Width)
		for y := 0; y < grey.Height && inner > 0; y++ {
			vec.Mix(across(y), difference, grey.Row(y), grey.Row(y)[2:])
			if y >= 2 {
				vec.Fold(v, smoothing, across(y-2), across(y-1), across(y))
				vec.Mix(down, difference, grey.Row(y-2), grey.Row(y))
				vec.Fold(h, smoothing, down, down[1:], down[2:])
				dial.count(counts, h, v)
			}
		}
		return counts.shares(inner * max(grey.Height-2, 0))
	})
}

// A dial finds a direction's bin without an arctangent. It measures the way round a diamond instead
// of a circle, from 0 to 4, which takes one division and rises with the angle. That way is cut into
// cells so short that at most one bin begins in each.
type dial []struct {
	bin  uint32
	next uint32 // the bits of the float32 at which the next bin begins
}

func aroundDiamond(h, v float32) float32 {
	const sign = 1 << 31
	hBits, vBits := math.Float32bits(h), math.Float32bits(v)
	turn := 1 - h/(math.Float32frombits(hBits&^sign)+math.Float32frombits(vBits&^sign))
	return 2 + math.Float32frombits(math.Float32bits(turn)|vBits&sign)
}

func newDial(bins int) dial {
	start := func(bin int) float32 {
		if bin == bins {
			return math.MaxFloat32
		}
		sin, cos := math.Sincos(2*math.Pi*float64(bin)/float64(bins) - math.Pi)
		return aroundDiamond(float32(cos), float32(sin))
	}
	d, bin := make(dial, 4*bins+1), 0
	for cell := range d {
		for bin+1 < bins && int(start(bin+1)*float32(bins)) < cell {
			bin++
		}
		d[cell].bin, d[cell].next = uint32(bin), math.Float32bits(start(bin+1))
	}
	return d
}

func (d dial) count(counts tally, h, v []float32) {
	cellsPerUnit := float32(len(counts))
	for x, down := range h {
		way := aroundDiamond(down, v[x])
		if way >= 0 { // not 0 / 0
			cell := d[int(way*cellsPerUnit)]
			// Positive floats sort as their bits do, and a borrow is quicker than a branch.
			counts[cell.bin+(cell.next-1-math.Float32bits(way))>>31][x&3]++
		}
	}
}

// A tally has four counters for each bin, so that alike neighbours do not wait for each other.
type tally [][4]int32

// addValues counts values from 0 to 1 in equal bins.
func (t tally) addValues(values []float32) {
	scale, last := float64(len(t)), uint(len(t)-1)
	for i, v := range values {
		bin := uint(int(float64(v) * scale))
		if bin > last {
			bin = last
		}
		t[bin][i&3]++
	}
}

func (t tally) shares(pixels int) []float64 {
	shares := make([]float64, len(t))
	for bin, c := range t {
		shares[bin] = float64(c[0]+c[1]+c[2]+c[3]) / float64(pixels)
	}
	return shares
}

func binNames(quantity string, bins int) []string {
	names, digits := make([]string, bins), len(strconv.Itoa(bins-1))
	for bin := range names {
		names[bin] = fmt.Sprintf("%s_%0*d", quantity, digits, bin)
	}
	return names
}
