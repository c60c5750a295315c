package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"
)

// A progress shows one line for each step: redrawn on a terminal, and added to in a log.
type progress struct {
	out    io.Writer
	redraw bool

	mu     sync.Mutex
	step   string
	began  time.Time
	tenths int // of the step, as far as the log shows
}

func newProgress(out *os.File) *progress {
	info, err := out.Stat()
	return &progress{out: out, redraw: err == nil && info.Mode()&fs.ModeCharDevice != 0}
}

// report says that done of a step's total parts are done. A total of 0 means that it has none.
func (p *progress) report(step string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if step != p.step {
		p.endStep()
		p.step, p.began, p.tenths = step, time.Now(), 0
		p.printf("  %s", step)
	}
	switch {
	case total == 0:
	case p.redraw:
		p.printf("\r\x1b[K  %s %d/%d", step, done, total)
	case 10*done/total > p.tenths:
		p.tenths = 10 * done / total
		p.printf(" %d%%", 10*p.tenths)
	}
}

func (p *progress) finish() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.endStep()
}

func (p *progress) endStep() {
	if p.step != "" {
		p.printf(" (%.0f s)\n", time.Since(p.began).Seconds())
	}
	p.step = ""
}

func (p *progress) printf(format string, args ...any) { _, _ = fmt.Fprintf(p.out, format, args...) }
