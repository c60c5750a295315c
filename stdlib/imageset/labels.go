package imageset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/unicode/norm"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// This file matches the rows of a user's table to the images of a folder.

const factorsCure = "\nimageset.FactorsFrom(path) names the table to use, with any options for reading it, and imageset.NoFactors() uses none"

func (o openSettings) factorsOf(f *folder, exported exportNote) (*table.Table, error) {
	if o.factors != nil && *o.factors == "" {
		return f.factors(), nil
	}
	index := indexNames(f.names)
	if o.factors != nil {
		file := *o.factors
		if inside := filepath.Join(f.dir, file); filepath.Base(file) == file && exists(inside) {
			file = inside
		}
		labels, err := f.readLabels(index, file, o.readOptions)
		if err != nil {
			return nil, err
		}
		factors, err := f.join(index, file, labels)
		if err == nil && factors == nil {
			err = fmt.Errorf("no column of %s names any of its images, such as %s", file, f.names[0])
		}
		return factors, err
	}
	if factors := exported.factorsOf(f); factors != nil {
		return factors, nil
	}
	factors, err := f.findFactors(index)
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, factorsCure)
	}
	return factors, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// findFactors uses factors.csv if there is one, and otherwise the one table that names images.
// Workbooks count only if no CSV file does, since one is often a copy of the other.
func (f *folder) findFactors(index nameIndex) (*table.Table, error) {
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
		return entry.IsDir() || isHidden(entry.Name()) || !endsIn(entry.Name(), ".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
	})
	if i := slices.IndexFunc(entries, func(entry os.DirEntry) bool { return strings.EqualFold(entry.Name(), exportTable) }); i >= 0 {
		entries = entries[i : i+1]
	}
	isWorkbook := func(name string) bool { return !endsIn(name, ".csv", ".tsv") }
	var texts, workbooks []string
	for _, entry := range entries {
		if isWorkbook(entry.Name()) {
			workbooks = append(workbooks, entry.Name())
		} else {
			texts = append(texts, entry.Name())
		}
	}
	factors, source, unused := f.factors(), "", ""
	for _, name := range slices.Concat(texts, workbooks) {
		if isWorkbook(name) && slices.Contains(texts, source) {
			break
		}
		file := filepath.Join(f.dir, name)
		labels, err := f.readLabels(index, file, nil)
		if err != nil && isWorkbook(name) { // it may have nothing to do with the images
			unused = err.Error() + factorsCure
			continue
		} else if err != nil {
			return nil, err
		}
		joined, err := f.join(index, file, labels)
		switch {
		case err != nil:
			return nil, err
		case joined == nil && strings.EqualFold(name, exportTable):
			return nil, fmt.Errorf("no column of %s names any of its images, such as %s", name, f.names[0])
		case joined != nil && source != "":
			return nil, fmt.Errorf("both %s and %s describe its images", source, name)
		case joined != nil:
			factors, source = joined, name
		default:
			unused = fmt.Sprintf("no column of %s names any image, such as %s", name, f.names[0])
		}
	}
	if source == "" && unused != "" {
		notify(fmt.Sprintf("the images of %s have no labels: %s", f.dir, unused))
	}
	return factors, nil
}

// A nameIndex maps each way of naming an image to its position, or to ambiguous.
type nameIndex map[string]int

const unmatched, ambiguous = -1, -2

