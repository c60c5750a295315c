package export

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/stdlib/symbols"
)

// A copier copies checked code, with placeholders for its names, and with what the kernel adds.
type copier struct {
	*scope.Checked
	x *exporter
	// change is nil for declarations.
	change  *scope.Change
	defined map[*types.Var]*variable
	facts   *facts
	edits   []edit
}

// An edit replaces the text between two offsets.
type edit struct {
	from, to int
	text     string
}

// edited returns text[from:to] with those of the edits that lie in it.
func edited(text string, from, to int, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	var result strings.Builder
	for _, e := range edits {
		if from <= e.from && e.to <= to {
			result.WriteString(text[from:e.from] + e.text)
			from = e.to
		}
	}
	return result.String() + text[from:to]
}

func (x *exporter) newCopier(checked *scope.Checked, change *scope.Change) *copier {
	return &copier{Checked: checked, x: x, change: change, defined: map[*types.Var]*variable{}, facts: newFacts()}
}

func (c *copier) replace(node ast.Node, text string) {
	c.edits = append(c.edits, edit{c.Offset(node.Pos()), c.Offset(node.End()), text})
}

func (c *copier) surround(node ast.Node, before, after string) {
	from, to := c.Offset(node.Pos()), c.Offset(node.End())
	c.edits = append(c.edits, edit{from, from, before}, edit{to, to, after})
}

// between returns a part of what was last read.
func (c *copier) between(from, to token.Pos) string {
	return edited(c.Text, c.Offset(from), c.Offset(to), c.edits)
}

func (c *copier) whole(node ast.Node) string {
	return c.Directive(node.Pos()) + c.between(node.Pos(), node.End())
}

// read finds the edits that a statement or declaration needs.
func (c *copier) read(root ast.Node) {
	c.edits = nil
	ast.PreorderStack(root, nil, func(node ast.Node, stack []ast.Node) bool {
		c.observe(node, stack)
		switch node := node.(type) {
		case *ast.Ident:
			if to := c.meaning(node, stack); to != "" {
				c.replace(node, to)
			}
		case *ast.ExprStmt:
			c.expression(node, stack)
		case *ast.CallExpr:
			return c.call(node)
		case *ast.SelectorExpr:
			if function, ok := c.Info.Uses[node.Sel].(*types.Func); ok && function.Pkg() != nil && function.Pkg().Path() == scope.BridgePath {
				c.replace(node, c.x.must(function.Signature().Results().Len()))
				return false
			}
		case *ast.FuncLit:
			if c.change != nil && c.change.Literals[node] != "" {
				lifted := c.x.functions[c.change.Literals[node]]
				c.facts.calls[lifted] = true
				c.replace(node, lifted.name.String())
				return false
			}
		}
		return true
	})
}

// call reports whether what is inside the call has yet to be read.
func (c *copier) call(call *ast.CallExpr) bool {
	function := c.Callee(call)
	if function == nil {
		return true
	}
	switch selector, _ := call.Fun.(*ast.SelectorExpr); function.FullName() {
	case "main." + scope.ContextFunc:
		c.replace(call, c.x.helper("ctx"))
		return false
	case "(*" + displayPath + ".Handle).Update":
		if selector != nil && c.Info.Types[selector.X].IsValue() && types.Identical(c.Info.TypeOf(selector.X), function.Signature().Recv().Type()) {
			c.facts.updates = true
			c.surround(selector.X, c.x.helper("update")+"(", "")
			c.edits = append(c.edits, edit{c.Offset(selector.X.End()), c.Offset(call.Lparen) + 1, ", "})
		}
	case "image.Decode", "image.DecodeConfig": // the kernel has every format linked in
		for _, format := range []string{"gif", "jpeg", "png"} {
			c.x.effects["image/"+format] = true
		}
	}
	return true
}

// meaning returns the placeholder for an identifier, or "" if it stays as it is.
func (c *copier) meaning(ident *ast.Ident, stack []ast.Node) string {
	object := cmp.Or(c.Info.Uses[ident], c.Info.Defs[ident])
	if object == nil || object.Pkg() != c.Package || ident.Name == "_" {
		return ""
	}
	late := c.change == nil || slices.ContainsFunc(stack, scope.IsFunction)
	switch object := object.(type) {
	case *types.PkgName:
		return c.x.pkg(object.Imported().Path())
	case *types.Func:
		return c.function(object, ident, stack)
	case *types.Var:
		if owner := typeNameOf(object.Type()); object.Embedded() && owner != nil && c.Global(owner) {
			return c.x.familyOf(c.Checked, owner).name.String()
		} else if c.Global(object) {
			return c.variable(object, late, c.addressed(ident, stack))
		}
	case *types.TypeName:
		if c.Global(object) {
			return c.x.familyOf(c.Checked, object).name.String()
		}
	case *types.Const:
		if c.Global(object) {
			return c.x.constant(c.Checked, object).String()
		}
	}
	return ""
}

