package render

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/data"
	"github.com/sheen-lab/sheen/stdlib/img"
)

// LoadProbe reads an equirectangular panorama, usually a Radiance .hdr file, at the exposure that it
// has. [Probe.Balanced] matches the exposures of several.
func LoadProbe(path string) (*Probe, error) {
	return loadProbe(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), path)
}

func loadProbe(name, path string) (*Probe, error) {
	panorama, err := img.Read(path)
	if err != nil {
		return nil, err
	}
	probe, err := ProbeOf(name, panorama)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return probe, nil
}

// LoadProbes reads the .hdr files of a folder, in order of name.
func LoadProbes(folder string) ([]*Probe, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var probes []*Probe
	for _, entry := range entries {
		if strings.EqualFold(filepath.Ext(entry.Name()), ".hdr") && !strings.HasPrefix(entry.Name(), ".") {
			probe, err := LoadProbe(filepath.Join(folder, entry.Name()))
			if err != nil {
				return nil, err
			}
			probes = append(probes, probe)
		}
	}
	if len(probes) == 0 {
		return nil, fmt.Errorf("%s has no .hdr files", folder)
	}
	return probes, nil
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
		if probes[i], err = loadProbe(name, path); err != nil {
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
