package cpu

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/sheen-lab/sheen/stdlib/nn/internal/compiler"
)

// A profile holds each step's shortest time. It is nil unless SHEEN_PROFILE is set.
type profile struct {
	schedule *compiler.Schedule
	times    []time.Duration
}

func newProfile(schedule *compiler.Schedule) *profile {
	if os.Getenv("SHEEN_PROFILE") == "" {
		return nil
	}
	return &profile{schedule, make([]time.Duration, len(schedule.Steps))}
}

func (p *profile) start() time.Time {
	if p == nil {
		return time.Time{}
	}
	return time.Now()
}

func (p *profile) record(step int, start time.Time) {
	if p == nil {
		return
	}
	if took := time.Since(start); p.times[step] == 0 || took < p.times[step] {
		p.times[step] = took
	}
}

func (p *profile) print(of *plan) {
	if p == nil {
		return
	}
	var text strings.Builder
	var loops, products time.Duration
	for i := of.frozen; i < len(p.times); i++ {
		step := p.schedule.Steps[i]
		fmt.Fprintf(&text, "%10.1f µs  %-24s %v\n", p.times[i].Seconds()*1e6, step.Layer, of.kernels[i])
		if step.Loop != nil {
			loops += p.times[i]
		} else {
			products += p.times[i]
		}
	}
	fmt.Fprintf(os.Stderr, "%s%d steps in %.1f MB: products %v, loops %v\n", &text, len(p.times)-of.frozen, float64(of.Bytes())/1e6, products, loops)
}
