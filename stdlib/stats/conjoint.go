package stats

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// maxScaleValues bounds the parameters of a conjoint model.
const maxScaleValues = 300

// A ConjointFit is the outcome of [Conjoint]. As a table it is the additive model's scales:
// dimension, level, and scale with its interval from low to high.
type ConjointFit struct {
	*Result
	// Models compares each dimension alone, the additive model and the saturated one: parameters,
	// log_likelihood, aic, and the likelihood-ratio test against the additive model, chi2, df and p.
	// It also counts the rows that were dropped. Its APA sentences are those of the fit.
	Models *table.Table
	// Saturated has a scale value, with low and high, for every combination of levels that was shown.
	Saturated *table.Table
}

type dimensionColumns struct{ name, first, second string }

// Dimension names a physical dimension for [Conjoint], and the columns that hold its level in the
// first and in the second stimulus.
func Dimension(name, first, second string) Option {
	return Option{"Dimension", func(s *settings) {
		s.values["Dimension"] = append(chosen(*s, "Dimension", []dimensionColumns(nil)), dimensionColumns{name, first, second})
	}}
}

// Conjoint does maximum-likelihood conjoint measurement. On each trial an observer says which of two
// stimuli, which vary along two or more [Dimension] options, has more of some quality. First says
// whether they chose the first, as yes does in [DPrime]. In the additive model a stimulus has the
// sum of its levels' scale values, and
//
//	P(first) = Φ(sum for the first − sum for the second).
//
// So scales are in units of the noise's sd, and the lowest level of each is zero. Intervals are
// Wald's. A comparison model whose values the trials do not all fix has missing results.
//
// Reference: Ho, Landy & Maloney (2008), Psychological Science 19, 196–204.
func Conjoint(data *table.Table, first string, options ...Option) (*ConjointFit, error) {
	var models, saturated []*table.Table
	var keys []string
	result, err := analysis{"Conjoint", []string{"Confidence", "Trials", "Dimension"}}.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		c, err := s.comparisonsOf(data, first)
		if err != nil {
			return nil, err
		}
		var scales []perceptualScale
		for _, name := range c.stimuli.Names() {
			scales = append(scales, c.scale(name))
		}
		additive, err := c.fit(scales...)
		if errors.As(err, new(redundantColumn)) {
			err = errors.New("the pairs that were shown do not fix every level's value; a level is never compared, or two dimensions always change together")
		}
		if err != nil {
			return nil, err
		}
		var rows, compared []*table.Table
		offset := 0
		for i, scale := range scales {
			name := c.stimuli.Names()[i]
			rows = append(rows, s.scaleValues(scale.levels.Rename(name, "level"), &additive, offset).With("dimension", name))
			offset += scale.levels.Len() - 1
			alone, err := c.fit(scale)
			compared = append(compared, modelRow(name+" alone", &alone, err, &additive))
		}
		every := c.scale(c.stimuli.Names()...)
		full, err := c.fit(every)
		compared = append(compared, modelRow("additive", &additive, nil, &additive), modelRow("saturated", &full, err, &additive))
		keys, models = s.by, append(models, s.keyed(data, table.Stack(compared...).With("dropped", c.dropped)))
		saturated = append(saturated, s.keyed(data, s.scaleValues(every.levels, &full, 0)))
		return table.Stack(withOneKind(rows, "level")...).Select("dimension", "level", "scale", "low", "high"), nil
	})
	if err != nil {
		return nil, err
	}
	compared := resultOf(table.Stack(models...), keys)
	result.sentences = compared.sentences
	return &ConjointFit{result, compared.Table, table.Stack(saturated...)}, nil
}

// withOneKind makes a column text in all the tables, unless it has the same kind in each.
func withOneKind(tables []*table.Table, name string) []*table.Table {
	if slices.ContainsFunc(tables, func(t *table.Table) bool { return t.Col(name).Kind() != tables[0].Col(name).Kind() }) {
		for i, t := range tables {
			tables[i] = t.Put(table.Texts(name, t.Col(name).Texts()...))
		}
	}
	return tables
}

// pairedChoices are the complete trials of a conjoint experiment.
type pairedChoices struct {
	stimuli           *table.Table // all the first stimuli and then all the second, a column to a dimension
	successes, trials []float64
	dropped           int
}

