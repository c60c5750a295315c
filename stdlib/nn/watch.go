package nn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/fig"
	"github.com/sheen-lab/sheen/stdlib/table"
)

const (
	linePeriod  = 500 * time.Millisecond
	curvePeriod = 2 * time.Second
	curvePoints = 150
)

// A watcher shows a run as a line of text, and in a notebook as a curve too.
type watcher struct {
	name   string
	total  int
	quiet  bool
	onStep func(step, total int)
	source string // where the result came from, if it needed no training

	began, lineDue, curveDue time.Time
	firstStep                int
	line                     *display.Status
	curve                    *display.Handle
}

// update is called after every step. The clock starts after the first, which is slower than the rest.
func (w *watcher) update(r *run) {
	if w.onStep != nil {
		w.onStep(r.steps(), w.total)
	}
	now := time.Now()
	if w.quiet || now.Before(w.lineDue) {
		return
	}
	w.lineDue = now.Add(linePeriod)
	if w.line == nil {
		w.began, w.firstStep, w.curveDue = now, r.steps(), now.Add(curvePeriod)
		w.line = display.NewStatus(w.describe(r, "starting"))
	}
	if done := r.steps() - w.firstStep; done > 0 {
		left := now.Sub(w.began).Seconds() / float64(done) * float64(w.total-r.steps())
		w.line.Set(w.describe(r, display.Seconds(left)+" left"))
	}
	if now.After(w.curveDue) {
		w.draw(r)
		w.curveDue = time.Now().Add(max(curvePeriod, 150*time.Since(now)))
	}
}

func (w *watcher) finish(r *run, err error) {
	if w.quiet || w.line == nil && err != nil {
		return
	}
	ending := w.source
	switch {
	case errors.Is(err, context.Canceled):
		ending = "interrupted; the same call goes on from here"
	case err != nil:
		ending = "failed"
	case ending == "":
		ending = "took " + display.Seconds(time.Since(w.began).Seconds())
	}
	if r.Stopped {
		ending = "stopped early, " + ending
	}
	if w.line == nil {
		w.line = display.NewStatus("")
	}
	w.line.Finish(w.describe(r, ending))
	w.draw(r)
}

func (w *watcher) describe(r *run, ending string) string {
	const recent = 20
	steps := r.steps()
	parts := []string{fmt.Sprintf("%s: epoch %.1f, step %d of %d", w.name, r.epochAt(steps), steps, w.total)}
	for _, name := range r.Losses {
		if steps > 0 {
			parts = append(parts, fmt.Sprintf("%s %.4g", name, r.mean(slices.Index(r.Measures, name), max(steps-recent, 0), steps)))
		}
	}
	if len(r.Checks) > 0 {
		parts = append(parts, fmt.Sprintf("validation %.4g", r.validation(len(r.Checks)-1, 0)))
	}
	return strings.Join(append(parts, ending), ", ")
}

// draw averages steps into few enough points to keep the saved notebook small.
func (w *watcher) draw(r *run) {
	if !display.InNotebook() || r.steps() < 2 {
		return
	}
	var epochs, losses []float64
	var curves []string
	add := func(curve string, step int, loss float64) {
		curves, epochs, losses = append(curves, curve), append(epochs, r.epochAt(step)), append(losses, loss)
	}
	for _, name := range r.Losses {
		training, validation := name, name+", validation"
		if len(r.Losses) == 1 {
			training, validation = "training", "validation"
		}
		span := (r.steps() + curvePoints - 1) / curvePoints
		for from := 0; from < r.steps(); from += span {
			to := min(from+span, r.steps())
			add(training, to, r.mean(slices.Index(r.Measures, name), from, to))
		}
		for check := len(r.Checks) - 1; check >= 0; check -= (len(r.Checks) + curvePoints - 1) / curvePoints {
			add(validation, r.Checks[check], r.validation(check, slices.Index(r.Validations, "validation_"+name)))
		}
	}
	points := table.New(table.Numbers("epoch", epochs...), table.Numbers("loss", losses...), table.Texts("curve", curves...))
	figure := fig.Of(points).X("epoch").Y("loss").Color("curve").ColorLabel("").Lines()
	// A picture that cannot be drawn is no reason to stop training.
	if w.curve == nil {
		w.curve, _ = display.Live(figure)
	} else {
		_ = w.curve.Update(figure)
	}
}
