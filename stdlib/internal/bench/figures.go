package main

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/fig"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/table"
)

//go:embed figures.py
var figuresScript string

func init() { suites["analysis"] = append(suites["analysis"], timeFigures) }

const figureImageSide = 64

// figureData holds made-up columns x, y, step and group, and whatever else a kind of figure needs.
type figureData struct {
	*table.Table
	images []*img.Image
	matrix *mat.Dense
}

type figureCase struct {
	kind   string
	counts []int
	draw   func(figureData) *fig.Figure // nil for the image grid
}

func figureCases() []figureCase {
	rows := []int{200, 1_000_000}
	scatter := func(d figureData) *fig.Figure { return fig.Of(d.Table).X("x").Y("y") }
	groups := func(d figureData) *fig.Figure { return fig.Of(d.Table).X("group").Y("y") }
	series := func(d figureData) *fig.Figure { return fig.Of(d.Table).X("step").Y("y") }
	return []figureCase{
		{"points", []int{200, 100_000, 1_000_000}, scatter},
		{"coloured points", []int{200, 100_000}, func(d figureData) *fig.Figure { return scatter(d).Color("step") }},
		{"line", rows, func(d figureData) *fig.Figure { return series(d).Lines() }},
		{"band", []int{200, 100_000}, func(d figureData) *fig.Figure { return series(d).Lines().YError("error", fig.Band()) }},
		{"bars", rows, func(d figureData) *fig.Figure { return groups(d).Per("observer").Bars().Points().MeanSEM() }},
		{"histogram", rows, func(d figureData) *fig.Figure { return fig.Of(d.Table).X("y").Histogram(fig.Bins(40)) }},
		{"violins", []int{200, 100_000}, func(d figureData) *fig.Figure { return groups(d).Violins() }},
		{"boxes", rows, func(d figureData) *fig.Figure { return groups(d).Boxes() }},
		{"fit", []int{200, 100_000}, func(d figureData) *fig.Figure { return scatter(d).Points().Fit(fig.Band()) }},
		{"facets", []int{200, 100_000}, func(d figureData) *fig.Figure { return scatter(d).Facet("group") }},
		{"heat map", []int{100, 1_000_000}, func(d figureData) *fig.Figure { return fig.Matrix(d.matrix).ColorMap("viridis") }},
		{"images as points", []int{20, 1000}, func(d figureData) *fig.Figure { return scatter(d).Images(d.images) }},
		{"image grid", []int{6, 150}, nil},
	}
}

// makeFigureData also writes the numbers, and then the images' values, for the peer.
func makeFigureData(kind string, count int, path string) (figureData, error) {
	random := rand.New(rand.NewPCG(1, uint64(count)))
	x, y, group, observer := make([]float64, count), make([]float64, count), make([]float64, count), make([]float64, count)
	for i := range x {
		x[i], group[i], observer[i] = random.NormFloat64(), float64(i%4), float64(i/4%20)
		y[i] = 3 + x[i]/2 + random.NormFloat64()
	}
	d := figureData{Table: table.New(table.Numbers("x", x...), table.Numbers("y", y...), table.Numbers("group", group...),
		table.Numbers("observer", observer...), table.Range("step", count)).With("error", 0.5)}
	numbers := slices.Concat(x, y, group, observer)
	switch kind {
	case "heat map":
		side := 1
		for side*side < count {
			side++
		}
		d.matrix = mat.NewDense(side, side, y)
	case "images as points", "image grid":
		for range count {
			picture := img.New(figureImageSide, figureImageSide, 3, img.SRGB)
			for k := range picture.Pix {
				picture.Pix[k] = 0.6*float32(k)/float32(len(picture.Pix)) + 0.2*random.Float32()
				numbers = append(numbers, float64(picture.Pix[k]))
			}
			d.images = append(d.images, picture)
		}
	}
	content, err := binary.Append(nil, binary.LittleEndian, numbers)
	if err != nil {
		return d, err
	}
	return d, os.WriteFile(path, content, 0o666)
}

func timeFigures(r *run) error {
	for _, c := range figureCases() {
		for _, count := range c.counts {
			if name := fmt.Sprintf("fig %s, %d", c.kind, count); r.wants(name) {
				if err := c.compare(r, name, count); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
	}
	return nil
}

func (c figureCase) compare(r *run, name string, count int) error {
	const width, height = 127, 101.6 // 5 × 4 inches
	dataPath, ourPath, peerPath := filepath.Join(r.scratch, "figure.bin"), filepath.Join(r.scratch, "ours.png"), filepath.Join(r.scratch, "peer.png")
	data, err := makeFigureData(c.kind, count, dataPath)
	if err != nil {
		return err
	}
	ours, err := seconds(func() error {
		if c.draw == nil {
			return fig.Images(data.images).Size(width, height).Save(ourPath)
		}
		return c.draw(data).Size(width, height).Save(ourPath)
	})
	if err != nil {
		return err
	}
	var peer float64
	question := map[string]any{"kind": c.kind, "count": count, "side": figureImageSide, "data": dataPath, "picture": peerPath}
	if err := r.askPython(figuresScript, question, &peer); err != nil {
		return err
	}
	var inks [2]float64
	var sizes [2]int64
	for i, path := range []string{ourPath, peerPath} {
		if inks[i], sizes[i], err = inkOfFigure(path); err != nil {
			return err
		}
	}
	// The two lay out their margins differently, but the same marks take about the same ink.
	if ratio := inks[0] / inks[1]; !(ratio > 0.7 && ratio < 1/0.7) {
		return fmt.Errorf("our picture has %.2f times the ink of matplotlib's", ratio)
	}
	note := fmt.Sprintf("%d kB beside %d, with %.2f times the ink", sizes[0]/1000, sizes[1]/1000, inks[0]/inks[1])
	return r.report(result{Case: name, Peer: "matplotlib", Target: 2, Seconds: ours, PeerSeconds: peer, Note: note})
}

// inkOfFigure returns the total darkness of a picture, and the size of its file.
func inkOfFigure(path string) (ink float64, size int64, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return 0, 0, err
	}
	picture, err := png.Decode(bytes.NewReader(content))
	if err != nil {
		return 0, 0, err
	}
	if got := picture.Bounds().Size(); got != image.Pt(1500, 1200) {
		return 0, 0, fmt.Errorf("%s has %v pixels", filepath.Base(path), got)
	}
	return 1 - img.From(picture).Mean(), int64(len(content)), nil
}
