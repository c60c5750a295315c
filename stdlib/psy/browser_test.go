//go:build browser

package psy

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// These tests need chromium on the PATH, and jsPsych in SHEEN_DATA or the cache.

// A tab is an observer's browser, on a desktop or a phone.
type tab struct {
	t     *testing.T
	ctx   context.Context
	phone bool
}

func startChromium(t *testing.T, options ...chromedp.ExecAllocatorOption) context.Context {
	options = append(options, chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("force-color-profile", "srgb"))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:], options...)...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	check(t, chromedp.Do(ctx, chromedp.Navigate("about:blank")))
	return ctx
}

func openTab(chromium context.Context, t *testing.T, link string, phone bool) tab {
	viewport := chromedp.EmulateViewport(1280, 720)
	if phone {
		viewport = chromedp.EmulateViewport(360, 640, chromedp.EmulateScale(2.625), chromedp.EmulateMobile, chromedp.EmulateTouch, chromedp.EmulatePortrait)
	}
	check(t, chromedp.Do(chromium, viewport, chromedp.Navigate(link)))
	return tab{t, chromium, phone}
}

func evaluate[T any](b tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	check(b.t, err)
	return value
}

func (b tab) await(condition string) {
	b.t.Helper()
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if met, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")")); met { // a page that is loading cannot answer
			return
		}
		if time.Since(began) > 30*time.Second {
			b.t.Fatalf("waited for %s, and the page says: %s", condition, evaluate[string](b, "document.body.innerText"))
		}
	}
}

func (b tab) awaitText(text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.body.innerText.includes(%q)", text))
}

// awaitTrial returns the corner pixel of each image from left to right, which tells which it is.
func (b tab) awaitTrial(number int) []int {
	b.t.Helper()
	b.await(fmt.Sprintf(`document.querySelector('[data-ready="%d"]')`, number))
	return evaluate[[]int](b, `[...document.querySelectorAll("canvas")].map(c => c.getContext("2d").getImageData(0, 0, 1, 1).data[0])`)
}

// point clicks or taps an element, at shares of its width and height, without scrolling to it.
func (b tab) point(element string, across, down float64) {
	b.t.Helper()
	b.await(element)
	at := evaluate[[]float64](b, fmt.Sprintf(`(box => [box.left + %v * box.width, box.top + %v * box.height, innerWidth, innerHeight])(%s.getBoundingClientRect())`, across, down, element))
	if at[0] > at[2] || at[1] > at[3] {
		b.t.Fatalf("%s lies outside the window, at %v", element, at)
	}
	if !b.phone {
		check(b.t, chromedp.Do(b.ctx, chromedp.MouseClickXY(at[0], at[1])))
		return
	}
	must(chromedp.Call(b.ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: at[0], Y: at[1]}}}))
	must(chromedp.Call(b.ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}}))
}

func (b tab) click(label string) {
	b.t.Helper()
	b.point(fmt.Sprintf(`[...document.querySelectorAll("button")].find(b => b.firstChild.textContent == %q && !b.disabled)`, label), 0.5, 0.5)
}

func (b tab) clickImage(position int) {
	b.t.Helper()
	b.point(fmt.Sprintf(`document.querySelectorAll("canvas")[%d]`, position), 0.5, 0.5)
}

func (b tab) press(keys string) {
	b.t.Helper()
	check(b.t, chromedp.Do(b.ctx, chromedp.KeyEvent(keys)))
}

// pass waits for a screen, and goes on from it.
func (b tab) pass(text string) {
	b.t.Helper()
	b.awaitText(text)
	b.click("Continue")
}

func (b tab) reload() { check(b.t, chromedp.Do(b.ctx, chromedp.Reload())) }

func (b tab) screenshot(name string) image.Image {
	picture := must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot()))
	dir := cmp.Or(os.Getenv("SHEEN_SCREENSHOTS"), b.t.TempDir())
	name = fmt.Sprintf("psy-%s-%s.png", map[bool]string{false: "desktop", true: "phone"}[b.phone], strings.ReplaceAll(name, "/", "-"))
	check(b.t, os.MkdirAll(dir, 0o777))
	check(b.t, os.WriteFile(filepath.Join(dir, name), picture, 0o666))
	return must(png.Decode(bytes.NewReader(picture)))
}
