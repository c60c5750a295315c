package stats

import (
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// evaluated returns the numbers of a column, or of an expression if no column has that name.
func evaluated(data *table.Table, source string) ([]float64, error) {
	if !data.Has(source) {
		data = data.Derive(source, source)
	}
	if data.Col(source).Kind() == table.Text {
		return nil, fmt.Errorf("%q is text; say which value counts, as in `%s == %q`", source, source, data.Col(source).Text(0))
	}
	return measurements(data, source)
}

// outcomesOf is evaluated for what must be 0, 1 or missing.
func outcomesOf(data *table.Table, source string) ([]float64, error) {
	values, err := evaluated(data, source)
	if i := slices.IndexFunc(values, func(v float64) bool { return v != 0 && v != 1 && !math.IsNaN(v) }); i >= 0 {
		return nil, fmt.Errorf(`%q must be true or false, or 1 or 0, and a row has %v; say which value counts, as in "%[1]s == %[2]v"`, source, values[i])
	}
	return values, err
}

func checkVaries(data *table.Table, source string) error {
	values, err := outcomesOf(data, source)
	if err == nil && (!slices.Contains(values, 0) || !slices.Contains(values, 1)) {
		return fmt.Errorf("%q must be true in some rows and false in others", source)
	}
	return err
}

// withBothClasses pairs values with whether each row had the signal, where neither is missing.
func withBothClasses(data *table.Table, values []float64, signal string) (kept [][]float64, dropped int, err error) {
	classes, err := outcomesOf(data, signal)
	if err != nil {
		return nil, 0, err
	}
	kept, dropped = complete(values, classes)
	if !slices.Contains(kept[1], 0) || !slices.Contains(kept[1], 1) {
		return nil, 0, fmt.Errorf("%q must be true in some complete rows and false in others", signal)
	}
	return kept, dropped, nil
}
