package render

import (
	"testing"

	"github.com/sheen-lab/sheen/stdlib/img"
)

func TestTheEndsOfEveryRangeGiveFinitePasses(t *testing.T) {
	lights := []Light{Lamp{Color: Grey(1e6), Azimuth: 180}, Lamp{Elevation: 90}, Lamp{Elevation: -90}}
	for _, value := range []float32{0, 1e-38, maxRadiance} {
		panorama := blankPanorama(8)
		panorama.Pix[60], panorama.Pix[61], panorama.Pix[200] = value, value, value
		lights = append(lights, made(ProbeOf("spots", panorama)))
	}
	lights = append(lights, lights[4].(*Probe).Balanced(1e6))
	shape := Shape(1)
	for i, light := range lights {
		wantFinite := func(scene any, frame *img.Frame) {
			for _, pass := range img.Passes() {
				if part, err := frame.Get(pass); err == nil && part.Check() != nil {
					t.Errorf("light %d, %+v, %s: %v", i, scene, pass, part.Check())
				}
			}
		}
		probe, _ := light.(*Probe)
		for end := range 2 {
			share := float64(end)
			for _, material := range []Material{Mirror(), Lambertian(Grey(1)), Ward(Grey(0.5), Grey(0.5), 1), GGX(Grey(0.5), Grey(0.5), 0.001)} {
				object := Object{Shape: shape, Light: light, Material: material, Exposure: 1e12 * share, Denoise: true, Samples: 8, Texture: Marble{Probe: probe}, Distance: 1.01}
				wantFinite(object, traced(object, 13))
			}
			for _, relief := range []float64{0, SheetWidth} {
				sheet := Sheet{Terrain: sheetTerrain, Relief: relief, Height: 40.01, FieldOfView: 120, Light: light, Specular: share, Smoothness: share, Color: Grey(1)}
				wantFinite(sheet, renderSheet(t, sheet, 13))
				wantFinite(sheet, made(sheet.Trace(t.Context(), 7, 4)))
			}
		}
	}
}
