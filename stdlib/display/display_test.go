package display_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/display"
)

type node struct {
	Name string
	next *node
}

type badStringer struct{}

func (badStringer) String() string { panic("no text") }

type displayer func() (display.Content, error)

func (d displayer) Display() (display.Content, error) { return d() }

func of(t *testing.T, value any) display.Content {
	t.Helper()
	content, err := display.Of(value)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestText(t *testing.T) {
	ring := &node{Name: "a"}
	ring.next = ring
	loop := []any{1, nil}
	loop[1] = loop
	knot := map[string]any{}
	knot["self"] = knot
	shared := []int{1}
	for want, value := range map[string]any{
		`<nil>`:                            nil,
		`(*image.RGBA)(nil)`:               (*image.RGBA)(nil),
		`"a\n"`:                            "a\n",
		`0.1`:                              float32(0.1),
		`1.5s`:                             1500 * time.Millisecond,
		`[1s <nil> broke]`:                 []any{time.Second, (*time.Time)(nil), errors.New("broke")},
		`&{Name:"a" next:<nil>}`:           &node{Name: "a"},
		`&{Name:"a" next:<cycle>}`:         ring,
		`[1 <cycle>]`:                      loop,
		`map["self":<cycle>]`:              knot,
		`[[1] [1]]`:                        [][]int{shared, shared},
		`map[2:true 10:false]`:             map[int]bool{10: false, 2: true},
		`map[NaN:1]`:                       map[float64]int{math.NaN(): 1},
		`map[<nil>:0 1:0 "a":0]`:           map[any]int{"a": 0, 1: 0, nil: 0},
		`func(float64) float64`:            math.Sqrt,
		`as it is`:                         display.Text("as it is"),
		`[1  2]`:                           mat.Formatted(mat.NewDense(1, 2, []float64{1, 2})),
		"2 × 2 matrix\n  1  2.5\n  3    4": mat.NewDense(2, 2, []float64{1, 2.5, 3, 4}),
		`display_test.displayer`:           displayer(func() (display.Content, error) { return display.Content{}, nil }),
	} {
		if got := of(t, value).Text(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestShortValuesReadAsFmtWritesThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		value := map[int][]struct{ X float64 }{}
		for range random.IntN(20) {
			key := random.IntN(30) - 15
			value[key] = append(value[key], struct{ X float64 }{random.NormFloat64()})
		}
		if got, want := of(t, value).Text(), fmt.Sprintf("%+v", value); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestLongValuesAreCut(t *testing.T) {
	var chain *node
	many := map[int]int{}
	for i := range 100_000 {
		chain, many[i] = &node{next: chain}, i
	}
	var doubling any
	for range 60 {
		doubling = []any{doubling, doubling, doubling}
	}
	for want, value := range map[string]any{
		"… 999999999900 more]": make([]struct{}, 1e12),
		"… 99900 more]":        many,
		"next:…}":              chain,
		"… 2 more]":            doubling,
		"more bytes":           strings.Repeat("€", 1e6),
		"… 990 more rows":      mat.NewDense(1000, 1000, nil),
	} {
		if got := of(t, value).Text(); !strings.Contains(got, want) || len(got) > 11_000 || !utf8.ValidString(got) || strings.Contains(got, `\x`) {
			t.Errorf("want %q in a short text, got %d bytes ending %q", want, len(got), got[max(0, len(got)-200):])
		}
	}
}

func TestFailuresAreErrors(t *testing.T) {
	for want, value := range map[string]any{
		"panicked: no text": []badStringer{{}},
		"panicked: no look": displayer(func() (display.Content, error) { panic(errors.New("no look")) }),
		"refused":           displayer(func() (display.Content, error) { return display.Content{}, errors.New("refused") }),
		"too large":         image.White,
	} {
		if _, err := display.Of(value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestImagesArePNG(t *testing.T) {
	picture := image.NewGray(image.Rect(0, 0, 3, 2))
	picture.SetGray(2, 1, color.Gray{Y: 200})
	encoded, err := base64.StdEncoding.DecodeString(of(t, picture).Data["image/png"].(string))
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := png.Decode(bytes.NewReader(encoded))
	if err != nil || !bytes.Equal(decoded.(*image.Gray).Pix, picture.Pix) {
		t.Errorf("got %v, %v", decoded, err)
	}
	if got := of(t, &image.Gray{}); len(got.Data) != 1 {
		t.Errorf("an empty image gave %v", got)
	}
}

func TestRegister(t *testing.T) {
	type foreign struct{ name string }
	display.Register(func(f foreign) display.Displayer { return display.Markdown("*" + f.name + "*") })
	if got := of(t, foreign{"x"}).Data["text/markdown"]; got != "*x*" {
		t.Errorf("got %v", got)
	}
}

type recorder struct {
	shown, updates []display.Content
	ids            map[string]bool
}

func (r *recorder) Show(content display.Content, id string) {
	r.shown, r.ids[id] = append(r.shown, content), true
}

func (r *recorder) Update(content display.Content, id string) {
	r.updates, r.ids[id] = append(r.updates, content), true
}

func TestProgressIsThrottledAndEndsExact(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &recorder{ids: map[string]bool{}}
		defer display.SetSink(display.SetSink(r))
		bar := display.NewProgress("<b>", 1005)
		for range 1005 {
			time.Sleep(time.Millisecond)
			bar.Add(1)
		}
		bar.Finish()
		bar.Finish()
		if len(r.shown) != 1 || len(r.updates) != 11 || len(r.ids) != 1 {
			t.Fatalf("%d shown, %d updates, %d places", len(r.shown), len(r.updates), len(r.ids))
		}
		last := r.updates[10]
		if last.Text() != "<b> [####################] 1005 of 1005" || !strings.HasPrefix(last.Data["text/html"].(string), "&lt;b&gt;") {
			t.Errorf("ended with %v", last)
		}
	})
}

func TestProgressCatchesUpWithoutFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &recorder{ids: map[string]bool{}}
		defer display.SetSink(display.SetSink(r))
		whole, stopped := display.NewProgress("whole", 2), display.NewProgress("stopped", 0)
		whole.Add(2)
		stopped.Add(3)
		time.Sleep(time.Second)
		synctest.Wait()
		if len(r.updates) != 2 || !strings.HasSuffix(r.updates[0].Text(), "2 of 2") || r.updates[1].Text() != "stopped 3" {
			t.Errorf("drew %v", r.updates)
		}
	})
}

func TestProgressSaysHowLongIsLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		defer display.SetSink(display.SetSink(&recorder{ids: map[string]bool{}}))
		bar := display.NewProgress("resumed", 100)
		bar.Set(50)
		for _, want := range []string{"60 of 100, 2 min left", "70 of 100, 90 s left"} {
			time.Sleep(30 * time.Second)
			if bar.Add(10); !strings.HasSuffix(bar.String(), want) {
				t.Errorf("got %q, want %q", bar, want)
			}
		}
		if bar.Finish(); !strings.HasSuffix(bar.String(), "70 of 100") {
			t.Errorf("ended with %q", bar)
		}
	})
}

func ExampleBytes() {
	fmt.Println(display.Bytes(999), display.Bytes(9_120_000), display.Bytes(999_990))
	// Output: 999 B 9.1 MB 1.0 MB
}

func ExampleShow() {
	type trial struct {
		Observer string
		Rating   int
	}
	if err := display.Show([]trial{{"01", 5}}, display.Text("done")); err != nil {
		fmt.Println(err)
	}
	// Output:
	// [{Observer:"01" Rating:5}]
	// done
}
