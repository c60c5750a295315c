package fig

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// XY starts a figure of two lists, as columns "x" and "y". A list is a slice of numbers, strings or
// booleans, a [mat.Vector] or a [*table.Column], which keeps its name.
func XY(x, y any) *Figure {
	first, err := columnOf("x", x)
	second, other := columnOf("y", y)
	if err = cmp.Or(err, other); err != nil {
		return &Figure{mistake: err}
	}
	if first.Len() != second.Len() {
		return &Figure{mistake: fmt.Errorf("there are %d values of x, but %d of y", first.Len(), second.Len())}
	}
	if first.Name() == second.Name() {
		first, second = first.Named("x"), second.Named("y")
	}
	return ofColumns(first, second).X(first.Name()).Y(second.Name())
}

// Values starts a figure of one list, as for [XY]. Alone it is a histogram; [Figure.Lines] and
// [Figure.Points] draw the values in order.
func Values(list any) *Figure {
	column, err := columnOf("value", list)
	if err != nil {
		return &Figure{mistake: err}
	}
	return ofColumns(column).X(column.Name())
}

func ofColumns(columns ...*table.Column) *Figure {
	data := table.New(columns...)
	if slices.ContainsFunc(columns, func(c *table.Column) bool { return c.Source() != nil && c.Source().Simulated() }) {
		data = data.AsSimulated()
	}
	return Of(data)
}

func isNil(value any) bool {
	v := reflect.ValueOf(value)
	return value == nil || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil()
}

func isNumber(column *table.Column) bool { return column.Kind() == table.Number }

func columnOf(name string, list any) (*table.Column, error) {
	if isNil(list) {
		return nil, fmt.Errorf("the list for %s is nil", name)
	}
	switch list := list.(type) {
	case *table.Column:
		return list.Named(cmp.Or(list.Name(), name)), nil
	case []float64:
		return table.Numbers(name, list...), nil
	case []string:
		return table.Texts(name, list...), nil
	case []bool:
		return table.Bools(name, list...), nil
	case mat.Vector:
		values := make([]float64, list.Len())
		for i := range values {
			values[i] = list.AtVec(i)
		}
		return table.Numbers(name, values...), nil
	}
	v, number := reflect.ValueOf(list), reflect.TypeFor[float64]()
	if v.Kind() != reflect.Slice && v.Kind() != reflect.Array || !v.Type().Elem().ConvertibleTo(number) {
		return nil, fmt.Errorf("a %T is not a list of numbers, strings or booleans", list)
	}
	values := make([]float64, v.Len())
	for i := range values {
		values[i] = v.Index(i).Convert(number).Float()
	}
	return table.Numbers(name, values...), nil
}

// Matrix starts a heat map of a [mat.Matrix] or a [][]float64, with row 0 at the top. If the matrix
// has a method Labels() []string, those name its rows and columns.
func Matrix(values any) *Figure {
	g, err := cellsOf(values)
	if err != nil {
		return &Figure{mistake: err}
	}
	f := ofColumns(table.Numbers("column", 0), table.Numbers("row", 0)).X("column").Y("row").XLabel("").YLabel("")
	if labelled, ok := values.(interface{ Labels() []string }); ok {
		f = f.Names(labelled.Labels(), labelled.Labels())
	}
	if source, ok := values.(interface{ Simulated() bool }); ok && source.Simulated() {
		f.data = f.data.AsSimulated()
	}
	return f.add(layer{role: heat, mark: markHeat, matrix: g}, nil)
}

// Names labels the rows and columns of a [Matrix]; nil leaves them numbered. Neighbours with the
// same name share one label, which suits conditions that are sorted into blocks.
func (f *Figure) Names(rows, columns []string) *Figure {
	return f.with(func(f *Figure) { f.yAxis.names, f.xAxis.names = slices.Clone(rows), slices.Clone(columns) })
}

func cellsOf(values any) (*cells, error) {
	var rows, columns int
	var copyRow func(into []float64, row int)
	switch m := values.(type) {
	case [][]float64:
		if rows = len(m); rows > 0 {
			columns = len(m[0])
		}
		if i := slices.IndexFunc(m, func(row []float64) bool { return len(row) != columns }); i >= 0 {
			return nil, fmt.Errorf("row %d of the matrix has %d values, but row 0 has %d", i, len(m[i]), columns)
		}
		copyRow = func(into []float64, row int) { copy(into, m[row]) }
	case mat.Matrix:
		if !isNil(m) {
			rows, columns = m.Dims()
		}
		copyRow = func(into []float64, row int) { mat.Row(into, row, m) }
	default:
		return nil, fmt.Errorf("a %T is neither a mat.Matrix nor a [][]float64", values)
	}
	if rows*columns == 0 || rows*columns > maxCells {
		return nil, fmt.Errorf("the matrix is %d × %d, and must have from 1 to %d cells", rows, columns, maxCells)
	}
	g := &cells{values: make([]float64, rows*columns)}
	g.edges = [2][]float64{edgesAround(indices(columns), &axis{}), edgesAround(indices(rows), &axis{})}
	for row := range rows {
		copyRow(g.values[row*columns:][:columns], row)
	}
	return g, nil
}

