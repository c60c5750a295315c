package table

import (
	"cmp"
	"encoding"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// A structField is a field that stands for a column.
type structField struct {
	reflect.StructField
	column string
}

// fieldsOf returns the exported fields of a slice's elements, those of embedded structs included.
func fieldsOf(slice reflect.Type) []structField {
	if slice == nil || slice.Kind() != reflect.Slice || pointee(slice.Elem()).Kind() != reflect.Struct {
		fail("a slice of structs is needed, not %v", slice)
	}
	var fields []structField
	for _, f := range reflect.VisibleFields(pointee(slice.Elem())) {
		tag := f.Tag.Get("table")
		if f.IsExported() && tag != "-" && (!f.Anonymous || pointee(f.Type).Kind() != reflect.Struct) {
			fields = append(fields, structField{f, cmp.Or(tag, f.Name)})
		}
	}
	if len(fields) == 0 {
		fail("%v has no exported field; start the names of its fields with a capital", slice.Elem())
	}
	return fields
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// FromStructs makes a table of a slice of structs, or of pointers to them, with a column for each
// exported field. A tag such as `table:"rt"` names the column, and `table:"-"` leaves the field out.
//
// A field is a number, a string, a bool, a type with a text form such as time.Time, or a pointer to
// one of these, which is nil for a missing value. Integers are treated as [Ints] treats them.
func FromStructs(slice any) *Table {
	fields, rows := fieldsOf(reflect.TypeOf(slice)), reflect.ValueOf(slice)
	values := make([]reflect.Value, rows.Len())
	return New(mapSlice(fields, func(f structField) *Column {
		for i := range values {
			values[i] = reflect.Value{}
			if row := reflect.Indirect(rows.Index(i)); row.IsValid() {
				field, _ := row.FieldByIndexErr(f.Index) // behind a nil pointer it is invalid, and so missing
				values[i] = reflect.Indirect(field)
			}
		}
		c := columnOf(pointee(f.Type), values)
		if c == nil {
			fail("field %s is a %v, which no column can hold; tag it `table:\"-\"` to leave it out", f.Name, f.Type)
		}
		return c.Named(f.column)
	})...)
}

// columnOf makes a column of values of one type, or returns nil if no column can hold that type.
// An invalid value is missing.
func columnOf(t reflect.Type, values []reflect.Value) *Column {
	var present []reflect.Value
	rows := mapSlice(values, func(v reflect.Value) int32 {
		if !v.IsValid() {
			return absent
		}
		present = append(present, v)
		return int32(len(present) - 1)
	})
	switch zero := reflect.Zero(t); {
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return Texts("", mapSlice(present, marshalText)...).take(rows)
	case t.Kind() == reflect.String:
		return Texts("", mapSlice(present, reflect.Value.String)...).take(rows)
	case t.Kind() == reflect.Bool:
		return Bools("", mapSlice(present, reflect.Value.Bool)...).take(rows)
	case zero.CanFloat():
		return Numbers("", mapSlice(present, reflect.Value.Float)...).take(rows)
	case zero.CanInt():
		return integers("", mapSlice(present, reflect.Value.Int)).take(rows)
	case zero.CanUint():
		return integers("", mapSlice(present, reflect.Value.Uint)).take(rows)
	}
	return nil
}

func marshalText(v reflect.Value) string {
	text, err := v.Interface().(encoding.TextMarshaler).MarshalText()
	if err != nil {
		fail("%v", err)
	}
	return string(text)
}

// Structs sets a slice of structs to the rows of the table:
//
//	var trials []Trial
//	err := t.Structs(&trials)
//
// Fields are as for [FromStructs]. Each needs a column of its name, in which case, spaces, dots and
// underscores do not count unless two columns differ only so. Other columns are left out.
// A missing value becomes nil, NaN or "", and is an error in an integer or a bool, as is a number
// that the field cannot hold. After an error the slice is as it was.
func (t *Table) Structs(pointerToSlice any) error {
	return Try(func() error {
		target := reflect.ValueOf(pointerToSlice)
		if target.Kind() != reflect.Pointer || target.IsNil() {
			fail("Structs needs a pointer to a slice of structs, as in Structs(&trials), not %T", pointerToSlice)
		}
		fields := fieldsOf(target.Type().Elem())
		rows := reflect.MakeSlice(target.Type().Elem(), t.rows, t.rows)
		for _, f := range fields {
			c := t.columnFor(f.column)
			for i := range t.rows {
				field := rows.Index(i)
				for _, step := range f.Index {
					field = allocated(field).Field(step)
				}
				if err := c.store(i, field); err != nil {
					fail("row %d of column %q does not fit field %s: %v", i, c.name, f.Name, err)
				}
			}
		}
		target.Elem().Set(rows)
		return nil
	})
}

// columnFor finds the column whose name a Go field can only approach.
func (t *Table) columnFor(field string) *Column {
	plain := strings.NewReplacer(" ", "", ".", "", "_", "").Replace
	alike := slices.DeleteFunc(slices.Clone(t.columns), func(c *Column) bool { return !strings.EqualFold(plain(c.name), plain(field)) })
	if len(alike) == 1 {
		return alike[0]
	}
	return t.column(field)
}

// allocated returns v, or what it points to, which it first makes if need be.
func allocated(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Pointer && v.IsNil() {
		if !v.CanSet() {
			fail("cannot fill the embedded %v, which is not exported", v.Type())
		}
		v.Set(reflect.New(v.Type().Elem()))
	}
	return reflect.Indirect(v)
}

// store puts the value of a row in a field that is still zero.
func (c *Column) store(row int, field reflect.Value) error {
	if c.IsMissing(row) {
		if field.CanFloat() {
			field.SetFloat(math.NaN())
		} else if field.Kind() != reflect.Pointer && field.Kind() != reflect.String {
			return fmt.Errorf("it is missing; make the field a *%v", field.Type())
		}
		return nil
	}
	field = allocated(field)
	if parser, ok := field.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return parser.UnmarshalText([]byte(c.Text(row)))
	}
	digits := func() string {
		if c.kind == Text {
			return c.Text(row)
		}
		return strconv.FormatFloat(c.numbers[row]+0, 'f', -1, 64)
	}
	fits := true
	switch {
	case field.Kind() == reflect.String:
		field.SetString(c.Text(row))
	case field.Kind() == reflect.Bool && c.kind != Text:
		field.SetBool(c.numbers[row] == 1)
		fits = c.numbers[row] == 0 || c.numbers[row] == 1
	case field.CanFloat() && c.kind != Text:
		field.SetFloat(c.numbers[row])
		fits = !field.OverflowFloat(c.numbers[row])
	case field.CanInt():
		v, err := strconv.ParseInt(digits(), 10, field.Type().Bits())
		field.SetInt(v)
		fits = err == nil
	case field.CanUint():
		v, err := strconv.ParseUint(digits(), 10, field.Type().Bits())
		field.SetUint(v)
		fits = err == nil
	default:
		fits = false
	}
	if !fits {
		return fmt.Errorf("%q is no %v", spell.Clip(c.Text(row)), field.Type())
	}
	return nil
}
