package npy

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

const (
	textType = "str"
	dateType = "datetime64"
)

var kindNames = map[byte]string{'i': "int", 'u': "uint", 'f': "float", 'c': "complex"}

// decode turns count stored values into an array without a shape.
func (f field) decode(raw []byte, count int) (a *Array, err error) {
	a = &Array{DType: fmt.Sprint(kindNames[f.Kind], 8*f.Size)}
	numbers := packed.Numbers{Type: f.Type, Bytes: raw}
	switch f.Kind {
	case 'b':
		a.DType, a.Data = "bool", make([]float64, count)
		for i, b := range raw {
			a.Data[i] = float64(min(b, 1))
		}
	case 'i', 'u':
		a.Data, a.Texts = numbers.Floats(), numbers.Digits()
	case 'f':
		a.Data, err = floats(numbers)
	case 'c':
		part := packed.Type{Kind: packed.Float, Size: f.Size / 2, BigEndian: f.BigEndian}
		if a.Data, err = floats(packed.Numbers{Type: part, Bytes: packed.Field(raw, f.Size, 0, part.Size)}); err == nil {
			a.Imaginary, err = floats(packed.Numbers{Type: part, Bytes: packed.Field(raw, f.Size, part.Size, part.Size)})
		}
	case 'M', 'm':
		numbers.Kind = packed.Signed
		return times(numbers, f.unit, f.Kind == 'M')
	default:
		a.DType, a.Data, a.Texts = textType, slices.Repeat([]float64{math.NaN()}, count), make([]string, count)
		for i := range a.Texts {
			a.Texts[i] = f.text(raw[i*f.Size:][:f.Size])
		}
	}
	return a, err
}

func (f field) text(raw []byte) string {
	switch f.Kind {
	case 'V':
		return hex.EncodeToString(raw)
	case 'S':
		if raw = bytes.TrimRight(raw, "\x00"); !utf8.Valid(raw) {
			raw, _ = charmap.Windows1252.NewDecoder().Bytes(raw) // every byte has a character
		}
		return string(raw)
	}
	codes := packed.Numbers{Type: packed.Type{Size: 4, BigEndian: f.BigEndian}, Bytes: raw}
	text := make([]byte, 0, 64)
	for i := range codes.Len() {
		text = utf8.AppendRune(text, rune(codes.Bits(i)))
	}
	return string(bytes.TrimRight(text, "\x00"))
}

var errLongDouble = errors.New("its long doubles are not those of an x86 processor, or are beyond float64; save them as float64")

// floats also reads the 80 bits of an x86 long double. The file does not say which processor's it holds.
func floats(numbers packed.Numbers) ([]float64, error) {
	if numbers.Size <= 8 {
		return numbers.Floats(), nil
	}
	values, allZero := make([]float64, numbers.Len()), true
	for i := range values {
		raw := numbers.Bytes[i*numbers.Size:]
		mantissa, top := binary.LittleEndian.Uint64(raw), int(binary.LittleEndian.Uint16(raw[8:]))
		exponent := top&0x7fff - 16383
		switch allZero = allZero && mantissa == 0; {
		case exponent == 16384 && mantissa<<1 != 0:
			values[i] = math.NaN()
		case mantissa == 0 && exponent == -16383 || mantissa>>63 == 1 && (exponent == 16384 || exponent > -1100 && exponent < 1024):
			values[i] = math.Ldexp(float64(mantissa), exponent-63) * float64(1-top>>15*2)
		default:
			return nil, errLongDouble
		}
	}
	if numbers.BigEndian || allZero && bytes.ContainsFunc(numbers.Bytes, func(r rune) bool { return r != 0 }) {
		return nil, errLongDouble
	}
	return values, nil
}

// A timeUnit is a number of seconds, or a fraction of one. Years and months are NumPy's averages.
type timeUnit struct{ seconds, perSecond int64 }

var timeUnits = map[string]timeUnit{
	"Y": {31556952, 1}, "M": {2629746, 1}, "W": {604800, 1}, "D": {86400, 1}, "h": {3600, 1}, "m": {60, 1}, "s": {1, 1}, "": {1, 1},
	"ms": {1, 1e3}, "us": {1, 1e6}, "ns": {1, 1e9}, "ps": {1, 1e12}, "fs": {1, 1e15}, "as": {1, 1e18},
}

// times reads dates or durations, counted in a unit such as "D" or "10ms".
func times(counts packed.Numbers, unitName string, areDates bool) (*Array, error) {
	name := strings.TrimLeft(unitName, "0123456789")
	multiple, err := strconv.ParseInt(cmp.Or(strings.TrimSuffix(unitName, name), "1"), 10, 32)
	unit, known := timeUnits[name]
	if err != nil || !known {
		return nil, fmt.Errorf("NumPy has no unit of time %q", unitName)
	}
	a := &Array{DType: "timedelta64", Data: counts.Floats()}
	if areDates {
		a.DType, a.Texts = dateType, make([]string, counts.Len())
	}
	for i := range a.Data {
		count := int64(counts.Bits(i))
		if a.Data[i] = a.Data[i] * float64(multiple*unit.seconds) / float64(unit.perSecond); count == math.MinInt64 {
			a.Data[i] = math.NaN()
		} else if areDates {
			count *= multiple
			moment := time.Unix(count/unit.perSecond*unit.seconds, int64(math.Round(float64(count%unit.perSecond)*(1e9/float64(unit.perSecond)))))
			if months := map[string]int64{"Y": 12, "M": 1}[name]; months > 0 {
				moment = time.Date(1970, time.Month(1+count*months), 1, 0, 0, 0, 0, time.UTC)
			}
			a.Data[i] = float64(moment.Unix()) + float64(moment.Nanosecond())/1e9
			if a.Texts[i] = packed.Timestamp(moment, false); unit.seconds >= timeUnits["D"].seconds {
				a.Texts[i] = moment.UTC().Format(time.DateOnly)
			}
		}
	}
	return a, nil
}
