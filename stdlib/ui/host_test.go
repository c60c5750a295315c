package ui_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/ui"
)

// A host plays the kernel and its front end.
type host struct {
	mutex     sync.Mutex
	models    map[string]display.Widget
	receivers map[string]func(display.WidgetEvent)
	shown     []display.Content
	frames    []string
	// stops is how many more calls are ended by a cell.
	stops int
}

func newHost(t *testing.T) *host {
	h := &host{models: map[string]display.Widget{}, receivers: map[string]func(display.WidgetEvent){}}
	previous := display.SetSink(h)
	t.Cleanup(func() {
		for h.model("VBox").ID != "" {
			h.send("VBox", display.WidgetEvent{Change: display.WidgetClosed})
		}
		display.SetSink(previous)
	})
	return h
}

func interact(t *testing.T, f any, controls ...ui.Control) {
	t.Helper()
	if err := ui.Interact(f, controls...); err != nil {
		t.Fatal(err)
	}
}

func (h *host) locked(work func()) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	work()
}

func (h *host) Show(content display.Content, _ string) { h.shown = append(h.shown, content) }

func (h *host) Update(content display.Content, _ string) {
	h.locked(func() { h.frames = append(h.frames, content.Text()) })
}

func (h *host) OpenWidget(w display.Widget, receive func(display.WidgetEvent)) {
	h.locked(func() { h.models[w.ID], h.receivers[w.ID] = w, receive })
}

func (h *host) UpdateWidget(w display.Widget) {
	h.locked(func() { maps.Copy(h.models[w.ID].State, w.State) })
}

func (h *host) CloseWidget(id string) { h.locked(func() { delete(h.models, id) }) }

func (h *host) Call(body func(context.Context)) []display.Content {
	body(context.Background())
	return nil
}

func (h *host) CallBack(unwanted context.Context, body func(context.Context)) ([]display.Content, error) {
	body(unwanted)
	if h.stops > 0 {
		h.stops--
		return nil, display.ErrCellBegan
	}
	return nil, nil
}

func (h *host) drawn() (frames []string) {
	h.locked(func() { frames = slices.Clone(h.frames) })
	return frames
}

func (h *host) model(kind string) (found display.Widget) {
	h.locked(func() {
		for _, model := range h.models {
			if model.State["_model_name"] == kind+"Model" {
				found = model
			}
		}
	})
	return found
}

func (h *host) send(kind string, event display.WidgetEvent) { h.receivers[h.model(kind).ID](event) }

func (h *host) set(kind, attribute string, value any) {
	h.model(kind).State[attribute] = value
	h.send(kind, display.WidgetEvent{Change: display.WidgetUpdated, State: map[string]any{attribute: value}})
}

// Each attribute must be one that ipywidgets has, with the value that it gives for the same control.
func TestModelsAgreeWithIpywidgets(t *testing.T) {
	var reference map[string]map[string]any
	text, err := os.ReadFile("testdata/models.json")
	if err == nil {
		err = json.Unmarshal(text, &reference)
	}
	if err != nil {
		t.Fatal(err)
	}
	h := newHost(t)
	interact(t, func(float64, float64, int, string, bool) {}, ui.Slider("a", 0, 1), ui.LogSlider("b", 0.01, 100),
		ui.IntSlider("c", 1, 9), ui.Menu("d", "x", "y"), ui.Checkbox("e"), ui.Button("f"))
	h.send("VBox", display.WidgetEvent{Change: display.WidgetReloaded})
	seen := map[string]bool{}
	for _, model := range h.models {
		var state map[string]any
		if text, err := json.Marshal(model.State); err != nil || json.Unmarshal(text, &state) != nil {
			t.Fatalf("%v is not JSON", model)
		}
		kind := state["_model_name"].(string)
		seen[kind] = true
		for name, value := range state {
			want, exists := reference[kind][name]
			id, refers := strings.CutPrefix(fmt.Sprint(value), "IPY_MODEL_")
			ours := slices.Contains([]string{"children", "outputs", "_dom_classes", "width", "display", "description_width"}, name) || kind+name == "HTMLModelvalue"
			if refers {
				value = h.models[id].State["_model_name"]
			}
			if !exists || !ours && !reflect.DeepEqual(value, want) {
				t.Errorf("%s.%s is %v, but %v in ipywidgets", kind, name, value, want)
			}
		}
	}
	if len(seen) != len(reference) {
		t.Errorf("only %v were opened", seen)
	}
}
