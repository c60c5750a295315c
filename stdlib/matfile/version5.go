package matfile

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
	"github.com/sheen-lab/sheen/stdlib/internal/pages"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// Types of element, from MathWorks' "MAT-File Format".
const (
	miInt8       = 1
	miUint8      = 2
	miUint16     = 4
	miInt32      = 5
	miUint32     = 6
	miDouble     = 9
	miMatrix     = 14
	miCompressed = 15
	miUTF8       = 16
	miUTF16      = 17
	miUTF32      = 18
)

var elementTypes = [...]packed.Type{
	miInt8: {Kind: packed.Signed, Size: 1}, miUint8: {Kind: packed.Unsigned, Size: 1},
	3: {Kind: packed.Signed, Size: 2}, miUint16: {Kind: packed.Unsigned, Size: 2},
	miInt32: {Kind: packed.Signed, Size: 4}, miUint32: {Kind: packed.Unsigned, Size: 4},
	7: {Kind: packed.Float, Size: 4}, miDouble: {Kind: packed.Float, Size: 8},
	12: {Kind: packed.Signed, Size: 8}, 13: {Kind: packed.Unsigned, Size: 8},
	miUTF8: {Kind: packed.Unsigned, Size: 1}, miUTF16: {Kind: packed.Unsigned, Size: 2}, miUTF32: {Kind: packed.Unsigned, Size: 4},
}

const tagSize = 8

// elements is a run of tagged data. After its first error it gives only empty elements.
type elements struct {
	rest      []byte
	bigEndian bool
	err       error
}

