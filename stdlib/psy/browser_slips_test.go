//go:build browser

package psy

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// another opens a further tab of the same browser.
func (b tab) another(link string) tab {
	ctx, stop := chromedp.NewContext(b.ctx)
	b.t.Cleanup(stop)
	return openTab(ctx, b.t, link, b.phone)
}

func TestBrowserCountsNoSlipAsAnAnswer(t *testing.T) {
	dir := t.TempDir()
	session := closing(t, must(Rating(patches(3, 1, 64), 6).Details("name").Degrees(2).Gap(0).Run(t.Context(), dir)))
	b := openTab(startChromium(t), t, session.URL, false)
	hold := func(key, text string, code int64, repeat bool) {
		must(chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: key, Text: text, WindowsVirtualKeyCode: code, AutoRepeat: &repeat}))
	}
	release := func(key string) {
		must(chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyUp", Key: key}))
	}
	b.awaitText("name")
	hold("Enter", "\r", 13, false)
	b.awaitText("bank card")
	hold("Enter", "\r", 13, true)
	release("Enter")
	b.pass("bank card")
	b.awaitText("Distance")
	b.press("50" + kb.Enter)
	b.pass("There are 3 trials")

	want := []string{fmt.Sprint(b.awaitTrial(1)[0], " 2")}
	hold("2", "2", '2', false)
	want = append(want, fmt.Sprint(b.awaitTrial(2)[0], " 3"))
	hold("2", "2", '2', true)
	release("2")
	check(t, chromedp.Do(b.ctx, chromedp.KeyEvent("5", chromedp.KeyModifiers(kb.ModifierAlt))))
	at := evaluate[[]float64](b, `(box => [box.left + 9, box.top + 9])(document.querySelectorAll("button")[2].getBoundingClientRect())`)
	check(t, chromedp.Do(b.ctx, chromedp.MouseClickXY(at[0], at[1])))
	want = append(want, fmt.Sprint(b.awaitTrial(3)[0], " 6"))
	check(t, chromedp.Do(b.ctx, chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2))))
	b.press("6")
	b.awaitText("All your answers are saved")
	checkRatings(t, dir, want)
}

func TestBrowserLetsOneTabAndOnePersonAnswerAtATime(t *testing.T) {
	dir := t.TempDir()
	link := "file://" + must(Rating(patches(3, 1, 64), 6).Gap(0).Export(t.Context(), dir))
	first := openTab(startChromium(t), t, link, false)
	must(chromedp.CallBrowser(first.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: filepath.Join(dir, returnedName)}))
	first.pass("There are 3 trials")
	want := first.rate(1, 1)
	first.awaitTrial(2)
	second := first.another(link)
	first.awaitText("opened in another tab")
	first.press("4")
	second.pass("You have answered 1 of 3")
	want = append(want, second.rate(2, 2)...)
	second.awaitTrial(3)

	second.reload()
	second.click("Save my answers so far")
	second.click("I am someone else")
	second.awaitText("There are 3 trials")
	awaitFiles(t, dir, 1)
	checkRatings(t, dir, want)
}

// awaitFiles returns the files that an exported page has saved, once there are so many.
func awaitFiles(t *testing.T, dir string, count int) (saved []string) {
	t.Helper()
	for began := time.Now(); len(saved) < count && time.Since(began) < time.Minute; time.Sleep(50 * time.Millisecond) {
		saved = must(filepath.Glob(filepath.Join(dir, returnedName, "*.csv")))
	}
	if len(saved) != count {
		t.Fatal(saved)
	}
	return saved
}

