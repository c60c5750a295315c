package fig

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/sheen-lab/sheen/stdlib/fig/internal/raster"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A textCanvas notes the corners of each line of text.
type textCanvas struct {
	recorder.Canvas
	origin vg.Point
	angle  float64
	texts  []string
	boxes  [][4]vg.Point
}

func (c *textCanvas) Translate(by vg.Point) { c.origin = by }
func (c *textCanvas) Rotate(angle float64)  { c.angle = angle }
func (c *textCanvas) Pop()                  { c.origin, c.angle = vg.Point{}, 0 }

func (c *textCanvas) FillString(face font.Face, at vg.Point, text string) {
	sin, cos := math.Sincos(c.angle)
	width, above, below := raster.TextWidth(face, text)-0.001, 0.73*face.Font.Size, -0.21*face.Font.Size
	box := [4]vg.Point{{Y: below}, {X: width, Y: below}, {X: width, Y: above}, {Y: above}}
	for i, corner := range box {
		p := at.Add(corner)
		box[i] = c.origin.Add(vg.Point{X: p.X*vg.Length(cos) - p.Y*vg.Length(sin), Y: p.X*vg.Length(sin) + p.Y*vg.Length(cos)})
	}
	c.texts, c.boxes = append(c.texts, text), append(c.boxes, box)
}

// beyondASide reports whether all of b lies outside one side of a.
func beyondASide(a, b [4]vg.Point) bool {
	for i, corner := range a {
		side := a[(i+1)%4].Sub(corner)
		if !slices.ContainsFunc(b[:], func(p vg.Point) bool { return p.Sub(corner).Dot(vg.Point{X: -side.Y, Y: side.X}) > 0 }) {
			return true
		}
	}
	return false
}

// checkText fails if any text leaves the page or touches other text.
func checkText(t *testing.T, name string, part Part) error {
	t.Helper()
	d, err := newDrawing(part, false)
	if err != nil {
		return err
	}
	var c textCanvas
	if err := d.paint(&c); err != nil {
		return err
	}
	for i, box := range c.boxes {
		if slices.ContainsFunc(box[:], func(p vg.Point) bool { return !(p.X >= 0 && p.Y >= 0 && p.X <= d.size.X && p.Y <= d.size.Y) }) {
			t.Errorf("%s: %q at %v leaves the page of %v", name, c.texts[i], box, d.size)
			return nil
		}
		for j, other := range c.boxes[:i] {
			if !beyondASide(box, other) && !beyondASide(other, box) {
				t.Errorf("%s: %q touches %q", name, c.texts[i], c.texts[j])
				return nil
			}
		}
	}
	return nil
}

func TestNoTextCollidesInTheGallery(t *testing.T) {
	for name, part := range fullGallery() {
		if err := checkText(t, name, part); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func randomFigure(random *rand.Rand) *Figure {
	words := func(name string, count int) *table.Table {
		texts := make([]string, count)
		for i := range texts {
			texts[i] = strings.Repeat(strings.Repeat("W", 1+random.IntN(7))+" ", random.IntN(4)) + fmt.Sprint("n", i)
		}
		return table.New(table.Texts(name, texts...))
	}
	spread := math.Pow(10, float64(random.IntN(17)-8))
	centre := spread * float64(random.IntN(3)*random.IntN(2000))
	value := func(table.Row) float64 { return centre + spread*random.NormFloat64() }
	data := words("category", 1+random.IntN(14)).Cross(words("color", 1+random.IntN(4))).Cross(words("facet", 1+random.IntN(7))).
		DeriveFunc("u", value).DeriveFunc("v", value)
	axes := [][2]string{{"category", "u"}, {"u", "category"}, {"u", "v"}}[random.IntN(3)]
	f := Of(data).X(axes[0]).Y(axes[1]).Color("color")
	for _, change := range []func(*Figure) *Figure{
		func(f *Figure) *Figure { return f.Facet("facet") },
		(*Figure).FreeX,
		(*Figure).FreeY,
		func(f *Figure) *Figure { return f.YLabel("A long label of the vertical axis, with its units") },
		func(f *Figure) *Figure {
			return f.Title(strings.Repeat("Title ", 15)).Caption(strings.Repeat("caption", 20))
		},
		func(f *Figure) *Figure { return f.Size(60+120*random.Float64(), 60+100*random.Float64()) },
	} {
		if random.IntN(2) == 0 {
			f = change(f)
		}
	}
	return f
}

func TestNoTextCollidesInRandomFigures(t *testing.T) {
	const count = 200
	refused := 0
	for seed := range uint64(count) {
		f := randomFigure(rand.New(rand.NewPCG(seed, 0)))
		if err := checkText(t, fmt.Sprint("seed ", seed), f); err != nil {
			if refused++; f.width == 0 || !strings.Contains(err.Error(), "larger Size") {
				t.Errorf("seed %d: %v", seed, err)
			}
		}
	}
	if refused > count/5 {
		t.Errorf("%d of %d figures were refused as too small", refused, count)
	}
}

func TestTicksAreRoundAndSayTheirValue(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 1000 {
		s := scale{axis: &axis{axisSettings: axisSettings{log: random.IntN(2) == 0}}}
		s.from = math.Pow(10, 20*random.Float64()-10)
		s.to = s.from * math.Pow(10, 0.1+8*random.Float64()*random.Float64())
		if !s.log {
			s.from -= s.to * float64(random.IntN(2))
		}
		r, err := s.ruler(direction(random.IntN(2)), 200)
		if err != nil || len(r.ticks) < 2 {
			t.Fatalf("%v to %v, log %v: %v, %v", s.from, s.to, s.log, r.ticks, err)
		}
		for _, tick := range r.ticks {
			said, err := strconv.ParseFloat(plainNumber(tick.Label), 64)
			digits, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(said), 'e', -1, 64), "e")
			if err != nil || said != tick.Value || len(digits) > len("1.25") || said < s.from || said > s.to {
				t.Fatalf("%v to %v, log %v: %v", s.from, s.to, s.log, r.ticks)
			}
		}
	}
}

// plainNumber turns 2×10⁻⁵ into 2e-5.
func plainNumber(label string) string {
	if digits := strings.TrimRight(label, superscripts); digits != label {
		label = cmp.Or(strings.TrimSuffix(strings.TrimSuffix(digits, "10"), "×"), "1") + "e" + norm.NFKC.String(label[len(digits):])
	}
	return strings.ReplaceAll(label, "−", "-")
}
