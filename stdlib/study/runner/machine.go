package runner

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/cuda"
	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
)

const visibleCards = "CUDA_VISIBLE_DEVICES"

// A machine is what local jobs share.
type machine struct {
	cores     int
	cards     []string // as CUDA_VISIBLE_DEVICES names them
	cardBytes int64    // of the smallest
}

// A share is one job's part of it.
type share struct {
	cores  int
	card   string
	memory float64 // as a share of its card's, or else of the machine's
}

func thisMachine() machine {
	m := machine{cores: runtime.GOMAXPROCS(0)}
	if !strings.EqualFold(os.Getenv("SHEEN_DEVICE"), "cpu") {
		m.cards = nameCards(cuda.Count(), os.Getenv(visibleCards))
		m.cardBytes = cuda.LeastMemory()
	}
	return m
}

// Slots returns the most jobs that this machine runs together, given the fields of study.Local.
func Slots(cores, atOnce, perGPU int) int {
	m := thisMachine()
	return cmp.Or(atOnce, m.onCards(perGPU), cores, m.cores)
}

// onCards returns how many jobs the cards may have in all. One of unknown size is not shared.
func (m machine) onCards(perGPU int) int {
	if m.cardBytes == 0 {
		return len(m.cards)
	}
	return max(perGPU, 1) * len(m.cards)
}

func nameCards(count int, visible string) (cards []string) {
	if visible != "" { // CUDA has counted those before the first that is wrong
		cards = strings.Split(visible, ",")
		return cards[:min(count, len(cards))]
	}
	for i := range count {
		cards = append(cards, strconv.Itoa(i))
	}
	return cards
}

// shareOut returns a share for each of the waiting jobs that may start now. Unless atOnce says how
// many run together, there is one to a card or else to a core, and the last few get the cores that are left.
func (m machine) shareOut(cores, atOnce int, taken []share, waiting int) (shares []share) {
	cores, atOnce = cmp.Or(cores, m.cores), cmp.Or(atOnce, len(m.cards))
	free, load := cores, map[string]int{}
	for _, s := range taken {
		free -= s.cores
		load[s.card]++
	}
	room := free
	if atOnce > 0 {
		room = atOnce - len(taken)
	}
	for left := min(room, waiting); left > 0; left-- {
		s := share{cores: free / left}
		if atOnce > 0 {
			s.cores = max(cores/atOnce, 1)
		}
		if len(m.cards) > 0 {
			s.card = slices.MinFunc(m.cards, func(a, b string) int { return load[a] - load[b] })
		}
		free -= s.cores
		load[s.card]++
		shares = append(shares, s)
	}
	return shares
}

// admit is [machine.shareOut] for a queue. Unless that has an AtOnce, jobs that share memory must fit in it together.
func (m machine) admit(q store.Queue, taken []share, waiting int, need func(waiting int) float64) (shares []share) {
	atOnce := cmp.Or(q.AtOnce, m.onCards(q.PerGPU))
	shares = m.shareOut(q.Cores, atOnce, taken, waiting)
	if q.AtOnce > 0 || len(m.cards) > 0 && atOnce == len(m.cards) {
		return shares
	}
	used := map[string]float64{}
	for _, s := range taken {
		used[s.card] += s.memory
	}
	var needs []float64
	for i, s := range shares {
		earlier, shared := used[s.card]
		memory := need(i)
		if used[s.card] = earlier + memory; shared && used[s.card] > usableMemory {
			break
		}
		needs = append(needs, memory)
	}
	shares = m.shareOut(q.Cores, atOnce, taken, len(needs)) // those that fit get all the cores
	for i := range shares {
		shares[i].memory = needs[i]
	}
	return shares
}
