package page

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// formulas shows the LaTeX between dollar signs as code. Markdown would otherwise take its
// asterisks and backslashes for its own, and so change its meaning.
type formulas struct{}

func (formulas) Trigger() []byte { return []byte{'$'} }

func (formulas) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, _ := block.PeekLine()
	fence := []byte("$")
	display := bytes.HasPrefix(line, []byte("$$"))
	if display {
		fence = []byte("$$")
	}
	block.Advance(len(fence)) // goldmark goes back if this returns nil
	formula := ast.NewCodeSpan()
	for {
		line, segment := block.PeekLine()
		end := bytes.Index(line, fence)
		if line == nil || !display && !closes(line, end) {
			return nil
		}
		if end >= 0 {
			formula.AppendChild(formula, ast.NewRawTextSegment(segment.WithStop(segment.Start+end)))
			block.Advance(end + len(fence))
			return formula
		}
		formula.AppendChild(formula, ast.NewRawTextSegment(segment))
		block.AdvanceLine()
	}
}

// closes applies pandoc's rule, by which the second sign in "$5 or $6" ends no formula.
func closes(line []byte, sign int) bool {
	return sign > 0 && line[sign-1] != ' ' && (sign+1 == len(line) || !util.IsNumeric(line[sign+1]))
}
