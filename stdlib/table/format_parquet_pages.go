package table

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	parquetformat "github.com/parquet-go/parquet-go/format"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

// A leafReader gathers the values of a Parquet column that are not null, and notes where the nulls were.
type leafReader struct {
	mixture
	logical parquetformat.LogicalTypeValue

	dictionary parquet.Dictionary
	entries    *Column // of that dictionary; its text has this column's codes

	definitions, repetitions []byte
}

func readLeaf(leaf *parquet.Column, rows int) (*Column, error) {
	r := &leafReader{mixture: mixture{name: leafName(leaf)}}
	if logical := leaf.Type().LogicalType(); logical != nil {
		r.logical = logical.Value
	}
	if _, isDecimal := r.logical.(*parquetformat.DecimalType); leaf.Type().Kind() == parquet.ByteArray && !isDecimal {
		r.kinds[Text], r.codes = true, make([]int32, 0, rows)
	} else {
		r.numbers = make([]float64, 0, rows)
	}
	r.definitions = make([]byte, 0, rows)
	pages := leaf.Pages()
	defer pages.Close()
	for rows > 0 {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%w: %w", errParquetDamaged, err)
		}
		r.addPage(page)
		parquet.Release(page)
	}
	c := r.column()
	if defined := byte(leaf.MaxDefinitionLevel()); len(r.definitions) > c.Len() && c.Kind() == Text {
		c.codes = withGaps(c.codes, r.definitions, defined, absent)
	} else if len(r.definitions) > c.Len() {
		c.numbers = withGaps(c.numbers, r.definitions, defined, math.NaN())
	}
	if leaf.MaxRepetitionLevel() > 1 {
		return nil, errors.New("lists of lists do not fit in a table; give table.Member with the other columns")
	} else if leaf.MaxRepetitionLevel() == 1 {
		c = listsAsText(c, r.repetitions)
	}
	if c.Len() != rows {
		return nil, errParquetDamaged
	}
	return c, nil
}

// withGaps spreads values out, in place, to make room for the nulls.
func withGaps[T any](values []T, definitions []byte, defined byte, missing T) []T {
	next := len(values)
	values = slices.Grow(values, len(definitions)-next)[:len(definitions)]
	for row, level := range slices.Backward(definitions) {
		if level == defined {
			next--
			values[row] = values[next]
		} else {
			values[row] = missing
		}
	}
	return values
}

// listsAsText writes each row's items as JSON. A list without values is missing.
func listsAsText(items *Column, repetitions []byte) *Column {
	lists := mixture{name: items.Name()}
	var list []byte
	for i := range repetitions {
		if list = items.appendJSON(append(list, ','), i); i+1 == len(repetitions) || repetitions[i+1] == 0 {
			if string(list) == ",null" {
				lists.addText("")
			} else {
				lists.addText("[" + string(list[1:]) + "]")
			}
			list = list[:0]
		}
	}
	return lists.column()
}

func (r *leafReader) addPage(page parquet.Page) {
	r.definitions, r.repetitions = append(r.definitions, page.DefinitionLevels()...), append(r.repetitions, page.RepetitionLevels()...)
	if page.Dictionary() == nil {
		r.addValues(page)
		return
	}
	if page.Dictionary() != r.dictionary {
		entries := leafReader{logical: r.logical}
		entries.addValues(page.Dictionary().Page())
		if r.dictionary, r.entries = page.Dictionary(), entries.column(); r.entries.Kind() == Text || r.kinds[Text] {
			r.becomeText()
			r.entries = &Column{kind: Text, codes: mapSlice(r.entries.Texts(), r.code)}
		}
		r.kinds[r.entries.Kind()] = true
	}
	data := page.Data()
	if r.entries.Kind() == Text {
		r.codes = appendEntries(r.codes, r.entries.codes, data.Int32())
	} else {
		r.numbers = appendEntries(r.numbers, r.entries.numbers, data.Int32())
	}
}

func appendEntries[T any](values, entries []T, indices []int32) []T {
	start := len(values)
	values = slices.Grow(values, len(indices))[:start+len(indices)]
	for i, index := range indices {
		values[start+i] = entries[index]
	}
	return values
}

