package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	npyio "codeberg.org/sbinet/npyio/npy"
)

// A header is parsed here because npyio's parser refuses files from Python 2 and of version 3,
// and trusts the lengths that it reads.
type header struct {
	fields  []field // one without a name, unless the file holds records
	fortran bool
	shape   []int
}

type field struct {
	name, dtype string
	size        int
}

func (h header) itemSize() int {
	size := 0
	for _, f := range h.fields {
		size += f.size
	}
	return size
}

var errCutHeader = errors.New("the file ends inside its header")

// splitHeader returns the header's dictionary and the bytes that follow it.
func splitHeader(content []byte) (dictionary string, body []byte, err error) {
	rest, ok := bytes.CutPrefix(content, npyio.Magic[:])
	switch {
	case bytes.HasPrefix(content, []byte("PK\x03\x04")):
		return "", nil, errors.New("this is a zip or .npz archive, not a .npy file: unzip it and read its members")
	case !ok:
		return "", nil, errors.New("not a .npy file")
	case len(rest) < 6:
		return "", nil, errCutHeader
	}
	var length int
	switch version := rest[0]; version {
	case 1:
		length, rest = int(binary.LittleEndian.Uint16(rest[2:])), rest[4:]
	case 2, 3:
		length, rest = int(binary.LittleEndian.Uint32(rest[2:])), rest[6:]
	default:
		return "", nil, fmt.Errorf("unknown format version %d; versions 1 to 3 can be read", version)
	}
	if length > len(rest) {
		return "", nil, errCutHeader
	}
	return string(rest[:length]), rest[length:], nil
}

func parseHeader(dictionary string) (header, error) {
	dictionary = strings.ReplaceAll(dictionary, `"`, "'")
	entry := func(key, value string) []string {
		return regexp.MustCompile(`'` + key + `'\s*:\s*` + value).FindStringSubmatch(dictionary)
	}
	descr := entry("descr", `('[^']*'|\[.*\])`)
	order := entry("fortran_order", `(True|False)`)
	shape := entry("shape", `\(([^)]*)\)`)
	if descr == nil || order == nil || shape == nil {
		return header{}, errors.New("the header lacks descr, fortran_order or shape")
	}
	h := header{fortran: order[1] == "True", shape: []int{}}
	for word := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		length, err := strconv.Atoi(strings.TrimSuffix(word, "L"))
		if err != nil || length < 0 {
			return header{}, fmt.Errorf("the header's shape has the length %q", word)
		}
		h.shape = append(h.shape, length)
	}
	var err error
	h.fields, err = parseFields(descr[1])
	return h, err
}

func parseFields(descr string) ([]field, error) {
	pairs := [][]string{{descr, "", strings.Trim(descr, "'")}}
	if descr[0] == '[' {
		pair := regexp.MustCompile(`\(u?'([^']+)',\s*'([^']*)'\)`)
		pairs = pair.FindAllStringSubmatch(descr, -1)
		if pairs == nil || strings.Trim(pair.ReplaceAllString(descr[1:len(descr)-1], ""), ", ") != "" {
			return nil, fmt.Errorf("cannot read the records %s: each field must be one named number", descr)
		}
	}
	realType := regexp.MustCompile(`^[<>|=](b1|[iu][1248]|f[248])$`)
	fields := make([]field, len(pairs))
	for i, pair := range pairs {
		name, dtype := pair[1], pair[2]
		if !realType.MatchString(dtype) {
			return nil, fmt.Errorf("cannot read dtype %q: only booleans, integers and floats of up to 64 bits", dtype)
		}
		fields[i] = field{name: name, dtype: dtype, size: int(dtype[2] - '0')}
	}
	return fields, nil
}
