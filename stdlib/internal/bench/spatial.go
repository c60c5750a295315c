package main

import (
	"context"
	_ "embed"
	"fmt"
	"runtime"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/measure"
)

//go:embed spatial.py
var spatialScript string

func init() {
	for _, load := range []workload{{1, 32}, {1, 128}, {1, photoSide}, {1, 3 * photoSide}, {200, 128}} {
		suites["measure"] = append(suites["measure"], func(r *run) error { return timeSpatial(r, load) })
	}
}

// A spatialCase prepares our work on some photos, and gives the images that the peer works on.
type spatialCase struct {
	name, peer string
	onSets     bool
	prepare    func(ctx context.Context, photos []*img.Image) (do func() error, inputs [][]*img.Image, err error)
}

var spatialCases = []spatialCase{
	filterCase("resize to a quarter", "scikit-image", func(m *img.Image) *img.Image { return m.Resize(m.Width/4, m.Height/4) }),
	filterCase("resize bilinear", "scikit-image", func(m *img.Image) *img.Image { return m.ResizeWith(m.Width/4, m.Height/4, img.Bilinear) }),
	filterCase("blur, sigma 2", "SciPy", func(m *img.Image) *img.Image { return m.Blur(2) }),
	filterCase("erode, disc 3", "SciPy", func(m *img.Image) *img.Image { return m.Erode(img.Disc(3)) }),
	filterCase("dilate, box 2", "SciPy", func(m *img.Image) *img.Image { return m.Dilate(img.Box(2, 2)) }),
	filterCase("rotate", "scikit-image", func(m *img.Image) *img.Image { return m.Rotate(30) }),
	measureCase("moments", "NumPy", measure.Luminance(), measure.Saturation()),
	measureCase("luminance histogram", "NumPy", measure.LuminanceHistogram()),
	measureCase("orientation histogram", "scikit-image", measure.OrientationHistogram()),
	measureCase("canny", "scikit-image", measure.EdgeDensity()),
	measureCase("felzenszwalb", "scikit-image", measure.SegmentCount()),
	{"coverage", "NumPy", false, prepareCoverage},
	{"segment distance", "scikit-image", false, prepareSegmentDistance},
}

func filterCase(name, peer string, filter func(*img.Image) *img.Image) spatialCase {
	return spatialCase{name, peer, false, func(_ context.Context, photos []*img.Image) (func() error, [][]*img.Image, error) {
		return func() error { filter(photos[0]); return nil }, [][]*img.Image{photos}, nil
	}}
}

func measureCase(name, peer string, measures ...measure.Measure) spatialCase {
	return spatialCase{name, peer, true, func(ctx context.Context, photos []*img.Image) (func() error, [][]*img.Image, error) {
		if len(photos) == 1 {
			return func() error { _, err := measure.Values(photos[0], measures...); return err }, [][]*img.Image{photos}, nil
		}
		// The set is on disk in 8 bits, as renders and folders are. The peer has floats in memory.
		set, err := imageset.Make(ctx, imageset.Recipe{Name: "photos", Scenes: len(photos), Draw: func(_ context.Context, i int) ([]imageset.Item, error) {
			return []imageset.Item{{Frame: &img.Frame{Image: photos[i]}}}, nil
		}})
		return func() error { _, err := measure.Table(ctx, set, measures...); return err }, [][]*img.Image{photos}, err
	}}
}

func prepareCoverage(_ context.Context, photos []*img.Image) (func() error, [][]*img.Image, error) {
	frame, coverage := &img.Frame{Image: photos[0], Diffuse: photos[0].Erode(img.Disc(1))}, measure.Coverage()
	return func() error { _, err := measure.Values(frame, coverage); return err }, [][]*img.Image{photos, {frame.Diffuse}}, nil
}

func prepareSegmentDistance(_ context.Context, photos []*img.Image) (func() error, [][]*img.Image, error) {
	var both []*measure.Segmentation
	var inputs [][]*img.Image
	for _, m := range []*img.Image{photos[0], photos[0].FlipX()} {
		regions, err := measure.Segment(m)
		if err != nil {
			return nil, nil, err
		}
		labels := img.New(m.Width, m.Height, 1, img.Data)
		for pixel, label := range regions.Labels() {
			labels.Pix[pixel] = float32(label)
		}
		both, inputs = append(both, regions), append(inputs, []*img.Image{labels})
	}
	return func() error { _, err := both[0].Distance(both[1]); return err }, inputs, nil
}

// timeSpatial times every case on colour photos, and then has the peer do so.
func timeSpatial(r *run, load workload) error {
	type question struct {
		Case   string        `json:"case"`
		Inputs []savedImages `json:"inputs"`
		Cores  int           `json:"cores"`
	}
	var images []*img.Image
	var questions []question
	var results []result
	saved := map[*img.Image]savedImages{}
	for _, c := range spatialCases {
		timed := result{Case: fmt.Sprint(c.name, ", ", load), Peer: c.peer, Target: 2}
		if !r.wants(timed.Case) || load.count > 1 && !c.onSets {
			continue
		}
		var err error
		if images == nil {
			if images, err = photos(load.count, load.side); err != nil {
				return err
			}
		}
		do, inputs, err := c.prepare(r.ctx, images)
		if err != nil {
			return err
		}
		if timed.Seconds, err = seconds(do); err != nil {
			return err
		}
		asked := question{Case: c.name, Cores: runtime.GOMAXPROCS(0)}
		for _, input := range inputs {
			if _, done := saved[input[0]]; !done {
				if saved[input[0]], err = r.saveImages(input...); err != nil {
					return err
				}
			}
			asked.Inputs = append(asked.Inputs, saved[input[0]])
		}
		questions, results = append(questions, asked), append(results, timed)
	}
	if len(questions) == 0 {
		return nil
	}
	var environment []string
	if load.count > 1 { // each process of the pool keeps to its core
		environment = []string{"OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"}
	}
	var times []float64
	if err := r.askPython(spatialScript, questions, &times, environment...); err != nil {
		return err
	}
	for i, timed := range results {
		timed.PeerSeconds = times[i]
		if err := r.report(timed); err != nil {
			return err
		}
	}
	return nil
}
