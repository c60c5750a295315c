package psy

import (
	"math"
	"slices"
	"strconv"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// A factor is a column of the stimuli's table, kept as text because JSON has no missing number.
type factor struct {
	Name   string   `json:"name"`
	Kind   string   `json:"kind"`
	Values []string `json:"values"`
	Order  []string `json:"order,omitempty"` // of its levels, unless that is the order of their bytes
}

func storedFactors(factors *table.Table) (stored []factor) {
	for _, column := range factors.Columns() {
		f := factor{Name: column.Name(), Kind: column.Kind().String()}
		if column.Kind() == table.Text {
			f.Values = column.Texts()
			levels, _, order := column.Codes()
			for _, level := range order {
				f.Order = append(f.Order, levels[level])
			}
			if slices.IsSorted(f.Order) {
				f.Order = nil
			}
		} else {
			for _, value := range column.Floats() {
				f.Values = append(f.Values, strconv.FormatFloat(value, 'g', -1, 64))
			}
		}
		stored = append(stored, f)
	}
	return stored
}

// at gives the factor of some images. It is missing for those of catch trials.
func (f factor) at(name string, images []int) *table.Column {
	texts, numbers := make([]string, len(images)), make([]float64, len(images))
	for i, image := range images {
		numbers[i] = math.NaN()
		if image < len(f.Values) {
			texts[i] = f.Values[image]
			numbers[i], _ = strconv.ParseFloat(texts[i], 64) // unused if the factor is text
		}
	}
	switch f.Kind {
	case table.Text.String():
		if f.Order != nil { // Order refuses a level that no row has
			return table.New(table.Texts(name, append(texts, f.Order...)...)).Order(name, f.Order...).Head(len(images)).Col(name)
		}
		return table.Texts(name, texts...)
	case table.Bool.String():
		return truths(name, numbers)
	}
	return table.Numbers(name, numbers...)
}

// truths makes a column of booleans from 0, 1 and NaN.
func truths(name string, values []float64) *table.Column {
	return table.New(table.Numbers("x", values...)).Derive("x", "x == 1").Col("x").Named(name)
}