// addValues takes a page that has no dictionary.
func (r *leafReader) addValues(page parquet.Page) {
	switch data := page.Data(); page.Type().Kind() {
	case parquet.Boolean:
		values := make([]parquet.Value, page.NumValues())
		n, _ := page.Values().ReadValues(values) // the count is checked at the end
		for _, value := range values[:n] {
			if !value.IsNull() {
				r.addNumber(Bool, truth(value.Boolean()))
			}
		}
	case parquet.Double:
		r.numbers = append(r.numbers, data.Double()...)
	case parquet.Float:
		for _, value := range data.Float() {
			r.numbers = append(r.numbers, float64(value))
		}
	case parquet.Int32:
		for _, value := range data.Int32() {
			r.addInteger(int64(value), uint64(uint32(value)))
		}
	case parquet.Int64:
		for _, value := range data.Int64() {
			r.addInteger(value, uint64(value))
		}
	case parquet.Int96: // nanoseconds and a Julian day, as Spark writes times
		const epochDay = 2440588
		for _, value := range data.Int96() {
			r.addText(packed.Timestamp(time.Unix((int64(value[2])-epochDay)*86400, int64(value[1])<<32|int64(value[0])), false))
		}
	case parquet.ByteArray:
		content, offsets := data.ByteArray()
		for i := 1; i < len(offsets); i++ {
			r.addBytes(content[offsets[i-1]:offsets[i]])
		}
	case parquet.FixedLenByteArray:
		for value := range slices.Chunk(data.FixedLenByteArray()) {
			r.addBytes(value)
		}
	}
}

func (r *leafReader) addInteger(value int64, unsigned uint64) {
	switch logical := r.logical.(type) {
	case *parquetformat.DateType:
		r.addText(time.Unix(value*86400, 0).UTC().Format(time.DateOnly))
	case *parquetformat.TimestampType:
		r.addText(packed.Timestamp(momentOf(value, logical.Unit), logical.IsAdjustedToUTC))
	case *parquetformat.TimeType:
		r.addText(momentOf(value, logical.Unit).UTC().Format("15:04:05.999999999"))
	case *parquetformat.DecimalType:
		r.addDecimal(big.NewInt(value), logical.Scale)
	default:
		integer, _ := logical.(*parquetformat.IntType)
		switch isUnsigned := integer != nil && !integer.IsSigned; {
		case isUnsigned && unsigned < packed.MaxExact:
			r.addNumber(Number, float64(unsigned))
		case isUnsigned:
			r.addText(strconv.FormatUint(unsigned, 10))
		case -packed.MaxExact < value && value < packed.MaxExact:
			r.addNumber(Number, float64(value))
		default:
			r.addText(strconv.FormatInt(value, 10))
		}
	}
}

func momentOf(count int64, unit parquetformat.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *parquetformat.MilliSeconds:
		return time.UnixMilli(count)
	case *parquetformat.MicroSeconds:
		return time.UnixMicro(count)
	}
	return time.Unix(0, count)
}

func (r *leafReader) addDecimal(digits *big.Int, scale int32) {
	if number, _ := strconv.ParseFloat(fmt.Sprintf("%ve%d", digits, -scale), 64); scale == 0 && math.Abs(number) >= packed.MaxExact {
		r.addText(digits.String())
	} else {
		r.addNumber(Number, number)
	}
}

// addBytes gives in hexadecimal what is neither a number nor text.
func (r *leafReader) addBytes(value []byte) {
	switch logical := r.logical.(type) {
	case *parquetformat.DecimalType:
		digits := new(big.Int).SetBytes(value)
		if len(value) > 0 && value[0] >= 0x80 {
			digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
		}
		r.addDecimal(digits, logical.Scale)
	case *parquetformat.Float16Type:
		r.addNumber(Number, packed.Numbers{Type: packed.Type{Kind: packed.Float, Size: 2}, Bytes: value}.At(0))
	case *parquetformat.UUIDType:
		r.addText(fmt.Sprintf("%x-%x-%x-%x-%x", value[:4], value[4:6], value[6:8], value[8:10], value[10:]))
	default:
		if logical != nil || utf8.Valid(value) {
			r.addText(string(value))
		} else {
			r.addText(hex.EncodeToString(value))
		}
	}
}
