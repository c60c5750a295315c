package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

const magic = "\x93NUMPY"

// Limits on a header.
const (
	maxHeaderSize = 4 << 20
	maxFields     = 100_000
	maxItemSize   = 1 << 30
	maxAxes       = 64
)

var (
	errCutHeader = errors.New("the file ends inside its header")
	errPickle    = errors.New("it holds pickled Python objects, which only Python can load; save them there as numbers or strings, or as JSON")
)

type header struct {
	fields   []field // one without a name, unless the file holds records
	itemSize int
	fortran  bool
	shape    []int
}

type field struct {
	name        string
	packed.Type        // with any of NumPy's letters for its kind
	unit        string // of a date or duration
	offset      int
}

// readHeader leaves the reader at the first value, and returns how many bytes came before that.
func readHeader(r io.Reader) (h header, size int, err error) {
	start := make([]byte, 12)
	n, _ := io.ReadFull(r, start[:10]) // the cases below tell what is lacking
	switch version := start[6]; {
	case bytes.HasPrefix(start, []byte("PK")):
		return h, 0, errors.New("this is an .npz archive, not a .npy file; use npy.ReadArchive")
	case start[0] == 0x80:
		return h, 0, errPickle
	case !bytes.HasPrefix(start, []byte(magic)):
		return h, 0, errors.New("not a .npy file")
	case n < 10:
		return h, 0, errCutHeader
	case version == 2 || version == 3:
		more, _ := io.ReadFull(r, start[10:])
		n += more
	case version != 1:
		return h, 0, fmt.Errorf("unknown format version %d; versions 1 to 3 can be read", version)
	}
	length := int(binary.LittleEndian.Uint32(start[8:]))
	dictionary, err := io.ReadAll(io.LimitReader(r, int64(min(length, maxHeaderSize))))
	if err == nil && len(dictionary) == maxHeaderSize {
		return h, 0, fmt.Errorf("the header has %d bytes, and the limit is %d", length, maxHeaderSize)
	} else if len(dictionary) < length {
		return h, 0, errCutHeader
	}
	if start[6] < 3 {
		dictionary, _ = charmap.ISO8859_1.NewDecoder().Bytes(dictionary) // every byte has a character
	}
	h, err = parseHeader(string(dictionary))
	return h, n + length, err
}

func parseHeader(dictionary string) (h header, err error) {
	parser := literal{rest: dictionary}
	pairs, _ := parser.value(0).([]any)
	entries := map[string]any{}
	for i := 0; i+1 < len(pairs); i += 2 {
		key, _ := pairs[i].(string)
		entries[key] = pairs[i+1]
	}
	var ordered bool
	h.fortran, ordered = entries["fortran_order"].(bool)
	if parser.failed || !ordered || entries["descr"] == nil || entries["shape"] == nil {
		return h, errors.New("the header lacks descr, fortran_order or shape")
	}
	if h.shape, err = shapeOf(entries["shape"]); err != nil {
		return h, err
	}
	if err := h.add("", entries["descr"]); err != nil {
		return h, err
	} else if len(h.fields) == 0 {
		return h, errors.New("the records have no fields")
	}
	return h, nil
}

func shapeOf(value any) ([]int, error) {
	lengths, ok := value.([]any)
	if !ok {
		lengths = []any{value}
	}
	shape := make([]int, len(lengths))
	for i, length := range lengths {
		if shape[i], ok = length.(int); !ok || shape[i] < 0 {
			return nil, fmt.Errorf("the header's shape has the length %q", spell.Clip(fmt.Sprint(length)))
		} else if i == maxAxes {
			return nil, fmt.Errorf("the header's shape has more than %d axes", maxAxes)
		}
	}
	return shape, nil
}

// add appends the fields of a dtype: a code such as "<f8", or a list of (name, dtype, perhaps shape).
func (h *header) add(name string, dtype any) error {
	members, isList := dtype.([]any)
	if !isList {
		return h.addCode(name, fmt.Sprint(dtype))
	} else if len(members) == 0 {
		return errors.New("the records have no fields")
	}
	for _, member := range members {
		parts, _ := member.([]any)
		if len(parts) < 2 {
			return errors.New("the header describes a field without a name or a dtype")
		}
		if titled, ok := parts[0].([]any); ok && len(titled) == 2 {
			parts[0] = titled[1]
		}
		if err := h.addMember(strings.TrimPrefix(name+"."+fmt.Sprint(parts[0]), "."), parts[1], parts[2:]); err != nil {
			return err
		}
	}
	return nil
}

func (h *header) addMember(name string, dtype any, shapes []any) error {
	if len(shapes) == 0 {
		return h.add(name, dtype)
	}
	shape, err := shapeOf(shapes[0])
	count, ok := packed.Count(shape, maxFields)
	if err == nil && (!ok || count == 0) {
		err = fmt.Errorf("the field %q has the shape %v", spell.Clip(name), shape)
	}
	for i := 0; i < count && err == nil; i++ {
		err = h.add(fmt.Sprintf("%s_%d", name, i+1), dtype)
	}
	return err
}

var sizesOfKind = map[byte][]int{
	'b': {1}, 'i': {1, 2, 4, 8}, 'u': {1, 2, 4, 8}, 'f': {2, 4, 8, 12, 16}, 'c': {8, 16, 24, 32}, 'M': {8}, 'm': {8},
}

func (h *header) addCode(name, code string) error {
	rest := strings.TrimLeft(code, "<>|=")
	if strings.HasPrefix(rest, "O") {
		return errPickle
	}
	f := field{name: name, offset: h.itemSize}
	rest, f.unit, _ = strings.Cut(strings.TrimSuffix(rest, "]"), "[")
	size, err := strconv.Atoi(rest[min(1, len(rest)):])
	if err != nil || size < 0 || size > maxItemSize || !slices.Contains(sizesOfKind[rest[0]], size) && !strings.ContainsAny(rest[:1], "SUV") {
		return fmt.Errorf("NumPy has no dtype %q", spell.Clip(code))
	}
	if f.Type = (packed.Type{Kind: rest[0], Size: size, BigEndian: code[0] == '>'}); f.Kind == 'U' {
		f.Size *= 4
	}
	if h.itemSize += f.Size; h.itemSize > maxItemSize || len(h.fields) == maxFields || len(name) > 1000 {
		return fmt.Errorf("a record may have %d fields and %d bytes", maxFields, maxItemSize)
	}
	// Padding between fields is raw bytes without a name.
	if isPadding := f.Kind == 'V' && (name == "" && len(h.fields) > 0 || strings.HasSuffix(name, ".")); !isPadding {
		h.fields = append(h.fields, f)
	}
	return nil
}
