package runner

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
)

func TestShares(t *testing.T) {
	eight, twoCards := machine{cores: 8}, machine{cores: 8, cards: nameCards(2, "3,GPU-a,-1,0")}
	for _, c := range []struct {
		machine
		atOnce, waiting int
		taken, want     []share
	}{
		{eight, 0, 1, nil, []share{{8, "", 0}}},
		{eight, 0, 3, nil, []share{{2, "", 0}, {3, "", 0}, {3, "", 0}}},
		{eight, 0, 20, []share{{6, "", 0}}, []share{{1, "", 0}, {1, "", 0}}},
		{eight, 4, 1, nil, []share{{2, "", 0}}},
		{twoCards, 0, 5, nil, []share{{4, "3", 0}, {4, "GPU-a", 0}}},
		{twoCards, 4, 5, []share{{2, "3", 0}, {2, "3", 0}}, []share{{2, "GPU-a", 0}, {2, "GPU-a", 0}}},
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

func TestSmallJobsShareACardAndLargeOnesDoNot(t *testing.T) {
	const gigabyte = 1 << 30
	m := machine{cores: 8, cards: nameCards(2, ""), cardBytes: 16 * gigabyte}
	small, large := shareOfCard(gigabyte/10, gigabyte/10, m.cardBytes), shareOfCard(5*gigabyte, 20*gigabyte, m.cardBytes)
	for _, c := range []struct {
		queue store.Queue
		need  float64
		taken []share
		want  string
	}{
		{store.Queue{}, small, nil, "01"},
		{store.Queue{PerGPU: 3}, small, nil, "010101"},
		{store.Queue{PerGPU: 3}, large, nil, "01"},
		{store.Queue{PerGPU: 3}, small, []share{{1, "0", large}}, "1"},
		{store.Queue{PerGPU: 3, AtOnce: 4}, large, nil, "0101"},
	} {
		got := ""
		for _, s := range m.admit(c.queue, c.taken, 20, func(int) float64 { return c.need }) {
			got += s.card
		}
		if got != c.want {
			t.Errorf("%+v starts jobs on the cards %s", c, got)
		}
	}
}
