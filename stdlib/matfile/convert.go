package matfile

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
	"github.com/sheen-lab/sheen/stdlib/npy"
)

// Floats returns real numbers or logical values in MATLAB's order, that of x(:). It also takes a
// cell array of single numbers, such as a field of a struct array, in which [] becomes NaN.
// Integers beyond 2⁵³ are rounded; [Value.Texts] has all their digits.
func (v *Value) Floats() []float64 {
	switch {
	case v.kind == Cell:
		values := make([]float64, len(v.items))
		for i, item := range v.items {
			switch {
			case item.Len() == 0:
				values[i] = math.NaN()
			case item.kind <= Logical && item.Len() == 1 && !item.IsComplex():
				values[i] = item.real.At(0)
			default:
				panic(v.Items()[i].mismatch("one real number"))
			}
		}
		return values
	case v.kind == Sparse:
		panic(v.mismatch("a full array; use Sparse"))
	case v.IsComplex():
		panic(v.mismatch("real; use Complexes"))
	}
	v.require("numbers", Numeric, Logical)
	return v.real.Floats()
}

// SharedFloats is [Value.Floats] without the copy where it can be, for libraries. Nothing may write
// to it, and it may keep the whole of its variable in memory.
func (v *Value) SharedFloats() []float64 {
	if values := v.real.InPlace(); values != nil && v.kind == Numeric && !v.IsComplex() {
		return values
	}
	return v.Floats()
}

// Float returns a single number.
func (v *Value) Float() float64 {
	if v.Len() != 1 {
		panic(v.mismatch("one number"))
	}
	return v.Floats()[0]
}

// Complexes returns real or complex numbers, in the order of [Value.Floats].
func (v *Value) Complexes() []complex128 {
	v.require("a full array of numbers", Numeric, Logical)
	values := make([]complex128, v.Len())
	for i := range values {
		values[i] = complex(v.real.At(i), 0)
		if v.IsComplex() {
			values[i] += complex(0, v.imaginary.At(i))
		}
	}
	return values
}

// Array returns numbers with MATLAB's shape, so that At(i, j, k) is x(i+1, j+1, k+1).
func (v *Value) Array() *npy.Array {
	array := &npy.Array{Shape: v.Shape()}
	if v.kind == Numeric && v.IsComplex() {
		array.Data = packed.ToRowMajor(v.real.Floats(), v.shape)
		array.Imaginary = packed.ToRowMajor(v.imaginary.Floats(), v.shape)
	} else {
		array.Data = packed.ToRowMajor(v.Floats(), v.shape)
	}
	return array
}

// Matrix returns a real matrix for gonum.
func (v *Value) Matrix() *mat.Dense {
	if len(v.shape) != 2 || v.Len() == 0 {
		panic(v.mismatch("a matrix with rows and columns"))
	}
	return mat.NewDense(v.shape[0], v.shape[1], packed.ToRowMajor(v.Floats(), v.shape))
}

// Sparse returns a copy of a sparse matrix.
func (v *Value) Sparse() *SparseMatrix {
	v.require("sparse", Sparse)
	s := v.sparse
	return &SparseMatrix{s.Rows, s.Columns, slices.Clone(s.Row), slices.Clone(s.Column), slices.Clone(s.Values), slices.Clone(s.Imaginary)}
}

// Texts returns the rows of a char array without the spaces that pad them, or the elements of a
// string array or a cell array of text, in MATLAB's order. What is missing is "". Real numbers are
// written out with every digit.
func (v *Value) Texts() []string {
	switch v.kind {
	case Char:
		return v.rows()
	case Strings:
		return slices.Clone(v.texts)
	case Cell:
		texts := make([]string, len(v.items))
		for i, item := range v.items {
			if item.Len() == 0 {
				continue
			}
			if !item.isOneText() {
				item = v.Items()[i] // whose message says where it is
			}
			texts[i] = item.Text()
		}
		return texts
	}
	v.require("text", Numeric, Logical)
	numbers, texts := v.Floats(), v.real.Digits()
	if texts == nil {
		texts = make([]string, len(numbers))
		for i, number := range numbers {
			if !math.IsNaN(number) {
				texts[i] = strconv.FormatFloat(number, 'f', -1, 64)
			}
		}
	}
	return texts
}

// Text returns a single piece of text, or "" for an empty array.
func (v *Value) Text() string {
	texts := v.Texts()
	if len(texts) > 1 {
		panic(v.mismatch("one piece of text; use Texts"))
	}
	return strings.Join(texts, "")
}

func (v *Value) isOneText() bool {
	if v.kind == Char {
		return v.Len() == v.shape[1] || v.Len() == 0
	}
	return v.kind == Strings && v.Len() == 1 || v.kind <= Logical && v.Len() == 1 && !v.IsComplex()
}

// rows returns the rows of each page of a char array.
func (v *Value) rows() []string {
	height, width := v.shape[0], v.shape[1]
	if v.Len() == 0 {
		return make([]string, min(height, 1))
	}
	rows := make([]string, v.Len()/width)
	codes := make([]rune, width)
	for i := range rows {
		first := i/height*height*width + i%height
		for j := range codes {
			codes[j] = rune(v.real.At(first + j*height))
		}
		if rows[i] = decodeCodes(codes, v.real.Size == 1); len(rows) > 1 {
			rows[i] = strings.TrimRight(rows[i], " \x00")
		}
	}
	return rows
}

// decodeCodes reads characters. Single bytes are UTF-8 from Octave, and Western from an old MATLAB.
func decodeCodes(codes []rune, areBytes bool) string {
	text := make([]byte, 0, len(codes))
	for i := 0; i < len(codes); i++ {
		switch code := codes[i]; {
		case areBytes:
			text = append(text, byte(code))
		case utf16.IsSurrogate(code) && i+1 < len(codes) && utf16.IsSurrogate(codes[i+1]):
			i++
			text = utf8.AppendRune(text, utf16.DecodeRune(code, codes[i]))
		default:
			text = utf8.AppendRune(text, code)
		}
	}
	if !utf8.Valid(text) {
		text, _ = charmap.Windows1252.NewDecoder().Bytes(text) // every byte has a character
	}
	return string(text)
}
