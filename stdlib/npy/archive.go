package npy

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// An Archive is the named arrays of an .npz file.
type Archive struct {
	names    []string
	arrays   []*Array
	problems []error // of members that are pickled
}

// ReadArchive reads an .npz file, or only the named arrays in it. An array of pickled objects is an
// error only when it is asked for. A file may unpack to 512 MiB and 200 times its size, up to 16 GiB.
func ReadArchive(path string, names ...string) (*Archive, error) {
	file, size, err := packed.Open(path)
	if err == nil {
		defer file.Close()
		var archive *Archive
		if archive, err = parseArchive(file, size, names); err == nil {
			return archive, nil
		}
	}
	return nil, fmt.Errorf("npy: %s: %w", path, err)
}

func parseArchive(file io.ReaderAt, size int64, wanted []string) (*Archive, error) {
	zipped, err := zip.NewReader(file, size)
	if err != nil {
		return nil, fmt.Errorf("this is not an .npz file, or it is cut short: %w", err)
	}
	zipped.RegisterDecompressor(zip.Deflate, flate.NewReader)
	a := &Archive{}
	var members []*zip.File
	var all []string
	for _, member := range zipped.File {
		if name, ok := strings.CutSuffix(member.Name, ".npy"); ok && !strings.HasPrefix(name, "__MACOSX/") {
			if all = append(all, name); len(wanted) == 0 || slices.Contains(wanted, name) {
				a.names, members = append(a.names, name), append(members, member)
			}
		}
	}
	for _, name := range wanted {
		if !slices.Contains(all, name) {
			return nil, noArray(name, all)
		}
	}
	a.arrays, a.problems = make([]*Array, len(members)), make([]error, len(members))
	budget := packed.NewBudget(size)
	return a, parallel.For(context.Background(), len(members), func(i int) (err error) {
		if a.arrays[i], err = parseMember(members[i], budget); err != nil {
			if a.problems[i] = fmt.Errorf("array %q: %w", spell.Clip(a.names[i]), err); !errors.Is(err, errPickle) {
				return a.problems[i]
			}
		}
		return nil
	})
}

func parseMember(member *zip.File, budget *packed.Budget) (*Array, error) {
	r, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	array, err := parse(r, int64(member.UncompressedSize64), budget)
	if err != nil {
		return nil, err
	}
	// The checksum is compared at the end.
	if _, err := io.CopyN(io.Discard, r, 1<<20); !errors.Is(err, io.EOF) {
		return nil, errors.Join(errors.New("the values are damaged"), err)
	}
	return array, nil
}

func noArray(name string, known []string) error {
	return fmt.Errorf("there is no array %q%s", spell.Clip(name), spell.Suggest(name, known))
}

// Names returns the names of the arrays, in the order in which they were saved.
func (a *Archive) Names() []string { return slices.Clone(a.names) }

// Lookup returns the named array, or an error that suggests the nearest name.
func (a *Archive) Lookup(name string) (*Array, error) {
	i := slices.Index(a.names, name)
	if i < 0 {
		return nil, fmt.Errorf("npy: %w", noArray(name, a.names))
	} else if a.problems[i] != nil {
		return nil, fmt.Errorf("npy: %w", a.problems[i])
	}
	return a.arrays[i], nil
}

// Get is like [Archive.Lookup], but panics with the error.
func (a *Archive) Get(name string) *Array {
	array, err := a.Lookup(name)
	if err != nil {
		panic(err)
	}
	return array
}

// String lists the arrays. It is what a notebook shows.
func (a *Archive) String() string {
	const listed = 60
	var lines []string
	for i, name := range a.names[:min(len(a.names), listed)] {
		if a.problems[i] != nil {
			lines = append(lines, spell.Clip(name)+": "+errPickle.Error())
		} else {
			lines = append(lines, spell.Clip(name)+": "+a.arrays[i].heading())
		}
	}
	if len(a.names) > listed || len(a.names) == 0 {
		lines = append(lines, fmt.Sprintf("%d arrays in all", len(a.names)))
	}
	return strings.Join(lines, "\n")
}

// WriteArchive saves arrays in a compressed .npz file, each as [Write] would. More names and arrays
// may follow, in pairs.
//
//	npy.WriteArchive("codes.npz", "codes", codes, "labels", labels)
func WriteArchive(path, name string, array *Array, more ...any) error {
	err := wholefile.Stream(path, func(w io.Writer) error { return writeArchive(w, append([]any{name, array}, more...)) })
	if err != nil {
		return fmt.Errorf("npy: cannot write %s: %w", path, err)
	}
	return nil
}

func writeArchive(w io.Writer, pairs []any) error {
	zipped, written := zip.NewWriter(w), map[string]bool{}
	zipped.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.DefaultCompression) })
	for pair := range slices.Chunk(pairs, 2) {
		name, isName := pair[0].(string)
		array, isArray := pair[len(pair)-1].(*Array)
		switch {
		case !isName || !isArray:
			return errors.New("names and arrays must come in pairs")
		case written[name] || name == "" || strings.ContainsAny(name, "/\\\x00"):
			return fmt.Errorf("each array needs a name of its own, without a slash, and %q is not", name)
		}
		written[name] = true
		member, err := zipped.Create(name + ".npy")
		if err == nil {
			err = array.write(member)
		}
		if err != nil {
			return fmt.Errorf("array %q: %w", name, err)
		}
	}
	return zipped.Close()
}
