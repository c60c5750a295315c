package stats

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A groupModel explains the means of groups by terms. Since it fits means, each weighted by its
// group's size, its cost does not grow with the number of rows.
type groupModel struct {
	plan  matrixPlan
	names []string // of the variables
	terms []term   // with the intercept first
	kind  int      // of sums of squares
	// saturated is whether the terms together fit every group's mean, whatever it is.
	saturated bool
}

// groupModelOf takes variables with a row for each group, and the groups' sizes.
func (s settings) groupModelOf(f formula, variables []variable, sizes []float64) (groupModel, error) {
	m := groupModel{
		plan: matrixPlan{variables, make([]float64, len(sizes)), -1}, names: f.variables, terms: append([]term{0}, f.terms...),
		kind: chosen(s, "SumsOfSquares", 2), saturated: len(f.terms) == 1<<len(variables)-1,
	}
	if m.kind != 2 && m.kind != 3 {
		return m, fmt.Errorf("sums of squares are of type 2 or 3, not %d", m.kind)
	}
	for i, size := range sizes {
		m.plan.base[i] = math.Sqrt(size)
	}
	for i, v := range variables {
		if v.numbers != nil {
			m.saturated = false
		} else if err := errors.Join(v.mustVary(), f.checkMargins(i)); err != nil {
			return m, err
		}
	}
	return m, nil
}

// A remainder is what a model leaves of some responses.
type remainder struct {
	residuals [][]float64
	rank      int
}

// fit takes responses that are weighted as the plan's base is.
func (m groupModel) fit(terms []term, responses [][]float64) (remainder, error) {
	r := remainder{residuals: make([][]float64, len(responses)), rank: len(m.plan.base)}
	if m.saturated && len(terms) == len(m.terms) {
		for i := range responses {
			r.residuals[i] = make([]float64, r.rank)
		}
		return r, nil
	}
	if err := m.plan.afford(terms, len(m.terms)); err != nil {
		return r, err
	}
	var b basis
	for _, column := range m.plan.columns(terms...) {
		b.add(column)
	}
	for i, response := range responses {
		r.residuals[i], _ = b.regress(response)
	}
	r.rank = len(b.axes)
	return r, nil
}

// explains gives the sum of squares that a term accounts for in each response, and its degrees of
// freedom. The whole is the fit of all terms.
func (m groupModel) explains(t term, responses [][]float64, whole remainder) (squares []float64, df float64, err error) {
	if m.kind == 3 && float64(whole.rank) < m.plan.width(m.terms...) {
		return nil, 0, errors.New("sums of squares of type 3 are not defined when a combination of levels has no data or effects are confounded; type 2 may be")
	}
	others := slices.DeleteFunc(slices.Clone(m.terms), func(other term) bool { return other == t || m.kind == 2 && other.contains(t) })
	without, err := m.fit(others, responses)
	with := whole
	if err == nil && len(others)+1 < len(m.terms) {
		with, err = m.fit(append(others, t), responses)
	}
	if err != nil {
		return nil, 0, err
	}
	if with.rank <= without.rank {
		return nil, 0, fmt.Errorf("the data cannot tell %s from the other effects: too many combinations of levels are empty, or columns repeat each other", t.name(m.names))
	}
	squares = make([]float64, len(responses))
	for i, residuals := range without.residuals {
		floats.Sub(residuals, with.residuals[i])
		squares[i] = sumOfSquares(residuals)
	}
	return squares, float64(with.rank - without.rank), nil
}

// An effect is a row of an ANOVA.
type effect struct {
	name              string
	ss, df1           float64
	errorSS, df2      float64
	unexplained       float64 // what the generalised η² compares ss with
	*sphericityResult         // nil unless there are repeated measures
}

// anovaTable reports effects on n subjects, in values of at most the largest size.
func anovaTable(effects []effect, n int, largest float64, last []cell) (*table.Table, error) {
	rows := make([]*table.Table, len(effects))
	defined := false
	for i, e := range effects {
		errorSS := e.errorSS
		if summary.Negligible(math.Sqrt(e.errorSS/e.df2), largest) {
			errorSS, e.unexplained = math.NaN(), math.NaN()
		} else {
			defined = true
		}
		f, partial := e.ss/e.df1/(errorSS/e.df2), e.ss/(e.ss+errorSS)
		cells := []cell{
			{"n", float64(n)}, {"ss", e.ss}, {"ss_error", e.errorSS}, {"F", f}, {"df1", e.df1}, {"df2", e.df2}, {"p", fTail(f, e.df1, e.df2)},
			{"eta2_partial", partial}, {"eta2_general", e.ss / (e.ss + e.unexplained)},
		}
		epsilon, remark := 1.0, ""
		if e.sphericityResult != nil {
			cells, epsilon, remark = append(cells, e.cells(f, e.df1, e.df2)...), e.epsilon, e.remark()
		}
		parts := []string{"not defined, because nothing is left to chance"}
		if !math.IsNaN(f) {
			parts = []string{apaF(f, epsilon*e.df1, epsilon*e.df2), apaValue("ηp²", partial, apaFraction), remark}
		}
		row := beside(textRow("effect", e.name), resultRow(append(cells, last...)...))
		rows[i] = say(row, strings.ReplaceAll(e.name, ":", " × "), parts...)
	}
	if !defined {
		return nil, errors.New("all subjects show exactly the same effects, so F is not defined")
	}
	return table.Stack(rows...), nil
}

func apaF(f, df1, df2 float64) string {
	if math.IsNaN(f) {
		return ""
	}
	return apaTest(italic("F"), f, df1, df2) + ", " + apaP(fTail(f, df1, df2))
}
