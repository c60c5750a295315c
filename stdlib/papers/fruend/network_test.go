package fruend

import (
	"math"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/study"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestAWeakCriticDoesNotWinItsWidthTheChoice(t *testing.T) {
	// Both critics prefer the wide generator, and the narrow critic sees little of anything.
	gaps := table.New(table.Ints("job", 1, 0, 1, 0), table.Ints("width", 8, 24, 8, 24), table.Ints("critic", 8, 8, 24, 24), table.Numbers("gap", 2, 1, 4, 3))
	network := must(At("laptop")).Network
	want := func(widths ...float64) {
		t.Helper()
		if ranked := must(network.Rank(gaps)); !slices.Equal(ranked.Col("width").Floats(), widths) {
			t.Errorf("%+v gives %v", network, ranked)
		}
	}
	want(24, 8)
	network.Error = "mean(ifelse(critic == width, gap, NA))"
	want(8, 24)
	network.Width = 24
	want(24, 8)
	network.Width = 90
	wantError(t, errorOf(network.Rank(gaps)), "90")
}

func TestTheStudyOfWidthsGivesTheNetworkOfLeastError(t *testing.T) {
	at := must(At("test"))
	images := must(at.Pictures.Open(t.Context(), "renders"))
	widths := must(study.Run(t.Context(), t.TempDir(), at.Network.Jobs(images)))
	gaps := must(Gaps(t.Context(), widths, images))

	narrow, wide := must(widths.Models("width == 2"))[0], must(widths.Models("width == 4"))[0]
	score := func(set *imageset.Set) float64 {
		return must(wide.Judge(t.Context(), set)).Summarise("score", "mean(score)").Value("score")
	}
	want := score(images.Validation) - score(must(narrow.Generate(t.Context(), 32, 0)))
	if got := gaps.Filter("width == 2 && critic == 4").Value("gap"); gaps.Len() != 4 || math.Abs(got-want) > 1e-6 {
		t.Errorf("the wide critic's gap for the narrow generator is %v, and not as in %v", want, gaps)
	}
	for least, network := range map[string]string{"min(width)": narrow.String(), "-min(width)": wide.String()} {
		at.Network.Error = least
		if chosen := must(at.Network.Choose(t.Context(), widths, images)); chosen.String() != network {
			t.Errorf("the least %s is not that of %v", least, chosen)
		}
	}
}
