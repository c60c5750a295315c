package fig

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sheen-lab/sheen/stdlib/fig/internal/raster"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

const (
	maxCells = 100_000_000
	// Up to this many numbers on an axis of a heat map are spaced evenly and all labelled.
	fewCells = 20
	// Up to this many cells each way have room for their labels at a figure's natural size.
	labelledCells = 50
)

// cells are the rectangles of a heat map.
type cells struct {
	edges  [2][]float64 // rising
	values []float64    // x varies fastest; NaN is blank
}

func (g *cells) count(d direction) int { return len(g.edges[d]) - 1 }

// edgesAround puts edges half-way between rising centres.
func edgesAround(centres []float64, a *axis) []float64 {
	last := len(centres) - 1
	at := func(i int) float64 { return a.straighten(centres[i]) }
	if last == 0 {
		return []float64{a.restore(at(0) - 0.5), a.restore(at(0) + 0.5)}
	}
	edges := []float64{a.restore(1.5*at(0) - 0.5*at(1))}
	for i := range last {
		edges = append(edges, a.restore((at(i)+at(i+1))/2))
	}
	return append(edges, a.restore(1.5*at(last)-0.5*at(last-1)))
}

func indices(count int) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = float64(i)
	}
	return values
}

func markHeat(s *sketch) (err error) {
	g := s.layer.matrix
	if g == nil {
		if g, err = s.cellsOfRows(); g == nil {
			return err
		}
	}
	s.tones.include(g.values)
	corner := func(end int) point {
		return point{g.edges[horizontal][end*g.count(horizontal)], g.edges[vertical][end*g.count(vertical)]}
	}
	s.emit(noColor, shape{kind: cellShape, points: []point{corner(0), corner(1)}, cells: g})
	return nil
}

// cellsOfRows averages the rows that fall in each cell.
func (s *sketch) cellsOfRows() (*cells, error) {
	var g cells
	for d := range direction(2) {
		a := &s.axes[d]
		centres := indices(len(a.categories.names))
		if !a.categorical {
			var n numbering
			for _, series := range s.series {
				for _, value := range series.at[d] {
					n.of(value)
				}
			}
			centres = slices.Sorted(slices.Values(n.values))
		}
		if len(centres) == 0 {
			return nil, nil
		}
		if a.log && centres[0] <= 0 {
			return nil, fmt.Errorf("a heat map has cells at %v = %v, but a logarithmic axis needs values above zero", d, centres[0])
		}
		g.edges[d] = edgesAround(centres, a)
	}
	across, size, rows := g.count(horizontal), g.count(horizontal)*g.count(vertical), s.layer.data.Len()
	if size > maxCells || size > 10_000 && size > 100*rows {
		return nil, fmt.Errorf("%d rows would be spread over %d × %d cells; round x and y to a grid first", rows, across, g.count(vertical))
	}
	g.values = make([]float64, size)
	counts := make([]int32, size)
	for _, series := range s.series {
		var place [2]int
		for i, value := range series.tones {
			for d, edges := range g.edges {
				if at := series.at[d][i]; !(at > edges[place[d]] && at < edges[place[d]+1]) {
					place[d] = max(0, sort.SearchFloat64s(edges, at)-1)
				}
			}
			if cell := place[vertical]*across + place[horizontal]; !math.IsNaN(value) {
				g.values[cell] += value
				counts[cell]++
			}
		}
	}
	for i, count := range counts {
		g.values[i] /= float64(count)
	}
	return &g, nil
}

// drawCells gives a raster one value for each pixel, so that no seam shows and no cell is skipped.
func (v view) drawCells(g *cells) {
	if v.pixels == nil {
		// Each cell reaches under those drawn after it, or viewers would show seams.
		v.eachCell(g, func(area vg.Rectangle, value float64) {
			v.FillPolygon(v.tones.ink(value, white), corners(vg.Rectangle{Min: area.Min, Max: vg.Point{
				X: min(area.Max.X+0.4, v.Max.X), Y: min(area.Max.Y+0.4, v.Max.Y),
			}}))
		})
		return
	}
	size := v.pixels.Pixels(v.Rectangle).Size()
	columns, rows := v.cellsOfPixels(g, horizontal, size.X), v.cellsOfPixels(g, vertical, size.Y)
	picture, across := image.NewRGBA(image.Rectangle{Max: size}), g.count(horizontal)
	parallel.Spans(size.Y, 128, func(from, to int) {
		for y := from; y < to; y++ {
			line := picture.Pix[(size.Y-1-y)*picture.Stride:][:picture.Stride]
			if y > from && rows[y] == rows[y-1] {
				copy(line, picture.Pix[(size.Y-y)*picture.Stride:])
				continue
			}
			var ink color.NRGBA
			for x, span := range columns {
				if x == 0 || span != columns[x-1] {
					sum, count := 0.0, 0.0
					for row := rows[y][0]; row < rows[y][1]; row++ {
						for _, value := range g.values[row*across+span[0] : row*across+span[1]] {
							if !math.IsNaN(value) {
								sum, count = sum+value, count+1
							}
						}
					}
					ink = v.tones.ink(sum/count, color.NRGBA{})
				}
				*(*[4]byte)(line[4*x:]) = [4]byte{ink.R, ink.G, ink.B, ink.A}
			}
		}
	})
	v.DrawImage(v.Rectangle, picture)
}

