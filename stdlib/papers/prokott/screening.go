package prokott

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// rounds are those of the screening, in order.
var rounds = []string{"1.1", "1.2", "1.3", "2.1", "2.2"}

// shuffled does not depend on the order of the rows, so neither does a choice on who answered first.
func shuffled(images *table.Table, seed int) *table.Table {
	return images.Sort("image").Sample(images.Len(), table.Seed(seed))
}

// Round says who sees what in a round of yes/no answers. The pool has the "image" and "gloss" of all images,
// and earlier are the answers of the rounds before, as [Lab.Classify] gives them. With n for the scale's Sitting:
//
//	round   images of each class                                       answers to each
//	random  the scale's Random, at random                              10 observers × 4
//	1.1     10 n at random                                             1
//	1.2     3 n of those, the misjudged ones first                     5
//	1.3     n of those, spread evenly over 0 to 6 errors               4
//	2.1     16 n new ones of low gloss, and 6 n of high as fillers     1
//	2.2     n of those, the misjudged ones first                       9
//
// Round 1.3 starts from the most errors, and adds what a bin lacks to the next one's share. An image that
// anyone has flagged is dropped. The result has a row for each image in each sitting: round, sitting,
// observers, repeats, image and gloss.
func (s Scale) Round(name string, pool *table.Table, earlier ...*table.Table) (*table.Table, error) {
	return try(func() *table.Table {
		n, observers, repeats := s.Sitting, 1, 1
		if min(n, s.Random) < 1 {
			panic(errors.New("the scale's Sitting and Random must be at least 1"))
		}
		fresh := shuffled(pool.Select("image", "gloss"), slices.Index(rounds, name)+1)
		var chosen *table.Table
		switch name {
		case "random":
			n, observers, repeats = s.Random, 10, 4
			chosen = first(fresh, n, n)
		case "1.1":
			chosen = first(fresh, 10*n, 10*n)
		case "1.2":
			chosen, observers = first(tallyOf("1.1", earlier).Sort("-errors"), 3*n, 3*n), 5
		case "1.3":
			chosen, observers = first(byErrors(tallyOf("1.2", earlier), n), n, n), 4
		case "2.1":
			chosen = first(fresh.AntiJoin(answersTo("1.1", earlier), "image"), 6*n, 16*n)
		case "2.2":
			chosen, observers = first(tallyOf("2.1", earlier).Sort("-errors"), n, n), 9
		default:
			panic(fmt.Errorf(`a round is "random" or one of %q, not %q`, rounds, name))
		}
		return deal(chosen, n).With("round", name).With("observers", observers).With("repeats", repeats).
			Select("round", "sitting", "observers", "repeats", "image", "gloss")
	})
}

// first takes the first images of each class.
func first(images *table.Table, high, low int) *table.Table {
	take := func(gloss string, count int) *table.Table {
		class := images.Filter(fmt.Sprintf("gloss == %q", gloss))
		if class.Len() < count {
			panic(fmt.Errorf("the round needs %d images of %s gloss, and has only %d to choose from", count, gloss, class.Len()))
		}
		return class.Head(count)
	}
	return table.Stack(take("high", high), take("low", low))
}

// deal gives each sitting n images of each class. The scarcer class is dealt more than once.
func deal(chosen *table.Table, n int) *table.Table {
	classes := shuffled(chosen.Select("image", "gloss"), 0).GroupBy("gloss").Tables()
	rows := make([]int, max(classes[0].Len(), classes[1].Len()))
	for c, class := range classes {
		for i := range rows {
			rows[i] = i % class.Len()
		}
		classes[c] = class.Take(rows...).Derive("sitting", fmt.Sprintf("1 + floor(row() / %d)", n))
	}
	return table.Stack(classes...).Sort("sitting", "image")
}

func answersTo(round string, answers []*table.Table) *table.Table {
	if len(answers) > 0 {
		if given := table.Stack(answers...).Filter(fmt.Sprintf("text(round) == %q", round)); given.Len() > 0 {
			return given
		}
	}
	panic(fmt.Errorf("the answers of round %s are needed", round))
}

// tallyOf counts all the answers to the images of one round, and lists them at random.
func tallyOf(round string, answers []*table.Table) *table.Table {
	shown := answersTo(round, answers)
	return shuffled(tally(table.Stack(answers...)).SemiJoin(shown, "image"), 0)
}

// Tally has a row for each image that nobody has flagged: its image and gloss, and how many answers it has,
// how many of them say glossy, and how many are errors.
func Tally(answers ...*table.Table) (*table.Table, error) {
	return try(func() *table.Table { return tally(table.Stack(answers...)) })
}

func tally(answers *table.Table) *table.Table {
	if !answers.Has("no_object") {
		answers = answers.With("no_object", false)
	}
	return answers.GroupBy("image", "gloss").
		Summarise("answers", "count(response)", "glossy", "sum(response)", "flags", "coalesce(sum(no_object), 0)").
		Filter("flags == 0 && answers > 0").Drop("flags").Derive("errors", `ifelse(gloss == "high", answers - glossy, glossy)`)
}

