//go:build browser

package lab

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const workName = "work.ipynb"

// A desk is JupyterLab with one notebook open.
type desk struct {
	browser
	dir, address string
	chromium     context.Context
	closeTab     func()
}

func openDesk(t *testing.T, cells ...string) *desk {
	dir := t.TempDir()
	writeNotebook(t, filepath.Join(dir, workName), cells...)
	address, err := url.Parse(startLab(t, dir))
	check(t, err)
	address.Path = "/lab/tree/" + workName
	blank := openBrowser(t, "about:blank")
	d := &desk{browser: blank, dir: dir, address: address.String(), chromium: blank.ctx}
	d.openTab()
	return d
}

// await waits until an expression is true.
func (d *desk) await(format string, values ...any) {
	d.t.Helper()
	condition := fmt.Sprintf(format, values...)
	for began := time.Now(); !evaluate[bool](d.browser, "return Boolean("+condition+")"); time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			d.screenshot("stuck-" + d.t.Name())
			d.t.Fatalf("it never came true that %s; the notebook shows:\n%s", condition, evaluate[string](d.browser, "return panel?.content.node.innerText ?? ''"))
		}
	}
}

// outputOf is an expression for the element that holds the outputs of cell i.
func outputOf(i int) string { return fmt.Sprintf("panel?.content.widgets[%d]?.outputArea?.node", i) }

func (d *desk) awaitText(i int, text string) {
	d.t.Helper()
	d.await("%s?.innerText.includes(%q)", outputOf(i), text)
}

func (d *desk) do(actions ...chromedp.Action[chromedp.Void]) {
	d.t.Helper()
	check(d.t, chromedp.Do(d.ctx, actions...))
}

// start runs cell i without waiting for it.
func (d *desk) start(i int) {
	evaluate[bool](d.browser, fmt.Sprintf("panel.content.activeCellIndex = %d; jupyterapp.commands.execute('notebook:run-cell'); return true", i))
}

// run runs cell i, which must show a text.
func (d *desk) run(i int, text string) {
	d.t.Helper()
	evaluate[bool](d.browser, fmt.Sprintf("panel.content.activeCellIndex = %d; await jupyterapp.commands.execute('notebook:run-cell'); return true", i))
	d.awaitText(i, text)
}

// edit puts the cursor at the end of cell i.
func (d *desk) edit(i int) {
	evaluate[bool](d.browser, fmt.Sprintf(`panel.content.activeCellIndex = %d; panel.content.mode = "edit";
		const editor = panel.content.activeCell.editor; editor.focus();
		editor.setCursorPosition(editor.getPositionAt(editor.model.sharedModel.getSource().length)); return true`, i))
}

// middle returns where an element of cell i's output is.
func (d *desk) middle(i int, selector string) (x, y float64) {
	d.t.Helper()
	return d.middleOf(fmt.Sprintf("%s?.querySelector(%q)", outputOf(i), selector))
}

func (d *desk) middleOf(element string) (x, y float64) {
	d.t.Helper()
	d.await("%s", element)
	at := evaluate[[]float64](d.browser, "const element = "+element+`; element.scrollIntoView({block: "nearest"});
		const box = element.getBoundingClientRect(); return [box.x + box.width/2, box.y + box.height/2]`)
	return at[0], at[1]
}

// drag moves the slider of cell i with the mouse, in many steps.
func (d *desk) drag(i int, pixels float64) {
	d.t.Helper()
	x, y := d.middle(i, ".noUi-handle")
	held := func(p *input.DispatchMouseEventParams) { p.Button, p.Buttons, p.ClickCount = "left", 1, 1 }
	d.do(chromedp.MouseEvent("mousePressed", x, y, held))
	for step := 1.0; step <= 20; step++ {
		d.do(chromedp.MouseEvent("mouseMoved", x+pixels*step/20, y, held))
	}
	d.do(chromedp.MouseEvent("mouseReleased", x+pixels, y, chromedp.ButtonLeft))
}

// picture returns the only picture that can be seen under cell i.
func (d *desk) picture(i int) string {
	d.t.Helper()
	visible := fmt.Sprintf("[...%s?.querySelectorAll('img') ?? []].filter(image => image.offsetWidth > 100)", outputOf(i))
	d.await("%s.length == 1", visible)
	return evaluate[string](d.browser, "return "+visible+"[0].src")
}

// leave saves the notebook and closes its tab.
func (d *desk) leave() {
	evaluate[bool](d.browser, "await panel.context.save(); return true")
	d.closeTab()
}

func (d *desk) openTab() {
	d.ctx, d.closeTab = chromedp.NewContext(d.chromium)
	d.do(chromedp.Navigate(d.address))
	d.awaitKernel(workName)
}

