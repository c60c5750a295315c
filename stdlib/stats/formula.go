package stats

import (
	"cmp"
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/table"
)

const (
	maxVariables = 64
	maxTerms     = 1023
	// maxWork bounds rows × columns² over all the fits of one analysis, to some tens of seconds.
	maxWork = 4e10
)

// A term is a set of variables, a bit for each. The empty one is the intercept.
type term uint64

func (t term) has(variable int) bool    { return t>>variable&1 == 1 }
func (t term) contains(other term) bool { return t&other == other }

// name is that of the term, as in "gloss:light".
func (t term) name(variables []string) string {
	var names []string
	for i, name := range variables {
		if t.has(i) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ":")
}

// A formula is the right side of a model, such as "gloss * light + age".
type formula struct {
	variables []string
	terms     []term // main effects first, and without the intercept
}

var formulaName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^\\s*(?:`([^`]+)`|([^`+*:]*[^`+*:\\s]))\\s*") })

func parseFormula(data *table.Table, text string) (formula, error) {
	if data.Has(text) {
		return formula{[]string{text}, []term{1}}, nil
	}
	var f formula
	var product []term // the terms of the product so far
	var part term      // what is joined by colons so far
	for rest := text; ; rest = rest[1:] {
		found := formulaName().FindStringSubmatch(rest)
		if found != nil {
			rest = rest[len(found[0]):]
		}
		if found == nil || rest != "" && !strings.ContainsAny(rest[:1], "+*:") {
			return f, fmt.Errorf("cannot read %q: write names of columns with +, * or : between them", text)
		}
		name := data.Col(found[1] + found[2]).Name()
		if !slices.Contains(f.variables, name) {
			f.variables = append(f.variables, name)
		}
		part |= 1 << slices.Index(f.variables, name)
		if strings.HasPrefix(rest, ":") {
			continue
		}
		for _, t := range product {
			product = append(product, t|part)
		}
		product, part = append(product, part), 0
		if len(f.variables) > maxVariables || len(f.terms)+len(product) > maxTerms {
			return f, fmt.Errorf("a model has at most %d variables and %d terms", maxVariables, maxTerms)
		}
		if !strings.HasPrefix(rest, "*") {
			f.terms, product = append(f.terms, product...), nil
		}
		if rest == "" {
			slices.SortFunc(f.terms, simplestFirst)
			f.terms = slices.Compact(f.terms)
			return f, nil
		}
	}
}

func simplestFirst(a, b term) int {
	return cmp.Or(bits.OnesCount64(uint64(a))-bits.OnesCount64(uint64(b)), cmp.Compare(a, b))
}

// parseCrossed reads factors that are fully crossed.
func parseCrossed(data *table.Table, text string) (formula, error) {
	f, err := parseFormula(data, text)
	if err == nil && len(f.terms) != 1<<len(f.variables)-1 {
		return f, fmt.Errorf("the factors in %q must be crossed, as in %q", text, strings.Join(f.variables, " * "))
	}
	return f, err
}

// checkMargins makes sure that a factor's interactions come with the terms from which they differ,
// since the model would otherwise depend on how its levels are coded.
func (f formula) checkMargins(variable int) error {
	for _, t := range f.terms {
		if margin := t &^ (1 << variable); margin != 0 && !slices.Contains(f.terms, margin) {
			return fmt.Errorf("a model with %s also needs %s; a * b gives both", t.name(f.variables), margin.name(f.variables))
		}
	}
	return nil
}

// A variable enters a design as a column of numbers, or as contrasts among a factor's levels.
type variable struct {
	factor
	numbers []float64 // nil for a factor
}

// A matrixPlan makes the columns of a design.
type matrixPlan struct {
	variables []variable
	base      []float64 // the intercept's column, which weights the rows
	// A factor has a column for each level but the first, in whose rows they all hold this:
	// 0 for differences from that level, or −1 for differences from the mean of levels.
	atFirstLevel float64
}

// width is the number of columns that the terms have, as a float because it can be vast.
func (p matrixPlan) width(terms ...term) (total float64) {
	for _, t := range terms {
		width := 1.0
		for i, v := range p.variables {
			if t.has(i) && v.numbers == nil {
				width *= float64(len(v.levels) - 1)
			}
		}
		total += width
	}
	return total
}

// afford refuses a model that would take too long to fit that many times.
func (p matrixPlan) afford(terms []term, fits int) error {
	rows, width := float64(len(p.base)), p.width(terms...)
	if rows*width > 5*maxCells || rows*width*width*float64(fits) > maxWork {
		return fmt.Errorf("a model of %.0f coefficients for %.0f rows or cells is too large; is a column of measurements taken for labels?", width, rows)
	}
	return nil
}

func (p matrixPlan) columns(terms ...term) (all [][]float64) {
	for _, t := range terms {
		columns := [][]float64{p.base}
		for i, v := range p.variables {
			if t.has(i) {
				columns = p.times(columns, v)
			}
		}
		all = append(all, columns...)
	}
	return all
}

func (p matrixPlan) times(columns [][]float64, v variable) (products [][]float64) {
	for _, column := range columns {
		if v.numbers != nil {
			products = append(products, floats.MulTo(make([]float64, len(column)), column, v.numbers))
			continue
		}
		for level := 1; level < len(v.levels); level++ {
			product := make([]float64, len(column))
			for row, code := range v.codes {
				switch code {
				case int32(level):
					product[row] = column[row]
				case 0:
					product[row] = p.atFirstLevel * column[row]
				}
			}
			products = append(products, product)
		}
	}
	return products
}

// names are those of the columns, as in "gloss[high]:age".
func (p matrixPlan) names(terms ...term) (all []string) {
	for _, t := range terms {
		names := []string{""}
		for i, v := range p.variables {
			if !t.has(i) {
				continue
			}
			var longer []string
			for _, name := range names {
				if v.numbers != nil {
					longer = append(longer, name+":"+v.name)
				}
				for level := 1; level < len(v.levels); level++ {
					longer = append(longer, name+":"+v.name+"["+v.levels[level]+"]")
				}
			}
			names = longer
		}
		for _, name := range names {
			all = append(all, cmp.Or(strings.TrimPrefix(name, ":"), "intercept"))
		}
	}
	return all
}