// plain removes what differs between systems and typists: case, accents' coding and the kind of slash.
func plain(name string) string {
	return path.Clean(strings.ReplaceAll(strings.ToLower(norm.NFC.String(strings.TrimSpace(name))), `\`, "/"))
}

func (index nameIndex) add(form string, image int) {
	if earlier, seen := index[form]; seen && earlier != image {
		image = ambiguous
	}
	index[form] = image
}

func indexNames(names []string) nameIndex {
	index := nameIndex{}
	for i, name := range names {
		full := plain(name)
		for _, form := range []string{full, strings.TrimSuffix(full, path.Ext(full))} {
			for more := true; more; _, form, more = strings.Cut(form, "/") {
				index.add(form, i)
			}
		}
	}
	// A spreadsheet makes the name 007 the number 7.
	numbers := nameIndex{}
	for i, name := range names {
		if number, err := strconv.ParseUint(strings.TrimSuffix(path.Base(name), path.Ext(name)), 10, 64); err == nil {
			numbers.add(strconv.FormatUint(number, 10), i)
		}
	}
	maps.Copy(numbers, index)
	index = numbers
	for i, name := range names {
		index[name] = i // an exact path is never in doubt
	}
	return index
}

// find returns the image that a cell names, perhaps by a longer path from some other folder.
func (index nameIndex) find(cell string, names []string) int {
	if i, ok := index[cell]; ok {
		return i
	}
	form := plain(cell)
	if i, ok := index[form]; ok {
		return i
	}
	for more := isImageName(form); more; _, form, more = strings.Cut(form, "/") {
		if i, ok := index[form]; ok && i >= 0 && plain(names[i]) == form {
			return i
		}
	}
	return unmatched
}

// A match is a column taken as the names of images.
type match struct {
	column *table.Column
	images []int // for each row
	// rank orders the columns that could be the names: by whether they have files' endings, by the
	// number of images that they name, and by whether their heading says so.
	rank [3]int
}

func (f *folder) match(index nameIndex, c *table.Column) match {
	m := match{column: c, images: make([]int, c.Len())}
	switch {
	case c.Name() == fileColumn:
		m.rank[2] = 2
	case regexp.MustCompile(`(?i)file|path|name|image|img|picture|photo|stim|^id$`).MatchString(c.Name()):
		m.rank[2] = 1
	case c.Kind() != table.Text:
		return match{} // ratings from 1 to 5 do not name the files 1.png to 5.png
	}
	distinct := map[string]bool{}
	for row, cell := range c.Texts() {
		if m.images[row] = index.find(cell, f.names); m.images[row] != unmatched {
			distinct[cell] = true
			if isImageName(plain(cell)) {
				m.rank[0] = 1
			}
		}
	}
	m.rank[1] = len(distinct)
	return m
}

// readLabels reads a table that is not in UTF-8 in one of Excel's encodings, if that makes a file's
// name come out right.
func (f *folder) readLabels(index nameIndex, file string, options []table.ReadOption) (*table.Table, error) {
	labels, err := table.Read(file, options...)
	if err != nil {
		return nil, err
	}
	for _, c := range labels.Columns() {
		if c.Kind() != table.Text {
			continue
		}
		for _, cell := range c.Texts() {
			if utf8.ValidString(cell) || index.find(cell, f.names) != unmatched {
				continue
			}
			for _, name := range []string{"windows-1252", "macintosh"} {
				encoding, _ := htmlindex.Get(name) // both are known
				if decoded, err := encoding.NewDecoder().String(cell); err == nil && index.find(decoded, f.names) != unmatched {
					return table.Read(file, append(slices.Clip(options), table.Encoding(name))...)
				}
			}
		}
	}
	return labels, nil
}

// join returns the folder's factors with the columns of a table, or nil if it names no image.
func (f *folder) join(index nameIndex, file string, labels *table.Table) (*table.Table, error) {
	var matches []match
	for _, c := range labels.Columns() {
		if m := f.match(index, c); m.rank[1] > 0 {
			matches = append(matches, m)
		}
	}
	if len(matches) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(matches, func(a, b match) int { return slices.Compare(b.rank[:], a.rank[:]) })
	best := matches[0]
	if len(matches) > 1 && matches[1].rank == best.rank && !slices.Equal(matches[1].images, best.images) {
		return nil, fmt.Errorf("in %s both %q and %q name images", file, best.column.Name(), matches[1].column.Name())
	}
	if isImageName(best.column.Name()) {
		return nil, fmt.Errorf("%s needs a first row that names its columns", file)
	}
	rows, err := best.rows(f.names)
	if err != nil {
		return nil, fmt.Errorf("in %s, %w", file, err)
	}
	factors := f.factors()
	position := unusedName(labels, "row")
	labels = labels.Put(table.Range(position, labels.Len())).Drop(best.column.Name())
	labels = table.New(table.Numbers(position, rows...)).LeftJoin(labels, position).Drop(position)
	for _, own := range factors.Columns() {
		// An export's "image" is the index that the image had in its set, and must still join to it.
		kept := own.Name() == imageColumn && exists(filepath.Join(f.dir, exportNoteFile))
		if name := own.Name(); labels.Has(name) && !kept && !slices.Equal(labels.Col(name).Texts(), own.Texts()) {
			labels = labels.Rename(name, unusedName(labels, name))
		}
	}
	for _, c := range labels.Columns() {
		noteSpellings(file, c)
	}
	return factors.Put(labels.Columns()...), nil
}

// noteSpellings points out a label that was typed in two ways, which would make two classes.
func noteSpellings(file string, c *table.Column) {
	if c.Kind() != table.Text {
		return
	}
	levels, _ := c.Levels()
	if first, second, found := spell.Twins(levels); found {
		notify(fmt.Sprintf("%s has both %q and %q; if they are one label, use the set's Derive(%q, `lower(col(%[4]q))`)", file, first, second, c.Name()))
	}
}

// rows returns each image's row, or NaN. Images without a row, or rows without an image, may be
// meant; both together look like a misspelt name.
func (m match) rows(names []string) ([]float64, error) {
	rows, stray := slices.Repeat([]float64{math.NaN()}, len(names)), ""
	for row, image := range m.images {
		switch {
		case image == ambiguous:
			return nil, fmt.Errorf("%q could be several images; give each its subfolder and ending", m.column.Text(row))
		case image == unmatched:
			stray = cmp.Or(stray, m.column.Text(row))
		case !math.IsNaN(rows[image]):
			return nil, errors.New(names[image] + " has several rows, but an image's factors are one row")
		default:
			rows[image] = float64(row)
		}
	}
	if lacking := slices.IndexFunc(rows, math.IsNaN); lacking >= 0 && stray != "" {
		if !utf8.ValidString(stray) {
			return nil, fmt.Errorf("%q is not in UTF-8; save the table as CSV UTF-8, or give table.Encoding", stray)
		}
		return nil, fmt.Errorf("%q is not among the images, and %s has no row; correct the name, or remove or add a row", stray, names[lacking])
	}
	return rows, nil
}
