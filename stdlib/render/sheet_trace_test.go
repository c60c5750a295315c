package render

import (
	"fmt"
	"math"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/img"
)

func TestTracedSheetIsTheRasterisedOne(t *testing.T) {
	sheet := glossySheet()
	sheet.X, sheet.Z, sheet.Roll, sheet.Light = 17, -3, 25, whiteFurnace // the edge is in view
	raster, paths := renderSheet(t, sheet, 64), made(sheet.Trace(t.Context(), 64, 16))
	for pass, tolerance := range map[img.Pass]float64{img.Alpha: 0.03, img.Normals: 0.02, img.Depth: 0.02} {
		apart := made(raster.Get(pass)).Sub(made(paths.Get(pass)))
		if pass != img.Alpha {
			apart = apart.Mul(raster.Alpha.Mul(paths.Alpha).Above(0.999))
		}
		if got := math.Sqrt(apart.Mul(apart).Mean()); got > tolerance {
			t.Errorf("the %s passes differ by %g", pass, got)
		}
	}
	sheet.X, sheet.Relief, sheet.Light = 0, 0, UniformProbe(Grey(0.5))
	for _, sheet.Linear = range []bool{false, true} {
		wantColor(t, fmt.Sprint("a flat sheet, linear ", sheet.Linear), meanColor(made(sheet.Trace(t.Context(), 8, 0)).Image), meanColor(renderSheet(t, sheet, 8).Image), 0.015)
	}
}

func TestTracedSheetHasShadows(t *testing.T) {
	sheet := Sheet{Terrain: sheetTerrain, Relief: 3, Color: Grey(0.3), Light: Lamp{Elevation: 10}, Linear: true}
	raster, paths := renderSheet(t, sheet, 48).Diffuse, made(sheet.Trace(t.Context(), 48, 4)).Diffuse
	if shadowed := raster.Above(0.005).Mul(raster.Scale(0.2).Sub(paths).Above(0)).Mean(); shadowed < 0.1 {
		t.Errorf("%g of the sheet faces the lamp and is in shadow", shadowed)
	}
	sheet.Light = Lamp{Elevation: 80}
	wantClose(t, "the ratio under a high lamp", float32(made(sheet.Trace(t.Context(), 48, 4)).Diffuse.Mean()/renderSheet(t, sheet, 48).Diffuse.Mean()), 1, 0.08)
}