func TestBrowserCompletesHelpsAndPrompts(t *testing.T) {
	d := openDesk(t, "luminance := 0.5\nluminance", "σ := 2 * lumi", "strings.Repeat(",
		"var name string\nfmt.Print(\"Name: \")\nfmt.Scanln(&name)\nfmt.Println(\"Hello,\", name)")
	d.run(0, "0.5")
	d.edit(1)
	d.do(chromedp.KeyEvent(kb.Tab))
	const offer = `document.querySelector(".jp-Completer:not(.lm-mod-hidden) li")`
	d.await(offer)
	d.screenshot("completion")
	d.do(chromedp.MouseClickXY(d.middleOf(offer)))
	d.await(`panel.content.widgets[1].model.sharedModel.getSource() == "σ := 2 * luminance"`)

	d.edit(2)
	d.do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(chromedp.ModifierShift)))
	d.await(`document.querySelector(".jp-Tooltip")?.innerText.includes("copies of the string s")`)
	d.screenshot("help")
	d.do(chromedp.KeyEvent(kb.Escape))

	d.start(3)
	d.do(chromedp.MouseClickXY(d.middle(3, ".jp-Stdin-input")), chromedp.KeyEvent("Ada"))
	d.screenshot("prompt")
	d.do(chromedp.KeyEvent(kb.Enter))
	d.awaitText(3, "Hello, Ada")
}

const glossCell = `gloss := ui.Slider("gloss", 0, 1)
sheet := render.Sheet{Terrain: render.Bumps(1, 0.8), Relief: 1.5, Light: render.Indoor(1), Color: render.RGB(0.25, 0.4, 0.6)}
surface := func(ctx context.Context, gloss float64) (*img.Image, error) {
	sheet := sheet
	sheet.Specular, sheet.Smoothness = 0.3*gloss, 0.5+0.45*gloss
	return must(sheet.Render(ctx, 256)).Image, nil
}
ui.Interact(surface, gloss)`

func TestBrowserDragsSlider(t *testing.T) {
	d := openDesk(t, glossCell, `fmt.Println("gloss is", gloss.Value())`, "surface(ctx, 1)", "surface(ctx, 0)")
	d.run(0, "gloss")
	d.run(2, "")
	d.run(3, "")
	first, glossy, matte := d.picture(0), d.picture(2), d.picture(3)
	if first == glossy || first == matte || glossy == matte {
		t.Fatal("gloss makes no difference to the picture")
	}
	d.command("notebook:clear-cell-output", "{}")
	endsOn := func(want string) {
		t.Helper()
		d.await("[...%s.querySelectorAll('img')].filter(image => image.offsetWidth).map(image => image.src).join() == %q", outputOf(0), want)
	}
	d.drag(0, 300)
	endsOn(glossy)
	d.run(1, "gloss is 1\n")
	d.screenshot("slider")

	d.leave()
	d.openTab()
	d.awaitText(0, "1.00")
	d.drag(0, -300)
	endsOn(matte)
	d.screenshot("slider-reloaded")

	const countModels = `return Object.keys((await panel.sessionContext.session.kernel.requestCommInfo({})).content.comms).length`
	d.run(0, "0.50")
	before := evaluate[int](d.browser, countModels)
	d.run(0, "0.50")
	if after := evaluate[int](d.browser, countModels); after != before || before == 0 {
		t.Errorf("running the cell again took the kernel from %d models to %d", before, after)
	}
	d.drag(0, 300)
	endsOn(glossy)

	evaluate[bool](d.browser, "await panel.context.save(); await panel.sessionContext.shutdown(); return true")
	d.closeTab()
	d.openTab()
	d.awaitText(0, "Run this cell to get its controls back")
	endsOn(glossy)
	d.screenshot("slider-reopened")
}

func TestBrowserWorksEveryControl(t *testing.T) {
	d := openDesk(t, `ui.Interact(func(trials int, rate float64, light string, shadows bool, seed int) *fig.Figure {
	fmt.Printf("%d %.3g <%s> %t %d\n", trials, rate, light, shadows, seed)
	if seed == 2 {
		panic("no such seed")
	}
	return fig.XY([]float64{0, 1, 2}, []float64{0, float64(trials), rate}).Lines()
}, ui.IntSlider("trials in a block", 1, 9), ui.LogSlider("rate", 0.001, 10), ui.Menu("light", "indoor", "outdoor"),
	ui.Checkbox("shadows"), ui.Button("new seed"))`)
	d.run(0, "1 0.1 <indoor> false 0")
	d.drag(0, 300)
	d.awaitText(0, "9 0.1 <indoor> false 0")
	d.do(chromedp.MouseClickXY(d.middle(0, "input[type=checkbox]")))
	d.awaitText(0, "9 0.1 <indoor> true 0")
	d.do(chromedp.MouseClickXY(d.middle(0, "button")))
	d.awaitText(0, "9 0.1 <indoor> true 1")
	evaluate[bool](d.browser, outputOf(0)+".querySelectorAll('.noUi-handle')[1].focus(); return true")
	d.do(chromedp.KeyEvent(kb.End))
	d.awaitText(0, "9 10 <indoor> true 1")
	// JupyterLab takes the arrow keys to move between cells, so the choice is made by its first letter.
	evaluate[bool](d.browser, outputOf(0)+".querySelector('select').focus(); return true")
	d.do(chromedp.KeyEvent("o"))
	d.awaitText(0, "9 10 <outdoor> true 1")
	d.picture(0)
	d.screenshot("controls")
	d.do(chromedp.MouseClickXY(d.middle(0, "button")))
	d.awaitText(0, "Panic: no such seed\n  at cell 1, line 4")
	d.screenshot("controls-panic")
}

