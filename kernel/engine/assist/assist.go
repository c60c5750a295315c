// Package assist answers an editor's questions about a cell that is being written: what could
// come next, and what a name means. It runs none of the user's code, and reads none of their values.
package assist

import (
	"go/token"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/kernel/magic"
	"github.com/sheen-lab/sheen/kernel/manual"
)

// A Notebook is what is known of the cells that have run. It serves one goroutine at a time.
type Notebook struct {
	Catalog *scope.Catalog
	World   *scope.World
	Columns Columns
	// Code returns the cell that has a file name.
	Code func(file string) string
	// Origin returns where a variable of an earlier cell was declared.
	Origin func(variable string) token.Position
	// Manual returns what is written about a package, which may be nothing.
	Manual func(path string) manual.Package
	// Lab returns the path and the folder of the user's own module, or "".
	Lab func() (path, dir string)
}

// Known tells Go's ! from the shell's.
func (n Notebook) Known(name string, boolean bool) bool {
	if text := n.Catalog.TypeOf(n.World, name); text != "" {
		_, declared := n.World.Decls[text] // perhaps as a kind of bool
		return !boolean || text == "bool" || declared
	}
	decl := n.World.Decls[name]
	return decl != nil && (!boolean || decl.Kind == source.Const) || !boolean && n.World.Imports[name] != ""
}

// hole stands for a name that has yet to be typed.
const hole = "_ǁ_"

// A question is about one place in a cell.
type question struct {
	Notebook
	// code is the cell's Go, with what the question is about if that is in a line of help.
	code   string
	offset int
	// special is the step that holds the place, if that is not in Go.
	special *magic.Step
	cursor  source.Cursor
	// mended is the code that was last checked.
	mended string
}

func (n Notebook) ask(code string, offset int) *question {
	q := &question{Notebook: n, offset: min(max(offset, 0), len(code))}
	steps := magic.Split(code, n.Known)
	q.code = magic.GoOnly(code, steps)
	for _, step := range magic.Leaves(steps) {
		switch {
		case step.Name == magic.Go || q.offset < step.Start || q.offset > step.End:
		case step.Name == magic.Help && !strings.HasPrefix(step.Text, "%") && q.offset >= step.TextStart:
			q.code = q.code[:step.TextStart] + step.Text + q.code[step.TextStart+len(step.Text):]
			q.offset = min(q.offset, step.TextStart+len(step.Text))
		default:
			q.special = &step
		}
	}
	q.cursor = source.CursorAt(q.code, q.offset)
	return q
}

// site checks the code with name in place of the token at the cursor, and returns that, or nil.
func (q *question) site(name string) *scope.Site {
	start := q.cursor.Start
	if len(q.code) > source.MaxSize {
		return nil
	}
	if q.mended = source.Mend(q.code[:start]+name+q.code[q.cursor.End:], start, start+len(name)); q.mended == "" {
		return nil
	}
	cell, err := source.Split(q.mended)
	if err != nil {
		return nil
	}
	return q.Catalog.SiteAt(q.World, cell, source.PositionOf(q.mended, start))
}
