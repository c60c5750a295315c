package psy

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/sheen-lab/sheen/stdlib/internal/lists"
)

// A step is a trial as one observer meets it, with its clips from left to right.
type step struct {
	trial int
	clips []int
}

// A plan is a design with the orders in which observers get its trials. Returned answers are read
// against these orders, so changing how they are drawn changes the format; a test pins them.
type plan struct {
	*design
	// aliases are the numbers by which a page knows the clips. They give away nothing of the design.
	aliases   []int
	schedules []func() []step
}

func newPlan(d *design) *plan {
	// From the seed alone, which is usually 0, anyone could draw the same orders and see where the right answers are.
	secret := fmt.Sprint(d.Sets, d.Settings.Seed)
	p := &plan{design: d, aliases: shuffled(sourceOf(secret), lists.UpTo(len(d.Clips)))}
	// A page holds every schedule, so a long experiment has fewer.
	for number := range min(max(500_000/(d.length()*len(d.Trials[0].Clips)), 8), 256) {
		p.schedules = append(p.schedules, sync.OnceValue(func() []step { return d.schedule(sourceOf(secret, number)) }))
	}
	return p
}

func sourceOf(seeds ...any) rand.Source {
	return rand.NewChaCha8(sha256.Sum256(fmt.Appendln(nil, seeds...)))
}

// shuffled uses only the source's own bits, which Go promises to keep as they are.
func shuffled[T any](source rand.Source, items []T) []T {
	items = slices.Clone(items)
	for i := len(items) - 1; i > 0; i-- {
		j := source.Uint64() % uint64(i+1)
		items[i], items[j] = items[j], items[i]
	}
	return items
}

func (d *design) schedule(source rand.Source) (steps []step) {
	var blocks [][]int
	var catches []step
	for i, t := range d.Trials {
		if t.Catch {
			catches = append(catches, d.arrange(i, source.Uint64()%2 == 1, source))
			continue
		}
		for len(blocks) <= t.Block {
			blocks = append(blocks, nil)
		}
		blocks[t.Block] = append(blocks[t.Block], i)
	}
	for _, block := range shuffled(source, blocks) {
		// A trial changes side when it comes again. Its first side is a toss, since from schedules that each
		// had exactly half the right answers on the left, one could solve for them.
		starts := make([]int, len(block))
		for i := range starts {
			starts[i] = int(source.Uint64() % 2)
		}
		for repeat := range d.Settings.Repeats {
			for _, i := range shuffled(source, lists.UpTo(len(block))) {
				steps = append(steps, d.arrange(block[i], (starts[i]+repeat)%2 == 1, source))
			}
		}
	}
	for _, c := range catches {
		steps = slices.Insert(steps, int(source.Uint64()%uint64(len(steps)+1)), c)
	}
	return steps
}

func (d *design) arrange(trial int, reversed bool, source rand.Source) step {
	clips := slices.Clone(d.Trials[trial].Clips)
	switch d.Settings.Task {
	case order:
		clips = shuffled(source, clips)
	case match:
		clips[0], clips[1] = clips[1], clips[0]
	}
	if reversed {
		slices.Reverse(clips)
	}
	return step{trial, clips}
}

func (p *plan) aliased(clips []int) []int {
	aliases := make([]int, len(clips))
	for i, clip := range clips {
		aliases[i] = p.aliases[clip]
	}
	return aliases
}
