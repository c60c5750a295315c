package imageset

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// This file is the stored format, which docs/imagesets.md describes.

const (
	formatName    = "sheen image set"
	formatVersion = 1

	manifestFile  = "imageset.json"
	factorsFile   = "factors.npy"
	checksumsFile = "checksums.npy"

	bytesType, floatsType = "|u1", "<f4"
	npyHeaderSize         = 128
)

type manifest struct {
	Format  string   `json:"format"`
	Version int      `json:"version"`
	Name    string   `json:"name"`
	Count   int      `json:"count"`
	Passes  []layout `json:"passes"`
	Factors []column `json:"factors"`
	// Checksums has those of the two small arrays, by file name.
	Checksums map[string]string `json:"checksums"`
}

// A layout says how a pass is stored.
type layout struct {
	Pass  img.Pass `json:"pass"`
	Shape [3]int   `json:"shape"` // height, width, channels
	Space string   `json:"space"`
	Type  string   `json:"dtype"`
}

var spaceNames = []string{img.SRGB: "srgb", img.Linear: "linear", img.Data: "data"}

func (l layout) shape() Shape     { return Shape{l.Shape[1], l.Shape[0], l.Shape[2]} }
func (l layout) space() img.Space { return img.Space(slices.Index(spaceNames, l.Space)) }
func (l layout) fileName() string { return string(l.Pass) + ".npy" }

// offset returns where an image begins in the file.
func (l layout) offset(row int) int64 {
	size := int64(l.shape().Len())
	if l.Type == floatsType {
		size *= 4
	}
	return npyHeaderSize + int64(row)*size
}

func (l layout) header(count int) []byte {
	return npyHeader(l.Type, count, l.Shape[0], l.Shape[1], l.Shape[2])
}

func (l layout) valid() bool {
	shape := l.shape()
	return slices.Contains(img.Passes(), l.Pass) && slices.Contains(spaceNames, l.Space) &&
		(l.Type == bytesType || l.Type == floatsType) && (shape.Channels == 1 || shape.Channels == 3) &&
		shape.Width > 0 && shape.Height > 0 && shape.Width <= img.MaxPixels/shape.Height
}

func validLayouts(layouts []layout) bool {
	return len(layouts) > 0 && layouts[0].Pass == img.Picture && !slices.ContainsFunc(layouts, func(l layout) bool {
		return !l.valid() || l.Shape[0] != layouts[0].Shape[0] || l.Shape[1] != layouts[0].Shape[1]
	})
}

func npyHeader(dtype string, shape ...int) []byte {
	lengths := strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ")
	dictionary := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", dtype, lengths)
	const length = npyHeaderSize - 10
	return fmt.Appendf([]byte{0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, length, 0}, "%-*s\n", length-1, dictionary)
}

func isStored(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, manifestFile))
	return err == nil
}

// writeDescription writes everything but the pixels, which must be on disk already.
func writeDescription(dir string, s *Set) error {
	m := manifest{Format: formatName, Version: formatVersion, Name: s.name, Count: s.count, Checksums: map[string]string{}}
	var checksums []uint64
	for _, l := range s.layers {
		m.Passes = append(m.Passes, l.layout)
		for i := range s.count {
			checksums = append(checksums, l.checksums[s.storedRow(i)])
		}
	}
	var factors []float64
	m.Factors, factors = encodeFactors(s.Factors)
	writeArray := func(name, dtype string, rows int, values []byte) error {
		m.Checksums[name] = fmt.Sprintf("%016x", checksum(values))
		return wholefile.Stream(filepath.Join(dir, name), func(w io.Writer) error {
			_, headerErr := w.Write(npyHeader(dtype, rows, s.count))
			_, valuesErr := w.Write(values)
			return errors.Join(headerErr, valuesErr)
		})
	}
	if err := writeArray(checksumsFile, "<u8", len(m.Passes), recast[byte](checksums)); err != nil {
		return err
	}
	if err := writeArray(factorsFile, "<f8", len(m.Factors), recast[byte](factors)); err != nil {
		return err
	}
	return writeJSON(filepath.Join(dir, manifestFile), m)
}

func writeJSON(path string, value any) error {
	return wholefile.Stream(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", " ")
		return encoder.Encode(value)
	})
}

func readManifest(dir string) (m manifest, err error) {
	path := filepath.Join(dir, manifestFile)
	content, err := os.ReadFile(path)
	if err != nil {
		return m, err
	}
	// A later version may have changed the other fields, so its number is looked at before the error.
	err = json.Unmarshal(content, &m)
	switch {
	case m.Format == formatName && m.Version > formatVersion:
		return m, fmt.Errorf("%s is of version %d, and this sheen reads up to version %d; install a newer sheen", path, m.Version, formatVersion)
	case err != nil:
		return m, damaged(path, err.Error())
	case m.Format != formatName || m.Version < 1 || m.Count < 1 || m.Count > MaxImages || !validLayouts(m.Passes):
		return m, damaged(path, "it does not describe an image set")
	}
	return m, nil
}

func openStored(dir string) (*Set, error) {
	m, err := readManifest(dir)
	if err != nil {
		return nil, err
	}
	checksums, err := m.readArray(dir, checksumsFile, "<u8", len(m.Passes))
	if err != nil {
		return nil, err
	}
	factors, err := m.readArray(dir, factorsFile, "<f8", len(m.Factors))
	if err != nil {
		return nil, err
	}
	s := &Set{name: m.Name, count: m.Count}
	if s.Factors, err = decodeFactors(m.Factors, recast[float64](factors)); err != nil {
		return nil, damaged(filepath.Join(dir, manifestFile), err.Error())
	}
	for i, l := range m.Passes {
		file, err := openArray(filepath.Join(dir, l.fileName()), l.header(m.Count), l.offset(m.Count))
		if err != nil {
			return nil, err
		}
		mapped, err := mapFile(file, l, m.Count)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		s.layers = append(s.layers, layer{l, mapped, recast[uint64](checksums)[i*m.Count : (i+1)*m.Count]})
	}
	return s, nil
}

// readArray reads one of the small arrays, which have eight bytes for each image in each row.
func (m manifest) readArray(dir, name, dtype string, rows int) ([]byte, error) {
	path := filepath.Join(dir, name)
	file, err := openArray(path, npyHeader(dtype, rows, m.Count), npyHeaderSize+8*int64(rows*m.Count))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	values := recast[byte](make([]uint64, rows*m.Count))
	if _, err := file.ReadAt(values, npyHeaderSize); err != nil {
		return nil, damaged(path, err.Error())
	}
	if fmt.Sprintf("%016x", checksum(values)) != m.Checksums[name] {
		return nil, damaged(path, "it does not match its checksum")
	}
	return values, nil
}

func openArray(path string, header []byte, size int64) (*os.File, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, damaged(filepath.Dir(path), "it lacks "+filepath.Base(path))
	case err != nil:
		return nil, err
	case info.Size() < size:
		return nil, damaged(path, fmt.Sprintf("it is truncated, with %d of its %d bytes", info.Size(), size))
	case info.Size() > size:
		return nil, damaged(path, fmt.Sprintf("it has %d bytes and should have %d", info.Size(), size))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	found := make([]byte, len(header))
	if _, err := file.ReadAt(found, 0); err != nil || !slices.Equal(found, header) {
		return nil, errors.Join(damaged(path, "its header is not what "+manifestFile+" describes"), file.Close())
	}
	return file, nil
}
