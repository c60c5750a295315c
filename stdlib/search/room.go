package search

import (
	"cmp"
	"math"

	"github.com/sheen-lab/sheen/stdlib/study"
	"github.com/sheen-lab/sheen/stdlib/study/runner"
)

const (
	// perGPU small networks share a card, where one alone would leave it idle while it starts, checks and saves.
	perGPU = 4
	// perSearch trials are under way on a cluster that has been given no limit.
	perSearch = 4
)

// A room is where trials run, and how many may be under way.
type room struct {
	place       study.Place
	each, inAll int
}

func newRoom(s settings, searches int) room {
	r := room{place: s.place, inAll: math.MaxInt}
	switch place := s.place.(type) {
	case *study.Local:
		r.place = *cmp.Or(place, &study.Local{})
	case *study.Slurm:
		if r.place = nil; place != nil {
			r.place = *place
		}
	}
	wanted := perSearch * searches
	if cluster, ok := r.place.(study.Slurm); !ok {
		local, _ := r.place.(study.Local)
		local.PerGPU = cmp.Or(local.PerGPU, perGPU)
		// One more waits its turn, so that nothing is idle while a network is scored and a point chosen.
		r.place, wanted = local, runner.Slots(local.Cores, local.AtOnce, local.PerGPU)+1
	} else if cluster.AtOnce > 0 {
		// Any more would be held until all the earlier ones had ended.
		wanted, r.inAll = cluster.AtOnce, cluster.AtOnce
	}
	r.each = cmp.Or(s.inFlight, max((wanted+searches-1)/searches, 1))
	return r
}
