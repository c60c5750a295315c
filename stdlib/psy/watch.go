package psy

import (
	"context"
	"encoding/base64"
	"fmt"
	"html"
	"strings"
	"time"

	qr "github.com/piglig/go-qr"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/fig"
	"github.com/sheen-lab/sheen/stdlib/table"
)

const watchInterval = 500 * time.Millisecond

// String gives the link, or says how to take part.
func (s *Session) String() string {
	if s.URL == "" {
		return fmt.Sprintf("Each observer runs this in a notebook: psy.Join(ctx, %q)", s.shared)
	}
	text := s.URL
	if len(s.others) > 0 {
		text += "\nOn this computer's other networks: " + strings.Join(s.others, " ")
	}
	return text
}

// Display shows the link, and for a class its QR code.
func (s *Session) Display() (display.Content, error) {
	content := display.Text(s.String())
	if s.URL == "" {
		return content, nil
	}
	rest := strings.TrimPrefix(s.String(), s.URL)
	page := fmt.Sprintf(`<p><a href="%[1]s" target="_blank" rel="noopener">%[1]s</a><br>%s</p>`, html.EscapeString(s.URL), html.EscapeString(rest))
	if s.class {
		code, err := qr.EncodeText(s.URL, qr.Medium)
		if err != nil {
			return content, err
		}
		picture, err := code.ToPNGBytes(qr.NewQrCodeImgConfig(8, 4))
		if err != nil {
			return content, err
		}
		page += fmt.Sprintf(`<img alt="The link as a QR code" src="data:image/png;base64,%s">`, base64.StdEncoding.EncodeToString(picture))
	}
	content.Data["text/html"] = page
	return content, nil
}

// progress has a row for each observer. It leaves out their details, since a class may see it.
func (d *design) progress(answers []answer) *table.Table {
	var observers []string
	var trials, catches, passed []float64
	for _, r := range d.rowsOf(answers) {
		if len(observers) == 0 || observers[len(observers)-1] != r.Observer {
			observers, trials, catches, passed = append(observers, r.Observer), append(trials, 0), append(catches, 0), append(passed, 0)
		}
		if last := len(observers) - 1; r.position == 0 {
			trials[last]++
			if d.Trials[r.Trial].Catch {
				catches[last]++
				passed[last] += d.correct(r.answer)
			}
		}
	}
	progress := table.New(table.Texts("observer", observers...), table.Numbers("trials", trials...)).
		Derive("finished", fmt.Sprint("trials == ", d.length()))
	if d.Trials[len(d.Trials)-1].Catch {
		progress = progress.Put(table.Numbers("catches", catches...), table.Numbers("passed", passed...))
	}
	return progress
}

// Watch shows a table of how far each observer has got, and a figure of the mean response against a
// column of the responses, coloured by another if one is named. Both are redrawn as answers come in,
// while other cells run.
func (s *Session) Watch(x string, color ...string) error {
	if len(color) > 1 {
		return fmt.Errorf("psy: Watch colours by one column, not by %q", color)
	}
	if s.folder != nil {
		if err := table.Try(func() error { s.plan.tabulate(nil, false).Select(append(color, x)...); return nil }); err != nil {
			return err
		}
	}
	return s.WatchFunc(func(responses *table.Table) any {
		responses = responses.Filter("!catch")
		if responses.Len() == 0 {
			return display.Text("")
		}
		figure := fig.Of(responses).X(x).Y("response").Per("observer")
		for _, name := range color {
			figure = figure.Color(name)
		}
		return figure.MeanCI().YLabel("Mean response").Caption(fmt.Sprintf("Observers: %d. Bars are 95%% intervals over observers.", responses.Distinct("observer").Len()))
	})
}

// WatchFunc is like [Session.Watch], but shows whatever draw makes of the responses so far, once
// there are some. A session has one watch at a time.
func (s *Session) WatchFunc(draw func(responses *table.Table) any) error {
	if _, err := s.answers(); err != nil {
		return fmt.Errorf("psy: %w", err)
	}
	var views [2]*display.Handle
	for i, text := range []string{"Nobody has answered yet.", ""} {
		var err error
		if views[i], err = display.Live(display.Text(text)); err != nil {
			return err
		}
	}
	shown := 0
	redraw := func() (took time.Duration) {
		began := time.Now()
		answers, err := s.answers()
		if err != nil {
			complain(err)
		}
		if len(answers) > shown {
			shown = len(answers)
			update(views[0], func() any { return s.plan.progress(answers) })
			update(views[1], func() any { return draw(s.plan.tabulate(answers, false)) })
		}
		return time.Since(began)
	}
	ctx, took := s.newWatch(), redraw()
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-s.closed:
				redraw()
				return
			case <-time.After(max(watchInterval, 4*took)): // drawing must leave time for answering
				took = redraw()
			}
		}
	}()
	return nil
}

func (s *Session) newWatch() context.Context {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.watching != nil {
		s.watching()
	}
	var ctx context.Context
	ctx, s.watching = context.WithCancel(context.Background())
	return ctx
}

// update shows a failure in the view's place, since the first few answers are often too few to analyse.
func update(view *display.Handle, draw func() any) {
	defer func() {
		if failure := recover(); failure != nil {
			_ = view.Update(display.Text(fmt.Sprint(failure))) // text always shows
		}
	}()
	if err := view.Update(draw()); err != nil {
		panic(err)
	}
}
