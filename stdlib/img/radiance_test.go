package img

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/table"
)

const (
	radianceStart = "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n"
	// Red is 3 copied and a run of 5; green, blue and the exponent are runs of 8.
	codedScanline = "\x02\x02\x00\x08" + "\x03\x01\x02\x03\x85\x04" + "\x88\x80\x88\x00\x88\x88"
)

func checkRed(t *testing.T, content string, width int, want ...float32) {
	t.Helper()
	m := mustRead(t, fileOf(t, []byte(content)))
	if got := m.Channel(0).Pix; m.Width != width || m.Space != Linear || !slices.Equal(got, want) {
		t.Errorf("%q: got a %v with %v, want %v", content, m, got, want)
	}
}

func TestRadianceOrientations(t *testing.T) {
	var pixels []byte
	for value := range byte(6) {
		pixels = append(pixels, value+1, 0, 0, exponentBias)
	}
	for resolution, want := range map[string][]float32{
		"-Y 2 +X 3": {1, 2, 3, 4, 5, 6}, "-Y 2 -X 3": {3, 2, 1, 6, 5, 4},
		"+Y 2 +X 3": {4, 5, 6, 1, 2, 3}, "+Y 2 -X 3": {6, 5, 4, 3, 2, 1},
		"+X 3 -Y 2": {1, 3, 5, 2, 4, 6}, "+X 3 +Y 2": {2, 4, 6, 1, 3, 5},
		"-X 3 -Y 2": {5, 3, 1, 6, 4, 2}, "-X 3 +Y 2": {6, 4, 2, 5, 3, 1},
	} {
		checkRed(t, radianceStart+resolution+"\n"+string(pixels), 3, want...)
	}
}

func TestRadianceCodingsAndHeaders(t *testing.T) {
	const eight = "-Y 1 +X 1\n\x08\x00\x00\x88"
	checkRed(t, radianceStart+"-Y 1 +X 8\n"+codedScanline, 8, 1, 2, 3, 4, 4, 4, 4, 4)
	checkRed(t, radianceStart+"-Y 1 +X 259\n\x07\x00\x00\x88\x01\x01\x01\x02\x01\x01\x01\x01", 259, slices.Repeat([]float32{7}, 259)...)
	checkRed(t, radianceStart+"-Y 1 +X 1\n\xff\xff\xff\x00", 1, 0)
	checkRed(t, strings.ReplaceAll(radianceStart+eight, "\n", "\r\n"), 1, 8)
	checkRed(t, "rpict -vf view\nFORMAT=32-bit_rle_rgbe\n\n"+eight, 1, 8)
	checkRed(t, "#?RGBE\nEXPOSURE=2\n\tEXPOSURE=9\nEXPOSURE= 4e0\nCOLORCORR=0.5 1 1\n\n"+eight, 1, 2)
}

func TestBadRadianceFiles(t *testing.T) {
	const pixel = "\n-Y 1 +X 1\n\x80\x80\x80\xff"
	for content, want := range map[string]string{
		"#?RADIANCE\nFORMAT=32-bit_rle_xyze\n" + pixel:        "XYZ",
		"#?RADIANCE\nFORMAT=float\n" + pixel:                  `"float"`,
		"#?RADIANCE\nEXPOSURE=0\n" + pixel:                    "EXPOSURE=0",
		"#?RADIANCE\nEXPOSURE=nan\n" + pixel:                  "finite",
		"#?RADIANCE\nEXPOSURE=inf\n" + pixel:                  "finite",
		"#?RADIANCE\nEXPOSURE=1e-9\n" + pixel:                 "not finite",
		"#?RADIANCE\nCOLORCORR=1 2\n" + pixel:                 "number of values",
		"#?RADIANCE\n" + strings.Repeat("#", 2<<20):           "does not end",
		radianceStart + "-Y 1 +Y 1\n":                         "should read like",
		radianceStart + "-Y 0 +X 1\n":                         "cannot be",
		radianceStart + "-Y 60000 +X 60000\n":                 "over the limit",
		radianceStart + "-Y 1 +X 100000000\n":                 "over the limit",
		radianceStart + "-Y 8192 +X 16384\nabcd":              "truncated",
		radianceStart + "-Y 1 +X 9\n" + codedScanline:         "8 pixels where its header says 9",
		radianceStart + "-Y 1 +X 8\n\x02\x02\x00\x08\x89\x01": "run",
		radianceStart + "-Y 1 +X 8\n\x02\x02\x00\x08\x00\x01": "run",
		radianceStart + "-Y 1 +X 2\n\x01\x01\x01\x02":         "run",
	} {
		checkRefused(t, []byte(content), want)
	}
}

func TestRadianceKeepsAnyLightToItsPrecision(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	path := filepath.Join(t.TempDir(), "light.hdr")
	for _, width := range []int{1, 7, 8, 129, 700, 1 << 15} {
		m := New(width, 2, 3, Linear)
		for i := range m.Pix {
			if m.Pix[i] = float32(math.Exp(10 * random.NormFloat64())); i >= 3 && i/600%2 == 1 {
				m.Pix[i] = m.Pix[i-3]
			}
		}
		if err := m.Write(path); err != nil {
			t.Fatal(err)
		}
		for i, v := range mustRead(t, path).Pix {
			if brightest := slices.Max(m.Pix[i/3*3:][:3]); math.Abs(float64(v-m.Pix[i])) > 0.004*float64(brightest) {
				t.Fatalf("width %d: value %d is %v, want %v", width, i, v, m.Pix[i])
			}
		}
	}
}

func TestRadianceFilesOfOthers(t *testing.T) {
	const shared = "../../../shared/data/"
	if _, err := os.Stat(shared); err != nil {
		t.Skip("the shared data are absent")
	}
	for _, name := range []string{"image1.hdr", "old-rle.hdr", "rgbr4x4.hdr"} {
		checkAgainstArray(t, mustRead(t, shared+"formats/hdr/"+name), shared+"formats/hdr/expected/"+name+".npy", 1, 0)
	}
	summary, err := table.Read(shared + "light-probes/decoded-summary.csv")
	if err != nil {
		t.Fatal(err)
	}
	for i := range summary.Len() {
		row := summary.Row(i)
		m := mustRead(t, shared+"light-probes/"+row.Text("file"))
		got := map[string]float64{"max": float64(slices.Max(m.Pix))}
		for c, name := range []string{"mean_r", "mean_g", "mean_b"} {
			got[name] = m.Channel(c).Mean()
		}
		for name, value := range got {
			if math.Abs(value/row.Float(name)-1) > 1e-5 {
				t.Errorf("%s is %v for %v", name, value, row)
			}
		}
	}
}
