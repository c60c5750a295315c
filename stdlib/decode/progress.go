package decode

import (
	"time"

	"github.com/sheen-lab/sheen/stdlib/internal/progress"
)

// A progressBar appears once the work has proved slow, even in the middle of one long step.
type progressBar struct {
	*progress.Bar
	timer *time.Timer
	shown chan struct{}
}

func newProgressBar(label string, steps int) *progressBar {
	b := &progressBar{Bar: progress.New(label, steps), shown: make(chan struct{})}
	b.timer = time.AfterFunc(time.Second/2, func() {
		defer close(b.shown)
		b.Add(0)
	})
	return b
}

func (b *progressBar) Finish() {
	if !b.timer.Stop() {
		<-b.shown
	}
	b.Bar.Finish()
}
