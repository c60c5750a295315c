package export

import (
	"iter"
	"strings"
)

// A block is a cell in main, or a part of one. If it has an opening, it is a function of its own.
type block struct {
	opening, closing string
	outer            *block
	lines            []*line
	// ahead holds the variables that are declared before it, since they outlive their own block.
	ahead []*variable
}

// A line is a statement, or an inner block.
type line struct {
	note
	in *block
	// text is all of it, or the values of its binding.
	text    string
	binding *binding
	inner   *block
	// late gives the text of a line that depends on later cells, and mentions no variable.
	late func() string
}

func (b *block) add(l *line) { l.in, b.lines = b, append(b.lines, l) }

func (b *block) say(text string) {
	if text != "" {
		b.add(&line{text: strings.TrimSuffix(text, "\n")})
	}
}

func (b *block) nest(opening, closing string) *block {
	inner := &block{opening: opening, closing: closing, outer: b}
	b.add(&line{inner: inner})
	return inner
}

// scope returns the function that the block's variables belong to; nil is main.
func (b *block) scope() *block {
	for b != nil && b.opening == "" {
		b = b.outer
	}
	return b
}

// within reports whether the block sees the variables of a scope.
func (b *block) within(scope *block) bool {
	for b != nil && b != scope {
		b = b.outer
	}
	return b == scope
}

func (b *block) cell() *block {
	for b.outer != nil {
		b = b.outer
	}
	return b
}

// linesOf yields the statements of blocks in order.
func linesOf(blocks ...*block) iter.Seq[*line] {
	return func(yield func(*line) bool) {
		for _, b := range blocks {
			for _, l := range b.lines {
				if l.inner == nil {
					if !yield(l) {
						return
					}
					continue
				}
				for inner := range linesOf(l.inner) {
					if !yield(inner) {
						return
					}
				}
			}
		}
	}
}

func (x *exporter) write(b *block) string {
	var text strings.Builder
	for _, v := range b.ahead {
		text.WriteString(x.declaration(v) + "\n")
	}
	if b.opening != "" {
		text.WriteString(b.opening + "\n")
	}
	for _, l := range b.lines {
		statement := l.text
		switch {
		case l.inner != nil:
			statement = strings.TrimSuffix(x.write(l.inner), "\n")
		case l.binding != nil:
			statement = x.bind(l)
		case l.late != nil:
			statement = l.late()
		}
		if text.WriteString(l.above); statement+l.beside != "" {
			text.WriteString(statement + l.beside + "\n")
		}
	}
	if b.closing != "" {
		text.WriteString(b.closing + "\n")
	}
	return text.String()
}
