package matfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
	"github.com/sheen-lab/sheen/stdlib/internal/pages"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

const headerSize = 128

var (
	errCutShort = errors.New("the file is cut short or damaged")
	errNotMAT   = errors.New("this is not a MAT-file")
)

// Read reads a MAT-file of version 4, 5, 6, 7 or 7.3, as a struct whose fields are its variables.
// If some variables are named it unpacks only those, as MATLAB's load does.
//
// A value that means nothing outside MATLAB, such as a function handle, is [Unreadable], and the
// rest of the file is still read. A file may unpack to 512 MiB and 200 times its size, up to 16 GiB.
func Read(path string, variables ...string) (*Value, error) {
	file, size, err := packed.Open(path)
	if err == nil {
		defer file.Close()
		var contents *Value
		if contents, err = parse(file, size, variables); err == nil {
			return contents, nil
		}
	}
	return nil, fmt.Errorf("matfile: %s: %w", path, err)
}

// A source is a file that is being read.
type source struct {
	file   io.ReaderAt
	size   int64
	budget *packed.Budget
	wanted []string // nil for all
	seen   []string // every variable, wanted or not
}

func parse(file io.ReaderAt, size int64, wanted []string) (*Value, error) {
	s := &source{file: file, size: size, budget: packed.NewBudget(size), wanted: wanted}
	header, err := s.read(0, min(size, headerSize))
	if err != nil {
		return nil, err
	}
	var contents *Value
	switch ending := string(header[min(len(header), headerSize-4):]); {
	case size == 0:
		return nil, errors.New("the file is empty")
	case bytes.HasPrefix(header, []byte("# Created by Octave")):
		return nil, errors.New(`this is Octave's text format; save it there with the option "-v7"`)
	case bytes.HasPrefix(header, []byte("version https://git-lfs")):
		return nil, errors.New("this is a Git LFS pointer to a file, and not the file itself")
	case ending == "\x00\x02IM" || ending == "\x02\x00MI" || bytes.HasPrefix(header, []byte("\x89HDF")):
		contents, err = s.readVersion73()
	case bytes.IndexByte(header[:min(len(header), 4)], 0) >= 0:
		contents, err = s.readVersion4()
	case ending == "\x00\x01IM" || ending == "\x01\x00MI":
		contents, err = s.readVersion5(header)
	case bytes.HasPrefix(header, []byte("MATLAB")):
		return nil, errCutShort
	default:
		return nil, fmt.Errorf("%w; if it was saved with -ascii, rename it to .txt and use table.Read", errNotMAT)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range wanted {
		if !slices.Contains(s.seen, name) {
			return nil, fmt.Errorf("there is no variable %q%s", spell.Clip(name), spell.Suggest(name, s.seen))
		}
	}
	return contents, nil
}

// wants notes a variable, and reports whether to read it.
func (s *source) wants(name string) bool {
	s.seen = append(s.seen, name)
	return len(s.wanted) == 0 || slices.Contains(s.wanted, name)
}

func (s *source) read(offset, length int64) ([]byte, error) {
	if length < 0 || length > s.size-offset {
		return nil, errCutShort
	}
	if _, err := s.budget.Spend(1, int(length)); err != nil {
		return nil, err
	}
	content := pages.Make[byte](int(length))
	if n, err := s.file.ReadAt(content, offset); n < len(content) {
		return nil, err
	}
	return content, nil
}

// newFile keeps the last of several variables of one name, as MATLAB does.
func newFile(names []string, values []*Value) *Value {
	file, places := newStruct(fileClass, nil, nil), map[string]int{}
	for i, name := range names {
		if place, ok := places[name]; ok {
			file.items[place] = values[i]
			continue
		}
		places[name] = len(file.fields)
		file.fields, file.items = append(file.fields, name), append(file.items, values[i])
	}
	return file
}

func inVariable(name string, err error) error {
	if name == "" {
		return err
	}
	return fmt.Errorf("variable %q: %w", spell.Clip(name), err)
}
