package storrs

import (
	"context"
	"errors"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/render"
)

// RendererPairs is a world in which each scene is two images of one sheet: as Unity shades it, and
// path-traced. The factor "renderer" is "rasterised" or "ray-traced".
type RendererPairs struct {
	Sheets render.SheetWorld
	Paths  int // for each pixel; 0 means 64
}

// RayTraced returns the check of Supplementary Figure 6b: 24 scenes in both renderers. The paper's
// main text does not give their settings; these are drawn as in [Continuous].
func RayTraced() RendererPairs {
	return RendererPairs{Sheets: withFinish("ray-traced check", 24, continuousFinish), Paths: 256}
}

// Plan implements [render.World].
func (r RendererPairs) Plan() (render.Plan, error) {
	if len(r.Sheets.Variations) > 0 {
		return render.Plan{}, errors.New("the sheets of a comparison of renderers cannot have variations as well")
	}
	return r.Sheets.Plan()
}

// Draw implements [render.World].
func (r RendererPairs) Draw(ctx context.Context, request render.Request) ([]imageset.Item, error) {
	sheet, gloss := r.Sheets.Sample(request)
	rasterised, err := sheet.Render(ctx, request.Size)
	if err != nil {
		return nil, err
	}
	traced, err := sheet.Trace(ctx, request.Size, r.Paths)
	if err != nil {
		return nil, err
	}
	// One set holds its passes in one space. In gamma space the specular pass is what highlights add.
	if !sheet.Linear {
		full := traced.Specular.Add(traced.Diffuse).To(img.SRGB)
		traced.Diffuse = traced.Diffuse.To(img.SRGB)
		traced.Specular = full.Sub(traced.Diffuse)
	}
	factors := func(renderer string) []imageset.Factor {
		return slices.Insert(r.Sheets.Factors(sheet, gloss), 0, imageset.Factor{Name: "renderer", Value: renderer})
	}
	return []imageset.Item{{Frame: rasterised, Factors: factors("rasterised")}, {Frame: traced, Factors: factors("ray-traced")}}, nil
}
