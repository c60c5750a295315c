package imageset

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func checkError(t *testing.T, err error, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func failure[T any](_ T, err error) error { return err }

func panicOf(do func()) (err error) {
	defer func() { err, _ = recover().(error) }()
	do()
	return nil
}

func emptyCache(t *testing.T) string {
	dir := t.TempDir()
	t.Setenv("SHEEN_CACHE", dir)
	return dir
}

// sampleFrame is an image that only its index decides.
func sampleFrame(index, width, height int) *img.Frame {
	frame := &img.Frame{Image: img.New(width, height, 3, img.SRGB), Depth: img.New(width, height, 1, img.Data)}
	for i := range frame.Image.Pix {
		frame.Image.Pix[i] = float32((index*31+i*7)%256) / 255
		frame.Depth.Pix[i/3] = float32(index) - float32(i/3)/8
	}
	return frame
}

// sampleRecipe has two items in a scene, and awkward factors of each kind.
func sampleRecipe(scenes, width, height int) Recipe {
	return Recipe{Name: "sample", Key: "5a", Scenes: scenes, Keep: []img.Pass{img.Depth}, Draw: func(_ context.Context, scene int) ([]Item, error) {
		var items []Item
		for i := 2 * scene; i < 2*scene+2; i++ {
			items = append(items, Item{sampleFrame(i, width, height), []Factor{
				{"glossy", i%2 == 1},
				{"relief", []float64{0.1, math.NaN(), math.Inf(1), 1.0 / 3}[i%4]},
				{"light", []string{"NA", "007", "", "=a,\"b\"\né"}[scene%4]},
			}})
		}
		return items, nil
	}}
}

func checkSame(t *testing.T, got, want *Set) {
	t.Helper()
	if got.PixelDigest() != want.PixelDigest() || got.Len() != want.Len() {
		t.Fatalf("got %v, want the pixels of %v", got, want)
	}
	for i := range want.Len() {
		a, b := must(got.Frame(i)), must(want.Frame(i))
		for _, pass := range want.Passes() {
			if a, b := must(a.Get(pass)), must(b.Get(pass)); a.Space != b.Space || !slices.Equal(a.Pix, b.Pix) {
				t.Errorf("the %s pass of image %d differs", pass, i)
			}
		}
	}
	for _, c := range want.Factors.Columns() {
		if other := got.Factors.Col(c.Name()); other.Kind() != c.Kind() || !slices.Equal(other.Texts(), c.Texts()) {
			t.Errorf("got %v, want %v", other, c)
		}
	}
}

func checkColumn(t *testing.T, s *Set, name string, want ...string) {
	t.Helper()
	if got := s.Factors.Col(name).Texts(); !slices.Equal(got, want) {
		t.Errorf("%s is %q, want %q", name, got, want)
	}
}

// checkSample checks that each image is the one that its factors say.
func checkSample(t *testing.T, s *Set) {
	t.Helper()
	for i, index := range s.Factors.Col("image").Floats() {
		got, want := must(s.Frame(i)), sampleFrame(int(index), s.Shape().Width, s.Shape().Height)
		if !slices.Equal(got.Image.Pix, want.Image.Pix) || !slices.Equal(got.Depth.Pix, want.Depth.Pix) || got.Depth.Space != img.Data {
			t.Fatalf("row %d does not hold image %v", i, index)
		}
	}
}

func TestViewsKeepImagesWithTheirFactors(t *testing.T) {
	emptyCache(t)
	whole := must(Make(t.Context(), sampleRecipe(20, 3, 2)))
	checkColumn(t, whole.Filter("glossy && scene < 3").Sort("-image"), "image", "5", "3", "1")
	checkColumn(t, whole.Where("light", "007").Head(3).Take(2, 2, 0), "scene", "5", "5", "1")
	random := rand.New(rand.NewPCG(3, 4))
	for range 30 {
		view := whole.Take(random.Perm(40)...).Filter(fmt.Sprint("scene > ", random.IntN(22))).Sort("light").Head(random.IntN(30))
		checkSample(t, view)
		if view.Digest() != whole.Take(indicesOf(view)...).Digest() || view.Digest() == whole.Digest() {
			t.Error("a digest does not follow the content")
		}
	}
	if depth := whole.Take(7).Pass(img.Depth); depth.Shape() != (Shape{3, 2, 1}) || must(depth.Frame(0)).Image.Pix[0] != 7 {
		t.Errorf("got %v", depth)
	}
	ratings := table.New(table.Ints("image", 2, 0), table.Numbers("rating", 6, 4))
	checkColumn(t, whole.Head(3).Join(ratings, "image"), "rating", "4", "", "6")
	checkColumn(t, whole.Head(2).WithFactors(ratings.Drop("image")), "rating", "6", "4")
	if relabelled := whole.WithFactors(whole.Factors.Derive("glossy", "!glossy")); relabelled.Digest() == whole.Digest() || relabelled.PixelDigest() != whole.PixelDigest() {
		t.Error("the digests do not tell factors from pixels")
	}
	for want, mistake := range map[string]func(){
		"no image 40":             func() { whole.Take(40) },
		"normals pass is missing": func() { whole.Pass(img.Normals) },
		"use Join":                func() { whole.Head(2).WithFactors(ratings) },
		"each of the 40":          func() { whole.WithFactors(ratings) },
		"several rows":            func() { whole.Join(ratings.Take(0, 0), "image") },
		"no row":                  func() { whole.Take(9).Join(ratings, "image") },
		`nearest is "relief"`:     func() { whole.Sheet().Labels("releif") },
	} {
		checkError(t, panicOf(mistake), want)
	}
	whole.Factors = whole.Factors.Head(3)
	checkError(t, failure(whole.At(0)), "no longer have a row")
}

func indicesOf(s *Set) (indices []int) {
	for _, index := range s.Factors.Col("image").Floats() {
		indices = append(indices, int(index))
	}
	return indices
}

func TestOfAndMapKeepValuesExactly(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	colour := sampleFrame(1, 2, 1).Image
	set := must(Of(colour, &img.Image{Width: 2, Height: 1, Channels: 1, Pix: []float32{0.123, 2}}))
	mapped := must(set.Map(t.Context(), func(m *img.Image) *img.Image { return m.Scale(-2) }))
	values, bytes := make([]float32, 6), make([]byte, 6)
	check(mapped.CopyFloats(values, 1))
	check(set.CopyBytes(bytes, 1))
	if !slices.Equal(values, []float32{-0.246, -0.246, -0.246, -4, -4, -4}) || !slices.Equal(bytes, []byte{31, 31, 31, 255, 255, 255}) {
		t.Errorf("got %v and %v", values, bytes)
	}
	if left := must(os.ReadDir(temporary)); len(left) > 0 {
		t.Errorf("left %v", left)
	}
	checkError(t, set.CopyBytes(bytes[:5], 0), "room for 5")
	checkError(t, failure(Of()), "at least one")
	checkError(t, failure(Of(colour, nil)), "image 1", "nil")
	checkError(t, failure(Of(colour, colour.To(img.Linear))), "one size and space")
	checkError(t, failure(set.Map(t.Context(), func(*img.Image) *img.Image { return nil })), "nil")
}

func TestResizeCutsOutTheCentre(t *testing.T) {
	emptyCache(t)
	wide := img.New(8, 4, 1, img.Data)
	for i := range wide.Pix {
		wide.Pix[i] = []float32{9, 9, 0.5, 0.5, 0.5, 0.5, 9, 9}[i%8]
	}
	for _, scale := range []float64{1, 0.5} {
		got := must(must(must(Of(wide.Scale(scale))).Resize(t.Context(), 2, 2)).At(0))
		if least, greatest := got.Range(); got.Width != 2 || math.Abs(least-scale/2) > 1e-6 || math.Abs(greatest-scale/2) > 1e-6 {
			t.Errorf("got %v", got.Pix)
		}
	}
}

func TestSheets(t *testing.T) {
	emptyCache(t)
	set := must(Make(t.Context(), sampleRecipe(20, 8, 8)))
	content := must(set.Display())
	if content.Data["image/png"] == nil || !strings.HasPrefix(content.Text(), "sample: 40 images of 8 × 8 pixels, colour, with passes [depth]") {
		t.Errorf("got %s", content.Text())
	}
	if text := must(set.Sheet().Count(2).Title("T").Labels("relief", "glossy").montage()).String(); text != "T\n  relief 0.1, glossy false\n  relief NA, glossy true" {
		t.Errorf("got %q", text)
	}
	if compact := must(set.Sheet().Compact().Display()); compact.Data["image/jpeg"] == nil || compact.Data["image/png"] != nil {
		t.Error("a compact sheet is not a JPEG alone")
	}
	path := filepath.Join(t.TempDir(), "sheet.png")
	check(set.Sheet().Columns(10).Size(8).Labels().Title("").Save(path))
	if got := must(img.Read(path)); !slices.Equal(got.Pixel(4+3*12, 4+2*12), sampleFrame(23, 8, 8).Image.Pixel(0, 0)) {
		t.Errorf("image 23 is not in its place on a %v", got)
	}
	if text := must(set.Head(0).Display()).Text(); !strings.Contains(text, "0 images") {
		t.Errorf("got %q", text)
	}
}
