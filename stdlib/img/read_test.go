package img

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/npy"
)

func fileOf(t testing.TB, content []byte) string {
	path := filepath.Join(t.TempDir(), "picture.dat")
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustRead(t *testing.T, path string) *Image {
	t.Helper()
	m, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	if h, err := ReadHeader(path); err != nil || h.Width != m.Width || h.Height != m.Height || h.Channels != m.Channels || h.Space != m.Space {
		t.Errorf("%s is a %v, but its header is %+v, %v", path, m, h, err)
	}
	return m
}

func pngOf(t testing.TB, source image.Image) []byte {
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, source); err != nil {
		t.Fatal(err)
	}
	return encoded.Bytes()
}

// checkAgainstArray compares an image, times scale, with a NumPy file.
func checkAgainstArray(t *testing.T, m *Image, path string, scale, tolerance float64) {
	t.Helper()
	want, err := npy.Read(path)
	if err != nil || !slices.Equal(want.Shape, []int{m.Height, m.Width, m.Channels}) {
		t.Fatalf("%s does not fit a %v: %v", path, m, err)
	}
	for i, v := range m.Pix {
		if math.Abs(float64(v)*scale-want.Data[i]) > tolerance {
			t.Fatalf("%s: value %d is %v, want %v", path, i, float64(v)*scale, want.Data[i])
		}
	}
}

func TestReadAgreesWithPillow(t *testing.T) {
	answers, _ := filepath.Glob("testdata/files/*.npy")
	if len(answers) != 15 {
		t.Fatalf("found %q", answers)
	}
	for _, answer := range answers {
		tolerance := 1e-4
		if strings.Contains(answer, ".jpg") {
			tolerance = 3.001 // the standard lets inverse transforms differ by a level in each of Y, Cb and Cr
		}
		checkAgainstArray(t, mustRead(t, strings.TrimSuffix(answer, ".npy")), answer, 255, tolerance)
	}
}

func TestSixteenBitsAndTransparencyAreKept(t *testing.T) {
	one := image.Rect(0, 0, 1, 1)
	grey, deep, shallow := image.NewGray16(one), image.NewNRGBA64(one), image.NewNRGBA(one)
	grey.SetGray16(0, 0, color.Gray16{Y: 12345})
	deep.SetNRGBA64(0, 0, color.NRGBA64{1, 2, 65534, 65535})
	shallow.SetNRGBA(0, 0, color.NRGBA{255, 100, 0, 51})
	for _, c := range []struct {
		source      image.Image
		want, alpha []float32
	}{
		{grey, []float32{12345.0 / 65535}, nil},
		{deep, []float32{1.0 / 65535, 2.0 / 65535, 65534.0 / 65535}, nil},
		{shallow, []float32{0.2, 20.0 / 255, 0}, []float32{0.2}},
		{image.NewPaletted(one, color.Palette{color.NRGBA{255, 255, 255, 0}}), []float32{0, 0, 0}, []float32{0}},
	} {
		frame, err := ReadFrame(fileOf(t, pngOf(t, c.source)))
		if err != nil || !slices.Equal(frame.Image.Pix, c.want) || (frame.Alpha == nil) != (c.alpha == nil) || c.alpha != nil && !slices.Equal(frame.Alpha.Pix, c.alpha) {
			t.Errorf("%T: got %v, %v", c.source, frame, err)
		}
	}
}

func TestFromFollowsAtInAnyPartOfAnImage(t *testing.T) {
	whole := image.Rect(-3, -2, 9, 8)
	rgba, nrgba, grey, ycc := image.NewRGBA(whole), image.NewNRGBA(whole), image.NewGray(whole), image.NewYCbCr(whole, image.YCbCrSubsampleRatio444)
	for _, pixels := range [][]byte{rgba.Pix, nrgba.Pix, grey.Pix, ycc.Y, ycc.Cb, ycc.Cr} {
		_, _ = rand.NewChaCha8([32]byte{byte(len(pixels))}).Read(pixels)
	}
	part := image.Rect(-1, 1, 6, 5)
	for _, source := range []image.Image{rgba.SubImage(part), nrgba.SubImage(part), grey.SubImage(part), ycc.SubImage(part)} {
		fast, slow := From(source), From(struct{ image.Image }{source})
		for i, v := range fast.Pix {
			if math.Abs(float64(v-slow.Pix[i])) > 1.0/255 {
				t.Fatalf("%T: value %d is %v, want %v", source, i, v, slow.Pix[i])
			}
		}
	}
}

