package npy

import (
	"cmp"
	"fmt"
	"io"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

// Read reads a .npy file of format version 1, 2 or 3, in either byte order and in C or Fortran order.
//
// Booleans, integers, floats and durations (in seconds) become float64 in C order. Complex numbers
// also fill [Array.Imaginary]; strings and dates fill [Array.Texts]. Records get one more axis, named
// by [Array.Fields]. Pickled objects are an error, as is a file shorter than its header claims.
func Read(path string) (*Array, error) {
	file, size, err := packed.Open(path)
	if err == nil {
		defer file.Close()
		var array *Array
		if array, err = parse(file, size, packed.NewBudget(size)); err == nil {
			return array, nil
		}
	}
	return nil, fmt.Errorf("npy: %s: %w", path, err)
}

func parse(r io.Reader, size int64, budget *packed.Budget) (*Array, error) {
	h, headerSize, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	held := (int(size) - headerSize) / max(h.itemSize, 1)
	if _, ok := packed.Count(h.shape, held); !ok && h.itemSize > 0 {
		return nil, fmt.Errorf("the header claims shape %v, but the file holds only %d values", h.shape, held)
	}
	count, err := budget.Spend(h.memoryOfItem(), h.shape...)
	if err != nil {
		return nil, err
	}
	body := make([]byte, count*h.itemSize)
	if _, err := io.ReadFull(r, body); err != nil {
		return nil, fmt.Errorf("the values are cut short or damaged: %w", err)
	}
	names, fields := make([]string, len(h.fields)), make([]*Array, len(h.fields))
	for k, f := range h.fields {
		a, err := f.decode(packed.Field(body, h.itemSize, f.offset, f.Size), count)
		if err != nil {
			return nil, err
		}
		if a.Shape = h.shape; h.fortran {
			a.Data, a.Imaginary, a.Texts = packed.ToRowMajor(a.Data, h.shape), packed.ToRowMajor(a.Imaginary, h.shape), packed.ToRowMajor(a.Texts, h.shape)
		}
		names[k], fields[k] = f.name, a
	}
	if cmp.Or(names...) == "" {
		return fields[0], nil
	}
	return Records(names, fields...)
}

// memoryOfItem is about the memory that one item takes while it is read.
func (h header) memoryOfItem() int {
	if kind := h.fields[0].Kind; len(h.fields) == 1 && (kind == 'b' || kindNames[kind] != "") {
		return h.itemSize + 8
	}
	return 2*h.itemSize + 32*len(h.fields)
}
