package matfile

import (
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf16"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

// Classes of array, and the flags beside them.
const (
	mxCell     = 1
	mxStruct   = 2
	mxObject   = 3
	mxChar     = 4
	mxSparse   = 5
	mxDouble   = 6
	mxFunction = 16
	mxOpaque   = 17

	logicalFlag = 0x200
	complexFlag = 0x800
)

// numericClasses are numbered from mxDouble.
var numericClasses = []string{"double", "single", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"}

type arrayHead struct {
	class, flags int
	shape        []int
	name         string
}

func (e *elements) head() arrayHead {
	flags := e.numbers()
	if flags.Len() == 0 {
		e.fail(errCutShort)
		return arrayHead{}
	}
	h := arrayHead{class: int(flags.Bits(0) & 0xff), flags: int(flags.Bits(0))}
	if h.class != mxOpaque {
		lengths := e.numbers()
		h.shape = make([]int, min(lengths.Len(), maxAxes))
		for i := range h.shape {
			h.shape[i] = int(lengths.At(i))
		}
		if _, ok := packed.Count(h.shape, maxItems); lengths.Len() > maxAxes || !ok && h.class != mxSparse {
			e.fail(fmt.Errorf("an array claims the size %v", h.shape))
		}
	}
	h.shape, h.name = trimShape(h.shape), e.text()
	return h
}

// child reads the next element as an array.
func (e *elements) child(budget *packed.Budget, depth int) *Value {
	if len(e.rest) < tagSize || e.order().Uint32(e.rest) != miMatrix {
		e.fail(errCutShort)
	} else if depth >= MaxDepth {
		e.fail(errTooDeep)
	}
	if e.err != nil {
		return empty()
	}
	length, content := int(e.order().Uint32(e.rest[4:])), e.rest[tagSize:]
	if e.rest = content; length == 0 {
		return empty()
	}
	// Octave overstates the length of some arrays, so it is relied on only for what is not read.
	v := e.array(budget, depth+1)
	if e.err == nil && v.kind == Unreadable {
		e.rest = content[min(len(content), length):]
	}
	return v
}

// array reads the elements that make up an array. If that fails, the result is not to be used.
func (e *elements) array(budget *packed.Budget, depth int) *Value {
	h := e.head()
	v := &Value{shape: h.shape}
	switch numeric := h.class - mxDouble; {
	case e.err != nil:
	case h.class == mxSparse || h.flags&logicalFlag != 0 && e.startsWithIndices(): // Octave gives the second the class uint8
		return e.sparse(h, budget)
	case numeric >= 0 && numeric < len(numericClasses):
		if v.class, v.real = numericClasses[numeric], e.numbers(); h.flags&logicalFlag != 0 {
			v.kind, v.class = Logical, "logical"
		}
		if h.flags&complexFlag != 0 {
			v.imaginary = e.numbers()
		}
		e.checkCount(v)
	case h.class == mxChar:
		v.kind, v.class, v.real = Char, "char", e.characters(v.Len())
		e.checkCount(v)
	case h.class == mxCell:
		v.kind, v.class, v.items = Cell, "cell", e.children(budget, depth, v.Len(), 1)
	case h.class == mxStruct || h.class == mxObject:
		if v.kind, v.class = Struct, "struct"; h.class == mxObject {
			v.class = e.text()
		}
		v.fields = e.fieldNames(budget)
		v.items = e.children(budget, depth, v.Len(), len(v.fields))
	case h.class == mxFunction:
		return functionHandle()
	case h.class == mxOpaque:
		system := e.text()
		if v = foreignObject(e.text()); system == "MCOS" {
			v.items = e.children(budget, depth, 1, 1)
		}
	default:
		return foreignObject(fmt.Sprintf("number %d", h.class))
	}
	return v
}

// startsWithIndices reports whether 32-bit integers come next, and something after them.
func (e *elements) startsWithIndices() bool {
	ahead := *e
	tag, _ := ahead.next()
	return tag == miInt32 && len(ahead.rest) >= tagSize
}

func (e *elements) checkCount(v *Value) {
	if v.real.Len() != v.Len() || v.IsComplex() && v.imaginary.Len() != v.Len() {
		e.fail(fmt.Errorf("an array of size %v holds %d values", v.shape, v.real.Len()))
	}
}

func (e *elements) children(budget *packed.Budget, depth, count, width int) []*Value {
	total, ok := packed.Count([]int{count, width}, len(e.rest)/tagSize)
	if !ok {
		e.fail(errCutShort)
	} else if _, err := budget.Spend(valueSize, max(count, total)); err != nil {
		e.fail(err)
	}
	if e.err != nil {
		return nil
	}
	items := make([]*Value, total)
	for i := 0; i < total && e.err == nil; i++ {
		items[i] = e.child(budget, depth)
	}
	return items
}

func (e *elements) fieldNames(budget *packed.Budget) []string {
	width := e.numbers()
	_, data := e.next()
	if len(data) == 0 {
		return nil
	}
	if width.Len() != 1 || width.Kind == packed.Float || int(width.At(0)) < 1 {
		e.fail(errCutShort)
		return nil
	}
	if _, err := budget.Spend(valueSize/4, len(data)/int(width.At(0))); err != nil {
		e.fail(err)
		return nil
	}
	var names []string
	for name := range slices.Chunk(data, int(width.At(0))) {
		names = append(names, zeroEnded(name))
	}
	return names
}

// characters returns count codes. For UTF-8, writers differ in what they count: MATLAB UTF-16
// units, SciPy whole characters, and Octave bytes.
func (e *elements) characters(count int) packed.Numbers {
	tag, codes := e.taggedNumbers()
	if codes.Size == 1 {
		codes.Kind = packed.Unsigned
	}
	switch {
	case codes.Len() == count:
	case codes.Len() == 0 && count == 1: // an old MATLAB's empty text
		return packed.Numbers{Type: elementTypes[miUint8], Bytes: []byte{' '}}
	case tag == miUTF8:
		runes := []rune(string(codes.Bytes))
		if len(runes) != count {
			return utf16Codes(runes)
		}
		wide, _ := binary.Append(nil, binary.LittleEndian, runes) // runes have a fixed size
		return packed.Numbers{Type: elementTypes[miUTF32], Bytes: wide}
	}
	return codes
}

func utf16Codes(text []rune) packed.Numbers {
	codes := packed.Numbers{Type: elementTypes[miUTF16], Bytes: make([]byte, 0, 2*len(text))}
	for _, unit := range utf16.Encode(text) {
		codes.Bytes = binary.LittleEndian.AppendUint16(codes.Bytes, unit)
	}
	return codes
}

// sparseEntrySize is about the memory that an element of a sparse matrix takes while it is read.
const sparseEntrySize = 64

func (e *elements) sparse(h arrayHead, budget *packed.Budget) *Value {
	rows, starts, values := e.numbers(), e.numbers(), e.numbers()
	var imaginary packed.Numbers
	if h.flags&complexFlag != 0 {
		imaginary = e.numbers()
	}
	class := "double"
	if h.flags&logicalFlag != 0 {
		class = "logical"
	}
	if _, err := budget.Spend(sparseEntrySize, max(rows.Len(), values.Len())); err != nil {
		e.fail(err)
	} else if starts.Len() != h.shape[1]+1 {
		e.fail(errBadSparse)
	}
	if e.err != nil {
		return nil
	}
	v, err := fromColumns(class, h.shape[0], rows, starts, values, imaginary)
	if err != nil {
		e.fail(err)
	}
	return v
}
