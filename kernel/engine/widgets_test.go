package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/stdlib/display"
)

// interact runs a cell, and returns the means to move the slider that it shows.
func (n *notebook) interact(code string) (move func(value float64)) {
	n.t.Helper()
	n.run(code)
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for _, output := range n.outputs {
		if output.Widget.State["_model_name"] == "IntSliderModel" {
			return func(value float64) {
				n.Notify(display.WidgetEvent{ID: output.Widget.ID, Change: display.WidgetUpdated, State: map[string]any{"value": value}})
			}
		}
	}
	n.t.Fatal("the cell showed no slider")
	return nil
}

func TestCallbacksCannotHarmTheKernel(t *testing.T) {
	t.Parallel()
	n := open(t)
	move := n.interact(`func deep(n int) int { return deep(n+1) + 1 }
var spinning atomic.Int32
mode := ui.IntSlider("mode", 0, 9)
ui.Interact(func(mode int) (string, error) {
	fmt.Println("trying", mode)
	switch mode {
	case 1:
		panic("boom")
	case 2:
		return "", errors.New("refused")
	case 3:
		os.Exit(3)
	case 4:
		deep(0)
	case 5:
		for spinning.Add(1); ; {
		}
	case 6:
		display.Show(display.Text("shown"))
		fmt.Fprintln(os.Stderr, "warned")
	}
	return fmt.Sprint("frame ", mode), nil
}, mode)`)
	if got := n.text(cell.Display); !strings.HasSuffix(got, "trying 0\nframe 0") || n.text(cell.Stdout) != "" {
		t.Errorf("the first frame is %q, and %q was printed", got, n.text(cell.Stdout))
	}
	for mode, want := range map[float64]string{
		1: "trying 1\nPanic: boom\n  at cell 1, line 8", 2: "trying 2\nrefused", 3: "os.Exit(3)", 4: "StackOverflow", 6: "trying 6\nshown\nwarned\nframe 6",
	} {
		move(mode)
		n.await(cell.Update, want)
	}
	if printed := n.text(cell.Stdout) + n.text(cell.Stderr); printed != "" {
		t.Errorf("%q did not go to the picture's place", printed)
	}

	spin := func() {
		n.run("spinning.Store(0)")
		for move(5); n.run("fmt.Print(spinning.Load() > 0)") != "true"; {
			time.Sleep(50 * time.Millisecond)
		}
	}
	spin()
	n.shows("mode.Value()", "5")
	move(7)
	n.await(cell.Update, "frame 7")
	spin()
	for !strings.Contains(n.text(cell.Update), "the function was interrupted") {
		n.Interrupt()
		time.Sleep(50 * time.Millisecond)
	}
	n.prints("fmt.Println(mode.At(8).Value())", "8\n")
	n.await(cell.Update, "frame 8")
}

func TestCallbacksTakeTurnsWithCells(t *testing.T) {
	t.Parallel()
	n := open(t)
	move := n.interact(`counts := map[int]int{}
level := ui.IntSlider("level", 0, 99)
ui.Interact(func(level int) string { return fmt.Sprint("level ", level, " after ", counts[0]) }, level)`)
	go func() {
		n.await(cell.Stdout, "ready")
		for level := range 100 {
			move(float64(level))
		}
	}()
	n.run("fmt.Println(\"ready\")\nfor level.Value() < 99 {\n\tcounts[0]++\n}\ncounts[0] = -1")
	n.await(cell.Update, "level 99 after -1")
	if got := n.text(cell.Update); got != "level 99 after -1" {
		t.Errorf("the frames are %q", got)
	}
}

func TestStaleCallbackIsCancelled(t *testing.T) {
	t.Parallel()
	n := open(t)
	move := n.interact(`var cancelled int
ui.Interact(func(own context.Context, level int) string {
	if level%2 == 1 {
		<-own.Done()
		<-ctx.Done()
		cancelled++
	}
	return fmt.Sprint("frame ", level, " cancelled ", cancelled > 0, ";")
}, ui.IntSlider("level", 0, 9))`)
	for !strings.Contains(n.text(cell.Update), "frame 2 cancelled true") {
		move(1)
		time.Sleep(100 * time.Millisecond)
		move(2)
		time.Sleep(500 * time.Millisecond)
	}
	if got := n.text(cell.Update); strings.Contains(got, "frame 1") {
		t.Errorf("a stale frame was shown: %q", got)
	}
}

func TestCallbackTakesNoLineOfACell(t *testing.T) {
	t.Parallel()
	n := open(t)
	move := n.interact("var word string\nui.Interact(func(level int) (err error) {\n\tif level > 0 {\n\t\t_, err = fmt.Scan(&word)\n\t}\n\treturn err\n}, ui.IntSlider(\"level\", 0, 9))")
	n.run("")
	move(1)
	n.await(cell.Update, "cannot prompt for it\nEOF")
	n.input = func(context.Context) (string, error) { return "typed", nil }
	n.shows("fmt.Scan(&word)\nword", `"typed"`)
}

func TestCallbackLeftBehindIsPointedOut(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.interact("const size = 1\ngain := 1\nui.Interact(func(level int) int { return level * size * gain }, ui.IntSlider(\"level\", 0, 9))")
	for code, name := range map[string]string{"const size = 2": "size", "gain := 0.5": "gain"} {
		if n.run(code); !strings.Contains(n.text(cell.Stderr), "line 3: a closure or goroutine that was made here goes on using the earlier "+name) {
			t.Errorf("after %s, the note is %q", code, n.text(cell.Stderr))
		}
	}
}

func TestFirstCallBelongsToItsCell(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.fails(`ui.Interact(func(on bool) { fmt.Println("before"); panic("boom") }, ui.Checkbox("on"))`, "Panic", "boom", "cell #, line 1")
	if got := n.text(cell.Display); got != "before\n" {
		t.Errorf("showed %q", got)
	}
	n.fails(`ui.Interact(strings.ToUpper, ui.Checkbox("on"))`, "Error", `"on" gives a bool`)
	n.fails(`ui.Slider("gloss", 1, 0)`, "Error", "the lower first")
	n.prints("fmt.Println(1)", "1\n")
}

func TestUpdatesAreThrottledAndEndWithTheirCell(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.run("view := must(display.Live(0))\nfor i := range 20_000 {\n\tview.Update(display.Text(fmt.Sprint(i, \";\")))\n}")
	if got := n.text(cell.Update); !strings.HasPrefix(got, "0;") || !strings.HasSuffix(got, ";19999;") || strings.Count(got, ";") > 2000 {
		t.Errorf("%d updates, ending with %s", strings.Count(got, ";"), got[max(len(got)-20, 0):])
	}
}

func TestReplayTakesRanges(t *testing.T) {
	t.Parallel()
	n := open(t)
	for cells, want := range map[string]string{"": "0 true", "3": "3 false", "3-": "3 true", "2-3": "2 false"} {
		n.run("%replay " + cells)
		if asked := n.outputs[0]; fmt.Sprint(asked.First, asked.Last > 3) != want || asked.Last < 3 {
			t.Errorf("%%replay %s asks for %d to %d", cells, asked.First, asked.Last)
		}
	}
	n.fails("%replay all", "Error", "such as 3-7")
}