// withDefaults adds the layer and the second column that a short description leaves unsaid.
func (f *Figure) withDefaults() *Figure {
	f, hasData := f.withCurveDefaults()
	single := (f.x == "") != (f.y == "") && f.data != nil && f.data.Has(f.x+f.y) &&
		!slices.ContainsFunc(f.layers, func(l layer) bool { return l.role.readsXY() && l.x+l.y != "" })
	has := func(roles ...role) bool {
		return slices.ContainsFunc(f.layers, func(l layer) bool { return slices.Contains(roles, l.role) })
	}
	if hasData && !slices.ContainsFunc(f.layers, func(l layer) bool { return l.role < annotation && !l.fitted }) {
		first := (&Figure{}).Points()
		if single {
			first = (&Figure{}).Histogram()
		}
		f = f.with(func(f *Figure) { f.layers = append(first.layers, f.layers...) })
	}
	if !single || has(distribution) {
		return f
	}
	column := f.data.Col(f.x + f.y)
	return f.with(func(f *Figure) {
		const added = "\x00" // a name that no column has, and that prints as a space
		switch {
		case has(bars) && !isNumber(column):
			f.layers = slices.Clone(f.layers)
			for i := range f.layers {
				if l := &f.layers[i]; l.role == bars {
					l.role, l.mark = distribution, markHistogram
				}
			}
			return
		case has(violins, boxes, means):
			f.data, f.xAxis.label = f.data.With(added, " "), cmp.Or(f.xAxis.label, new(""))
		default:
			f.data, f.xAxis.label = f.data.Put(table.Range(added, column.Len())), cmp.Or(f.xAxis.label, new("row"))
		}
		f.x, f.y = added, column.Name()
	})
}

// withCurveDefaults takes from a fitted result what the figure leaves unsaid: the columns of the axes, and
// a colour for each of a few curves that nothing else tells apart. Without those columns it has no data of its own.
func (f *Figure) withCurveDefaults() (_ *Figure, hasData bool) {
	i := slices.IndexFunc(f.layers, func(l layer) bool { return l.fitted && l.mistake == nil })
	if i < 0 {
		return f, true
	}
	l := f.layers[i]
	keys, x, y, _, err := curveColumns(l.data)
	if err != nil {
		return f, true
	}
	hasData = f.x+f.y != "" || f.data != nil && f.data.Has(x) && f.data.Has(y)
	keys = slices.DeleteFunc(keys, func(key string) bool {
		return slices.Contains([]string{f.facets[0], f.facets[1], f.shape, f.group, l.shape, l.group}, key)
	})
	return f.with(func(f *Figure) {
		if f.x+f.y == "" {
			f.x, f.y = x, y
		}
		if len(keys) == 1 && f.color+l.color+l.paint+l.name == "" && f.data != nil && f.data.Has(keys[0]) && l.data.Distinct(keys[0]).Len() <= len(swatches) {
			f.color = keys[0]
		}
	}), hasData
}

// curveColumns reads the layout of a fitted curve's table: any keys, x, y, and perhaps a band or an ROC's cutoff.
func curveColumns(curves *table.Table) (keys []string, x, y string, band []string, err error) {
	if curves != nil {
		keys = curves.Names()
	}
	if i := len(keys) - 2; i >= 2 && strings.HasSuffix(keys[i], "low") && strings.HasSuffix(keys[i+1], "high") {
		keys, band = keys[:i], keys[i:]
	} else if i >= 1 && keys[i+1] == "cutoff" {
		keys = keys[:i+1]
	}
	if len(keys) < 2 {
		return nil, "", "", nil, errors.New("the table of a curve needs columns for x and y")
	}
	return keys[:len(keys)-2], keys[len(keys)-2], keys[len(keys)-1], band, nil
}

// findCurveColumns lets a curve stand on axes of other names, such as those of a summary, but not on
// another column of the table that was fitted.
func (l *layer) findCurveColumns(figure *table.Table) (err error) {
	var fitted [2]string
	if l.keys, fitted[0], fitted[1], l.numbers, err = curveColumns(l.data); err != nil {
		return err
	}
	for d, drawn := range []*string{&l.x, &l.y} {
		if l.data.Has(*drawn) {
			continue
		}
		if *drawn != "" && figure != nil && figure.Has(fitted[d]) {
			return fmt.Errorf("the curve was fitted to %q, but the %v axis has %q; if they are in the same units, give Curve the option fig.%s(%[1]q)",
				fitted[d], direction(d), *drawn, strings.ToUpper(direction(d).String()))
		}
		*drawn = fitted[d]
	}
	if l.unit = ""; l.x == fitted[1] && l.numbers != nil {
		return fmt.Errorf("the curve gives %q from %q, but the axes have them the other way round", fitted[1], fitted[0])
	}
	return nil
}
