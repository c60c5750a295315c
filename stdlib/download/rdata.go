package download

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"strconv"
)

// The types of R's serialisation that a plain data frame holds ("R Internals", section 1.8).
const (
	rSymbol    = 1
	rPairs     = 2
	rText      = 9
	rIntegers  = 13
	rReals     = 14
	rTexts     = 16
	rList      = 19
	rNull      = 254
	rReference = 255

	rHasAttributes = 1 << 9
)

// An rValue is a vector, a list, or named values such as attributes.
type rValue struct {
	cells []string
	items []rValue
	named map[string]rValue
}

// An rReader reads only files of the manifest, whose checksums fix what they hold.
type rReader struct {
	source  io.Reader
	symbols []rValue
	err     error
}

// saveFrame writes the data frame of numbers and factors in an .rda file as CSV.
func saveFrame(ctx context.Context, dir, name, path string) error {
	return save(ctx, dir, name, func() (io.ReadCloser, error) {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		unpacked, err := gzip.NewReader(file)
		if err != nil {
			return nil, err
		}
		r := rReader{source: unpacked}
		r.read(make([]byte, len("RDX2\nX\n")+3*4)) // the format, and three versions
		var rows [][]string
		for _, frame := range r.value().named {
			rows = frame.rows()
		}
		var text bytes.Buffer
		if r.err == nil {
			r.err = csv.NewWriter(&text).WriteAll(rows)
		}
		return io.NopCloser(&text), r.err
	})
}

func (frame rValue) rows() [][]string {
	rows := [][]string{frame.named["names"].cells}
	for _, column := range frame.items {
		for i, cell := range column.cells {
			if levels := column.named["levels"].cells; levels != nil {
				code, _ := strconv.Atoi(cell)
				cell = levels[code-1]
			}
			if len(rows) == i+1 {
				rows = append(rows, nil)
			}
			rows[i+1] = append(rows[i+1], cell)
		}
	}
	return rows
}

func (r *rReader) read(into any) {
	if r.err == nil {
		r.err = binary.Read(r.source, binary.BigEndian, into)
	}
}

func (r *rReader) integer() (n int32) {
	r.read(&n)
	return n
}

func (r *rReader) value() (v rValue) {
	flags := r.integer()
	switch kind := flags & 0xff; {
	case r.err != nil || kind == rNull:
	case kind == rReference:
		return r.symbols[flags>>8-1]
	case kind == rSymbol:
		v = r.value()
		r.symbols = append(r.symbols, v)
	case kind == rText:
		text := make([]byte, r.integer())
		r.read(text)
		v.cells = []string{string(text)}
	case kind == rPairs:
		name, first, rest := r.value(), r.value(), r.value()
		if v.named = rest.named; v.named == nil {
			v.named = map[string]rValue{}
		}
		for _, name := range name.cells {
			v.named[name] = first
		}
	default:
		for range r.integer() {
			r.element(kind, &v)
		}
		if flags&rHasAttributes != 0 {
			v.named = r.value().named
		}
	}
	return v
}

func (r *rReader) element(kind int32, v *rValue) {
	switch kind {
	case rIntegers:
		v.cells = append(v.cells, fmt.Sprint(r.integer()))
	case rReals:
		var number float64
		r.read(&number)
		v.cells = append(v.cells, fmt.Sprint(number))
	case rTexts:
		v.cells = append(v.cells, r.value().cells...)
	case rList:
		v.items = append(v.items, r.value())
	default:
		r.err = fmt.Errorf("a plain data frame does not hold R's type %d", kind)
	}
}
