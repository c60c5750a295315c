package matfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// MaxNameLength is the length of the longest name that MATLAB allows for a variable or field.
const MaxNameLength = 63

var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z]\w*$`) })

// Write saves variables in a compressed file of version 7, which MATLAB, Octave and SciPy read.
// More names and values may follow, in pairs. The file is replaced whole or not at all.
//
//	matfile.Write("fit.mat", "threshold", 0.31, "levels", levels, "observer", "AB")
//
// Numbers become doubles, bools logical, and strings char. A slice of numbers or bools becomes a
// column, any other slice a cell array, and a map[string]any a struct. A gonum matrix, a
// [SparseMatrix], an [npy.Array] and a [Value] keep their shapes. A variable may have 2 GiB.
func Write(path, name string, value any, more ...any) error {
	err := wholefile.Stream(path, func(w io.Writer) error { return writeVariables(w, append([]any{name, value}, more...)) })
	if err != nil {
		return fmt.Errorf("matfile: cannot write %s: %w", path, err)
	}
	return nil
}

func writeVariables(w io.Writer, pairs []any) error {
	if _, err := fmt.Fprintf(w, "%-124s\x00\x01IM", "MATLAB 5.0 MAT-file, written by sheen"); err != nil {
		return err
	}
	written := map[string]bool{}
	var compressed bytes.Buffer
	compressor := zlib.NewWriter(nil)
	for pair := range slices.Chunk(pairs, 2) {
		name, ok := pair[0].(string)
		if !ok || len(pair) < 2 {
			return errors.New("names and values must come in pairs")
		} else if written[name] {
			return fmt.Errorf("two variables are named %q", name)
		}
		written[name] = true
		encoded, err := encodeVariable(name, pair[1])
		if err != nil {
			return inVariable(name, err)
		}
		compressed.Reset()
		compressor.Reset(&compressed)
		_, _ = compressor.Write(encoded) // a Buffer takes everything
		_ = compressor.Close()
		if _, err := w.Write(append(appendTag(nil, miCompressed, compressed.Len()), compressed.Bytes()...)); err != nil {
			return err
		}
	}
	return nil
}

func checkName(name string) error {
	if !validName().MatchString(name) || len(name) > MaxNameLength {
		return fmt.Errorf("MATLAB does not allow the name %q: start with a letter, and use up to %d letters, digits and underscores", spell.Clip(name), MaxNameLength)
	}
	return nil
}

func encodeVariable(name string, given any) ([]byte, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	v, err := valueOf(given, 0)
	if err != nil {
		return nil, err
	}
	return appendArray(nil, name, v)
}

func appendTag(out []byte, tag, length int) []byte {
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(out, uint32(tag)), uint32(length))
}

func appendElement(out []byte, tag int, data []byte) []byte {
	if len(data) > 0 && len(data) <= 4 { // MATLAB wants this short form for the width of field names
		out = binary.LittleEndian.AppendUint32(out, uint32(len(data)<<16|tag))
	} else {
		out = appendTag(out, tag, len(data))
	}
	out = append(out, data...)
	return append(out, make([]byte, -len(out)&7)...)
}

func appendIntegers(out []byte, tag int, values ...int) []byte {
	data := make([]byte, 0, 4*len(values))
	for _, value := range values {
		data = binary.LittleEndian.AppendUint32(data, uint32(value))
	}
	return appendElement(out, tag, data)
}

func appendNumbers(out []byte, numbers packed.Numbers) []byte {
	if numbers.BigEndian {
		numbers.BigEndian, numbers.Bytes = false, slices.Clone(numbers.Bytes)
		for number := range slices.Chunk(numbers.Bytes, numbers.Size) {
			slices.Reverse(number)
		}
	}
	if tag := slices.Index(elementTypes[:], numbers.Type); tag > 0 {
		return appendElement(out, tag, numbers.Bytes)
	}
	return appendElement(out, miDouble, packed.Pack(packed.Float64, numbers.Floats()).Bytes)
}

var errTooLarge = errors.New("it is larger than the 2 GiB that this version of the format allows")

func appendArray(out []byte, name string, v *Value) ([]byte, error) {
	switch {
	case v.kind == Unreadable:
		return nil, v.Err()
	case slices.Max(v.shape) > math.MaxInt32:
		return nil, errTooLarge
	case v.kind == Strings:
		v = newTextCells(v.texts, v.shape)
	case v.kind == Char && v.isOneText() && v.Len() > 0:
		v = newText(v.Text())
	}
	start := len(out) + tagSize
	out = appendIntegers(appendTag(out, miMatrix, 0), miUint32, flagsOf(v)...)
	out = appendElement(appendIntegers(out, miInt32, v.shape...), miInt8, []byte(name))
	var err error
	switch v.kind {
	case Numeric, Logical:
		if out = appendNumbers(out, v.real); v.IsComplex() {
			out = appendNumbers(out, v.imaginary)
		}
	case Char:
		out = appendCharacters(out, v.real)
	case Sparse:
		out = appendSparse(out, v.sparse)
	case Struct:
		out, err = appendFieldNames(out, v.fields)
	}
	for i := 0; i < len(v.items) && err == nil; i++ {
		out, err = appendArray(out, "", v.items[i])
	}
	if err != nil {
		return nil, err
	} else if len(out) > math.MaxInt32 {
		return nil, errTooLarge
	}
	binary.LittleEndian.PutUint32(out[start-4:], uint32(len(out)-start))
	return out, nil
}

// flagsOf returns an array's class with its flags, and the room that a sparse one needs.
func flagsOf(v *Value) []int {
	flags, room := mxDouble+max(0, slices.Index(numericClasses, v.class)), 0
	switch v.kind {
	case Logical:
		flags = mxDouble + slices.Index(numericClasses, "uint8") | logicalFlag
	case Char:
		flags = mxChar
	case Cell:
		flags = mxCell
	case Struct:
		flags = mxStruct
	case Sparse:
		flags, room = mxSparse, max(1, len(v.sparse.Values))
	}
	if v.IsComplex() {
		flags |= complexFlag
	}
	return []int{flags, room}
}

func appendCharacters(out []byte, stored packed.Numbers) []byte {
	codes := stored.Floats()
	if len(codes) > 0 && slices.Max(codes) > math.MaxUint16 {
		return appendElement(out, miUTF32, packed.Pack(elementTypes[miUTF32], codes).Bytes)
	}
	// SciPy counts whole characters, and so fails on a pair of surrogates, whatever the encoding.
	return appendElement(out, miUTF16, packed.Pack(elementTypes[miUTF16], codes).Bytes)
}

func appendSparse(out []byte, s *SparseMatrix) []byte {
	starts := make([]int, s.Columns+1)
	for _, column := range s.Column {
		starts[column+1]++
	}
	for column := range s.Columns {
		starts[column+1] += starts[column]
	}
	out = appendIntegers(appendIntegers(out, miInt32, s.Row...), miInt32, starts...)
	if out = appendNumbers(out, packed.Pack(packed.Float64, s.Values)); s.Imaginary != nil {
		out = appendNumbers(out, packed.Pack(packed.Float64, s.Imaginary))
	}
	return out
}

func appendFieldNames(out []byte, names []string) ([]byte, error) {
	const width = MaxNameLength + 1
	padded := make([]byte, width*len(names))
	for i, name := range names {
		if err := checkName(name); err != nil {
			return nil, err
		}
		copy(padded[i*width:], name)
	}
	return appendElement(appendIntegers(out, miInt32, width), miInt8, padded), nil
}
