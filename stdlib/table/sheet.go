package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// A sheet gathers the cells of one or more files. Their chunks are parsed side by side, straight
// into the columns, on the guess that each starts outside quotes; a wrong guess is mended afterwards.
type sheet struct {
	readSettings
	files   []*layout
	columns []*rawColumn
	slots   int // no fewer than the rows
	marks   decimalMarks
}

// A rawColumn holds numbers if its first rows do. Otherwise it holds its fields in a dictionary,
// so that its kind is decided by looking at each distinct one once.
type rawColumn struct {
	heading
	numbers []float64
	codes   []int32

	mutex   sync.Mutex
	words   dictionary
	offered int         // how many words the dictionary has been given, new or not
	filter  wordFilter  // nil unless nearly all are new
	varied  atomic.Bool // it has too many words for a chunk to gain by listing its own first
}

func (c *rawColumn) isNumeric() bool { return c.heading.numbers && !c.others && !c.text }

// An outcome is what parsing a chunk found.
type outcome struct {
	rows           int
	marks          decimalMarks
	notNumeric     []*rawColumn
	err            error
	stop, stopLine int // where the record starts that err is about
}

// matchColumns gives the files' headings their columns, by name.
func (s *sheet) matchColumns() error {
	byName, size := map[string]*rawColumn{}, 0
	for _, f := range s.files {
		f.columns = mapSlice(f.headings, func(h heading) *rawColumn {
			c := byName[h.name]
			if c == nil && h.name != "" {
				c = &rawColumn{heading: h}
				byName[h.name], s.columns = c, append(s.columns, c)
			} else if c != nil {
				c.heading = heading{h.name, c.heading.numbers || h.numbers, c.others || h.others, c.text || h.text}
			}
			return c
		})
		for i := range f.chunks {
			f.chunks[i].slot = s.slots
			s.slots += f.chunks[i].lines
		}
		size += f.end - f.start
	}
	const sparseCells = 1 << 28 // more cells than bytes take short rows, or files with different columns
	if s.slots > MaxRows || s.slots*len(s.columns) > max(size, sparseCells) {
		return fmt.Errorf("%s: %d lines of %d columns are too many; the limits are %d rows, and %d cells if most are empty",
			s.files[0].name, s.slots, len(s.columns), MaxRows, sparseCells)
	}
	for _, f := range s.files {
		own := map[*rawColumn]bool{}
		for _, c := range f.columns {
			own[c] = true
		}
		f.lacking = slices.DeleteFunc(slices.Clone(s.columns), func(c *rawColumn) bool { return own[c] })
	}
	for _, name := range s.text {
		if byName[name] == nil {
			names := mapSlice(s.columns, func(c *rawColumn) string { return c.name })
			return fmt.Errorf("%s has no column %q%s", s.files[0].name, name, spell.Suggest(name, names))
		}
		byName[name].text = true
	}
	return nil
}

// load fills the columns, a second time if one turns out to hold more than numbers.
func (s *sheet) load() error {
	for _, c := range s.columns {
		if c.isNumeric() {
			c.numbers = allocate[float64](s.slots)
		} else {
			c.numbers, c.codes = nil, allocate[int32](s.slots)
		}
	}
	if s.rows < 0 {
		ctx := context.Background()
		// Faults stay with their chunks, since a chunk may have started in the wrong place.
		_ = parallel.For(ctx, len(s.files), func(i int) error {
			f := s.files[i]
			return parallel.For(ctx, len(f.chunks), func(j int) error {
				s.parse(f, &f.chunks[j], MaxRows)
				return nil
			})
		})
	}
	for _, f := range s.files {
		if err := s.settle(f); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	if slices.ContainsFunc(s.columns, func(c *rawColumn) bool { return c.numbers != nil && !c.isNumeric() }) {
		return s.load()
	}
	s.closeGaps()
	return nil
}

// settle goes through a file's chunks in order, and parses again any that started inside quotes.
func (s *sheet) settle(f *layout) error {
	f.rows = 0
	moved := false
	for i := range f.chunks {
		c := &f.chunks[i]
		if s.rows >= 0 {
			s.parse(f, c, s.rows-f.rows)
		} else if moved {
			s.parse(f, c, MaxRows)
		}
		if moved = errors.Is(c.err, errOpenQuote) && i+1 < len(f.chunks) && c.to-c.stop < maxRecordSize; moved {
			c.to, f.chunks[i+1].from, f.chunks[i+1].line = c.stop, c.stop, c.stopLine
		} else if c.err != nil {
			return fmt.Errorf("line %d: %w", c.stopLine, c.err)
		}
		for _, column := range c.notNumeric {
			column.others = true
		}
		f.rows += c.rows
	}
	return nil
}

// closeGaps moves rows up into the slots of lines that were no rows.
func (s *sheet) closeGaps() {
	var chunks []*chunk
	rows := 0
	for _, f := range s.files {
		for i := range f.chunks {
			c := &f.chunks[i]
			s.marks.merge(c.marks, rows-c.slot)
			chunks, rows = append(chunks, c), rows+c.rows
		}
	}
	eachOf(s.columns, func(_ int, c *rawColumn) {
		if c.isNumeric() {
			c.numbers = withoutGaps(c.numbers, chunks)
		} else {
			c.codes = withoutGaps(c.codes, chunks)
		}
	})
}

func withoutGaps[T any](slots []T, chunks []*chunk) []T {
	rows := 0
	for _, c := range chunks {
		if c.slot != rows {
			copy(slots[rows:], slots[c.slot:][:c.rows])
		}
		rows += c.rows
	}
	if rows < len(slots)/4 {
		return slices.Clone(slots[:rows])
	}
	return slots[:rows:rows]
}

// locate returns the file and line of a row, for a message.
func (s *sheet) locate(row int) string {
	for _, f := range s.files {
		for _, c := range f.chunks {
			if row >= c.rows {
				row -= c.rows
				continue
			}
			text, _ := f.read(c.from, c.to, new([]byte))
			if records, _ := (scanner{text: text, separator: f.separator}).records(row + 1); row < len(records) {
				return fmt.Sprintf("%s: line %d", f.name, c.line+records[row].line)
			}
			return f.name
		}
	}
	return s.files[0].name
}

func (s *sheet) fileOf(row int) *layout {
	i := 0
	for ; row >= s.files[i].rows; i++ {
		row -= s.files[i].rows
	}
	return s.files[i]
}
