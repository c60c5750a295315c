//go:build browser

package psy

import (
	"fmt"
	"image"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
)

const markup = `</script><img src=x onerror="document.title='run'"> &amp; <b>`

func (b tab) rate(from, to int) (want []string) {
	b.t.Helper()
	for n := from; n <= to; n++ {
		want = append(want, playRating(b, n, b.awaitTrial(n), !b.phone)...)
	}
	return want
}

func checkRatings(t *testing.T, dir string, want []string) {
	t.Helper()
	if got := rowsAsText(must(Responses(dir)), "grey", "response"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBrowserLosesNothingToAReloadOrADeadServer(t *testing.T) {
	dir, e := t.TempDir(), Rating(patches(8, 1, 64), 6).Gap(0)
	session := must(e.Run(t.Context(), dir))
	b := openTab(startChromium(t), t, session.URL, false)
	b.pass("There are 8 trials")
	want := b.rate(1, 2)
	b.awaitTrial(3)
	b.reload()
	b.pass("You have answered 2 of 8")
	want = append(want, b.rate(3, 3)...)
	session.Close()
	want = append(want, b.rate(4, 5)...)
	b.await(`document.documentElement.dataset.notice.includes("not answering")`)
	check(t, chromedp.Do(b.ctx, chromedp.Navigate("about:blank")))

	session = must(e.Run(t.Context(), dir))
	b = openTab(b.ctx, t, session.URL, false)
	b.pass("You have answered 5 of 8")
	b.awaitTrial(6)
	session.Close()
	want = append(want, b.rate(6, 8)...)
	b.awaitText("keep this page open")
	closing(t, must(e.Run(t.Context(), dir)))
	b.awaitText("All your answers are saved")
	checkRatings(t, dir, want)

	b.click("Start again as someone else")
	b.pass("There are 8 trials")
	want = append(want, b.rate(1, 8)...)
	b.awaitText("All your answers are saved")
	checkRatings(t, dir, want)
	if observers := must(Responses(dir)).Distinct("observer", "schedule"); observers.Len() != 2 || observers.Distinct("schedule").Len() != 2 {
		t.Error(observers)
	}
}

func TestBrowserRunsAnExportedFile(t *testing.T) {
	dir, images := t.TempDir(), patches(3, 1, 200)
	e := Rating(images, 6).Title(markup).Consent(markup).Instructions("Look closely.\n\n"+markup).Details("name", markup).
		Examples(images.Head(2), "grey").Catch(patches(5, 1, 100).Take(4), 1, 2, 3, 4, 5, 6).BreakEvery(3).Degrees(5).Gap(0)
	b := openTab(startChromium(t), t, "file://"+must(e.Export(t.Context(), dir)), true)
	must(chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: filepath.Join(dir, returnedName)}))
	calibrate := func() {
		b.awaitText("bank card")
		b.screenshot("card")
		b.press(kb.ArrowRight + kb.ArrowRight)
		b.click("Continue")
		b.awaitText("Distance in centimetres")
		b.press("40" + kb.Enter)
	}
	b.awaitText(markup)
	b.screenshot("consent")
	b.click("I do not agree")
	if stored := evaluate[int](b, "localStorage.length"); stored > 0 {
		t.Errorf("%d things were stored without consent", stored)
	}
	b.click("Back")
	b.click("I agree")
	b.awaitText("name")
	names := []string{`=HYPERLINK("x"), Zoë`, "NA"}
	b.press(names[0] + kb.Tab + names[1])
	b.screenshot("details")
	b.press(kb.Enter)
	calibrate()
	b.pass("Look closely.")
	b.pass("There are 4 trials")
	b.awaitText("Example 1 of 2")
	b.screenshot("example")
	b.press(" ")
	b.pass("Example 2 of 2")
	b.pass("begin now")
	want := b.rate(1, 3)
	b.awaitText("Take a break")
	b.reload()
	b.click("Save my answers so far")
	b.pass("You have answered 3 of 4")
	calibrate()
	want = append(want, b.rate(4, 4)...)
	b.click("Save my answers")
	b.awaitText("Save them again")
	b.screenshot("saved")
	if saved := awaitFiles(t, dir, 2); !strings.Contains(string(must(os.ReadFile(saved[0]))), `"'=HYPERLINK`) {
		t.Fatal(saved)
	}
	for i := range want { // the catch trial's image has no factors
		want[i] = strings.TrimPrefix(want[i], "18")
	}
	checkRatings(t, dir, want)
	responses := must(Responses(dir))
	if responses.Filter("catch").Value("correct") != 1 {
		t.Error(responses)
	}
	// 5° at 40 cm is 34.93 mm, and the card's 53.98 mm were 206 CSS pixels of 2.625 real ones.
	if got := rowsAsText(responses.Distinct("name", markup, "width_px"), "name", markup, "width_px"); !slices.Equal(got, []string{strings.Join(names, " ") + " 350"}) {
		t.Error(got)
	}
	if title := evaluate[string](b, "document.title"); title != markup || math.Abs(responses.Col("degrees").Float(0)-5) > 0.01 {
		t.Error(title, responses)
	}
}

