package npy

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// Write saves an array as a .npy file, which is replaced whole or not at all.
//
// Values are stored as [Array.DType] says, and it is an error if one does not fit an integer type.
// Without a DType they are float64, complex128 if there are imaginary parts, and str if there are
// texts. Dates are saved as str, durations as float64 seconds, and other precisions as float64.
func Write(path string, array *Array) error {
	if err := wholefile.Stream(path, array.write); err != nil {
		return fmt.Errorf("npy: cannot write %s: %w", path, err)
	}
	return nil
}

func (a *Array) dtype() string {
	switch {
	case a.DType != "":
		return a.DType
	case a.Texts != nil:
		return textType
	case a.Imaginary != nil:
		return "complex128"
	}
	return "float64"
}

func (a *Array) write(w io.Writer) error {
	if err := a.Check(); err != nil {
		return err
	}
	shape, encode := a.Shape, a.encode
	if a.Fields != nil {
		shape, encode = shape[:len(shape)-1], a.encodeRecords
	}
	descr, body, err := encode()
	if err != nil {
		return err
	}
	lengths := ""
	for _, length := range shape {
		lengths += fmt.Sprintf("%d,", length)
	}
	dictionary := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': (%s), }", descr, lengths)
	version, lengthSize := byte(1), 2
	if len(dictionary) > math.MaxUint16-64 {
		version, lengthSize = 2, 4
	}
	start := len(magic) + 2 + lengthSize
	dictionary += strings.Repeat(" ", -(start+len(dictionary)+1)&63) + "\n"
	head := binary.LittleEndian.AppendUint32(append([]byte(magic), version, 0), uint32(len(dictionary)))[:start]
	if _, err := w.Write(append(head, dictionary...)); err != nil {
		return err
	}
	_, err = w.Write(body)
	return err
}

func (a *Array) encodeRecords() (descr string, body []byte, err error) {
	members, bodies := make([]string, len(a.Fields)), make([][]byte, len(a.Fields))
	for k, name := range a.Fields {
		if descr, bodies[k], err = a.Field(name).encode(); err != nil {
			return "", nil, fmt.Errorf("field %q: %w", name, err)
		}
		members[k] = fmt.Sprintf("(%+q, %s)", strings.ToValidUTF8(name, "\ufffd"), descr) // Python reads Go's escapes
	}
	return "[" + strings.Join(members, ", ") + "]", weave(product(a.Shape[:len(a.Shape)-1]), bodies...), nil
}

// weave makes records from the values of each field.
func weave(count int, fields ...[]byte) (records []byte) {
	for i := range count {
		for _, field := range fields {
			records = append(records, block(field, i, len(field)/count)...)
		}
	}
	return records
}

// encode returns the dtype as Python writes it, and the values.
func (a *Array) encode() (descr string, body []byte, err error) {
	stored := packed.Float64
	switch dtype := a.dtype(); {
	case a.Texts != nil && (dtype == textType || dtype == dateType || a.Data == nil):
		descr, body = encodeTexts(a.Texts)
		return descr, body, nil
	case a.Imaginary != nil:
		if dtype == "complex64" {
			stored.Size = 4
		}
		return fmt.Sprintf("'<c%d'", 2*stored.Size), weave(len(a.Data), packed.Pack(stored, a.Data).Bytes, packed.Pack(stored, a.Imaginary).Bytes), nil
	case dtype == "bool":
		body, err = a.encodeIntegers(packed.Type{Kind: packed.Unsigned, Size: 1}, 1)
		return "'|b1'", body, err
	case dtype == "float32":
		stored.Size = 4
	case !strings.HasPrefix(dtype, "float") && dtype != "timedelta64":
		for _, kind := range []byte{packed.Signed, packed.Unsigned} {
			for _, size := range sizesOfKind[kind] {
				if dtype == fmt.Sprint(kindNames[kind], 8*size) {
					body, err = a.encodeIntegers(packed.Type{Kind: kind, Size: size}, 8*size)
					return fmt.Sprintf("'<%c%d'", kind, size), body, err
				}
			}
		}
		return "", nil, fmt.Errorf("the values cannot be stored as the DType %q; give one such as float64, float32, int64, uint8 or bool", dtype)
	}
	return fmt.Sprintf("'<f%d'", stored.Size), packed.Pack(stored, a.Data).Bytes, nil
}

func (a *Array) encodeIntegers(stored packed.Type, bits int) ([]byte, error) {
	low, end := 0.0, math.Ldexp(1, bits)
	if stored.Kind == packed.Signed {
		low, end = -end/2, end/2
	}
	body := packed.Pack(stored, a.Data).Bytes
	for i, value := range a.Data {
		if exact, ok := a.exactInteger(i, stored); ok {
			binary.LittleEndian.PutUint64(body[8*i:], exact)
		} else if value != math.Trunc(value) || value < low || value >= end {
			return nil, fmt.Errorf(`%v does not fit the DType %q; set DType to "float64"`, value, a.DType)
		}
	}
	return body, nil
}

// exactInteger returns the digits that Texts keeps of a rounded value, unless that has been changed.
func (a *Array) exactInteger(i int, stored packed.Type) (uint64, bool) {
	if a.Texts == nil || stored.Size != 8 {
		return 0, false
	} else if stored.Kind == packed.Signed {
		exact, err := strconv.ParseInt(a.Texts[i], 10, 64)
		return uint64(exact), err == nil && float64(exact) == a.Data[i]
	}
	exact, err := strconv.ParseUint(a.Texts[i], 10, 64)
	return exact, err == nil && float64(exact) == a.Data[i]
}

func encodeTexts(texts []string) (descr string, body []byte) {
	width := 1
	for _, text := range texts {
		width = max(width, utf8.RuneCountInString(text))
	}
	body = make([]byte, 4*width*len(texts))
	for i, text := range texts {
		for k, character := range []rune(text) {
			binary.LittleEndian.PutUint32(body[4*(i*width+k):], uint32(character))
		}
	}
	return fmt.Sprintf("'<U%d'", width), body
}
