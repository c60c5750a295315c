package assist

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/kernel/magic"
	"github.com/sheen-lab/sheen/stdlib/symbols"
)

// Inspect returns help on the name at a byte offset in code, or "". Among the arguments of a call,
// that is on the function called, unless the cursor is on another function, a type or a package.
func (n Notebook) Inspect(code string, offset int, detail bool) string {
	q := n.ask(code, offset)
	if name := magicName.FindStringSubmatch(code[source.LineStart(code, q.offset):source.CursorAt(code, q.offset).End]); name != nil {
		if m, ok := magic.Find(strings.TrimLeft(name[1], "%")); ok {
			return m.String()
		}
	}
	if q.special != nil {
		if m, ok := magic.Find(q.special.Name); ok {
			return m.String()
		}
		return ""
	}
	if q.cursor.Kind == token.COMMENT {
		return ""
	}
	if help := q.atCursor(detail); help != "" || q.cursor.Start < q.cursor.End {
		return help
	}
	// Just after a call, a dot or a space, it is on what comes before.
	before := strings.TrimRight(q.code[:q.offset], " \t")
	if strings.HasSuffix(before, ")") || strings.HasSuffix(before, ".") {
		before = before[:len(before)-1]
	}
	q.offset, q.cursor = len(before), source.CursorAt(q.code, len(before))
	return q.atCursor(detail)
}

func (q *question) atCursor(detail bool) string {
	word := q.code[q.cursor.Start:q.cursor.End]
	if !token.IsIdentifier(word) {
		word = hole
	}
	site := q.site(word)
	if site == nil {
		return ""
	}
	own := q.describe(site, site.Name, detail)
	switch site.Info.ObjectOf(site.Name).(type) {
	case *types.Var, *types.Const, *types.Nil, nil:
		if call := enclosingCall(site); call != nil {
			return cmp.Or(q.describe(site, lastName(call.Fun), detail), own)
		}
	}
	return own
}

// Explain returns the help that a step of a cell asks for.
func (n Notebook) Explain(step magic.Step) (string, error) {
	if step.Text == "" {
		return magic.Summary(), nil
	}
	help := ""
	if !strings.Contains(step.Text, "/") {
		help = n.Inspect(step.Text, len(step.Text), step.Detail)
	}
	if m, ok := magic.Find(step.Text); ok && help == "" {
		help = m.String()
	}
	for _, path := range n.Catalog.Paths() { // also those that have to be imported
		if help == "" && strings.HasSuffix("/"+path, "/"+strings.Trim(step.Text, `"`)) {
			pkg, err := n.Catalog.Import(path)
			if err != nil {
				return "", err
			}
			help = n.packageHelp(pkg)
		}
	}
	if help != "" {
		return help, nil
	}
	word := step.Text[strings.LastIndexByte(step.Text, '.')+1:]
	var known []string
	for _, match := range n.Complete(step.Text, len(step.Text)-len(word)).Matches {
		known = append(known, match.Text)
	}
	if nearest, probable := symbols.Nearest(word, known); probable {
		return "", fmt.Errorf("there is no help on %s; did you mean %s?", step.Text, nearest)
	}
	return "", fmt.Errorf("there is no help on %s, which is not defined", step.Text)
}

// enclosingCall returns the innermost call that has the site's name among its arguments, unless
// that name is itself called.
func enclosingCall(site *scope.Site) *ast.CallExpr {
	for _, node := range slices.Backward(site.Stack) {
		switch node := node.(type) {
		case *ast.BlockStmt:
			return nil
		case *ast.CallExpr:
			if lastName(node.Fun) == site.Name {
				return nil
			} else if node.Lparen < site.Name.Pos() {
				return node
			}
		}
	}
	return nil
}

func lastName(expr ast.Expr) *ast.Ident {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		return expr
	case *ast.SelectorExpr:
		return expr.Sel
	case *ast.IndexExpr:
		return lastName(expr.X)
	case *ast.IndexListExpr:
		return lastName(expr.X)
	}
	return ast.NewIdent(hole)
}