// The proxy stands for jupyter-server-proxy, which strips its own part of the path.
func TestBrowserJoinsThroughAProxy(t *testing.T) {
	t.Setenv("JUPYTERHUB_SERVICE_PREFIX", "/user/ada/")
	dir, shared := t.TempDir(), t.TempDir()
	teacher := closing(t, must(Rating(patches(3, 1, 64), 6).Gap(0).Share(t.Context(), dir, shared)))
	link := closing(t, must(Join(t.Context(), shared))).URL
	port := strings.Split(link, "/")[4]
	hub := httptest.NewServer(http.StripPrefix("/user/ada/proxy/"+port, httputil.NewSingleHostReverseProxy(must(url.Parse("http://127.0.0.1:"+port)))))
	defer hub.Close()
	b := openTab(startChromium(t), t, hub.URL+link, false)
	b.pass("There are 3 trials")
	want := b.rate(1, 3)
	b.awaitText("All your answers are saved")
	must(teacher.Wait(t.Context(), 1))
	checkRatings(t, dir, want)
}

// findRed returns the corner of a stimulus whose first pixel is the only pure red one.
func findRed(screen image.Image) image.Point {
	for y := range screen.Bounds().Dy() {
		for x := range screen.Bounds().Dx() {
			if r, g, b, _ := screen.At(x, y).RGBA(); r == 0xffff && g+b == 0 {
				return image.Pt(x, y)
			}
		}
	}
	return image.Point{}
}

func TestBrowserShowsPixelForPixel(t *testing.T) {
	noise := img.New(101, 77, 3, img.SRGB)
	for i := range noise.Pix {
		noise.Pix[i] = float32(1+i*i%251) / 255
	}
	copy(noise.Pix, []float32{1, 0, 0})
	for _, ratio := range []float64{1, 1.25, 1.5, 2.625} {
		chromium := startChromium(t, chromedp.Flag("force-device-scale-factor", fmt.Sprint(ratio)), chromedp.WindowSize(801, 601))
		for _, zoom := range []int{1, 3} {
			session := closing(t, must(YesNo(must(imageset.Of(noise))).Zoom(zoom).Run(t.Context(), t.TempDir())))
			check(t, chromedp.Do(chromium, chromedp.Navigate(session.URL)))
			b := tab{t, chromium, false}
			b.pass("There is 1 trial")
			b.awaitTrial(1)
			screen, wrong := b.screenshot("pixels"), 0
			corner := findRed(screen)
			for at := range noise.Width * noise.Height * zoom * zoom {
				x, y := at%(noise.Width*zoom), at/(noise.Width*zoom)
				r, g, blue, _ := screen.At(corner.X+x, corner.Y+y).RGBA()
				want := noise.Pixel(x/zoom, y/zoom)
				wrong += int(number([3]uint8{uint8(r), uint8(g), uint8(blue)} != [3]uint8{img.Byte(want[0]), img.Byte(want[1]), img.Byte(want[2])}))
			}
			if wrong > 0 {
				t.Errorf("%d pixels are wrong at zoom %d, with %v screen pixels to a CSS pixel", wrong, zoom, ratio)
			}
		}
	}
}

func TestBrowserDithersAndCountsDroppedFrames(t *testing.T) {
	const luminance, gamma = 0.3, 2.0
	patch := img.New(100, 100, 1, img.Linear).Offset(luminance)
	session := closing(t, must(YesNo(must(imageset.Of(patch))).Gamma(gamma).Dither().Background(luminance).Run(t.Context(), t.TempDir())))
	b := openTab(startChromium(t), t, session.URL, false)
	b.pass("There is 1 trial")
	b.awaitTrial(1)
	frames := evaluate[[][]int](b, `(async () => {
		const frames = [], context = document.querySelector("canvas").getContext("2d");
		while (frames.length < 2) {
			await new Promise(requestAnimationFrame);
			frames.push([...context.getImageData(0, 0, 100, 100).data.filter((_, i) => i % 4 == 0)]);
		}
		for (const began = performance.now(); performance.now() - began < 500; );
		await new Promise(requestAnimationFrame);
		await new Promise(requestAnimationFrame);
		return frames })()`)
	if !evaluate[bool](b, `document.querySelector("canvas").getContext("2d").getImageData(0, 0, 100, 100).data.every((v, i, all) => v == (i % 4 == 3 ? 255 : all[i - i % 4]))`) {
		t.Error("a grey did not stay grey")
	}
	level := 255 * math.Pow(luminance, 1/gamma)
	fraction, mean, changed := level-math.Floor(level), 0.0, 0.0
	for i, value := range frames[0] {
		mean, changed = mean+float64(value)/1e4, changed+number(value != frames[1][i])/1e4
	}
	if math.Abs(mean-level) > 0.025 || math.Abs(changed-2*fraction*(1-fraction)) > 0.025 || slices.Max(frames[0])-slices.Min(frames[0]) != 1 {
		t.Errorf("the mean level is %v, not %v, and %v of the pixels changed", mean, level, changed)
	}
	if grey, _, _, _ := b.screenshot("dither").At(5, 100).RGBA(); float64(grey>>8) != math.Round(level) {
		t.Errorf("the background is %d", grey>>8)
	}
	b.press("j")
	if responses := must(session.Wait(t.Context(), 1)); responses.Filter("dropped_frames >= 0.4*refresh_hz && rt > 0.5").Len() != 1 {
		t.Error(responses)
	}
}
