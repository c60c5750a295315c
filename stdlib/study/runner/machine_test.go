package runner

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestShares(t *testing.T) {
	eight, twoCards := machine{cores: 8}, machine{cores: 8, cards: nameCards(2, "3,GPU-a,-1,0")}
	for _, c := range []struct {
		machine
		atOnce, waiting int
		taken, want     []share
	}{
		{eight, 0, 1, nil, []share{{8, ""}}},
		{eight, 0, 3, nil, []share{{2, ""}, {3, ""}, {3, ""}}},
		{eight, 0, 20, []share{{6, ""}}, []share{{1, ""}, {1, ""}}},
		{eight, 4, 1, nil, []share{{2, ""}}},
		{twoCards, 0, 5, nil, []share{{4, "3"}, {4, "GPU-a"}}},
		{twoCards, 4, 5, []share{{2, "3"}, {2, "3"}}, []share{{2, "GPU-a"}, {2, "GPU-a"}}},
	} {
		if got := c.shareOut(0, c.atOnce, c.taken, c.waiting); !slices.Equal(got, c.want) {
			t.Errorf("%+v gives %v", c, got)
		}
	}
}

func TestAnyQueueDrainsWithinTheLimits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		m := machine{cores: 1 + random.IntN(9), cards: nameCards(random.IntN(3), "")}
		atOnce, waiting := random.IntN(3)*random.IntN(4), 1+random.IntN(30)
		for running := []share(nil); waiting > 0; {
			started := m.shareOut(0, atOnce, running, waiting)
			waiting, running = waiting-len(started), append(running, started...)
			cores := 0
			for _, s := range running {
				if cores += s.cores; s.cores < 1 {
					t.Fatalf("%+v gives a job no core", m)
				}
			}
			if len(running) == 0 || waiting < 0 || cores > max(m.cores, len(running)) || atOnce > 0 && len(running) > atOnce {
				t.Fatalf("%+v, with %d at once, runs %v", m, atOnce, running)
			}
			ended := random.IntN(len(running))
			running = slices.Delete(running, ended, ended+1)
		}
	}
}