// cellsOfPixels returns the span of cells whose middles each pixel holds, or else the cell that
// holds the pixel's middle.
func (v view) cellsOfPixels(g *cells, d direction, count int) [][2]int {
	spans, nearest := make([][2]int, count), make([][2]int, count)
	for cell := range g.count(d) {
		a, b := v.scales[d].part(g.edges[d][cell])*float64(count), v.scales[d].part(g.edges[d][cell+1])*float64(count)
		if middle := (a + b) / 2; middle >= 0 && middle < float64(count) {
			if span := &spans[int(middle)]; span[1] == 0 {
				*span = [2]int{cell, cell + 1}
			} else {
				span[1] = cell + 1
			}
		}
		for pixel := max(0, math.Round(min(a, b))); pixel < min(math.Round(max(a, b)), float64(count)); pixel++ {
			nearest[int(pixel)] = [2]int{cell, cell + 1}
		}
	}
	for i := range spans {
		spans[i] = cmp.Or(spans[i], nearest[i])
	}
	return spans
}

// eachCell visits the cells in the panel from left to right, and from the bottom up.
func (v view) eachCell(g *cells, visit func(area vg.Rectangle, value float64)) {
	nth := func(d direction, i int) int {
		if v.scales[d].from > v.scales[d].to {
			return g.count(d) - 1 - i
		}
		return i
	}
	across := g.count(horizontal)
	for i := range g.values {
		x, y := nth(horizontal, i%across), nth(vertical, i/across)
		area := spanned(v.project(point{g.edges[0][x], g.edges[1][y]}), v.project(point{g.edges[0][x+1], g.edges[1][y+1]}))
		if area = intersection(area, v.Rectangle); area.Size().X > 0 && area.Size().Y > 0 {
			visit(area, g.values[y*across+x])
		}
	}
}

// cellText writes all values to the same place, with two or three digits in the largest.
func (t *toneScale) cellText(g *cells) func(float64) string {
	largest := max(math.Abs(t.least), math.Abs(t.most))
	power := int(math.Floor(math.Log10(max(largest, 1e-9))))
	places := max(0, 1-power, min(2, 2-power))
	if !slices.ContainsFunc(g.values, func(v float64) bool { return math.Abs(v-math.Round(v)) > 0 }) {
		places = 0
	}
	return func(value float64) string {
		text := strconv.FormatFloat(value, 'f', places, 64)
		if t.log || places > 4 || largest >= 1e6 {
			text = strconv.FormatFloat(value, 'g', 2, 64)
		} else if strings.Trim(text, "-0.") == "" {
			text = strings.TrimPrefix(text, "-")
		}
		return strings.NewReplacer("-", "−", "+Inf", "∞", "Inf", "∞", "NaN", "").Replace(text)
	}
}

func (v view) writeCells(g *cells) error {
	style, text := tickText, v.tones.cellText(g)
	v.eachCell(g, func(area vg.Rectangle, value float64) {
		style.size = min(style.size, area.Size().Y/1.1, tickText.size*area.Size().X/(tickText.width(text(value))+2))
	})
	if style.size < smallestLetter {
		return errors.New("the values do not fit in their cells; give the figure a larger Size")
	}
	v.eachCell(g, func(area vg.Rectangle, value float64) {
		if style.ink = black; color.GrayModel.Convert(v.tones.ink(value, white)).(color.Gray).Y < 125 {
			style.ink = white
		}
		style.draw(v, text(value), area.Min.Add(area.Max).Scale(0.5), centred, 0)
	})
	return nil
}

// cellCounts returns how many cells a heat map has each way, or zeros.
func (c *chart) cellCounts() (counts [2]vg.Length) {
	for _, p := range c.panels {
		for _, s := range p.shapes {
			if s.cells != nil {
				return [2]vg.Length{vg.Length(s.cells.count(horizontal)), vg.Length(s.cells.count(vertical))}
			}
		}
	}
	return counts
}

// naturalCell returns the least side of a cell at which its labels fit, if they can.
func (c *chart) naturalCell(d direction) vg.Length {
	switch count := c.cellCounts()[d]; {
	case c.figure.showValues && count <= labelledCells:
		return 7.5 * vg.Millimeter
	case c.axes[d].categorical && count <= labelledCells:
		return 2.6 * vg.Millimeter
	default:
		return 0
	}
}

// rasterOf returns the pixels behind a canvas, or nil if it holds vectors.
func rasterOf(c draw.Canvas) *raster.Canvas {
	if inner, ok := c.Canvas.(draw.Canvas); ok {
		return rasterOf(inner)
	}
	pixels, _ := c.Canvas.(*raster.Canvas)
	return pixels
}
