package display

import (
	"crypto/rand"
	"fmt"
	"html"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	redrawInterval = 100 * time.Millisecond
	headStart      = 20 * time.Millisecond
	barWidth       = 20
)

// Progress is a bar that redraws itself in place, at most ten times a second, with the time that
// is left if the work goes on at its mean rate so far. Outside a notebook
// it draws on standard error, and only if that is a terminal. It is safe for concurrent use.
type Progress struct {
	label  string
	total  int64
	amount func(int64) string
	sink   Sink
	id     string

	mutex    sync.Mutex
	done     int64
	drawn    time.Time
	finished bool
	// text is what was last drawn, and owed is set while a later state waits for its turn.
	text  string
	owed  *time.Timer
	began time.Time
	// head is what was done in the first moment, and so says nothing of the rate.
	head int64
}

// NewProgress shows a bar for total steps. A total of 0 means that it is not known.
func NewProgress(label string, total int) *Progress {
	return startProgress(label, int64(total), func(steps int64) string { return strconv.FormatInt(steps, 10) })
}

// NewByteProgress is [NewProgress] for a number of bytes.
func NewByteProgress(label string, total int64) *Progress {
	return startProgress(label, total, Bytes)
}

// Bytes writes a size in decimal units, such as "9.1 MB".
func Bytes(count int64) string {
	if count < 1000 {
		return fmt.Sprintf("%d B", count)
	}
	size, unit := float64(count)/1000, 0
	for ; size >= 999.95; unit++ {
		size /= 1000
	}
	return fmt.Sprintf("%.1f %cB", size, "kMGTPE"[unit])
}

// Seconds writes a length of time in a unit that suits it, such as "12 min".
func Seconds(seconds float64) string {
	switch {
	case seconds < 100:
		return fmt.Sprintf("%.0f s", seconds)
	case seconds < 100*60:
		return fmt.Sprintf("%.0f min", seconds/60)
	case seconds < 48*3600:
		return fmt.Sprintf("%.1f h", seconds/3600)
	}
	return fmt.Sprintf("%.1f days", seconds/86400)
}

func startProgress(label string, total int64, amount func(int64) string) *Progress {
	p := &Progress{label: label, total: total, amount: amount, sink: rewritingSink(), id: StatusPrefix + rand.Text(), drawn: time.Now(), began: time.Now()}
	p.sink.Show(p.content(), p.id)
	return p
}

// Add counts more steps as done.
func (p *Progress) Add(steps int) { p.change(func() { p.done += int64(steps) }) }

// Set says how much is done in all.
func (p *Progress) Set(done int64) { p.change(func() { p.done = done }) }

// Write counts the bytes as done, so that a copy can be followed with [io.TeeReader].
func (p *Progress) Write(bytes []byte) (int, error) {
	p.Add(len(bytes))
	return len(bytes), nil
}

// Finish draws the bar for the last time, as far as it got.
func (p *Progress) Finish() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.finished {
		return
	}
	p.finished = true
	p.draw()
	endLine(p.sink)
}

// String returns the bar as text.
func (p *Progress) String() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.content().Text()
}

func (p *Progress) change(apply func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	before := p.done
	if apply(); time.Since(p.began) < headStart {
		p.head = p.done
	}
	switch wait := redrawInterval - time.Since(p.drawn); {
	case p.finished:
	case wait <= 0 || before < p.total && p.total <= p.done:
		p.draw()
	case p.owed == nil:
		p.owed = time.AfterFunc(wait, func() { p.change(func() { p.owed = nil }) })
	}
}

func (p *Progress) draw() {
	if p.owed != nil {
		p.owed.Stop()
	}
	p.drawn, p.owed = time.Now(), nil
	if content := p.content(); content.Text() != p.text {
		p.text = content.Text()
		p.sink.Update(content, p.id)
	}
}

func (p *Progress) content() Content {
	if p.total <= 0 {
		return Text(p.label + " " + p.amount(p.done))
	}
	fraction := min(max(float64(p.done)/float64(p.total), 0), 1)
	filled := int(fraction * barWidth)
	count := p.amount(p.done) + " of " + p.amount(p.total)
	if !p.finished && p.head < p.done && p.done < p.total {
		count += ", " + Seconds(time.Since(p.began).Seconds()*float64(p.total-p.done)/float64(p.done-p.head)) + " left"
	}
	content := Text(fmt.Sprintf("%s [%s%s] %s", p.label, strings.Repeat("#", filled), strings.Repeat(".", barWidth-filled), count))
	content.Data["text/html"] = fmt.Sprintf(`%s <progress value="%.3f" max="1"></progress> %s`, html.EscapeString(p.label), fraction, count)
	return content
}
