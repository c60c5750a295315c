package scope

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// RunFunc is the name of the function in which a cell's statements are checked.
const RunFunc = source.Mark + "run"

// Checked is the result of one run of the type checker.
type Checked struct {
	*source.Parsed
	Info    *types.Info
	Package *types.Package
	// Decls are the declarations that were checked in full.
	Decls []Declared
	// Statements are the cell's, in its order.
	Statements []ast.Stmt
	// Unused holds the variables and labels that the compiler would reject as unused.
	Unused map[token.Pos]bool

	catalog  *Catalog
	world    *World
	current  map[string]string
	runScope *types.Scope
	// suggestions counts the errors for which a likelier name has been sought.
	suggestions int
}

// Declared is a declaration with its syntax.
type Declared struct {
	*source.Decl
	Node ast.Decl
}

// A part is one declaration or statement in a check.
type part struct {
	text      string
	decl      *source.Decl // nil for statements, variables and past families
	statement bool
	local     bool // the statement is inside RunFunc
	own       bool // the declaration comes from the cell
	fresh     bool // its names are yet to be resolved
	// follows says that it has been made to use a variable that hides a function or constant, and
	// resists that it did not compile so.
	follows, resists bool
	body             bool // a function's body is checked too

	start, end int
	node       ast.Node
	errors     []types.Error
}

// stored returns a part's declaration without the names of past families, since the values that
// they were found for may be replaced.
func (p *part) stored() *source.Decl {
	if text := source.KeyPattern.ReplaceAllString(p.decl.Text, ""); text != p.decl.Text {
		return mustDecl(text)
	}
	return p.decl
}

// check type-checks parts, with what they need of w, rewriting them until their names resolve.
func (c *Catalog) check(w *World, parts []*part) (*Checked, error) {
	kept := map[token.Position]bool{}
	for {
		checked, err := c.checkOnce(w, parts)
		if err != nil {
			return nil, err
		}
		settled := true
		for _, p := range parts {
			if renames := (&resolver{checked, p, kept}).renames(); len(renames) > 0 {
				p.text, settled = checked.Renamed(p.start, p.end, renames), false
				if p.decl != nil && p.fresh {
					p.decl = mustDecl(p.text)
				}
			}
		}
		for _, p := range parts {
			if settled && p.follows && len(p.errors) > 0 {
				p.text, p.follows, p.resists, settled = p.decl.Text, false, true, false
			}
		}
		if settled {
			return checked, nil
		}
	}
}

func (c *Catalog) checkOnce(w *World, given []*part) (*Checked, error) {
	parts := append(w.support(given), given...)
	parsed, err := paste(parts)
	if err != nil {
		return nil, err
	}
	checked := &Checked{
		Parsed: parsed, Package: types.NewPackage("main", "cell"), Unused: map[token.Pos]bool{},
		catalog: c, world: w, current: maps.Clone(w.current),
		Info: &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
			Selections: map[*ast.SelectorExpr]*types.Selection{}, Instances: map[*ast.Ident]types.Instance{},
		},
	}
	if err := checked.predeclare(); err != nil {
		return nil, err
	}
	for _, p := range parts {
		p.errors = nil
		switch function, _ := p.node.(*ast.FuncDecl); {
		case p.statement:
			checked.Statements = append(checked.Statements, asStatement(p.node))
		case p.body:
			checked.Decls = append(checked.Decls, Declared{p.decl, p.node.(ast.Decl)})
		case function != nil: // an endless loop is a valid body for any function
			at := function.Body.Pos()
			function.Body = &ast.BlockStmt{Lbrace: at, List: []ast.Stmt{&ast.ForStmt{For: at, Body: &ast.BlockStmt{Lbrace: at, Rbrace: at}}}, Rbrace: at}
		}
	}
	config := types.Config{Sizes: types.SizesFor("gc", runtime.GOARCH), Error: func(err error) {
		fault, _ := errors.AsType[types.Error](err)
		checked.note(fault, parts)
	}}
	_ = types.NewChecker(&config, parsed.Fset, checked.Package, checked.Info).Files([]*ast.File{parsed.File}) // all errors are noted
	checked.runScope = checked.Package.Scope().Lookup(RunFunc).(*types.Func).Scope()
	return checked, nil
}

func asStatement(node ast.Node) ast.Stmt {
	if decl, ok := node.(ast.Decl); ok {
		return &ast.DeclStmt{Decl: decl}
	}
	return node.(ast.Stmt)
}

// support returns the declarations of w that the given parts need and do not make themselves.
func (w *World) support(given []*part) []*part {
	var wanted []string
	present := source.Set{}
	for _, p := range given {
		switch {
		case p.decl == nil:
			node := parseStatement(p.text)
			wanted = slices.AppendSeq(wanted, maps.Keys(source.Mentions(node)))
			for _, name := range source.DeclaredNames(node) {
				present[name.Name] = present[name.Name] || !p.local
			}
			continue
		case p.body:
			wanted = slices.AppendSeq(wanted, maps.Keys(p.decl.Mentions))
		}
		wanted = append(slices.AppendSeq(wanted, maps.Keys(p.decl.HeadMentions)), p.decl.Names...)
		for _, name := range p.decl.Names {
			present[name] = true
		}
	}
	methods := w.methods()
	needed := Reach(wanted, func(name string) []string {
		if strings.HasSuffix(name, source.Shadow) { // a use of it may turn out to mean what it hides
			return append(w.refersTo(name, false, methods), strings.TrimSuffix(name, source.Shadow))
		}
		if w.declares(name + source.Shadow) {
			return append(w.refersTo(name, false, methods), name+source.Shadow)
		}
		return w.refersTo(name, false, methods)
	})
	var parts []*part
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		switch decl := w.Decls[name]; {
		case present[name]:
		case decl != nil:
			parts = append(parts, &part{text: decl.Text, decl: decl})
			for _, name := range decl.Names {
				present[name] = true
			}
		case w.Variables[name] != "":
			parts = append(parts, &part{text: source.Nowhere + "var " + name + " " + w.plain(w.Variables[name])})
		case w.families[name] != nil:
			parts = append(parts, &part{text: source.Nowhere + w.plain(w.families[name].text)})
		}
	}
	return parts
}

