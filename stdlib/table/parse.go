package table

import (
	"errors"
	"math"
	"slices"
)

// batchCells is how many fields are found before they are stored, a column at a time.
const batchCells = 1 << 16

// parse stores at most that many rows of a chunk.
func (s *sheet) parse(f *layout, c *chunk, most int) {
	c.outcome = outcome{stopLine: c.line}
	if most == 0 {
		return
	}
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	in := scanner{separator: f.separator}
	in.text, c.err = f.read(c.from, c.to, &w.buffer)
	width, regular := len(f.columns), f.isPlain()
	if regular {
		w.landmarks.find(in.text, f.separator)
	}
	w.cells = slices.Grow(w.cells[:0], min(batchCells, len(in.text))+width)
	for c.err == nil && !in.done() && c.rows < most {
		cells, rows, unusual := w.cells[:0], 0, 0
		for ; len(cells) < batchCells && !in.done() && c.rows+rows < most; unusual++ {
			if regular && unusual <= 8+rows/2 { // where most rows are unusual, trying is a waste
				end := min(cap(cells), (min(most, c.lines)-c.rows)*width)
				if filled := in.scanRows(cells[len(cells):end], width, &w.landmarks); filled > 0 {
					cells, rows = cells[:len(cells)+filled], rows+filled/width
					continue
				}
			}
			start, first := in.at, len(cells)
			cells, c.err = in.scan(cells)
			if c.err == nil && in.isBlank(cells[first:]) {
				cells = cells[:first]
				continue
			}
			if c.err == nil && (!regular || len(cells)-first != width) {
				c.err = f.checkRow(&in, cells[first:], s.ragged || f.cutShort && c.from+in.at == f.end)
				cells = append(cells, make([]span, max(0, first+width-len(cells)))...)[:first+width]
			}
			if c.err == nil && c.rows+rows == c.lines {
				c.err = errors.New("the file changed while it was being read")
			}
			if c.err != nil {
				c.stop, c.stopLine = c.from+start, c.line+countLineEnds(in.text[:start])
				break
			}
			rows++
		}
		w.cells = cells
		s.store(f, c, batch{in.text, cells, width, c.slot + c.rows, rows}, w)
		c.rows += rows
	}
}

// A batch is the fields of some rows, one row after another.
type batch struct {
	text              string
	cells             []span
	width, slot, rows int
}

func (b *batch) cell(row, column int) string {
	f := b.cells[row*b.width+column]
	return b.text[f.from:f.to]
}

func (s *sheet) store(f *layout, c *chunk, b batch, w *workspace) {
	for i, column := range f.columns {
		switch {
		case column == nil:
		case column.numbers == nil:
			column.storeWords(&b, i, w)
		case !s.storeNumbers(column, &b, i, &c.marks):
			c.notNumeric = append(c.notNumeric, column)
		}
	}
	for _, column := range f.lacking {
		if column.numbers == nil {
			fill(column.codes[b.slot:][:b.rows], absent)
		} else {
			fill(column.numbers[b.slot:][:b.rows], math.NaN())
		}
	}
}

// storeNumbers reports whether all cells fit a column of numbers.
func (s *sheet) storeNumbers(c *rawColumn, b *batch, column int, marks *decimalMarks) bool {
	numbers := c.numbers[b.slot:][:b.rows]
	// A form is settled if its mark is known to be the decimal one.
	settled := [forms]bool{whole: true, withPoint: marks.point.certain && s.decimal != ',', withComma: marks.comma.certain && s.decimal != '.'}
	for row := 0; row < len(numbers); row++ {
		if s.missing == nil {
			var mark byte
			if settled[withPoint] {
				mark = '.'
			} else if settled[withComma] {
				mark = ','
			}
			if row = b.plainRun(numbers, row, column, mark); row == len(numbers) {
				break
			}
		}
		cell := b.cell(row, column)
		value, ok := plainNumber(cell)
		if !ok || !settled[value.form] || s.missing != nil && slices.Contains(s.missing, cell) {
			if value = s.classify(cell); value.form == word {
				cell = tidy(cell)
				value = s.classify(cell)
			}
			if !value.form.fitsNumbers() {
				return false
			}
			if !settled[value.form] && marks.see(value.form, place{c, b.slot + row, cell}) {
				settled[value.form] = s.decimal == 0 || value.form == formWith(s.decimal)
			}
		}
		numbers[row] = value.number
	}
	return true
}

func (c *rawColumn) storeWords(b *batch, column int, w *workspace) {
	const few = 256
	codes := c.codes[b.slot:][:b.rows]
	share := func(words []string, codes []int32) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.addWords(words, codes)
		c.varied.Store(c.words.size() > 4*few)
	}
	if b.rows < few || c.varied.Load() {
		w.words = slices.Grow(w.words[:0], b.rows)[:b.rows]
		for row := range w.words {
			w.words[row] = b.cell(row, column)
		}
		share(w.words, codes)
	} else {
		w.words = w.short.list(w.words[:0], b, column, codes)
		w.codes = slices.Grow(w.codes[:0], len(w.words))[:len(w.words)]
		w.local.reset()
		w.local.add(w.words, w.codes)
		shared := make([]int32, w.local.size())
		share(w.local.words(), shared)
		gatherInto(w.codes, shared, w.codes, absent)
		gatherInto(codes, w.codes, codes, absent)
	}
	clear(w.words) // they would keep the file's text alive
}
