package render

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/data"
	"github.com/sheen-lab/sheen/stdlib/img"
)

// ReadProbe reads an equirectangular panorama, usually a Radiance .hdr file, at the exposure that it
// has. [Probe.Balanced] matches the exposures of several.
func ReadProbe(path string) (*Probe, error) { return loadProbe(stem(path), path, math.MaxInt) }

// loadProbe reduces a panorama that is higher than height.
func loadProbe(name, path string, height int) (*Probe, error) {
	panorama, err := img.Read(path)
	if err != nil {
		return nil, err
	}
	if panorama.Height > height && panorama.Width == 2*panorama.Height {
		panorama = panorama.To(img.Linear).ResizeWith(2*height, height, img.Area)
	}
	probe, err := ProbeOf(name, panorama)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return probe, nil
}

// ReadProbes reads the .hdr files of a folder, in order of name. If they would take more than 2 GiB
// of memory, as 22 of 4,096 × 2,048 pixels do, it says so and reduces the largest until they fit, but
// not below 1,024 × 512. [ReadProbe] never reduces.
func ReadProbes(folder string) ([]*Probe, error) { return loadProbes(folder, 2<<30) }

func loadProbes(folder string, bytes int) ([]*Probe, error) {
	paths, err := filesIn(folder, ".hdr")
	if err != nil {
		return nil, err
	}
	heights := make([]int, len(paths))
	for i, path := range paths {
		header, err := img.ReadHeader(path)
		if err != nil {
			return nil, err
		}
		heights[i] = header.Height
	}
	height := fittingHeight(heights, bytes)
	if height < slices.Max(heights) {
		fmt.Fprintf(os.Stderr, "The probes of %s are reduced to at most %d × %d pixels, to fit in memory.\n", folder, 2*height, height)
	}
	probes := make([]*Probe, len(paths))
	for i, path := range paths {
		if probes[i], err = loadProbe(stem(path), path, height); err != nil {
			return nil, err
		}
	}
	return probes, nil
}

// fittingHeight halves the greatest height until panoramas of at most that fit in some bytes.
func fittingHeight(heights []int, bytes int) int {
	const bytesPerPixel = 12
	for limit := slices.Max(heights); ; limit = max(limit/2, proceduralHeight) {
		pixels := 0
		for _, height := range heights {
			pixels += 2 * min(height, limit) * min(height, limit)
		}
		if pixels*bytesPerPixel <= bytes || limit <= proceduralHeight {
			return limit
		}
	}
}

// FetchProbes returns photographed probes, all CC0, through the data cache. A name is one of
// data.ProbeNames or the id of any HDRI on Poly Haven; with no names, it returns all of the former.
func FetchProbes(ctx context.Context, names ...string) ([]*Probe, error) {
	if len(names) == 0 {
		names = data.ProbeNames()
	}
	probes := make([]*Probe, len(names))
	for i, name := range names {
		path, err := data.FetchProbe(ctx, name)
		if err != nil {
			return nil, err
		}
		if probes[i], err = loadProbe(name, path, math.MaxInt); err != nil {
			return nil, err
		}
	}
	return probes, nil
}

// Unwrap turns an angular map, the square form of Debevec's light probes, into a panorama. The middle
// of the map looks forwards, and its rim backwards.
func Unwrap(angular *img.Image) (*img.Image, error) {
	if err := angular.Check(); err != nil {
		return nil, err
	}
	side := angular.Width
	if angular.Height != side || angular.Channels != 3 || side < 4 || side > MaxSize {
		return nil, fmt.Errorf("an angular map is a square colour image with a side of 4 to %d pixels, not a %v", MaxSize, angular)
	}
	pix, half := angular.To(img.Linear).Pix, float32(side)/2
	return paintPanorama(side/2, func(d Vector) Color {
		sideways := sqrt(d.X*d.X+d.Y*d.Y) + 1e-9
		radius := min(atan2(sideways, -d.Z)/math.Pi*half, half-1.5) // outside the rim there is no light
		x, y := half-0.5+radius*d.X/sideways, half-0.5-radius*d.Y/sideways
		i, across, down := int(y)*side+int(x), x-float32(int(x)), y-float32(int(y))
		return colorAt(pix, i).mix(colorAt(pix, i+1), across).mix(colorAt(pix, i+side).mix(colorAt(pix, i+side+1), across), down)
	}), nil
}
