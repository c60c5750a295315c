package gpu

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// A profile holds each step's shortest time, with that of launching it alone. It is nil unless SHEEN_PROFILE is set.
type profile []time.Duration

func newProfile(steps int) profile {
	if os.Getenv("SHEEN_PROFILE") == "" {
		return nil
	}
	return make(profile, steps)
}

// timeSteps runs without the graphs and waits after each step, so a fault is also laid at the right door.
func (p *plan) timeSteps() error {
	d := p.device
	d.setup.Lock()
	defer d.setup.Unlock()
	for i, s := range p.steps {
		start := time.Now()
		if err := p.queue(s); err != nil {
			return err
		}
		if err := d.card.Synchronize(p.stream); err != nil {
			return fmt.Errorf("layer %q, %v: %w", s.Layer, s, err)
		}
		if took := time.Since(start); p.profile[i] == 0 || took < p.profile[i] {
			p.profile[i] = took
		}
	}
	return nil
}

func (s *step) String() string {
	if s.kernel == nil {
		return fmt.Sprintf("%v, %d bytes of workspace", s.Product, s.method.Workspace())
	}
	return s.kernel.String()
}

func (p *plan) printProfile() {
	if p.profile == nil {
		return
	}
	var text strings.Builder
	totals := map[bool]time.Duration{}
	for i := p.frozen; i < len(p.steps); i++ {
		fmt.Fprintf(&text, "%10.1f µs  %-24s %v\n", p.profile[i].Seconds()*1e6, p.steps[i].Layer, p.steps[i])
		totals[p.steps[i].kernel == nil] += p.profile[i]
	}
	fmt.Fprintf(os.Stderr, "%s%d steps in %.1f MB: products %v, loops %v\n", &text, len(p.steps)-p.frozen, float64(p.bytes)/1e6, totals[true], totals[false])
}
