// Package packed has what the readers of binary files share: numbers as files store them, and
// limits on what a file may unpack to.
package packed

import (
	"encoding/binary"
	"math"
	"strconv"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/internal/pages"
)

// Kinds of number, by NumPy's letters.
const (
	Signed   = 'i'
	Unsigned = 'u'
	Float    = 'f'
)

// MaxExact is the whole number beyond which a float64 no longer holds them all.
const MaxExact = 1 << 53

// A Type is how one number is stored.
type Type struct {
	Kind      byte
	Size      int // 1, 2, 4 or 8 bytes
	BigEndian bool
}

// Float64 is the type that needs no conversion.
var Float64 = Type{Kind: Float, Size: 8}

// Numbers are values of one type, end to end.
type Numbers struct {
	Type
	Bytes []byte
}

// Pack stores values as a little-endian type that can hold them.
func Pack(t Type, values []float64) Numbers {
	packed := make([]byte, 0, len(values)*t.Size+8)
	for _, value := range values {
		var bits uint64
		switch {
		case t.Kind == Signed:
			bits = uint64(int64(value))
		case t.Kind == Unsigned:
			bits = uint64(value)
		case t.Size == 4:
			bits = uint64(math.Float32bits(float32(value)))
		default:
			bits = math.Float64bits(value)
		}
		packed = binary.LittleEndian.AppendUint64(packed, bits)[:len(packed)+t.Size]
	}
	return Numbers{Type{Kind: t.Kind, Size: t.Size}, packed}
}

// Len returns the number of whole values.
func (n Numbers) Len() int { return len(n.Bytes) / max(n.Size, 1) }

// Bits returns value i as it is stored, with the sign of an integer extended.
func (n Numbers) Bits(i int) uint64 {
	var bits uint64
	for k, b := range n.Bytes[i*n.Size : (i+1)*n.Size] {
		if n.BigEndian {
			bits = bits<<8 | uint64(b)
		} else {
			bits |= uint64(b) << (8 * k)
		}
	}
	if spare := 64 - 8*n.Size; n.Kind == Signed {
		return uint64(int64(bits<<spare) >> spare)
	}
	return bits
}

// At returns value i.
func (n Numbers) At(i int) float64 {
	switch bits := n.Bits(i); {
	case n.Kind == Signed:
		return float64(int64(bits))
	case n.Kind == Unsigned:
		return float64(bits)
	case n.Size == 2:
		return halfFloat(uint16(bits))
	case n.Size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		return math.Float64frombits(bits)
	}
}

// Floats returns all the values.
func (n Numbers) Floats() []float64 {
	values := pages.Make[float64](n.Len())
	switch little := binary.LittleEndian; n.Type {
	case Float64:
		for i := range values {
			values[i] = math.Float64frombits(little.Uint64(n.Bytes[8*i : 8*i+8]))
		}
	case Type{Kind: Float, Size: 4}:
		for i := range values {
			values[i] = float64(math.Float32frombits(little.Uint32(n.Bytes[4*i : 4*i+4])))
		}
	case Type{Kind: Signed, Size: 8}:
		for i := range values {
			values[i] = float64(int64(little.Uint64(n.Bytes[8*i : 8*i+8])))
		}
	case Type{Kind: Unsigned, Size: 1}:
		for i, b := range n.Bytes {
			values[i] = float64(b)
		}
	default:
		for i := range values {
			values[i] = n.At(i)
		}
	}
	return values
}

// InPlace returns the values without a copy, or nil if they are not stored as this machine's float64 is.
func (n Numbers) InPlace() []float64 {
	start, littleEndian := unsafe.Pointer(unsafe.SliceData(n.Bytes)), binary.NativeEndian.Uint16([]byte{1, 0}) == 1
	if n.Type != Float64 || n.Len() == 0 || uintptr(start)%8 != 0 || !littleEndian {
		return nil
	}
	return unsafe.Slice((*float64)(start), n.Len())
}

// Digits writes out every value if some are integers that a float64 may round, and is otherwise nil.
func (n Numbers) Digits() []string {
	if n.Kind == Float || n.Size < 8 {
		return nil
	}
	exact := true
	for i := 0; exact && i < n.Len(); i++ {
		exact = math.Abs(n.At(i)) < MaxExact
	}
	if exact {
		return nil
	}
	digits := make([]string, n.Len())
	for i := range digits {
		if n.Kind == Signed {
			digits[i] = strconv.FormatInt(int64(n.Bits(i)), 10)
		} else {
			digits[i] = strconv.FormatUint(n.Bits(i), 10)
		}
	}
	return digits
}

// Take copies the values at the given positions. Of no values it takes none.
func (n Numbers) Take(positions []int) Numbers {
	if len(n.Bytes) == 0 {
		return n
	}
	taken := make([]byte, 0, len(positions)*n.Size)
	for _, i := range positions {
		taken = append(taken, n.Bytes[i*n.Size:(i+1)*n.Size]...)
	}
	return Numbers{n.Type, taken}
}

// Field returns the bytes of one field of every record.
func Field(records []byte, recordSize, offset, size int) []byte {
	if size == recordSize {
		return records
	}
	picked := make([]byte, 0, len(records)/recordSize*size)
	for start := offset; start < len(records); start += recordSize {
		picked = append(picked, records[start:start+size]...)
	}
	return picked
}

// halfFloat decodes IEEE 754 binary16.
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
