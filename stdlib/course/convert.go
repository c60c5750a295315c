package course

import (
	"reflect"

	"github.com/sheen-lab/sheen/stdlib/decode"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/stats"
	"github.com/sheen-lab/sheen/stdlib/table"
)

var numberType = reflect.TypeFor[float64]()

// convert gives a value as the type that a check takes, if it is one of the natural ways to give that.
func convert(value any, want reflect.Type) (reflect.Value, bool) {
	v := reflect.ValueOf(value)
	switch {
	case !v.IsValid(), (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil():
		return v, false
	case v.Type().AssignableTo(want):
		return v, true
	case want == numberType && (v.CanInt() || v.CanUint() || v.CanFloat()):
		return v.Convert(want), true
	}
	if frame, ok := value.(*img.Frame); ok {
		return convert(frame.Image, want)
	}
	if t := tableOf(value); t != nil {
		if numbers := numberColumns(t); want == numberType && t.Len() == 1 && len(numbers) == 1 {
			return reflect.ValueOf(numbers[0].Float(0)), true
		}
		return reflect.ValueOf(t), want == reflect.TypeOf(t)
	}
	return v, false
}

// tableOf gives a table, or that of an analysis, and otherwise nil.
func tableOf(value any) *table.Table {
	if v := reflect.ValueOf(value); v.Kind() != reflect.Pointer || v.IsNil() {
		return nil
	}
	switch value := value.(type) {
	case *table.Table:
		return value
	case *stats.Result:
		return value.Table
	case *stats.Curved:
		return value.Table
	case *decode.Decoding:
		return value.Table
	}
	return nil
}

func numberColumns(t *table.Table) (columns []*table.Column) {
	for _, column := range t.Columns() {
		if column.Kind() == table.Number {
			columns = append(columns, column)
		}
	}
	return columns
}

func wrongType(answer any, want reflect.Type) Verdict {
	got := reflect.TypeOf(answer)
	switch {
	case want == numberType && tableOf(answer) != nil:
		return wrong(`This is a table, and the answer is one number. From a table of one row, .Value("name") takes the number in the column of that name.`)
	case got != nil && got.Kind() == reflect.Func && want.Kind() == reflect.Func:
		return wrong("Keep the function's first line as it was given: its type should be %v.", want)
	case got == want:
		return wrong("This has no value: it is nil.")
	}
	return wrong("The answer should be %s, and this is %s.", describe(want), describe(got))
}

// describe names a type in a beginner's words.
func describe(t reflect.Type) string {
	switch t {
	case nil:
		return "nothing"
	case numberType, reflect.TypeFor[int]():
		return "a number"
	case reflect.TypeFor[string]():
		return "text"
	case reflect.TypeFor[*table.Table]():
		return "a table"
	case reflect.TypeFor[*table.Column]():
		return "a column"
	case reflect.TypeFor[*table.Groups]():
		return "a table that is grouped but not yet summarised"
	case reflect.TypeFor[*img.Image]():
		return "an image"
	}
	return "a " + t.String()
}
