package decode

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/internal/align"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
	"github.com/sheen-lab/sheen/stdlib/npy"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// The columns with which an image set's factors begin.
const imageColumn, sceneColumn = "image", "scene"

var errNeedsFeatures = errors.New("this needs features, not their dissimilarities")

// features are a caller's rows of numbers, read where they lie.
type features struct {
	rows, columns int
	newReader     func() reader // for one goroutine
	flat          []float64     // all the rows, if they lie end to end
	names         []string      // nil unless they came from a table
	about         *table.Table  // what else is known of the rows, or nil
	order         []int         // the caller's row for each, or nil if they are as given
	simulated     bool
}

// A reader returns a row, which must not be changed and lasts until the next call.
type reader func(i int) ([]float64, error)

func isNil(value any) bool {
	v := reflect.ValueOf(value)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

// featuresOf accepts every form that the package's comment lists. The target, which may be nil, is what they are to predict.
func featuresOf(data any, s *settings, target *table.Column) (f *features, err error) {
	if isNil(data) {
		return nil, errors.New("the features are nil")
	}
	if t, ok := data.(*table.Table); ok {
		f, err = tableFeatures(t, s, target)
	} else if s.columns != nil {
		return nil, fmt.Errorf("the option Columns needs a table of features, not a %T", data)
	} else {
		f, err = plainFeatures(data)
	}
	if err == nil {
		err = f.follow(s.labelsOf(target), target)
	}
	switch {
	case err != nil:
		return nil, err
	case f.rows == 0 || f.columns == 0:
		return nil, fmt.Errorf("the features are empty: %d rows of %d", f.rows, f.columns)
	case f.rows > MaxValues/f.columns:
		return nil, fmt.Errorf("%d rows of %d features are over the limit of %d values; use fewer or smaller images", f.rows, f.columns, MaxValues)
	case s.labels != nil && s.labels.Len() != f.rows:
		return nil, fmt.Errorf("the features have %d rows, but the labels have %d", f.rows, s.labels.Len())
	case s.labels != nil:
		f.about = s.labels
	}
	f.simulated = simulated(data, f.about, target, s.by)
	return f, nil
}

func plainFeatures(data any) (*features, error) {
	switch data := data.(type) {
	case *imageset.Set:
		return pixelFeatures(data)
	case *Embedding:
		f := matrixFeatures(data.Coordinates)
		f.about = data.about
		return f, nil
	case *RDM:
		return nil, errNeedsFeatures
	case mat.Matrix:
		return matrixFeatures(data), nil
	case *table.Column:
		f := stridedFeatures(data.Floats(), data.Len(), 1, 1)
		f.names = []string{data.Name()}
		return f, nil
	case []float64:
		return stridedFeatures(data, len(data), 1, 1), nil
	case *npy.Array:
		columns := len(data.Data) / max(data.Len(), 1)
		return stridedFeatures(data.Data, data.Len(), columns, columns), nil
	case [][]float64:
		f := &features{rows: len(data), newReader: func() reader { return func(i int) ([]float64, error) { return data[i], nil } }}
		for i, row := range data {
			if f.columns = len(data[0]); len(row) != f.columns {
				return nil, fmt.Errorf("row %d has %d features, but row 0 has %d", i, len(row), f.columns)
			}
		}
		return f, nil
	}
	return nil, fmt.Errorf("features are a matrix, table, column, array, image set, embedding or slice of rows, not a %T", data)
}

func stridedFeatures(values []float64, rows, columns, stride int) *features {
	read := func(i int) ([]float64, error) { return values[i*stride:][:columns], nil }
	f := &features{rows: rows, columns: columns, newReader: func() reader { return read }}
	if stride == columns {
		f.flat = values
	}
	return f
}

func matrixFeatures(m mat.Matrix) *features {
	if m, ok := m.(mat.RawMatrixer); ok {
		raw := m.RawMatrix()
		return stridedFeatures(raw.Data, raw.Rows, raw.Cols, raw.Stride)
	}
	rows, columns := m.Dims()
	return &features{rows: rows, columns: columns, newReader: func() reader {
		row := make([]float64, columns)
		return func(i int) ([]float64, error) { return mat.Row(row, i, m), nil }
	}}
}

func pixelFeatures(set *imageset.Set) (*features, error) {
	if err := set.Check(); err != nil {
		return nil, err
	}
	columns := set.Shape().Len()
	return &features{rows: set.Len(), columns: columns, about: set.Factors, newReader: func() reader {
		pixels, row := make([]float32, columns), make([]float64, columns)
		return func(i int) ([]float64, error) {
			err := set.CopyFloats(pixels, i)
			vec.Widen(row, pixels)
			return row, err
		}
	}}, nil
}

func tableFeatures(t *table.Table, s *settings, target *table.Column) (*features, error) {
	names := s.columns
	if names == nil {
		var err error
		if names, err = featureNames(t, s, target); err != nil {
			return nil, err
		}
	}
	f := matrixFeatures(t.Matrix(names...))
	if f.names = names; len(names) < len(t.Names()) {
		f.about = t.Drop(names...)
	}
	return f, nil
}

// labelsOf returns the table that describes the rows of the result, or nil.
func (s *settings) labelsOf(target *table.Column) *table.Table {
	if target != nil {
		return target.Source()
	}
	return s.labels
}

// follow gives the features a row for each of the labels, where both say which row is which.
func (f *features) follow(labels *table.Table, target *table.Column) (err error) {
	var ignore []string // the target may have been recoded, or shuffled as a control
	if target != nil {
		ignore = []string{target.Name()}
	}
	if f.order, err = align.Rows(labels, f.about, ignore...); err != nil {
		return fmt.Errorf("matching the labels to the features: %w", err)
	}
	if f.order != nil {
		unordered, order := f.newReader, f.order
		f.rows, f.flat, f.about = len(order), nil, f.about.Take(order...)
		f.newReader = func() reader {
			read := unordered()
			return func(i int) ([]float64, error) { return read(order[i]) }
		}
	}
	return nil
}

// matching returns new features for what was fitted to old ones. Tables are matched by their columns' names.
func matching(data any, s *settings, columns int, names []string) (*features, error) {
	if _, ok := data.(*table.Table); ok && s.columns == nil {
		s.columns = names
	}
	f, err := featuresOf(data, s, nil)
	if err == nil && f.columns != columns {
		err = fmt.Errorf("these rows have %d features, but the fit was to %d", f.columns, columns)
	}
	return f, err
}

// parts is how many stretches of so many rows [features.each] reads side by side.
func (f *features) parts(rows int) int { return min(1+rows*(f.columns+16)>>18, rows, 16) }

// run is how many rows are worth taking as one, since a call costs as much as a hundred values.
func (f *features) run() int {
	if f.flat == nil || f.columns >= 128 {
		return 1
	}
	return 1024 / f.columns
}

// each calls do with the values of rows[k] and of up to run − 1 that follow it, end to end, until it has had them
// all. Calls for one part come in order.
func (f *features) each(ctx context.Context, rows []int, run int, do func(part, k int, values []float64)) error {
	parts := f.parts(len(rows))
	return parallel.For(ctx, parts, func(part int) error {
		read := f.newReader()
		for k, end := len(rows)*part/parts, len(rows)*(part+1)/parts; k < end; {
			values, err := read(rows[k])
			if err == nil && k%64 == 0 {
				err = ctx.Err()
			}
			if err != nil {
				return err
			}
			count := 1
			for count < min(run, end-k) && rows[k+count] == rows[k]+count {
				count++
			}
			if count > 1 {
				values = f.flat[rows[k]*f.columns:][:count*f.columns]
			}
			do(part, k, values)
			k += count
		}
		return nil
	})
}

// mapped returns the features with each row changed.
func (f *features) mapped(change func(dst, row []float64) error) *features {
	changed := *f
	changed.flat = nil
	changed.newReader = func() reader {
		read, dst := f.newReader(), make([]float64, f.columns)
		return func(i int) ([]float64, error) {
			row, err := read(i)
			if err != nil {
				return nil, err
			}
			if err := change(dst, row); err != nil {
				return nil, fmt.Errorf("row %d %w", i, err)
			}
			return dst, nil
		}
	}
	return &changed
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// blame explains a sum over these rows that is not finite.
func (f *features) blame(rows []int) error {
	read := f.newReader()
	for _, i := range rows {
		values, err := read(i)
		if err != nil {
			return err
		}
		for j, v := range values {
			if !finite(v) {
				name := fmt.Sprint(j)
				if f.names != nil {
					name = fmt.Sprintf("%q", f.names[j])
				}
				return fmt.Errorf("feature %s is missing or infinite (%v) in row %d, counted from 0", name, v, i)
			}
		}
	}
	return errors.New("the features are too large to square; rescale them")
}

// featureColumn names each of so many features, or numbers them from 0.
func featureColumn(names []string, count int) *table.Column {
	if names != nil {
		return table.Texts("feature", names...)
	}
	return table.Range("feature", count)
}
