package export

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// A note is the comments and empty lines above a statement or declaration, and the comment beside it.
type note struct{ above, beside string }

// A layout hands out the comments of a cell, which splitting it has dropped, from top to bottom.
type layout struct {
	code     string
	starts   []int // of the lines
	comments []source.Token
	// start and end bound the stretch of Go that is being read.
	start, end int
}

func newLayout(code string) *layout {
	page := &layout{code: code}
	offset := 0
	for text := range strings.SplitSeq(code, "\n") {
		page.starts, offset = append(page.starts, offset), offset+len(text)+1
	}
	for word := range source.Tokens([]byte(code), 0) {
		if word.Kind == token.COMMENT {
			page.comments = append(page.comments, word)
		}
	}
	return page
}

func (p *layout) until(end int) *layout {
	p.start, p.end = p.end, end
	return p
}

// lineOf counts from 1.
func (p *layout) lineOf(offset int) int {
	line, _ := slices.BinarySearch(p.starts, offset+1)
	return line
}

// gap keeps an empty line before what begins a line at offset.
func (p *layout) gap(offset int) string {
	line := p.lineOf(offset)
	if line > 1 && p.starts[line-1]-p.starts[line-2] == 1 && strings.TrimSpace(p.code[p.starts[line-1]:offset]) == "" {
		return "\n"
	}
	return ""
}

func (p *layout) commentsBefore(offset int) (text string) {
	for ; len(p.comments) > 0 && p.comments[0].Start < offset; p.comments = p.comments[1:] {
		text += p.gap(p.comments[0].Start) + "\t" + p.comments[0].Text + "\n"
	}
	return text
}

// A span is where a statement or declaration was written.
type span struct {
	node       ast.Node
	start, end int
	lastLine   int
}

func (p *layout) spanOf(checked *scope.Checked, node ast.Node) span {
	written := node
	if statement, ok := node.(*ast.DeclStmt); ok {
		written = statement.Decl
	}
	if group, ok := written.(*ast.GenDecl); ok && group.Tok != token.CONST { // it may have been one of many
		written = group.Specs[0]
	}
	offset := func(at token.Position) int {
		return min(p.starts[min(at.Line, len(p.starts))-1]+at.Column-1, len(p.code))
	}
	first, last := checked.Fset.Position(written.Pos()), checked.Fset.Position(written.End())
	if written != node { // back to its keyword, if that is on the line
		first.Column = 1
	}
	// Names have grown in the check, so only the line of the end is sure.
	return span{node, offset(first), min(offset(last), source.LineEnd(p.code, offset(token.Position{Line: last.Line, Column: 1}))), last.Line}
}

// annotate gives the comments of a stretch of Go to what it declares and does.
func (p *layout) annotate(change *scope.Change, file string) map[ast.Node]note {
	var spans []span
	if change.Bodies != nil {
		for _, decl := range change.Bodies.Decls {
			if decl.Position.Filename != file || slices.ContainsFunc(decl.Names, scope.IsLiteral) {
				continue
			}
			if s := p.spanOf(change.Bodies, decl.Node); p.start < s.end && s.start < p.end {
				spans = append(spans, s)
			}
		}
	}
	if change.Run != nil {
		for _, statement := range change.Run.Statements {
			spans = append(spans, p.spanOf(change.Run, statement))
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	notes := map[ast.Node]note{}
	for i, s := range spans {
		n := note{above: p.commentsBefore(s.start) + p.gap(s.start)}
		for ; len(p.comments) > 0 && p.lineOf(p.comments[0].Start) <= s.lastLine; p.comments = p.comments[1:] {
			next := p.comments[0]
			if p.lineOf(next.Start) < s.lastLine || next.Start < s.end && !strings.HasPrefix(next.Text, "//") {
				continue // it is inside, and so was kept
			}
			if i+1 < len(spans) && spans[i+1].start < next.Start && spans[i+1].lastLine >= s.lastLine {
				break
			}
			n.beside += " " + next.Text
		}
		notes[s.node] = n
	}
	return notes
}
