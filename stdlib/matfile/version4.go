package matfile

import (
	"errors"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

var version4Types = []packed.Type{
	packed.Float64, {Kind: packed.Float, Size: 4}, {Kind: packed.Signed, Size: 4},
	{Kind: packed.Signed, Size: 2}, {Kind: packed.Unsigned, Size: 2}, {Kind: packed.Unsigned, Size: 1},
}

// readVersion4 reads matrices that each follow five integers: a code, the numbers of rows and
// columns, whether there is an imaginary part, and the length of the name. The code's decimal
// digits are the byte order, 0, the type, and 0 for numbers, 1 for text or 2 for sparse.
func (s *source) readVersion4() (*Value, error) {
	const headLength = 20
	var names []string
	var values []*Value
	for offset := int64(0); offset < s.size; {
		raw, err := s.read(offset, headLength)
		if err != nil {
			return nil, err
		}
		head := packed.Numbers{Type: packed.Type{Kind: packed.Unsigned, Size: 4}, Bytes: raw}
		head.BigEndian = head.Bits(0) >= 5000
		code, shape, parts, nameLength := int(head.Bits(0)), []int{int(head.Bits(1)), int(head.Bits(2))}, int64(head.Bits(3))+1, int64(head.Bits(4))
		switch {
		case code >= 5000 || code%1000 >= 10*len(version4Types) || code%10 > 2 || parts > 2 || nameLength == 0:
			return nil, errNotMAT
		case code >= 2000:
			return nil, errors.New("the numbers are in the format of a VAX or Cray; load and save the file in MATLAB")
		}
		name, err := s.read(offset+headLength, nameLength)
		if err != nil {
			return nil, err
		}
		stored := version4Types[code%100/10]
		stored.BigEndian = head.BigEndian
		count, ok := packed.Count(shape, int(s.size))
		start, length := offset+headLength+nameLength, int64(count*stored.Size)
		if offset = start + parts*length; !ok || offset > s.size {
			return nil, errCutShort
		}
		if name := strings.TrimRight(string(name), "\x00"); s.wants(name) {
			value, err := s.readMatrix4(code%10, shape, stored, start, length, parts)
			if err != nil {
				return nil, inVariable(name, err)
			}
			names, values = append(names, name), append(values, value)
		}
	}
	return newFile(names, values), nil
}

func (s *source) readMatrix4(form int, shape []int, stored packed.Type, start, length, parts int64) (*Value, error) {
	data, err := s.read(start, parts*length)
	if err != nil {
		return nil, err
	}
	v := &Value{class: "double", shape: shape, real: packed.Numbers{Type: stored, Bytes: data[:length]}}
	switch {
	case form == 1:
		v.kind, v.class = Char, "char"
		if codes := v.real.Floats(); !slices.ContainsFunc(codes, func(code float64) bool { return code > 0xff }) {
			v.real = packed.Pack(elementTypes[miUint8], codes) // which may be UTF-8
		}
	case form == 2:
		return fromTriplets(v.real.Floats(), shape[0], shape[1])
	case parts == 2:
		v.imaginary = packed.Numbers{Type: stored, Bytes: data[length:]}
	}
	return v, nil
}

// fromTriplets reads columns of row, column, value and perhaps imaginary part, whose last row is the size.
func fromTriplets(data []float64, height, width int) (*Value, error) {
	if height == 0 || width < 3 || width > 4 {
		return nil, errBadSparse
	}
	count := height - 1
	s := &SparseMatrix{Rows: int(data[count]), Columns: int(data[height+count]), Values: data[2*height:][:count]}
	for i := range count {
		s.Row, s.Column = append(s.Row, int(data[i])-1), append(s.Column, int(data[height+i])-1)
	}
	if width == 4 {
		s.Imaginary = data[3*height:][:count]
	}
	return s.value("double")
}
