package render

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/img"
)

var askBlender = flag.Bool("blender", false, "render testdata/cycles anew, with the benchmark's script")

// The references are Blender 3.4.1's, with 8,192 samples and neither clamping nor filtering of caustics.
func TestObjectsAgreeWithCycles(t *testing.T) {
	const size = 32
	var c clay
	c.patch(240, 96, func(around, along float64) Vector {
		out, up := circle(360*along, 0.55+0.12*sine(3*around+720*along))
		x, z := circle(around, 1+out)
		return Vector{x, up + 0.3*x*z, z}
	})
	// Both renderers read the probe from a file, which rounds it.
	folder := t.TempDir()
	meshPath, probePath := filepath.Join(folder, "ring.obj"), filepath.Join(folder, "sky.hdr")
	ring := made(meshOfModel("ring", &c.Model))
	if err := errors.Join(ring.Write(meshPath), sunnySky(16).Panorama().Write(probePath)); err != nil {
		t.Fatal(err)
	}
	object := Object{Shape: made(ReadMesh(meshPath)), Light: made(ReadProbe(probePath)), Azimuth: 25, Elevation: 45, Distance: 2.6, Exposure: 1, Bounces: 6, Samples: 512}
	for name, material := range map[string]Material{"mirror": Mirror(), "lambertian": Lambertian(RGB(0.9, 0.7, 0.5)), "ggx": GGX(RGB(0.5, 0.3, 0.1), Grey(0.4), 0.1)} {
		path := made(filepath.Abs(filepath.Join("testdata", "cycles", name+".float32")))
		if *askBlender {
			question := filepath.Join(folder, "question.json")
			shot := map[string]any{"Size": size, "Samples": 8192, "Seed": 0, "FieldOfView": 40, "Threshold": 0, "Path": path}
			err := os.WriteFile(question, made(json.Marshal([]map[string]any{{
				"Mesh": meshPath, "Probe": probePath, "Material": material, "Azimuth": object.Azimuth, "Elevation": object.Elevation,
				"Distance": object.Distance, "Bounces": object.Bounces, "Exact": true, "Shots": []any{shot},
			}})), 0o666)
			blender := exec.Command("blender", "--background", "--factory-startup", "--python", "../internal/bench/cycles.py", question, filepath.Join(folder, "answer"))
			if err := errors.Join(err, blender.Run(), os.Remove(path+".exr")); err != nil {
				t.Fatal(err)
			}
		}
		theirs := img.New(size, size, 3, img.Linear)
		made(binary.Decode(made(os.ReadFile(path)), binary.LittleEndian, theirs.Pix))
		theirs = theirs.FlipY().Clip().To(img.SRGB)
		object.Material, object.Seed = material, 0
		ours := traced(object, size).Image
		object.Seed = 1
		apart, noise := ours.Sub(theirs), ours.Sub(traced(object, size).Image)
		difference, scatter := math.Sqrt(apart.Mul(apart).Mean()), math.Sqrt(noise.Mul(noise).Mean())
		t.Logf("%s: root mean square %.5f, between two seeds %.5f; mean %.5f", name, difference, scatter, apart.Mean())
		if difference > scatter+0.5/255 || math.Abs(apart.Mean()) > 0.25/255 {
			t.Errorf("%s differs from Cycles by more than noise", name)
		}
	}
}
