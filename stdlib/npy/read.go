package npy

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"

	npyio "codeberg.org/sbinet/npyio/npy"
)

// Read reads a .npy file of format version 1, 2 or 3.
//
// Booleans, integers and floats, in either byte order and in C or Fortran order, all become
// float64 in C order; integers beyond 2⁵³ are rounded. Records of such numbers get one more axis,
// named by [Array.Fields]. Any other dtype is an error, as is a file shorter than its header claims.
func Read(path string) (*Array, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("npy: %w", err)
	}
	array, err := parse(content)
	if err != nil {
		return nil, fmt.Errorf("npy: %s: %w", path, err)
	}
	return array, nil
}

func parse(content []byte) (*Array, error) {
	dictionary, body, err := splitHeader(content)
	if err != nil {
		return nil, err
	}
	h, err := parseHeader(dictionary)
	if err != nil {
		return nil, err
	}
	itemSize := h.itemSize()
	count, ok := countWithin(h.shape, len(body)/itemSize)
	if !ok {
		return nil, fmt.Errorf("the header claims shape %v, but the file holds only %d values", h.shape, len(body)/itemSize)
	}
	array := &Array{Shape: h.shape, Data: make([]float64, count*len(h.fields))}
	offset := 0
	for k, f := range h.fields {
		values, err := decode(f.dtype, count, gather(body[:count*itemSize], itemSize, offset, f.size))
		if err != nil {
			return nil, err
		}
		if h.fortran {
			values = toCOrder(values, h.shape)
		}
		for i, value := range values {
			array.Data[i*len(h.fields)+k] = value
		}
		offset += f.size
		if f.name != "" {
			array.Fields = append(array.Fields, f.name)
		}
	}
	if array.Fields != nil {
		array.Shape = append(array.Shape, len(array.Fields))
	}
	return array, nil
}

// gather returns the bytes of one field of every item.
func gather(items []byte, itemSize, offset, size int) []byte {
	if size == itemSize {
		return items
	}
	picked := make([]byte, 0, len(items)/itemSize*size)
	for start := offset; start < len(items); start += itemSize {
		picked = append(picked, items[start:start+size]...)
	}
	return picked
}

// decode turns count stored numbers into float64.
func decode(dtype string, count int, raw []byte) ([]float64, error) {
	switch dtype[1:] {
	case "b1":
		return decodeAs(dtype[:1]+"u1", count, raw, func(b uint8) float64 { return float64(min(b, 1)) })
	case "i1":
		return decodeAs(dtype, count, raw, widen[int8])
	case "i2":
		return decodeAs(dtype, count, raw, widen[int16])
	case "i4":
		return decodeAs(dtype, count, raw, widen[int32])
	case "i8":
		return decodeAs(dtype, count, raw, widen[int64])
	case "u1":
		return decodeAs(dtype, count, raw, widen[uint8])
	case "u2":
		return decodeAs(dtype, count, raw, widen[uint16])
	case "u4":
		return decodeAs(dtype, count, raw, widen[uint32])
	case "u8":
		return decodeAs(dtype, count, raw, widen[uint64])
	case "f2":
		return decodeAs(dtype[:1]+"u2", count, raw, halfFloat)
	case "f4":
		return decodeAs(dtype, count, raw, widen[float32])
	default:
		return decodeAs(dtype, count, raw, widen[float64])
	}
}

func decodeAs[T any](dtype string, count int, raw []byte, convert func(T) float64) ([]float64, error) {
	dictionary := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%d,), }\n", dtype, count)
	head := append(append(npyio.Magic[:], 1, 0, byte(len(dictionary)), 0), dictionary...)
	var stored []T
	if err := npyio.Read(io.MultiReader(bytes.NewReader(head), bytes.NewReader(raw)), &stored); err != nil {
		return nil, err
	}
	values := make([]float64, len(stored))
	for i, value := range stored {
		values[i] = convert(value)
	}
	return values, nil
}

func widen[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64](value T) float64 {
	return float64(value)
}

// halfFloat decodes IEEE 754 binary16, whose subnormal values npyio gets wrong.
func halfFloat(bits uint16) float64 {
	sign := 1 - 2*float64(bits>>15)
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	default:
		return math.NaN()
	}
}

// toCOrder rearranges values whose first index changes fastest.
func toCOrder(values []float64, shape []int) []float64 {
	ordered := make([]float64, len(values))
	for source, value := range values {
		target, rest := 0, source
		for _, length := range shape {
			target = target*length + rest%length
			rest /= length
		}
		ordered[target] = value
	}
	return ordered
}