// byErrors puts first the n images of each class that are spread over seven bins. The others follow, worst
// first, in case the last bin is short as well.
func byErrors(tally *table.Table, n int) *table.Table {
	const bins = 7
	tally = tally.Derive("bin", "round(6 * errors / answers)")
	var parts []*table.Table
	for _, class := range tally.GroupBy("gloss").Tables() {
		wanted := n % bins
		for bin := bins - 1; bin >= 0; bin-- {
			wanted += n / bins
			taken := class.Filter(fmt.Sprint("bin == ", bin)).Head(wanted)
			parts, wanted = append(parts, taken), wanted-taken.Len()
		}
	}
	spread := table.Stack(parts...)
	return table.Stack(spread, tally.AntiJoin(spread, "image").Sort("-bin"))
}

// Shortlist chooses the candidates, from the images of round 1.3 and the low-gloss ones of round 2.2. They
// go in five bins of equal width by their share of glossy answers. Each bin gives the scale's Candidates of
// each class, and where one class has too few the other fills in. The result is their [Tally] and "bin", from 1.
func (s Scale) Shortlist(answers ...*table.Table) (*table.Table, error) {
	return try(func() *table.Table {
		return table.Stack(tallyOf("1.3", answers), tallyOf("2.2", answers).Filter(`gloss == "low"`)).
			Derive("bin", "least(1 + floor(5 * glossy / answers), 5)").
			GroupBy("bin", "gloss").Derive("turn", "row()").Sort("turn").GroupBy("bin").Head(2*s.Candidates).
			Drop("turn").Sort("bin", "image")
	})
}

// Exclusions judges the crowd, who should each have rated so many images. It takes a row for each trial,
// with "observer", "catch" and "correct", and gives one for each observer with a "verdict": "kept",
// "wrong number of trials" or "failed a catch trial".
func Exclusions(ratings *table.Table, images int) (*table.Table, error) {
	return try(func() *table.Table {
		return ratings.GroupBy("observer").
			Summarise("trials", "sum(!catch)", "catches", "sum(catch)", "passed", "sum(ifelse(catch, coalesce(correct, false), false))").
			Derive("verdict", fmt.Sprintf(`ifelse(trials != %d || catches != 2, "wrong number of trials", passed < 2, "failed a catch trial", "kept")`, images))
	})
}

// Choose picks the diagnostic set from a table of "image", "gloss" and a mean "rating" from 1 to 5. The
// ratings go in five bins of equal width, and each of the middle three gives the scale's Diagnostic images
// of each class, or as many as its scarcer class has. A second set, which the paper lacks, is then drawn by
// that rule from other scenes. The result has image, gloss, rating, bin, and set: "diagnostic" or "kept".
func (s Scale) Choose(rated *table.Table) (*table.Table, error) {
	return try(func() *table.Table {
		if off := rated.Filter("!(rating >= 1 && rating <= 5)"); off.Len() > 0 {
			panic(fmt.Errorf("a mean rating is %g; rescale the responses to run from 1 to 5", off.Row(0).Float("rating")))
		}
		balanced := func(images *table.Table) *table.Table {
			return images.GroupBy("bin", "gloss").Derive("turn", "row()").
				GroupBy("bin").Filter(fmt.Sprintf(`turn < least(%d, sum(gloss == "high"), sum(gloss == "low"))`, s.Diagnostic))
		}
		middle := shuffled(rated, 0).Derive("bin", "1 + floor((rating - 1) * 5 / 4 + 1e-9)").Filter("bin >= 2 && bin <= 4")
		diagnostic := balanced(middle)
		if diagnostic.Len() < 4 {
			panic(fmt.Errorf("only %d images can be matched for rating across the classes; screen more of them", diagnostic.Len()))
		}
		kept := balanced(middle.AntiJoin(diagnostic, sceneColumn(rated)))
		return table.Stack(diagnostic.With("set", "diagnostic"), kept.With("set", "kept")).
			Select("image", "gloss", "rating", "bin", "set").Sort("set", "bin", "gloss", "rating")
	})
}

// sceneColumn is what twins have in common. Where that is not known, each image stands alone.
func sceneColumn(images *table.Table) string {
	if images.Has("scene") {
		return "scene"
	}
	return "image"
}

// Split gives each image of the pool, in order, a "part". It is "withheld" if it or its twin is among the
// rated ones. Of the other scenes a random tenth is "validation", and the rest "training".
func Split(pool, rated *table.Table) (*table.Table, error) {
	return try(func() *table.Table {
		key := sceneColumn(pool)
		free := pool.Select(key).Distinct(key).AntiJoin(pool.SemiJoin(rated, "image"), key)
		parts := free.Sample(free.Len()).Derive("part", `ifelse(row() < floor(count() / 10), "validation", "training")`)
		return pool.LeftJoin(parts, key).FillMissing("withheld", "part").Select("image", "part")
	})
}
