package runner

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/cuda"
)

const visibleCards = "CUDA_VISIBLE_DEVICES"

// A machine is what local jobs share.
type machine struct {
	cores int
	cards []string // as CUDA_VISIBLE_DEVICES names them
}

// A share is one job's part of it.
type share struct {
	cores int
	card  string
}

func thisMachine() machine {
	m := machine{cores: runtime.GOMAXPROCS(0)}
	if !strings.EqualFold(os.Getenv("SHEEN_DEVICE"), "cpu") {
		m.cards = nameCards(cuda.Count(), os.Getenv(visibleCards))
	}
	return m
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