// expression shows the cell's last value, and stops the program at an error that would be dropped.
func (c *copier) expression(statement *ast.ExprStmt, stack []ast.Node) {
	shown, results := 0, len(c.Results(statement.X))
	if c.change != nil {
		shown = c.change.Shown(statement)
	}
	before, after := "", ""
	if shown > 0 {
		before, after = c.x.helper("show")+"(", ")"
		for _, t := range c.Results(statement.X)[:shown] {
			c.facts.sights = append(c.facts.sights, sight{contents: c.contentsOf(t), fields: true, at: c.Fset.Position(statement.Pos())})
		}
	}
	call, isCall := ast.Unparen(statement.X).(*ast.CallExpr)
	operation, _ := ast.Unparen(statement.X).(*ast.UnaryExpr)
	switch {
	case c.DropsError(statement):
		function := c.Callee(call)
		ours := function != nil && function.Pkg() != nil && symbols.Ours(function.Pkg().Path())
		if shown > 0 || ours || !slices.ContainsFunc(stack, scope.IsFunction) && !c.onlyPrints(call) {
			before, after = before+c.x.must(results-1)+"(", after+")"
		}
	case shown > 0 || len(stack) > 0 || results == 0 || operation != nil && operation.Op == token.ARROW:
	case !isCall || c.Info.Types[call.Fun].IsType() || !slices.Contains([]string{"", "copy", "recover"}, c.Builtin(call)):
		before = "_ = " // a semicolon has hidden it
	}
	c.surround(statement, before, after)
}

// onlyPrints reports whether a call writes to the terminal or to memory, where nobody checks for errors.
func (c *copier) onlyPrints(call *ast.CallExpr) bool {
	function := c.Callee(call)
	if function == nil {
		return false
	}
	inMemory := func(t types.Type) bool { return t.String() == "*strings.Builder" || t.String() == "*bytes.Buffer" }
	if receiver := function.Signature().Recv(); receiver != nil {
		return inMemory(receiver.Type()) && strings.HasPrefix(function.Name(), "Write") && function.Name() != "WriteTo"
	}
	if strings.HasPrefix(function.FullName(), "fmt.Fprint") {
		selector, ok := call.Args[0].(*ast.SelectorExpr)
		return inMemory(c.Info.TypeOf(call.Args[0])) || ok && c.Info.Uses[selector.Sel].Pkg().Path() == "os"
	}
	return strings.HasPrefix(function.FullName(), "fmt.Print")
}

// statement copies one of the cell's own.
func (c *copier) statement(statement ast.Stmt, n note) *line {
	c.read(statement)
	l := &line{note: n, text: c.whole(statement)}
	if !slices.ContainsFunc(source.DeclaredNames(statement), func(name *ast.Ident) bool { return c.Variable(name) != nil && name.Name != "_" }) {
		return l
	}
	start := statement.Pos()
	for labelled, ok := statement.(*ast.LabeledStmt); ok; labelled, ok = statement.(*ast.LabeledStmt) {
		statement = labelled.Stmt
	}
	l.binding = &binding{labels: c.Directive(start) + c.between(start, statement.Pos()), original: c.whole(statement)}
	var values []ast.Expr
	switch statement := statement.(type) {
	case *ast.AssignStmt:
		l.binding.short, values = true, statement.Rhs
	case *ast.DeclStmt:
		spec := statement.Decl.(*ast.GenDecl).Specs[0].(*ast.ValueSpec)
		if values = spec.Values; spec.Type != nil {
			l.binding.written = c.between(spec.Type.Pos(), spec.Type.End())
		}
	}
	if l.text = ""; len(values) > 0 {
		l.text = c.between(values[0].Pos(), values[len(values)-1].End())
	}
	for _, name := range source.DeclaredNames(statement) {
		v := c.defined[c.Variable(name)]
		made := v != nil && c.Info.Defs[name] != nil
		if l.binding.targets = append(l.binding.targets, target{v, made}); made {
			v.slot.variables = append(v.slot.variables, v)
		}
	}
	return l
}
