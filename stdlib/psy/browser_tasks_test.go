//go:build browser

package psy

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

// A player answers trial n by keys or by pointing, and returns the rows that this should give.
type player func(b tab, n int, greys []int, byKey bool) []string

func (b tab) answer(byKey bool, key, label string) {
	b.t.Helper()
	if byKey {
		b.press(key)
	} else {
		b.click(label)
	}
}

func playRating(b tab, n int, greys []int, byKey bool) []string {
	point := fmt.Sprint(1 + n*5%6)
	b.answer(byKey, point, point)
	return []string{fmt.Sprint(greys[0], " ", point)}
}

func playYesNo(b tab, n int, greys []int, byKey bool) []string {
	yes, flag := n/2%2, n%3 == 0
	if flag {
		b.answer(byKey, "x", "I see no object")
	}
	b.answer(byKey, []string{"f", "J"}[yes], []string{"no", "yes"}[yes])
	return []string{fmt.Sprint(greys[0], yes == 1, flag, (yes == 1) == (greys[0] > 12))}
}

func (b tab) pickSide(n, images int, byKey bool) (position int) {
	right := n / 2 % 2
	if byKey {
		b.press([]string{kb.ArrowLeft, "j"}[right])
	} else {
		b.clickImage(right * (images - 1))
	}
	return right * (images - 1)
}

func sideOf(position int) string { return []string{"left", "right", "right"}[position] }

func playChoice(b tab, n int, greys []int, byKey bool) []string {
	lighter := slices.Index(greys, slices.Max(greys))
	return []string{fmt.Sprintln(slices.Min(greys), slices.Max(greys), sideOf(lighter), b.pickSide(n, 2, byKey) == lighter)}
}

func playMatch(b tab, n int, greys []int, byKey bool) []string {
	matching := slices.Index(greys, greys[1]+2)
	return []string{fmt.Sprintln(greys[1], sideOf(matching), b.pickSide(n, 3, byKey) == matching)}
}

func playOrder(b tab, n int, greys []int, byKey bool) []string {
	picks := rising(greys)
	if n > 2 {
		picks[0], picks[3] = picks[3], picks[0]
	}
	rows := make([]string, len(greys))
	for rank, position := range append([]int{2, 2}, picks...) { // the first is taken back
		if byKey {
			b.press(string(rune('a' + position)))
		} else {
			b.clickImage(position)
		}
		rows[position] = fmt.Sprint(greys[position], position+1, rank-1, n <= 2)
		if n == 1 && rank == 3 {
			b.screenshot("order")
		}
	}
	b.answer(byKey, kb.Enter, "Done")
	return rows
}

func playTriangle(b tab, n int, greys []int, byKey bool) []string {
	place := "0.6 0.4"
	if byKey {
		b.press(kb.ArrowRight + kb.ArrowRight + kb.ArrowUp + kb.ArrowUp)
	} else {
		place = "0.3 0.2"
		b.point(`document.querySelector(".field")`, 0.3, 0.8)
	}
	if n == 1 {
		b.screenshot("triangle")
	}
	b.answer(byKey, kb.Enter, "Done")
	return []string{fmt.Sprint(greys[0], " ", place)}
}

func playVideo(b tab, n int, _ []int, byKey bool) []string {
	// Each frame must have been drawn in turn, unless it is counted as dropped.
	drawn := evaluate[[]int](b, "window.drawn.splice(0)")
	first := 10 + 120*int(number(drawn[0] >= 130))
	if !slices.IsSorted(drawn) || drawn[0] != first || drawn[len(drawn)-1] >= first+120 {
		b.t.Errorf("the frames came as %v", drawn)
	}
	yes := n / 2 % 2
	b.answer(byKey, []string{"f", "j"}[yes], []string{"no", "yes"}[yes])
	return []string{fmt.Sprint(first, yes == 1, 60-len(drawn))}
}

func TestBrowserCompletesEveryTask(t *testing.T) {
	chromium := startChromium(t)
	for _, c := range []struct {
		experiment *Experiment
		play       player
		columns    []string
	}{
		{Rating(patches(4, 1, 256), 6), playRating, []string{"grey", "response"}},
		{YesNo(patches(4, 1, 256)).NoObject().Correct("grey > 12").Feedback().Background(0), playYesNo, []string{"grey", "response", "no_object", "correct"}},
		{Choice(patches(4, 2, 256), "group").Repeats(2), playChoice, []string{"grey_a", "grey_b", "side", "response"}},
		{Order(patches(10, 5, 128), "group").Repeats(2).Correct("grey").Fit(), playOrder, []string{"grey", "position", "response", "correct"}},
		{Match(patches(12, 3, 32), "group").Zoom(6), playMatch, []string{"grey_sample", "side", "correct"}},
		{Triangle(patches(4, 1, 256)), playTriangle, []string{"grey", "across", "up"}},
		{Video(patches(120, 60, 32), "group").Repeats(2).Zoom(8), playVideo, []string{"grey", "response", "dropped_frames"}},
	} {
		for _, phone := range []bool{false, true} {
			kind := c.experiment.settings.Task
			t.Run(fmt.Sprint(kind, ", phone ", phone), func(t *testing.T) {
				session := closing(t, must(c.experiment.Gap(0.02).Run(t.Context(), t.TempDir())))
				b := openTab(chromium, t, session.URL, phone)
				evaluate[int](b, `window.drawn = []; { const draw = CanvasRenderingContext2D.prototype.drawImage;
					CanvasRenderingContext2D.prototype.drawImage = function (...given) { draw.apply(this, given); drawn.push(this.getImageData(0, 0, 1, 1).data[0]) } }; 0`)
				b.pass("There are 4 trials")
				var want []string
				for n := 1; n <= 4; n++ {
					greys := b.awaitTrial(n)
					if n == 1 {
						b.screenshot(string(kind))
					}
					for _, row := range c.play(b, n, greys, n%2 == 0) {
						want = append(want, strings.TrimSpace(row))
					}
				}
				b.awaitText("All your answers are saved")
				responses := must(session.Responses())
				if kind == triangle {
					responses = responses.Derive("across", "round(response * 50) / 50", "up", "round(height * 50) / 50")
				}
				if got := rowsAsText(responses, c.columns...); !slices.Equal(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
				if responses.Filter("fits && rt > 0 && rt < 30 && refresh_hz > 0 && !simulated").Len() != responses.Len() {
					t.Error(responses)
				}
			})
		}
	}
}
