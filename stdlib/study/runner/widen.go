package runner

import (
	"cmp"
	"time"
)

const (
	idleGrace     = 3 * time.Second // in which a search or a loop may add its next job
	worthWidening = 10              // seconds left, since a restart takes about one
)

// widen pauses the job with the most left to do, if idle cores would at least double its own. It
// stays in the queue, so it is started again on those too, and goes on from its checkpoint.
func (p *pool) widen() {
	if p.queue.AtOnce > 0 || len(p.machine.cards) > 0 || len(p.queue.Local) > len(p.running) || time.Since(p.changed) < idleGrace {
		return
	}
	idle := cmp.Or(p.queue.Cores, p.machine.cores)
	for _, c := range p.running {
		if idle -= c.cores; c.withdrawn {
			return
		}
	}
	var longest *child
	most := float64(worthWidening)
	for _, c := range p.running {
		if c.cores > idle {
			continue
		}
		// A notebook tells no steps. It would have to start again from its top.
		if at := p.folder.Job(c.key).Progress(); at.Step > 0 {
			if left := at.Seconds * float64(at.Total-at.Step) / float64(at.Step); left > most {
				longest, most = c, left
			}
		}
	}
	if longest != nil {
		longest.withdraw()
	}
}