func TestWriteIsUndoneByRead(t *testing.T) {
	m := New(32, 8, 3, SRGB)
	for i := range m.Pix {
		m.Pix[i] = float32(i/3) / 255
	}
	for name, tolerance := range map[string]float64{"a.PNG": 0, "a.jpeg": 0.01, "a.hdr": 0.002} {
		for _, source := range []*Image{m, m.Grey(), m.To(Linear)} {
			path := filepath.Join(t.TempDir(), name)
			if err := source.Write(path); err != nil {
				t.Fatal(err)
			}
			for i, v := range mustRead(t, path).To(SRGB).Grey().Pix {
				if math.Abs(float64(v-m.Pix[3*i])) > tolerance {
					t.Fatalf("%s from a %v: value %d is %v", name, source, i, v)
				}
			}
		}
	}
}

func TestAFailedWriteLeavesNoFile(t *testing.T) {
	for name, value := range map[string]float32{"nan.png": float32(math.NaN()), "negative.hdr": -1, "vast.hdr": 3e38, "a.tif": 0} {
		dir := t.TempDir()
		err := (&Image{1, 1, 1, Linear, []float32{value}}).Write(filepath.Join(dir, name))
		if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), name) || len(left) > 0 {
			t.Errorf("%s: got %v, leaving %v", name, err, left)
		}
	}
}

// checkRefused also checks that refusing took little memory.
func checkRefused(t *testing.T, content []byte, want string) {
	t.Helper()
	path := fileOf(t, content)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Read(path)
	runtime.ReadMemStats(&after)
	if err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), want) {
		t.Errorf("%.60q: got %v, want an error with the path and %q", content, err, want)
	}
	if taken := after.TotalAlloc - before.TotalAlloc; taken > 10<<20 {
		t.Errorf("%.60q took %d bytes", content, taken)
	}
}

func sampleFiles(t testing.TB) (files [][]byte) {
	for _, name := range []string{"420-progressive.jpg", "orientation-6.jpg", "grey-alpha.png"} {
		content, err := os.ReadFile(filepath.Join("testdata/files", name))
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, content)
	}
	return append(files, []byte(radianceStart+"-Y 1 +X 8\n"+codedScanline), []byte(radianceStart+"+X 1 +Y 3\n\x80\x40\x20\x81\x01\x01\x01\x02"))
}

func TestEveryTruncationIsCalledOne(t *testing.T) {
	for _, content := range sampleFiles(t) {
		for length := 4; length < len(content); length += 1 + len(content)/100 {
			checkRefused(t, content[:length], "truncated")
		}
	}
}

func TestClaimedSizesAreRefusedFromTheHeader(t *testing.T) {
	for side, want := range map[uint16]string{11_000: "cannot hold 11000 × 11000 pixels", 65_000: "over the limit"} {
		claim := pngOf(t, image.NewRGBA64(image.Rect(0, 0, 1, 1)))
		binary.BigEndian.PutUint64(claim[16:], uint64(side)<<32|uint64(side))
		binary.BigEndian.PutUint32(claim[29:], crc32.ChecksumIEEE(claim[12:29]))
		checkRefused(t, claim, want)
		claim = sampleFiles(t)[0]
		binary.BigEndian.PutUint32(claim[bytes.Index(claim, []byte{0xff, 0xc2})+5:], uint32(side)<<16|uint32(side))
		checkRefused(t, claim, want)
	}
	checkRefused(t, nil, "empty")
	checkRefused(t, []byte("version https://git-lfs"), `not a PNG, JPEG or Radiance .hdr file; it begins with "version http"`)
}

func FuzzRead(f *testing.F) {
	for _, content := range sampleFiles(f) {
		f.Add(content)
	}
	f.Add([]byte("#?RGBE\r\nEXPOSURE=1e-9\r\nCOLORCORR=1 2 3\r\n\r\n-Y 1 -X 1\r\nabcd"))
	f.Fuzz(func(t *testing.T, content []byte) {
		file, err := openImage(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
		if err != nil || file.Width*file.Height > 1<<20 {
			return
		}
		frame, err := file.pixels()
		if err != nil {
			return
		}
		if m := frame.Image; m.Check() != nil || len(m.Pix) != file.Width*file.Height*file.Channels || slices.Min(m.Pix) < 0 {
			t.Errorf("a file with %+v gave a %v: %v", file.Header, m, m.Check())
		}
	})
}

func TestEveryOrientationOfAnImageOfSeveralStrips(t *testing.T) {
	m := New(19, 37, 3, SRGB)
	for i := range m.Pix {
		m.Pix[i] = float32(i)
	}
	transposed := New(37, 19, 3, SRGB)
	for i := range m.Width * m.Height {
		copy(transposed.Pixel(i/m.Width, i%m.Width), m.Pix[3*i:])
	}
	for code := range 8 {
		o, want := orientation{code&1 > 0, code&2 > 0, code&4 > 0}, m
		if o.transposed {
			want = transposed
		}
		if o.mirroredX {
			want = want.FlipX()
		}
		if o.mirroredY {
			want = want.FlipY()
		}
		if got := o.upright(m); got.Bounds() != want.Bounds() || !slices.Equal(got.Pix, want.Pix) {
			t.Errorf("%+v is wrong", o)
		}
	}
}