func (e *elements) order() binary.ByteOrder {
	if e.bigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

func (e *elements) fail(err error) {
	if e.rest = nil; e.err == nil {
		e.err = err
	}
}

func (e *elements) next() (tag int, data []byte) {
	if len(e.rest) < tagSize {
		e.fail(errCutShort)
		return 0, nil
	}
	tag, length, start := int(e.order().Uint32(e.rest)), int(e.order().Uint32(e.rest[4:])), tagSize
	if tag>>16 != 0 { // up to four bytes share the tag's eight
		tag, length, start = tag&0xffff, tag>>16, 4
	}
	if length > len(e.rest)-start {
		e.fail(errCutShort)
		return 0, nil
	}
	data = e.rest[start : start+length]
	e.rest = e.rest[min(len(e.rest), (start+length+7)&^7):]
	return tag, data
}

func (e *elements) taggedNumbers() (int, packed.Numbers) {
	tag, data := e.next()
	if tag >= len(elementTypes) || elementTypes[tag].Size == 0 {
		e.fail(errCutShort)
		return 0, packed.Numbers{}
	}
	numbers := packed.Numbers{Type: elementTypes[tag], Bytes: data}
	numbers.BigEndian = e.bigEndian
	return tag, numbers
}

func (e *elements) numbers() packed.Numbers {
	_, numbers := e.taggedNumbers()
	return numbers
}

func (e *elements) text() string {
	_, data := e.next()
	return zeroEnded(data)
}

func zeroEnded(data []byte) string {
	data, _, _ = bytes.Cut(data, []byte{0})
	return string(data)
}

// A variable is an element at the top of a file.
type variable struct {
	name          string // not known until it is read
	start, length int64  // after its tag
	compressed    bool
}

func (s *source) readVersion5(header []byte) (*Value, error) {
	file := elements{bigEndian: header[headerSize-2] == 'M'}
	var variables []variable
	byOctave := bytes.Contains(header, []byte("written by Octave"))
	for offset := int64(headerSize); offset < s.size; {
		v, err := s.findVariable(offset, file, byOctave)
		if err == nil && len(s.wanted) > 0 {
			v.name, err = s.nameOf(v, file)
		}
		if err != nil {
			return nil, err
		}
		// The store of objects has no name.
		if v.name == "" || s.wants(v.name) {
			variables = append(variables, v)
		}
		offset = v.start + v.length
	}
	values := make([]*Value, len(variables))
	err := parallel.For(context.Background(), len(variables), func(i int) (err error) {
		if values[i], err = s.readVariable(&variables[i], file); err != nil {
			return inVariable(variables[i].name, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var names []string
	var named []*Value
	var store *Value
	for i, v := range variables {
		if v.name == "" {
			store = s.readStore(values[i], file)
		} else {
			names, named = append(names, v.name), append(named, values[i])
		}
	}
	return withObjects(newFile(names, named), store, s.budget), nil
}

func (s *source) findVariable(offset int64, e elements, byOctave bool) (variable, error) {
	tag, err := s.read(offset, tagSize)
	if err != nil {
		return variable{}, err
	}
	kind := e.order().Uint32(tag)
	v := variable{start: offset + tagSize, length: int64(e.order().Uint32(tag[4:])), compressed: kind == miCompressed}
	if kind == miMatrix && byOctave {
		if v.length, err = s.trueLength(v, e); err != nil {
			return v, err
		}
	}
	if v.length > s.size-v.start || kind != miMatrix && kind != miCompressed {
		return v, errCutShort
	}
	return v, nil
}

// trueLength reads through a variable, since Octave claims four bytes too many for each small char
// matrix in it.
func (s *source) trueLength(v variable, e elements) (length int64, err error) {
	length = min(v.length, s.size-v.start)
	if e.rest, err = s.read(v.start, length); err != nil {
		return 0, err
	}
	if value := e.array(s.budget, 0); e.err != nil || value.kind == Unreadable {
		return v.length, nil //nolint:nilerr // a fault is reported if the variable is wanted
	}
	return length - int64(len(e.rest)), nil
}

// nameOf reads just the start of a variable.
func (s *source) nameOf(v variable, e elements) (name string, err error) {
	// The first holds the longest head of an array, and the second, compressed, surely holds the first.
	const headLength, compressedLength = 1 << 10, 80 << 10
	if e.rest, err = s.read(v.start, min(v.length, compressedLength)); err == nil && v.compressed {
		e.rest, _, err = packed.Inflate(make([]byte, headLength), e.rest)
		e.rest = e.rest[min(len(e.rest), tagSize):]
	}
	if err != nil {
		return "", err
	}
	name = e.head().name
	return name, e.err
}

// readVariable also sets the variable's name.
func (s *source) readVariable(v *variable, e elements) (value *Value, err error) {
	more := false
	if e.rest, err = s.read(v.start, v.length); err == nil && v.compressed {
		e.rest, more, err = packed.InflateGrowing(make([]byte, tagSize), e.rest, func(tag []byte) ([]byte, error) {
			if e.order().Uint32(tag) != miMatrix {
				return nil, errCutShort
			}
			length, err := s.budget.Spend(1, tagSize+int(e.order().Uint32(tag[4:])))
			if err != nil {
				return nil, err
			}
			whole := pages.Make[byte](length)
			copy(whole, tag)
			return whole, nil
		})
		e.rest = e.rest[min(len(e.rest), tagSize):]
	}
	if more {
		err = errors.New("the compressed data are longer than they claim")
	}
	if err != nil {
		v.name, _ = s.nameOf(*v, e) // only for the message
		return nil, err
	}
	ahead := e
	v.name = ahead.head().name
	value = e.array(s.budget, 0)
	return value, e.err
}

// readStore returns the cells in which a file keeps its objects, or nil. They lie in a small
// MAT-file of their own, which is saved as an array of bytes.
func (s *source) readStore(saved *Value, e elements) *Value {
	e.rest = saved.real.Bytes[min(len(saved.real.Bytes), tagSize):]
	if wrapper := e.child(s.budget, 0).property("MCOS"); e.err == nil && wrapper.kind == Unreadable && len(wrapper.items) == 1 {
		return wrapper.items[0]
	}
	return nil
}
