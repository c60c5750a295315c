package matfile

import (
	"math"
	"slices"
	"time"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

// familiar turns the properties of one of MATLAB's own classes into the data that they stand for.
// Any other object stays a struct of its properties.
func familiar(object *Value, budget *packed.Budget) *Value {
	var v *Value
	switch object.class {
	case "string":
		v = stringArray(object.property("any"), budget)
	case "categorical":
		v = categorical(object.property("codes"), object.property("categoryNames"), budget)
	case "datetime":
		v = datetime(object.property("data"), object.property("tz").Len() > 0, budget)
	case "duration":
		v = duration(object.property("millis"), budget)
	case "table":
		v = columnsOf(object.property("varnames"), object.property("data"), "Row", object.property("rownames"))
	case "timetable":
		saved := object.property("any")
		if axes := textsOf(saved.property("dimNames")); len(axes) > 0 {
			v = columnsOf(saved.property("varNames"), saved.property("data"), axes[0], rowTimes(saved, budget))
		}
	case "containers.Map":
		saved := object.property("serialization")
		v = newStruct("", []string{"keys", "values"}, []*Value{saved.property("keys"), saved.property("values")})
	case "missing":
		v = newNumbers([]float64{math.NaN()}, 1, 1)
	default:
		return object
	}
	if v == nil {
		return foreignObject(object.class)
	}
	v.class = object.class
	return v
}

// textsOf returns the text in a cell array or string array, or nil if it holds anything else.
func textsOf(v *Value) []string {
	if v.kind == Strings || v.kind == Cell && !slices.ContainsFunc(v.items, func(item *Value) bool { return !item.isOneText() }) {
		return v.Texts()
	}
	return nil
}

// textsLike returns empty strings in the shape of some numbers, or nil.
func textsLike(numbers *Value, budget *packed.Budget) *Value {
	if _, err := budget.Spend(valueSize/4, numbers.Len()); err != nil || numbers.kind != Numeric {
		return nil
	}
	return &Value{kind: Strings, shape: numbers.shape, texts: make([]string, numbers.Len())}
}

// stringArray reads 64-bit words: 1, the number of axes, their lengths, the length of each string,
// and then all their text in UTF-16.
func stringArray(saved *Value, budget *packed.Budget) *Value {
	words := saved.real
	if words.Size != 8 || words.Len() < 4 || words.Bits(0) != 1 || words.Bits(1) > uint64(min(maxAxes, words.Len()-2)) {
		return nil
	}
	first := 2 + int(words.Bits(1))
	shape := integers(packed.Numbers{Type: words.Type, Bytes: words.Bytes[16 : 8*first]})
	count, ok := packed.Count(shape, words.Len()-first)
	v := textsLike(&Value{shape: trimShape(shape)}, budget)
	if !ok || v == nil {
		return nil
	}
	units := packed.Numbers{Type: packed.Type{Kind: packed.Unsigned, Size: 2, BigEndian: words.BigEndian}}
	rest := words.Bytes[8*(first+count):]
	for i := range v.texts {
		length := words.Bits(first + i)
		if length == math.MaxUint64 { // <missing>
			continue
		} else if length > uint64(len(rest)/2) {
			return nil
		}
		units.Bytes, rest = rest[:2*length], rest[2*length:]
		v.texts[i] = (&Value{kind: Char, shape: []int{1, int(length)}, real: units}).Text()
	}
	return v
}

func categorical(codes, categories *Value, budget *packed.Budget) *Value {
	v, names := textsLike(codes, budget), textsOf(categories)
	if v == nil || len(names) != categories.Len() {
		return nil
	}
	for i := range v.texts {
		v.texts[i] = entry(names, int(codes.real.At(i))-1) // 0 is <undefined>
	}
	return v
}

// datetime reads milliseconds since 1970, whose imaginary part adds to their precision.
func datetime(milliseconds *Value, zoned bool, budget *packed.Budget) *Value {
	v := textsLike(milliseconds, budget)
	if v == nil {
		return nil
	}
	for i, moment := range milliseconds.Complexes() {
		if whole, fraction := math.Modf(real(moment)); math.Abs(whole) < packed.MaxExact {
			v.texts[i] = packed.Timestamp(time.UnixMilli(int64(whole)).Add(time.Duration(math.Round((fraction+imag(moment))*1e6))), zoned)
		}
	}
	return v
}

func duration(milliseconds *Value, budget *packed.Budget) *Value {
	if _, err := budget.Spend(16, milliseconds.Len()); err != nil || milliseconds.kind != Numeric {
		return nil
	}
	seconds := milliseconds.real.Floats()
	for i := range seconds {
		seconds[i] /= 1000
	}
	return newNumbers(seconds, milliseconds.shape...)
}

// rowTimes returns the times of a timetable. Regular ones are saved as a start and a rate.
func rowTimes(saved *Value, budget *packed.Budget) *Value {
	times := saved.property("rowTimes")
	if times.kind != Struct {
		return times
	}
	origin, rate, rows := times.property("origin"), times.property("sampleRate"), saved.property("numRows")
	if origin.class != "duration" || origin.real.Len() != 1 || rate.real.Len() != 1 || !(rate.real.At(0) > 0) || rows.real.Len() != 1 {
		return unreadable("datetime", "its times are saved as a start and a step; save timetable2table of it instead")
	}
	count, err := budget.Spend(16, int(rows.real.At(0)))
	if err != nil {
		return unreadable("duration", err.Error())
	}
	seconds := make([]float64, count)
	for i := range seconds {
		seconds[i] = origin.real.At(0) + float64(i)/rate.real.At(0)
	}
	regular := newNumbers(seconds, count, 1)
	regular.class = "duration"
	return regular
}

// columnsOf makes a struct of a table's columns, with the labels of its rows first if it has any.
func columnsOf(names, data *Value, labelName string, labels *Value) *Value {
	fields := textsOf(names)
	if len(fields) != len(data.items) || data.kind != Cell && data.Len() > 0 {
		return nil
	}
	if labels.Len() == 0 {
		return newStruct("", fields, data.items)
	}
	return newStruct("", append([]string{labelName}, fields...), append([]*Value{labels}, data.items...))
}
