package table

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// A sheet holds the cells of one or more files before the kinds of their columns are known.
type sheet struct {
	readSettings
	files   []sourceFile
	origins []origin // of each row
	columns []*rawColumn
	byName  map[string]*rawColumn
}

type sourceFile struct {
	path      string
	separator rune
}

type origin struct{ file, line int32 }

// A rawColumn keeps its cells end to end, which spares the garbage collector a string for each.
type rawColumn struct {
	name string
	text strings.Builder
	ends []int
}

func (c *rawColumn) add(cell string) {
	c.text.WriteString(cell)
	c.ends = append(c.ends, c.text.Len())
}

func (c *rawColumn) cell(row int) string {
	start := 0
	if row > 0 {
		start = c.ends[row-1]
	}
	return c.text.String()[start:c.ends[row]]
}

func (c *rawColumn) padTo(rows int) {
	for len(c.ends) < rows {
		c.add("")
	}
}

// add appends the rows of a file.
func (s *sheet) add(path, text string) error {
	layout, err := findLayout(text, s.readSettings)
	if err != nil {
		return err
	}
	columns, err := s.columnsFor(layout.names)
	if err != nil {
		return err
	}
	s.files = append(s.files, sourceFile{path, layout.separator})
	first := len(s.origins)
	for s.rows < 0 || len(s.origins)-first < s.rows {
		row, err := layout.rest.next()
		if errors.Is(err, io.EOF) {
			return s.checkForTotals(columns, first)
		} else if err != nil {
			return err
		}
		if err := s.addRow(row, columns); err != nil {
			return err
		}
	}
	return nil
}

// columnsFor returns the column for each heading, and nil where there is no heading.
func (s *sheet) columnsFor(names []string) ([]*rawColumn, error) {
	columns := make([]*rawColumn, len(names))
	for i, name := range names {
		if name == "" {
			continue
		}
		if slices.Contains(names[:i], name) {
			return nil, fmt.Errorf("two columns are named %q; rename one, or give table.Skip(n) if the header is below line n", spell.Clip(name))
		}
		if s.byName[name] == nil {
			s.byName[name] = &rawColumn{name: name}
			s.columns = append(s.columns, s.byName[name])
		}
		columns[i] = s.byName[name]
		columns[i].padTo(len(s.origins))
	}
	return columns, nil
}

func (s *sheet) addRow(row record, columns []*rawColumn) error {
	if len(row.fields) < len(columns) {
		return fmt.Errorf("line %d, which starts with %q, has %d fields and the header has %d; complete or delete the line, or give table.Rows(n) to stop before it",
			row.line, spell.Clip(row.fields[0]), len(row.fields), len(columns))
	}
	if len(s.origins) == MaxRows {
		return fmt.Errorf("a table holds at most %d rows", MaxRows)
	}
	for i, cell := range row.fields {
		if i < len(columns) && columns[i] != nil {
			columns[i].add(cell)
		} else if cell != "" {
			return fmt.Errorf("line %d has %q in field %d, which has no heading; name that column, put quotes around a value that holds the separator, or give table.Skip(n) if the header is below line n",
				row.line, spell.Clip(cell), i+1)
		}
	}
	s.origins = append(s.origins, origin{int32(len(s.files) - 1), int32(row.line)})
	return nil
}

var totalsLabel = regexp.MustCompile(`(?i)^((grand )?totals?|sum):?$`)

// checkForTotals refuses a last row that seems to sum the others, and would pass for an observation.
func (s *sheet) checkForTotals(columns []*rawColumn, first int) error {
	last := len(s.origins) - 1
	for _, c := range columns {
		if c == nil || last <= first || !totalsLabel.MatchString(c.cell(last)) {
			continue
		}
		earlier := first
		for c.cell(earlier) != c.cell(last) {
			earlier++
		}
		if earlier == last {
			return fmt.Errorf("line %d says %q, as a row of totals would; give table.Rows(%d) to leave it out, or table.Rows(%d) to keep it",
				s.origins[last].line, c.cell(last), last-first, last-first+1)
		}
	}
	return nil
}

// A place is a cell of a sheet. The zero place is none.
type place struct {
	column *rawColumn
	row    int
}

func (p place) exists() bool { return p.column != nil }

// note remembers the first of the places that it is given.
func (p *place) note(other place) {
	if !p.exists() {
		*p = other
	}
}

func (s *sheet) fileOf(p place) sourceFile { return s.files[s.origins[p.row].file] }

func (s *sheet) errorAt(p place, problem string) error {
	return fmt.Errorf("table: %s: line %d: %q in column %q %s, or give table.AsText(%[4]q)",
		s.fileOf(p).path, s.origins[p.row].line, spell.Clip(p.column.cell(p.row)), p.column.name, problem)
}