func (s settings) comparisonsOf(data *table.Table, first string) (c pairedChoices, err error) {
	dimensions := chosen(s, "Dimension", []dimensionColumns(nil))
	if len(dimensions) < 2 {
		return c, errors.New(`give at least two dimensions, each as stats.Dimension("gloss", "G1", "G2")`)
	}
	var firsts, seconds []*table.Column
	all := data.Len()
	for _, d := range dimensions {
		if slices.Contains([]string{"scale", "low", "high"}, d.name) {
			return c, fmt.Errorf("the result has a column %q, so a dimension needs another name", d.name)
		}
		data = data.DropMissing(d.first, d.second)
	}
	successes, trials, err := s.successes(data, first)
	if err != nil {
		return c, err
	}
	var rows []int
	for i, n := range trials {
		if n > 0 && !math.IsNaN(successes[i]) {
			rows, c.successes, c.trials = append(rows, i), append(c.successes, successes[i]), append(c.trials, n)
		}
	}
	for _, d := range dimensions {
		firsts, seconds = append(firsts, data.Col(d.first).Named(d.name)), append(seconds, data.Col(d.second).Named(d.name))
	}
	c.stimuli = table.Stack(table.New(firsts...).Take(rows...), table.New(seconds...).Take(rows...))
	for _, d := range dimensions {
		if levels := c.stimuli.Distinct(d.name).Len(); levels < 2 {
			return c, fmt.Errorf("%s must have at least 2 levels in the complete rows, and has %d", d.name, levels)
		}
	}
	c.dropped = all - len(rows)
	return c, checkMixed(first, c.successes, c.trials)
}

// A perceptualScale has a value for each level of a dimension, or each combination of several.
type perceptualScale struct {
	levels  *table.Table
	levelOf []int // for each of the stimuli
}

func (c pairedChoices) scale(dimensions ...string) perceptualScale {
	const index = "\x00index"
	shown := c.stimuli.Select(dimensions...)
	levels := shown.Distinct().Sort(dimensions...)
	_, levelOf := shown.LeftJoin(levels.Put(table.Range(index, levels.Len())), dimensions[0], dimensions[1:]...).Col(index).Levels()
	return perceptualScale{levels, levelOf}
}

func (c pairedChoices) fit(scales ...perceptualScale) (binomialFit, error) {
	var design [][]float64
	for _, scale := range scales {
		if values := len(design) + scale.levels.Len(); values > maxScaleValues || values*len(c.trials) > maxCells {
			return binomialFit{}, fmt.Errorf("a model takes at most %d scale values, and %d values times rows", maxScaleValues, maxCells)
		}
		columns := make([][]float64, scale.levels.Len())
		for level := range columns {
			columns[level] = make([]float64, len(c.trials))
		}
		for row := range c.trials {
			columns[scale.levelOf[row]][row]++
			columns[scale.levelOf[len(c.trials)+row]][row]--
		}
		design = append(design, columns[1:]...)
	}
	return fitBinomial(design, c.successes, c.trials, probitLink)
}

// scaleValues puts beside some levels the coefficients of a fit from offset on, or missing values
// if the fit failed.
func (s settings) scaleValues(levels *table.Table, fit *binomialFit, offset int) *table.Table {
	var values, lows, highs []float64
	for level := range levels.Len() {
		value, margin := 0.0, 0.0
		if at := offset + level - 1; fit.coefficients == nil {
			value = math.NaN()
		} else if level > 0 {
			value, margin = fit.coefficients[at], s.normalMargin(fit.covariance.se(only(at, len(fit.coefficients))))
		}
		values, lows, highs = append(values, value), append(lows, value-margin), append(highs, value+margin)
	}
	return levels.Put(table.Numbers("scale", values...), table.Numbers("low", lows...), table.Numbers("high", highs...))
}

func modelRow(name string, fit *binomialFit, failure error, additive *binomialFit) *table.Table {
	missing := math.NaN()
	parameters, logLikelihood, chi2, df, p := float64(len(fit.coefficients)), fit.logLikelihood, missing, missing, missing
	if failure != nil {
		parameters, logLikelihood = missing, missing
	} else if len(fit.coefficients) != len(additive.coefficients) {
		chi2, df = 2*math.Abs(logLikelihood-additive.logLikelihood), math.Abs(parameters-float64(len(additive.coefficients)))
		p = chiSquareTail(chi2, df)
	}
	row := table.New(table.Texts("model", name)).Cross(resultRow(cell{"parameters", parameters}, cell{"log_likelihood", logLikelihood},
		cell{"aic", 2*parameters - 2*logLikelihood}, cell{"chi2", chi2}, cell{"df", df}, cell{"p", p}))
	if math.IsNaN(p) {
		return row.Put(table.Texts(sentenceColumn, ""))
	}
	return say(row, "Additive against "+name, apaTest("χ²", chi2, df), apaP(p))
}
