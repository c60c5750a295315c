package ui_test

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/ui"
)

func ExampleInteract() {
	weber := func(luminance, background float64) float64 { return (luminance - background) / background }
	luminance := ui.Slider("luminance", 0, 100).At(75)
	if err := ui.Interact(weber, luminance, ui.Menu("background", 50, 25)); err != nil {
		fmt.Println(err)
	}
	fmt.Println(luminance.At(100).Value())
	// Output:
	// Controls, at first: luminance = 75, background = 50
	// 0.5
	// 1
	// 100
}

func TestMismatchesAreExplained(t *testing.T) {
	gloss := ui.Slider("gloss", 0, 1)
	for want, err := range map[string]error{
		"but is a int":                             ui.Interact(3, gloss),
		"not nil":                                  ui.Interact((func(float64))(nil), gloss),
		"control 2 is nil":                         ui.Interact(math.Max, gloss, (*ui.FloatControl)(nil)),
		"control 1 is nil":                         ui.Interact(math.Abs, nil),
		"makes 2, not 1":                           ui.Interact(math.Max, gloss),
		"makes 0, not 1":                           ui.Interact(func(context.Context) {}, gloss),
		"no fixed number":                          ui.Interact(fmt.Sprint, gloss),
		`"gloss" gives a float64, but`:             ui.Interact(func(int) {}, gloss),
		"gives an int from 0 to 256":               ui.Interact(func(uint8) {}, ui.IntSlider("n", 0, 256)),
		"gives an int from -1 to 1":                ui.Interact(func(uint) {}, ui.IntSlider("n", -1, 1)),
		"gives 2.5 (float64)":                      ui.Interact(func(int) {}, ui.Menu("n", 1, 2.5)),
		"gives 65 (int)":                           ui.Interact(func(string) {}, ui.Menu("n", 65)),
		"an int or a bool":                         ui.Interact(func(string) {}, ui.Button("go")),
		"the function's own error is passed on, 1": ui.Interact(func() error { return errors.New("the function's own error is passed on, 1") }),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestImpossibleControlsAreRefused(t *testing.T) {
	for i, call := range []func(){
		func() { ui.Slider("a", 1, 1) }, func() { ui.Slider("a", 0, math.NaN()) }, func() { ui.Slider("a", 0, math.Inf(1)) },
		func() { ui.LogSlider("a", 0, 1) }, func() { ui.IntSlider("a", 1, 0) }, func() { ui.IntSlider("a", 0, math.MaxInt) },
		func() { ui.Slider("a", 0, 1).At(math.NaN()) }, func() { ui.Slider("a", 0, 1).Step(0) }, func() { ui.IntSlider("a", 0, 1).At(2) },
		func() { ui.IntSlider("a", 0, 1).Step(0) }, func() { ui.Menu("a") }, func() { ui.Menu("a", []int{}) },
		func() { ui.Menu("a", 1).At(2) }, func() { ui.Menu("a", 1).Labels() },
	} {
		func() {
			defer func() {
				if err, _ := recover().(error); err == nil || !strings.Contains(err.Error(), `"a"`) {
					t.Errorf("call %d gave %v", i, err)
				}
			}()
			call()
		}()
	}
}

func TestDragSkipsFramesAndEndsOnTheLast(t *testing.T) {
	for _, takes := range []time.Duration{0, 100 * time.Millisecond, time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			h := newHost(t)
			interact(t, func(ctx context.Context, level int) (int, error) {
				select {
				case <-time.After(takes):
				case <-ctx.Done():
				}
				return level, ctx.Err()
			}, ui.IntSlider("level", 0, 1000))
			for level := range 1000 {
				h.set("IntSlider", "value", float64(level+1))
				time.Sleep(time.Millisecond)
			}
			time.Sleep(takes + time.Second)
			want := map[time.Duration][2]int{0: {30, 50}, 100 * time.Millisecond: {10, 12}, time.Minute: {1, 1}}[takes]
			if frames := h.drawn(); len(frames) < want[0] || len(frames) > want[1] || frames[len(frames)-1] != "1000" {
				t.Errorf("a function that takes %v drew %q", takes, frames)
			}
		})
	}
}

func TestLastValueIsDrawnThoughACellIntervenes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHost(t)
		interact(t, func(level int) int {
			time.Sleep(200 * time.Millisecond)
			return level
		}, ui.IntSlider("level", 0, 9))
		h.stops = 1
		h.set("IntSlider", "value", 1.0)
		time.Sleep(100 * time.Millisecond)
		h.set("IntSlider", "value", 2.0)
		time.Sleep(time.Minute)
		if frames := h.drawn(); fmt.Sprint(frames) != "[2]" {
			t.Errorf("drew %q", frames)
		}
	})
}

func TestEveryClickCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHost(t)
		button, saves := ui.Button("save"), 0
		interact(t, func(_, clicked bool) {
			if time.Sleep(time.Second); clicked {
				saves++
			}
		}, ui.Checkbox("on"), button)
		for i := range 5 {
			h.send("Button", display.WidgetEvent{Change: display.WidgetClicked})
			h.set("Checkbox", "value", i%2 == 0)
		}
		time.Sleep(time.Minute)
		if h.drawn(); saves != 5 || button.Value() != 5 {
			t.Errorf("5 clicks made %d calls, and %d were counted", saves, button.Value())
		}
	})
}

func TestBadValuesAreCorrected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHost(t)
		gloss, light := ui.Slider("gloss", 0, 1), ui.Menu("light", []string{"sun", "lamp"}).At("lamp")
		interact(t, func(gloss float32, light string) string { return fmt.Sprint(light, gloss) }, gloss, light)
		h.set("FloatSlider", "value", 7.0)
		h.set("FloatSlider", "value", "text")
		h.set("Dropdown", "index", nil)
		h.set("Dropdown", "index", 2.0)
		time.Sleep(time.Second)
		if frames := h.drawn(); frames[len(frames)-1] != "lamp1" || h.model("FloatSlider").State["value"] != 1.0 || h.model("Dropdown").State["index"] != 1.0 {
			t.Errorf("drew %q", frames)
		}
		gloss.At(0.25)
		if frames := h.drawn(); frames[len(frames)-1] != "lamp0.25" || h.model("FloatSlider").State["value"] != 0.25 {
			t.Errorf("after At, drew %q", frames)
		}
	})
}

func TestClosingFreesEveryModel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHost(t)
		gloss := ui.Slider("gloss", 0, 1)
		interact(t, math.Sqrt, gloss)
		h.send("VBox", display.WidgetEvent{Change: display.WidgetReloaded})
		h.send("VBox", display.WidgetEvent{Change: display.WidgetClosed})
		if gloss.At(1); len(h.models) > 0 || len(h.drawn()) > 0 {
			t.Errorf("%d models are left, and %q was drawn", len(h.models), h.drawn())
		}
		for range 1000 {
			interact(t, math.Sqrt, gloss)
		}
		if len(h.models) != 200*5 {
			t.Errorf("%d models are open", len(h.models))
		}
	})
}

func TestSeveralResultsShareOneOutput(t *testing.T) {
	h := newHost(t)
	interact(t, func() (string, image.Image) { return "<b>", image.NewGray(image.Rect(0, 0, 2, 2)) })
	if markup, _ := h.shown[1].Data["text/html"].(string); !strings.Contains(markup, "&lt;b&gt;") || !strings.Contains(markup, `<img src="data:image/png;base64,iVBOR`) {
		t.Errorf("showed %s", markup)
	}
}