func TestBrowserShowsABriefImageForItsDuration(t *testing.T) {
	chromium := startChromium(t)
	for _, seconds := range []float64{0.001, 0.2} {
		session := closing(t, must(YesNo(patches(1, 1, 64)).Duration(seconds).Run(t.Context(), t.TempDir())))
		b := openTab(chromium, t, session.URL, false)
		// Each frame's time is noted, with whether the image was on the canvas when the frame began.
		evaluate[int](b, `window.seen = []; requestAnimationFrame(function note(now) { requestAnimationFrame(note);
			seen.push([now, document.querySelector("canvas")?.getContext("2d").getImageData(0, 0, 1, 1).data[3] ?? 0]) })`)
		b.pass("There is 1 trial")
		b.await(`seen.some(frame => frame[1]) && !seen.at(-1)[1]`)
		times := evaluate[[]float64](b, `{ const first = seen.findIndex(frame => frame[1]), last = seen.findLastIndex(frame => frame[1]);
			[seen[last - 1][0] - seen[first - 1][0], seen[last][0] - seen[first - 1][0]] }`)
		if oneBefore, lasted := times[0]/1000, times[1]/1000; oneBefore >= seconds || lasted < seconds-1.0/60 {
			t.Errorf("an image for %v s lasted %v s, and %v s without its last frame", seconds, lasted, oneBefore)
		}
		b.press("j")
		must(session.Wait(t.Context(), 1))
	}
}

func TestBrowserCopesWithLargeImages(t *testing.T) {
	chromium, images := startChromium(t), patches(2, 2, 800)
	for _, c := range []struct {
		experiment  *Experiment
		phone, fits bool
		label       string
	}{
		{Rating(images, 6), false, false, "6"},
		{Rating(images, 6), true, true, "6"},
		{Choice(images).Repeats(2), true, false, "right"},
	} {
		session := closing(t, must(c.experiment.Run(t.Context(), t.TempDir())))
		b := openTab(chromium, t, session.URL, c.phone)
		b.pass("There are 2 trials")
		if !c.fits {
			b.pass("do not fit")
		}
		for n := 1; n <= 2; n++ {
			b.awaitTrial(n)
			b.screenshot(fmt.Sprint("large-", c.experiment.settings.Task))
			b.click(c.label)
		}
		if responses := must(session.Wait(t.Context(), 1)); responses.Where("fits", c.fits).Where("width_px", 800).Len() != 2 {
			t.Error(responses)
		}
	}
}

// Two of the class are in browsers, and the rest send what a page would.
func TestBrowserInAClassOfTwoHundred(t *testing.T) {
	const others, trials = 198, 6
	dir, e := t.TempDir(), Rating(patches(trials, 1, 64), 6).Gap(0)
	session := must(e.Run(t.Context(), dir))
	link := session.URL
	data, _ := pageAt(t, link)
	tabs, want := []tab{openTab(startChromium(t), t, link, false), openTab(startChromium(t), t, link, true)}, [2][]string{}
	for _, b := range tabs {
		b.pass("There are 6 trials")
	}
	var class sync.WaitGroup
	for n := 1; n <= trials; n++ {
		for observer := range others {
			class.Go(func() {
				for t.Context().Err() == nil {
					if status, _, _ := send(http.MethodPost, link+"answers", data.report(observer, n-1, n)); status == http.StatusOK {
						return
					}
					time.Sleep(100 * time.Millisecond)
				}
			})
		}
		if n%2 == 0 {
			session.Close()
		}
		for i, b := range tabs {
			want[i] = append(want[i], b.rate(n, n)...)
		}
		session = closing(t, must(e.Run(t.Context(), dir)))
	}
	class.Wait()
	for i, b := range tabs {
		b.awaitText("All your answers are saved")
		key := evaluate[string](b, `JSON.parse(localStorage.getItem("sheen/`+data.ID+`/observer")).key`)
		if got := rowsAsText(must(Responses(dir)).Where("observer", observerOf(key)), "grey", "response"); !slices.Equal(got, want[i]) {
			t.Errorf("got %q, want %q", got, want[i])
		}
	}
	if responses := must(Responses(dir)); responses.Len() != 200*trials {
		t.Error(responses)
	}
}