func TestBrowserInterruptsTrainingAndGoesOn(t *testing.T) {
	d := openDesk(t, `var xs, ys []float64
for x := -3.0; x < 3; x += 0.01 {
	xs, ys = append(xs, x), append(ys, math.Sin(x))
}
model := must(nn.New([]int{1}, func(x nn.Tensor) nn.Tensor { return x.Dense("hidden", 32).Tanh().Dense("out", 1) }))
miss := func() float64 { return math.Abs(must(model.Predict(ctx, []float64{1.5})).At(0, 0) - math.Sin(1.5)) }
untrained := miss()
"ready"`,
		"nn.Train(ctx, model, xs, nn.Targets(ys), nn.Adam(0.01), nn.Steps(16_000_000))",
		`fmt.Println("it has learnt:", miss() < 0.1 && miss() < untrained/2)`)
	d.run(0, "ready")
	d.start(1)
	d.awaitText(1, " left")
	d.picture(1)
	d.await("%s.innerText.match(/step (\\d+)/)[1] > 2000", outputOf(1))
	d.command("notebook:interrupt-kernel", "{}")
	d.awaitText(1, "Interrupted")
	d.run(2, "it has learnt: true")
	d.screenshot("interrupted")
}

func TestBrowserReplaysWhatRanWithNoPage(t *testing.T) {
	d := openDesk(t, `view := must(display.Live(display.Text("waiting")))
for _, err := os.Stat("go"); err != nil; _, err = os.Stat("go") {
	time.Sleep(10 * time.Millisecond)
}
for i := range 1000 {
	view.Update(display.Text(fmt.Sprint("state ", i)))
}
fmt.Println("printed" + " unseen")
answer := 6 * 7
answer`, `os.WriteFile("done", nil, 0o600)
fig.XY([]float64{0, 1}, []float64{0, 1}).Lines()`, "%replay", "answer + 1")
	d.start(0)
	d.awaitText(0, "waiting")
	d.start(1)
	d.await("panel.content.widgets[1].model.executionState == 'running'")
	d.leave()
	check(t, os.WriteFile(filepath.Join(d.dir, "go"), nil, 0o600))
	for began := time.Now(); !exists(filepath.Join(d.dir, "done")); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatal("the queued cell did not run")
		}
	}
	d.openTab()
	d.run(2, "printed unseen")
	d.awaitText(2, "state 999")
	d.awaitText(2, "42")
	d.picture(2)
	d.run(3, "43")
	d.screenshot("replay")
}

// A student goes from the index to lesson one, and gets an exercise wrong and then right.
func TestBrowserTakesLessonOne(t *testing.T) {
	const lesson, answer, verdict = "course/01-just-enough-go.ipynb", 26, 27
	d := &desk{browser: openBrowser(t, startLab(t, t.TempDir()))}
	d.awaitKernel("tour.ipynb")
	follow := func(link string) {
		d.command("docmanager:open", `{path: "index.ipynb"}`)
		d.awaitKernel("index.ipynb")
		d.do(chromedp.MouseClickXY(d.middleOf(fmt.Sprintf(`[...panel.node.querySelectorAll("a")].find(a => a.innerText.includes(%q))`, link))))
	}
	follow("Just enough Go")
	d.awaitKernel(lesson)
	d.runAll(lesson)
	d.awaitText(verdict, "not answered yet")
	for _, try := range [][2]string{{"peak - surround/surround", "round brackets"}, {"(peak - surround) / surround", "1.1: right"}} {
		evaluate[bool](d.browser, fmt.Sprintf(`panel.content.widgets[%d].model.sharedModel.setSource("weber := %s"); return true`, answer, try[0]))
		d.start(answer)
		d.run(verdict, try[1])
	}
	d.screenshot("lesson-one")

	// With every cell drawn, as in these tests, JupyterLab scrolls only a notebook that is already open.
	follow("Reading gloss out")
	d.awaitKernel("storrs/02-gloss-without-labels.ipynb")
	follow("Reading gloss out")
	d.await(`(top => top > 0 && top < 200)(panel.content.widgets.find(cell => cell.model.getMetadata("tags")?.includes("S-fig3a"))?.node.getBoundingClientRect().top)`)
	d.screenshot("from-the-index")
}
