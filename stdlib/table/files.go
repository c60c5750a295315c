package table

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// FileColumn names the column in which [ReadAll] says where each row came from.
const FileColumn = "file"

// formatSettings are the options of the formats other than CSV.
type formatSettings struct{}

// Read reads a CSV or TSV file as programs, spreadsheets and people save them.
//
// It finds the separator (comma, semicolon, tab or bar) and the decimal mark, and passes over title
// rows, empty rows and trailing separators. A column is of numbers or booleans if all its values
// are, and otherwise text; ids with leading zeros stay text. Empty cells, NA, N/A and NaN are
// missing. Whatever could be read in two ways is an error that gives the line, the value and the
// option that settles it.
func Read(path string, options ...ReadOption) (*Table, error) {
	t, _, err := readDelimited([]string{path}, settingsOf(options))
	return t, err
}

// ReadAll reads, as one table, the .csv and .tsv files in a folder or the files that match a pattern
// such as "results/*/trials.csv". Columns are matched by name, and their kinds are decided over all
// files together. A first column, [FileColumn], has each file's path below the folder that they
// share, unless the files have a column of that name.
func ReadAll(folderOrPattern string, options ...ReadOption) (*Table, error) {
	paths, err := listFiles(folderOrPattern)
	if err != nil {
		return nil, err
	}
	t, rowsOfFile, err := readDelimited(paths, settingsOf(options))
	if err != nil || t.Has(FileColumn) {
		return t, err
	}
	var fileOfRow []int
	for file, rows := range rowsOfFile {
		fileOfRow = append(fileOfRow, slices.Repeat([]int{file}, rows)...)
	}
	return New(Texts(FileColumn, withoutSharedFolder(paths)...)).Take(fileOfRow...).Put(t.Columns()...), nil
}

func listFiles(folderOrPattern string) ([]string, error) {
	var paths []string
	if entries, err := os.ReadDir(folderOrPattern); err == nil {
		for _, entry := range entries {
			if extension := strings.ToLower(filepath.Ext(entry.Name())); extension == ".csv" || extension == ".tsv" {
				paths = append(paths, filepath.Join(folderOrPattern, entry.Name()))
			}
		}
	} else if os.IsPermission(err) {
		return nil, fmt.Errorf("table: %w", err)
	} else if paths, err = filepath.Glob(folderOrPattern); err != nil {
		return nil, fmt.Errorf("table: %s: %w", folderOrPattern, err)
	}
	// macOS leaves a hidden "._name.csv" beside each file on a memory stick.
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") })
	if len(paths) == 0 {
		return nil, fmt.Errorf("table: %s is neither a folder with .csv or .tsv files nor a pattern that matches a file", folderOrPattern)
	}
	return paths, nil
}

func withoutSharedFolder(paths []string) []string {
	shared, _ := filepath.Split(paths[0])
	for _, path := range paths {
		for !strings.HasPrefix(path, shared) {
			shared, _ = filepath.Split(shared[:len(shared)-1])
		}
	}
	return mapSlice(paths, func(path string) string { return path[len(shared):] })
}

// Write saves the table as a .csv or .tsv file in UTF-8, with every digit of its numbers and NA for
// missing values. The file is replaced whole or not at all. Text that a spreadsheet would run as a
// formula gets an apostrophe before it, which [Read] takes off again.
func (t *Table) Write(path string) error {
	separator, ok := map[string]rune{".csv": ',', ".tsv": '\t'}[strings.ToLower(filepath.Ext(path))]
	if !ok {
		return fmt.Errorf("table: cannot write %s: the name must end in .csv or .tsv", path)
	}
	if err := wholefile.Stream(path, func(w io.Writer) error { return t.writeDelimited(w, separator) }); err != nil {
		return fmt.Errorf("table: cannot write %s: %w", path, err)
	}
	return nil
}
