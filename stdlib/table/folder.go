package table

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// FileColumn names the column in which [ReadAll] says where each row came from.
const FileColumn = "file"

// ReadAll reads, as one table, every file in a folder and its subfolders whose extension [Read]
// knows, or the files that match a pattern such as "results/*/trials.csv". In a pattern, "**/"
// stands for any depth of folders. Hidden files are left out.
//
// Columns are matched by name, and their kinds are decided over all files together. A first column,
// [FileColumn], has each file's path below the folder, or below the one that the matches share. If
// the files have a column of that name, it is called "source_file".
//
// Files of different formats must look like parts of one table: it is an error if they have few
// columns in common, or if two differ only in their extension.
func ReadAll(folderOrPattern string, options ...ReadOption) (*Table, error) {
	paths, folder, err := listFiles(folderOrPattern)
	if err != nil {
		return nil, fmt.Errorf("table: %w", err)
	}
	slices.SortStableFunc(paths, func(a, b string) int { return int(formatOf(a) - formatOf(b)) })
	t, rowsOfFile, err := readMixed(paths, settingsOf(options))
	if err != nil {
		if formatOf(paths[0]) != formatOf(paths[len(paths)-1]) {
			err = fmt.Errorf("%w; to read one format only, give a pattern such as %q", err, filepath.Join(folder, "**", "*"+filepath.Ext(paths[0])))
		}
		return nil, err
	}
	files := mapSlice(paths, func(path string) string { return path[len(folder):] })
	return withSource(t, runs(Texts(FileColumn, files...), rowsOfFile)), nil
}

// withSource puts a column first, under a name that the table does not have.
func withSource(t *Table, source *Column) *Table {
	for t.Has(source.Name()) {
		source = source.Named("source_" + source.Name())
	}
	return New(append([]*Column{source}, t.Columns()...)...)
}

// runs repeats each value of a column as often as lengths says.
func runs(c *Column, lengths []int) *Column {
	var rows []int32
	for row, length := range lengths {
		rows = append(rows, slices.Repeat([]int32{int32(row)}, length)...)
	}
	return c.take(rows)
}

// readMixed reads files that are in order of format.
func readMixed(paths []string, settings readSettings) (t *Table, rowsOfFile []int, err error) {
	stems := map[string]string{}
	for _, path := range paths {
		stem := strings.TrimSuffix(path, filepath.Ext(path))
		if twin, found := stems[stem]; found && formatOf(twin) != formatOf(path) {
			return nil, nil, fmt.Errorf("table: %s and %s may hold the same rows", twin, path)
		}
		stems[stem] = path
	}
	var tables []*Table
	for rest := paths; len(rest) > 0; {
		count := 1
		for count < len(rest) && formatOf(rest[count]) == formatOf(rest[0]) {
			count++
		}
		part, rows, err := readAlike(rest[:count], settings)
		if err != nil {
			return nil, nil, err
		}
		tables, rowsOfFile = append(tables, part), append(rowsOfFile, rows...)
		shared := len(part.Names()) - len(slices.DeleteFunc(part.Names(), tables[0].Has))
		if 2*shared < max(len(part.Names()), len(tables[0].Names())) {
			return nil, nil, fmt.Errorf("table: %s and %s have few columns in common", paths[0], rest[0])
		}
		rest = rest[count:]
	}
	err = Try(func() error {
		t = stackLoosely(tables)
		return nil
	})
	return t, rowsOfFile, err
}

// listFiles also returns the folder that the files share, with its last slash.
func listFiles(folderOrPattern string) (paths []string, folder string, err error) {
	info, statErr := os.Stat(folderOrPattern)
	isFolder := statErr == nil && info.IsDir()
	above, below, isDeep := strings.Cut(folderOrPattern, "**/")
	switch {
	case isFolder:
		paths, err = walkFolder(folderOrPattern, nil)
		paths = slices.DeleteFunc(paths, func(path string) bool { _, known := formatOfExtension[extensionOf(path)]; return !known })
		folder = strings.TrimSuffix(filepath.Join(folderOrPattern, "name"), "name")
	case statErr == nil:
		paths = []string{folderOrPattern}
	case os.IsPermission(statErr):
		err = statErr
	case isDeep:
		paths, err = matchDeep(above, below)
	default:
		if paths, err = filepath.Glob(folderOrPattern); err != nil {
			err = fmt.Errorf("%s: %w", folderOrPattern, err)
		}
		paths = slices.DeleteFunc(paths, func(path string) bool { return isHidden(filepath.Base(path)) })
	}
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s is neither a folder with .csv, .tsv, .xlsx, .json, .parquet, .npy, .npz or .mat files nor a pattern that matches a file", folderOrPattern)
	}
	if err != nil || isFolder {
		return paths, folder, err
	}
	folder, _ = filepath.Split(paths[0])
	for _, path := range paths {
		for !strings.HasPrefix(path, folder) {
			folder, _ = filepath.Split(folder[:len(folder)-1])
		}
	}
	return paths, folder, nil
}

// isHidden also covers what macOS leaves in a zip, and Excel beside an open workbook.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || name == "__MACOSX"
}

// walkFolder lists files at any depth. It follows links, except back to a folder that it is in.
func walkFolder(folder string, above []fs.FileInfo) (paths []string, err error) {
	info, err := os.Stat(folder)
	if err != nil || slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return nil, err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		path, isFolder := filepath.Join(folder, entry.Name()), entry.IsDir()
		if entry.Type() == fs.ModeSymlink {
			target, err := os.Stat(path)
			isFolder = err == nil && target.IsDir()
		}
		switch {
		case isHidden(entry.Name()):
		case isFolder:
			inside, err := walkFolder(path, append(above, info))
			if err != nil {
				return nil, err
			}
			paths = append(paths, inside...)
		default:
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// matchDeep finds the files of a pattern that has "**/" between above and below.
func matchDeep(above, below string) (paths []string, err error) {
	folders, err := filepath.Glob(filepath.Clean(above))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", above, err)
	}
	for _, folder := range folders {
		inside, err := walkFolder(folder, nil)
		if err != nil {
			return nil, err
		}
		for _, path := range inside {
			parts := strings.Split(path, "/")
			tail := strings.Join(parts[max(0, len(parts)-1-strings.Count(below, "/")):], "/")
			if matches, err := filepath.Match(below, tail); err != nil {
				return nil, fmt.Errorf("%s: %w", below, err)
			} else if matches {
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}
