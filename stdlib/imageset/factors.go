package imageset

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Factor is something that is known about an image, such as its gloss.
type Factor struct {
	Name  string
	Value any // a float64, int, string or bool
}

// The kinds of factor, as they are stored.
const numberKind, textKind, boolKind = "number", "text", "bool"

// A column describes a factor whose values are stored as numbers: 0 or 1 for a bool, the index of
// its level for text, and NaN where there is none.
type column struct {
	Name   string   `json:"name"`
	Kind   string   `json:"kind"`
	Levels []string `json:"levels,omitempty"`
	// Bytes has the levels again if any is not UTF-8, which JSON would change.
	Bytes [][]byte `json:"levels_base64,omitempty"`
}

func (f Factor) split() (kind string, number float64, text string, err error) {
	switch value := f.Value.(type) {
	case float64:
		return numberKind, value, "", nil
	case int:
		return numberKind, float64(value), "", nil
	case string:
		return textKind, 0, value, nil
	case bool:
		if value {
			number = 1
		}
		return boolKind, number, "", nil
	}
	return "", 0, "", fmt.Errorf("the factor %q is a %T, and not a float64, int, string or bool", f.Name, f.Value)
}

func columnsOf(factors []Factor) ([]column, error) {
	var columns []column
	names := []string{imageColumn, sceneColumn}
	for _, f := range factors {
		kind, _, _, err := f.split()
		if err != nil {
			return nil, err
		}
		if f.Name == "" || slices.Contains(names, f.Name) {
			return nil, fmt.Errorf("a factor cannot be named %q; it needs a name that is not among %q", f.Name, names)
		}
		names, columns = append(names, f.Name), append(columns, column{Name: f.Name, Kind: kind})
	}
	return columns, nil
}

func sameColumns(a, b []column) bool {
	return slices.EqualFunc(a, b, func(a, b column) bool { return a.Name == b.Name && a.Kind == b.Kind })
}

// encodeFactors returns a table's values column after column.
func encodeFactors(factors *table.Table) (columns []column, values []float64) {
	values = make([]float64, 0, factors.Len()*len(factors.Names()))
	for _, c := range factors.Columns() {
		kind := map[table.Kind]string{table.Number: numberKind, table.Text: textKind, table.Bool: boolKind}[c.Kind()]
		described := column{Name: c.Name(), Kind: kind}
		if kind == textKind {
			var index []int
			described.Levels, index = c.Levels()
			if !utf8.ValidString(strings.Join(described.Levels, " ")) {
				for _, level := range described.Levels {
					described.Bytes = append(described.Bytes, []byte(level))
				}
			}
			for _, level := range index {
				if values = append(values, float64(level)); level < 0 {
					values[len(values)-1] = math.NaN()
				}
			}
		} else {
			values = append(values, c.Floats()...)
		}
		columns = append(columns, described)
	}
	return columns, values
}

func decodeFactors(columns []column, values []float64) (factors *table.Table, err error) {
	if len(columns) == 0 {
		return nil, errors.New("it lists no factors")
	}
	count := len(values) / len(columns)
	decoded := make([]*table.Column, len(columns))
	err = table.Try(func() (err error) {
		for i, c := range columns {
			if decoded[i], err = c.decode(values[i*count : (i+1)*count]); err != nil {
				return err
			}
		}
		factors = table.New(decoded...)
		return nil
	})
	return factors, err
}

func (c column) decode(values []float64) (*table.Column, error) {
	switch c.Kind {
	case numberKind:
		return table.Numbers(c.Name, values...), nil
	case boolKind: // only an expression can make booleans of which some are missing
		return table.New(table.Numbers("x", values...)).Derive("x", "x != 0").Col("x").Named(c.Name), nil
	case textKind:
		for i := range min(len(c.Bytes), len(c.Levels)) {
			c.Levels[i] = string(c.Bytes[i])
		}
		texts := make([]string, len(values))
		for i, level := range values {
			if level >= 0 && level < float64(len(c.Levels)) {
				texts[i] = c.Levels[int(level)]
			} else if !math.IsNaN(level) {
				return nil, fmt.Errorf("the factor %q has no level %v", c.Name, level)
			}
		}
		return table.Texts(c.Name, texts...), nil
	}
	return nil, fmt.Errorf("the factor %q is of the unknown kind %q", c.Name, c.Kind)
}
