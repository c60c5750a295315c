package measure_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/measure"
)

// These tests compare the filters of img and the measures with testdata/peers.py, which explains
// scramble, rings, sketch and checksum.

func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func scramble(i, salt int) int {
	h := uint32(i+salt) * 2654435761
	return int((h ^ h>>15) * 2246822519 >> 24)
}

func rings(width, height int) *img.Image {
	m := img.New(width, height, 3, img.SRGB)
	for i := range m.Pix {
		c, x, y := i%3, i/3%width, i/3/width
		ring := ((x-9-2*c)*(x-9-2*c) + 2*(y-5)*(y-5)) / (150 + 8*x) % 4
		m.Pix[i] = float32(50*ring+scramble(i, 1)/5) / 255
	}
	return m
}

func sketch(m *img.Image) []float64 {
	sums := make([]float64, 2)
	for k, salt := range []int{7, 1 << 24} {
		for i, v := range m.Pix {
			sums[k] += float64(v) * float64(scramble(i, salt)/128*2-1)
		}
		sums[k] /= math.Sqrt(float64(len(m.Pix)))
	}
	return sums
}

func checksum(s *measure.Segmentation) []float64 {
	var bytes []byte
	for _, label := range s.Labels() {
		bytes = binary.LittleEndian.AppendUint32(bytes, uint32(label))
	}
	return []float64{float64(s.Count()), float64(crc32.ChecksumIEEE(bytes))}
}

func edgeChecksum(m *img.Image, options ...measure.Option) []float64 {
	var labels []int
	for _, v := range orPanic(measure.Edges(m, options...)).Pix {
		labels = append(labels, int(v))
	}
	return checksum(orPanic(measure.SegmentationOf(m.Width, m.Height, labels)))
}

func filtered(m *img.Image) map[string]*img.Image {
	return map[string]*img.Image{
		"resize smaller":   m.Resize(10, 17),
		"resize larger":    m.Resize(2*m.Width, m.Height+9),
		"bilinear smaller": m.ResizeWith(10, 17, img.Bilinear),
		"bilinear larger":  m.ResizeWith(2*m.Width, m.Height+9, img.Bilinear),
		"area":             m.ResizeWith(10, 17, img.Area),
		"nearest":          m.ResizeWith(11, 17, img.Nearest),
		"blur reflect":     m.Blur(1.7),
		"blur wrap":        m.BlurWith(1.7, img.Wrap),
		"blur nearest":     m.BlurWith(1.7, img.Extend),
		"blur constant":    m.BlurWith(1.7, img.Zero),
		"shift":            m.Shift(3, -2),
		"erode disc":       m.Erode(img.Disc(4)),
		"dilate disc":      m.Dilate(img.Disc(4)),
		"erode box":        m.Erode(img.Box(2, 2)),
		"dilate box":       m.Dilate(img.Box(4, 3)),
		"rotate 37":        m.Rotate(37),
		"rotate -90":       m.Rotate(-90),
	}
}

func measured(m *img.Image) map[string][]float64 {
	green := m.Channel(1)
	defined := func(subject *img.Image, of measure.Measure) []float64 {
		return slices.DeleteFunc(orPanic(measure.Values(subject, of)), math.IsNaN)
	}
	results := map[string][]float64{
		"luminance":      defined(m, measure.Luminance()),
		"saturation":     defined(m, measure.Saturation()),
		"contrast":       defined(m, measure.RMSContrast()),
		"histogram":      defined(green, measure.LuminanceHistogram(measure.Bins(8))),
		"orientations":   defined(green, measure.OrientationHistogram(measure.Bins(7))),
		"edge density":   defined(m, measure.EdgeDensity()),
		"canny":          edgeChecksum(green),
		"canny fine":     edgeChecksum(green, measure.Sigma(0.7), measure.Low(0.05), measure.High(0.3)),
		"segment colour": checksum(orPanic(measure.Segment(m))),
		"segment grey":   checksum(orPanic(measure.Segment(green, measure.Scale(30), measure.Sigma(1.5), measure.MinSize(5)))),
	}
	for name, result := range filtered(m) {
		results[name] = sketch(result)
	}
	return results
}

func tolerance(name string, expected float64, pixels int) float64 {
	switch {
	case strings.HasPrefix(name, "canny"), strings.HasPrefix(name, "segment"):
		return 0
	case pixels > 30_000 && (name == "orientations" || name == "edge density"):
		// Single precision can tip a pixel that lies on a bin's limit, or on a ridge of the grey image.
		return 2.5 / float64(pixels)
	default:
		return 1e-6 * max(1, math.Abs(expected))
	}
}

func TestAgainstPeers(t *testing.T) {
	const photos = "../../../shared/data/photos/"
	var reference map[string]map[string][]float64
	if err := json.Unmarshal(orPanic(os.ReadFile("testdata/peers.json")), &reference); err != nil {
		t.Fatal(err)
	}
	for input, expected := range reference {
		t.Run(input, func(t *testing.T) {
			t.Parallel()
			var m *img.Image
			var width, height int
			if _, err := fmt.Sscanf(input, "%dx%d", &width, &height); err == nil {
				m = rings(width, height)
			} else if _, err := os.Stat(photos); err != nil {
				t.Skip("the shared photos are absent")
			} else {
				m = orPanic(img.Read(photos + input))
			}
			for name, got := range measured(m) {
				if !slices.EqualFunc(got, expected[name], func(a, b float64) bool { return math.Abs(a-b) <= tolerance(name, b, m.Width*m.Height) }) {
					t.Errorf("%s: got %.10g, want %.10g", name, got, expected[name])
				}
			}
		})
	}
}
