package hdf5

import (
	"bytes"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

// Class is what the elements of a dataset or attribute are.
type Class int

// The classes that can be read.
const (
	Number Class = iota
	Boolean
	Complex
	Reference
	Text
)

// A Type describes one element.
type Type struct {
	Class Class

	size    int
	number  packed.Type // of each part, if it is complex
	offsets [2]int      // of the real and imaginary parts
	inHeap  bool        // text of variable length
}

// Data is the content of a dataset or attribute, with the last index changing fastest.
type Data struct {
	Shape []int
	Type  Type

	file  *File
	bytes []byte
}

// dataspace returns the lengths of the axes, and the most to which they may grow.
func (c *cursor) dataspace() (shape, limits []int) {
	const null, mostAxes = 2, 32
	version, rank, flags, kind := c.number(1), c.number(1), c.number(1), c.number(1)
	if version == 1 {
		c.skip(4)
	} else if kind == null {
		return []int{0}, []int{0}
	}
	shape = make([]int, rank)
	for i := range shape {
		if shape[i] = c.length(); shape[i] < 0 || shape[i] > 1<<48 || rank > mostAxes {
			damaged("dataspace")
		}
	}
	if flags&1 == 0 {
		return shape, shape
	}
	limits = make([]int, rank)
	for i := range limits {
		limits[i] = c.orUndefined(c.file.lengthSize)
	}
	return shape, limits
}

// Classes of datatype in the file.
const (
	fixedPoint     = 0
	floatingPoint  = 1
	fixedText      = 3
	bitField       = 4
	compound       = 6
	reference      = 7
	enumerated     = 8
	variableLength = 9
	nativeComplex  = 11
)

func (c *cursor) datatype(depth int) Type {
	first, flags := c.number(1), c.number(3)
	class, version := first&0xf, first>>4
	t := Type{size: c.number(4)}
	if t.size == 0 || depth > 4 {
		damaged("datatype")
	}
	switch class {
	case fixedPoint, bitField, floatingPoint:
		t.number = c.numberType(class, flags, t.size)
	case fixedText:
		t.Class = Text
	case compound:
		return c.complexType(t, version, flags&0xffff, depth)
	case nativeComplex:
		part := c.datatype(depth + 1)
		if part.Class != Number || t.size != 2*part.size {
			damaged("datatype")
		}
		t.Class, t.number, t.offsets = Complex, part.number, [2]int{0, part.size}
	case reference:
		if t.Class = Reference; flags&0xf != 0 || t.size < c.file.offsetSize {
			unsupported("references to regions")
		}
	case enumerated:
		if t = c.datatype(depth + 1); t.Class != Number || flags&0xffff != 2 || !bytes.HasPrefix(c.rest, []byte("FALSE\x00")) {
			unsupported("an enumeration")
		}
		t.Class = Boolean
	case variableLength:
		if base := c.datatype(depth + 1); flags&0xf == 0 && (base.Class != Text || base.size != 1) || t.size != 8+c.file.offsetSize {
			unsupported("lists of variable length")
		}
		t.Class, t.inHeap = Text, true
	default:
		unsupported("a datatype of class %d", class)
	}
	return t
}

func (c *cursor) numberType(class, flags, size int) packed.Type {
	t := packed.Type{Kind: packed.Unsigned, Size: size, BigEndian: flags&1 != 0}
	firstBit, precision := c.number(2), c.number(2)
	usual := firstBit == 0 && precision == 8*size && slices.Contains([]int{1, 2, 4, 8}, size)
	if class == floatingPoint {
		t.Kind = packed.Float
		mantissa := c.skip(3).number(1)
		usual = usual && mantissa == map[int]int{1: -1, 2: 10, 4: 23, 8: 52}[size] && flags&0x40 == 0
		c.skip(4)
	} else if class == fixedPoint && flags&8 != 0 {
		t.Kind = packed.Signed
	}
	if !usual {
		unsupported("numbers of an unusual precision")
	}
	return t
}

// complexType reads a compound of two numbers, named real and imag by MATLAB and r and i by h5py.
func (c *cursor) complexType(t Type, version, members, depth int) Type {
	alignment, offsetSize := 8, 4
	if version >= 3 {
		alignment, offsetSize = 1, bytesFor(t.size)
	}
	for i, names := range [][]string{{"real", "r"}, {"imag", "i"}} {
		if members != 2 || !slices.Contains(names, c.name(alignment)) {
			unsupported("records")
		}
		if t.offsets[i] = c.number(offsetSize); version == 1 {
			c.skip(28)
		}
		part := c.datatype(depth + 1)
		if part.Class != Number || t.offsets[i]+part.size > t.size || i == 1 && part.number != t.number {
			unsupported("records")
		}
		t.Class, t.number = Complex, part.number
	}
	return t
}

// Numbers returns the elements of class [Number], [Boolean] or [Complex], and otherwise none.
func (d *Data) Numbers() (realPart, imaginaryPart packed.Numbers) {
	part := func(i int) packed.Numbers {
		return packed.Numbers{Type: d.Type.number, Bytes: packed.Field(d.bytes, d.Type.size, d.Type.offsets[i], d.Type.number.Size)}
	}
	if d.Type.Class == Complex {
		return part(0), part(1)
	}
	return part(0), packed.Numbers{}
}

// References returns the addresses in elements of class [Reference]. Zero is no object.
func (d *Data) References() []int {
	var addresses []int
	for element := range slices.Chunk(d.bytes, d.Type.size) {
		addresses = append(addresses, d.file.over(element).address())
	}
	return addresses
}

// Texts returns the elements of class [Text], and otherwise none.
func (d *Data) Texts() (texts []string, err error) {
	defer catch(&err)
	if d.Type.Class != Text {
		return nil, nil
	}
	texts = make([]string, 0, d.file.spend(16, d.Shape...))
	for element := range slices.Chunk(d.bytes, d.Type.size) {
		if d.Type.inHeap {
			element = d.file.fromGlobalHeap(d.file.over(element))
		}
		element, _, _ = bytes.Cut(element, []byte{0})
		texts = append(texts, string(element))
	}
	return texts, nil
}
