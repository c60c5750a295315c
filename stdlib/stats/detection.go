package stats

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A rateRule gives the proportion that [DPrime] uses for so many of so many trials.
type rateRule func(count, trials float64) float64

// LogLinear makes [DPrime] add a half to every count, extreme or not.
//
// Reference: Hautus (1995), Behavior Research Methods 27, 46–51.
func LogLinear() Option {
	return valueOption("LogLinear", rateRule(func(count, trials float64) float64 { return (count + 0.5) / (trials + 1) }))
}

// ClipRates makes [DPrime] keep its rates between margin and 1 − margin, as some published code does.
func ClipRates(margin float64) Option { return valueOption("ClipRates", margin) }

func clipped(rate, margin float64) float64 { return min(max(rate, margin), 1-margin) }

func (s settings) rateRule() (rateRule, error) {
	if !s.has("ClipRates") {
		return chosen(s, "LogLinear", rateRule(func(count, trials float64) float64 { return clipped(count/trials, 0.5/trials) })), nil
	}
	margin := chosen(s, "ClipRates", 0.0)
	if s.has("LogLinear") || !(margin >= 1e-15 && margin < 0.5) {
		return nil, errors.New("ClipRates takes a margin between 0 and 0.5, and does not go with LogLinear")
	}
	return func(count, trials float64) float64 { return clipped(count/trials, margin) }, nil
}

// DPrime measures sensitivity and bias in a yes/no task with one row for each trial. Both yes, for
// the response, and signal, for the stimulus, are columns of true and false or of 1 and 0, or
// expressions such as "response == 2". With H and F the rates of hits and false alarms,
//
//	d′ = z(H) − z(F),  criterion = −(z(H) + z(F)) / 2.
//
// A rate of 0 or 1 in n trials is moved by 1/2n, and "corrected" is then true; [LogLinear] and
// [ClipRates] are other rules. The result has the counts and the observed rates, dprime with its
// interval from low to high, and criterion. With [Bootstrapped] the interval is of percentiles, from
// resampling the trials of each stimulus apart. Either kind is missing where a rate is 0 or 1.
// Under the default rule so are dprime and criterion, if the response never varies or a stimulus was
// shown only once.
//
// Reference: Macmillan & Creelman (2005), Detection Theory, chapters 1, 2 and 13.
func DPrime(data *table.Table, yes, signal string, options ...Option) (*Result, error) {
	checked := false
	return analysis{"DPrime", []string{"Confidence", "LogLinear", "ClipRates", "Bootstrapped", "Draws", "Seed"}}.run(data, options, func(part *table.Table, s settings) (*table.Table, error) {
		// One observer may never say yes. If nobody does, the expression has a slip in it.
		if !checked {
			if err := checkVaries(data, yes); err != nil {
				return nil, err
			}
			checked = true
		}
		rule, err := s.rateRule()
		if err != nil {
			return nil, err
		}
		said, err := outcomesOf(part, yes)
		if err != nil {
			return nil, err
		}
		kept, dropped, err := withBothClasses(part, said, signal)
		if err != nil {
			return nil, err
		}
		var counts [2][2]float64 // by stimulus, then response
		for i, response := range kept[0] {
			counts[int(kept[1][i])][int(response)]++
		}
		var z, observed [2]float64
		variance, corrected := 0.0, false
		for class, c := range counts {
			n := c[0] + c[1]
			rate := rule(c[1], n)
			z[class], observed[class] = distuv.UnitNormal.Quantile(rate), c[1]/n
			variance += rate * (1 - rate) / n / math.Pow(distuv.UnitNormal.Prob(z[class]), 2)
			if c[0] == 0 || c[1] == 0 {
				variance, corrected = math.NaN(), true
			}
		}
		dprime, criterion, margin := z[1]-z[0], (0-z[1]-z[0])/2, s.normalMargin(math.Sqrt(variance))
		low, high, kind := dprime-margin, dprime+margin, ""
		switch {
		case !s.has("Bootstrapped") && (s.has("Draws") || s.has("Seed")):
			return nil, errors.New("the options Draws and Seed need Bootstrapped")
		case s.has("Bootstrapped") && !corrected:
			if low, high, err = s.bootstrapDPrime(counts, rule); err != nil {
				return nil, err
			}
			kind = s.bootstrapKind()
		}
		sentence := []string{apaValue(italic("d′"), dprime, apaNumber), kind + s.apaInterval(low, high, apaNumber), apaValue(italic("c"), criterion, apaNumber)}
		// The default rule would then give a number that depends only on how many trials there were.
		unvaried, single := corrected && observed[0] == observed[1], min(counts[0][0]+counts[0][1], counts[1][0]+counts[1][1]) == 1
		if (unvaried || single) && !s.has("LogLinear") && !s.has("ClipRates") {
			dprime, criterion, sentence = math.NaN(), math.NaN(), []string{italic("d′") + " is not defined for these responses"}
		}
		row := resultRow(
			cell{"hits", counts[1][1]}, cell{"misses", counts[1][0]}, cell{"false_alarms", counts[0][1]}, cell{"correct_rejections", counts[0][0]},
			cell{"hit_rate", observed[1]}, cell{"false_alarm_rate", observed[0]},
			cell{"dprime", dprime}, cell{"low", low}, cell{"high", high}, cell{"criterion", criterion},
		).Put(table.Bools("corrected", corrected), table.Ints("dropped", dropped))
		return say(row, "", sentence...), nil
	})
}

// bootstrapDPrime takes the counts by stimulus and then response.
func (s settings) bootstrapDPrime(counts [2][2]float64, rule rateRule) (low, high float64, err error) {
	resampledZ := func(c [2]float64, random *stream) float64 {
		trials, yes := int(c[0]+c[1]), 0
		for range trials {
			yes += oneIf(random.below(trials) < int(c[1]))
		}
		return distuv.UnitNormal.Quantile(rule(float64(yes), float64(trials)))
	}
	draws, trials := make([]float64, s.draws), int(counts[0][0]+counts[0][1]+counts[1][0]+counts[1][1])
	err = s.inBatches(*chosen[*context.Context](s, "Bootstrapped", nil), len(draws), trials, func(from, to int, random *stream) error {
		for i := from; i < to; i++ {
			draws[i] = resampledZ(counts[1], random) - resampledZ(counts[0], random)
		}
		return nil
	})
	levels := s.centralLevels()
	return summary.SelectQuantile(draws, levels[0]), summary.SelectQuantile(draws, levels[1]), err
}