func (w *World) declares(name string) bool { return w.Decls[name] != nil || w.Variables[name] != "" }

func parseStatement(text string) ast.Stmt {
	return mustParse(statementPrefix + text + "\n}").File.Decls[0].(*ast.FuncDecl).Body.List[0]
}

const statementPrefix = "func _() {"

// paste parses parts as one file, and tells each where it lies.
func paste(parts []*part) (*source.Parsed, error) {
	var text strings.Builder
	write := func(local bool) {
		for _, p := range parts {
			if p.local == local {
				p.start = len(source.Header) + text.Len()
				p.end = p.start + len(p.text)
				text.WriteString(p.text + ";\n")
			}
		}
	}
	write(false)
	text.WriteString("func " + RunFunc + "() {")
	write(true)
	parsed, err := source.Parse(text.String() + "}")
	if err != nil {
		return nil, err
	}
	nodes := map[int]ast.Node{}
	for _, decl := range parsed.File.Decls {
		nodes[parsed.Offset(decl.Pos())] = decl
	}
	for _, statement := range parsed.File.Decls[len(parsed.File.Decls)-1].(*ast.FuncDecl).Body.List {
		nodes[parsed.Offset(statement.Pos())] = statement
	}
	for _, p := range parts {
		p.node = nodes[p.start+strings.Index(p.text, "*/")+len("*/")]
	}
	return parsed, nil
}

// predeclare adds the packages, hidden types and ctx to which the text refers.
func (c *Checked) predeclare() error {
	scope := c.Package.Scope()
	for name := range source.Mentions(c.File) {
		if path, ok := source.PathOf(name); ok {
			pkg, err := c.catalog.Import(path)
			if err != nil {
				return err
			}
			scope.Insert(types.NewPkgName(token.NoPos, c.Package, name, pkg))
		}
	}
	for _, t := range c.catalog.hidden {
		scope.Insert(types.NewTypeName(token.NoPos, c.Package, c.catalog.hide(t), t))
	}
	if strings.Contains(c.Text, ContextFunc) {
		pkg, err := c.catalog.Import("context")
		if err != nil {
			return err
		}
		result := types.NewTuple(types.NewParam(token.NoPos, c.Package, "", pkg.Scope().Lookup("Context").Type()))
		scope.Insert(types.NewFunc(token.NoPos, c.Package, ContextFunc, types.NewSignatureType(nil, nil, nil, nil, result, false)))
	}
	return nil
}

// note gives an error to the part that it lies in, unless a notebook allows what it objects to.
func (c *Checked) note(err types.Error, parts []*part) {
	if strings.HasPrefix(err.Msg, "\t") { // the second place that an error cites
		return
	}
	if err.Soft && strings.Contains(err.Msg, "declared and not used") {
		c.Unused[err.Pos] = true
		return
	}
	if n := len(c.Statements); n > 0 && strings.HasSuffix(err.Msg, " is not used") {
		if last, ok := c.Statements[n-1].(*ast.ExprStmt); ok && last.Pos() <= err.Pos && err.Pos <= ast.Unparen(last.X).Pos() {
			return
		}
	}
	for _, p := range parts {
		if offset := c.Offset(err.Pos); p.start <= offset && offset <= p.end {
			p.errors = append(p.errors, err)
		}
	}
}

// faults returns the errors of parts, for the user to read.
func (c *Checked) faults(parts ...*part) source.Errors {
	var faults source.Errors
	for _, p := range parts {
		for _, err := range p.errors {
			faults = append(faults, c.withSuggestion(p.node, err))
		}
	}
	slices.SortStableFunc(faults, func(a, b source.Error) int { return a.Position.Line - b.Position.Line })
	return faults
}

// Fault returns an error at pos.
func (c *Checked) Fault(pos token.Pos, message string) source.Errors {
	return source.Errors{{Position: c.Fset.Position(pos), Message: c.catalog.Readable(message)}}
}

// Global reports whether object is declared at the top of a cell.
func (c *Checked) Global(object types.Object) bool {
	if object == nil || object.Pkg() != c.Package {
		return false
	}
	return object.Parent() == c.Package.Scope() || object.Parent() == c.runScope
}

// Variable returns the variable of the notebook that expr names, or nil.
func (c *Checked) Variable(expr ast.Expr) *types.Var {
	if name, ok := ast.Unparen(expr).(*ast.Ident); ok {
		if variable, ok := c.Info.ObjectOf(name).(*types.Var); ok && c.Global(variable) {
			return variable
		}
	}
	return nil
}

// Slot names the storage of a variable. It changes with the variable's type.
func (c *Checked) Slot(variable *types.Var) string {
	return SlotName(variable.Name(), c.TypeText(variable.Type()))
}

// SlotName names the storage of a variable or function with the given type.
func SlotName(name, typeText string) string { return name + " " + typeText }
