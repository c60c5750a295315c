package scope

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// A Change is what a cell does to a world.
type Change struct {
	// World is the world in which the statements run. It expects them all to succeed.
	World *World
	// Bodies holds the declarations to compile again; it is nil if there are none.
	Bodies *Checked
	// Run holds the statements; it is nil if there are none.
	Run *Checked
	// Defines are the variables that the statements make, in order.
	Defines []Define
	// Literals names the function literals that are compiled as declarations.
	Literals map[*ast.FuncLit]string
	// Quiet hides the value of the last expression.
	Quiet bool
	// Notices tell of earlier declarations that the change has broken.
	Notices source.Errors
	// Rest, if not nil, is the remainder of the cell, to be applied after this part has run.
	Rest *source.Cell

	declared *World // with the cell's declarations, but not its variables
}

// A Define is a variable that a statement makes.
type Define struct {
	Variable  *types.Var
	Type      string
	Statement int
}

// Apply checks a cell against w, which it leaves as it is. The faults of a cell are of type
// source.Errors.
func (c *Catalog) Apply(w *World, cell *source.Cell) (*Change, error) {
	cell = withEntryCalls(cell)
	change, err := c.apply(w, cell, false)
	if err != nil {
		return nil, err
	}
	last := change.breakPoint()
	if last < 0 {
		return change, nil
	}
	first, err := c.apply(w, &source.Cell{Imports: cell.Imports, Decls: cell.Decls, Statements: cell.Statements[:last+1]}, true)
	if err != nil { // the first part leans on a var further down
		return change, nil
	}
	first.Rest = &source.Cell{Statements: cell.Statements[last+1:], Quiet: cell.Quiet}
	return first, nil
}

// apply is partial if the cell is the first part of one that is known to be sound. The variables
// whose type it changes then keep their old type until it has run.
func (c *Catalog) apply(before *World, cell *source.Cell, partial bool) (*Change, error) {
	w := before.clone()
	for _, imported := range cell.Imports {
		if err := c.addImport(w, imported); err != nil {
			return nil, err
		}
	}
	s := &settling{catalog: c, world: w, changed: source.Set{}, lenient: partial}
	if err := s.declare(cell.Decls); err != nil {
		return nil, err
	}
	statements, err := s.statementParts(cell.Statements)
	if err != nil {
		return nil, err
	}
	change := &Change{World: w, Quiet: cell.Quiet, declared: w}
	if len(statements) > 0 {
		if change.Run, err = s.checkStatements(statements); err != nil {
			return nil, err
		}
		change.declared = w.clone()
		change.define(s, partial)
		change.liftLiterals(s)
	}
	if change.Bodies, err = s.settle(true, nil); err != nil {
		return nil, err
	}
	maps.DeleteFunc(change.Literals, func(_ *ast.FuncLit, name string) bool { return w.Decls[name] == nil || w.Broken[name] != "" })
	change.Notices = s.notices
	return change, nil
}

func (s *settling) checkStatements(statements []*part) (*Checked, error) {
	global := slices.DeleteFunc(slices.Clone(statements), func(p *part) bool { return p.local })
	if _, err := s.settle(false, global); err != nil {
		return nil, err
	}
	checked, err := s.catalog.check(s.world, statements)
	if err != nil {
		return nil, err
	}
	if faults := checked.faults(statements...); faults != nil {
		return nil, faults
	}
	return checked, nil
}

// reserved reports whether a declaration of name would disturb code that is already stored.
func reserved(name string) bool { return name == "init" || types.Universe.Lookup(name) != nil }

// declare puts the cell's declarations in place of any with the same names.
func (s *settling) declare(decls []*source.Decl) error {
	for _, decl := range decls {
		decl = renameDeclared(decl, func(name string) string {
			if reserved(name) {
				return name + source.Shadow
			}
			return name
		})
		for _, name := range decl.Names {
			if s.changed[name] {
				return redeclared(decl.Position, name)
			}
			s.changed[name] = true
			s.world.undeclare(name)
			if decl.Kind != source.Type && s.world.declares(name+source.Shadow) {
				s.changed[name+source.Shadow] = true
				s.world.undeclare(name + source.Shadow)
			}
		}
		s.world.store(decl)
		s.fresh = append(s.fresh, &part{text: decl.Text, decl: decl, fresh: true})
	}
	return nil
}

func redeclared(at token.Position, name string) error {
	return source.Errors{{Position: at, Message: source.StripSuffixes(name) + " is declared twice in this cell"}}
}

// statementParts prepares statements for the checker. A var declaration goes to package level,
// where it can be used above its own line, unless it leans on a short declaration or on the
// variable that it replaces.
func (s *settling) statementParts(statements []string) ([]*part, error) {
	var parts []*part
	local := source.Set{}
	for _, text := range statements {
		parsed := mustParse(statementPrefix + text + "\n}")
		statement := parsed.File.Decls[0].(*ast.FuncDecl).Body.List[0]
		declared := source.DeclaredNames(statement)
		p := &part{statement: true, fresh: true, local: true}
		if group, ok := statement.(*ast.DeclStmt); ok {
			p.local = leansOn(group.Decl.(*ast.GenDecl).Specs[0].(*ast.ValueSpec), local)
		}
		var renames []source.Rename
		for _, name := range declared {
			local[name.Name] = local[name.Name] || p.local && name.Name != "_"
			if s.hides(name.Name, statement) {
				renames = append(renames, source.Rename{Ident: name, To: name.Name + source.Shadow})
			} else if s.changed[name.Name] && s.world.Decls[name.Name] != nil {
				return nil, redeclared(parsed.Fset.Position(name.Pos()), name.Name)
			}
		}
		start := len(source.Header + statementPrefix)
		p.text = parsed.Renamed(start, start+len(text), renames)
		parts = append(parts, p)
	}
	return parts, nil
}

func leansOn(spec *ast.ValueSpec, local source.Set) bool {
	for name := range source.Mentions(spec) {
		if local[name] {
			return true
		}
	}
	leans := false
	ast.Inspect(&ast.ValueSpec{Type: spec.Type, Values: spec.Values}, func(node ast.Node) bool {
		if used, ok := node.(*ast.Ident); ok {
			leans = leans || slices.ContainsFunc(spec.Names, func(name *ast.Ident) bool { return name.Name == used.Name })
		}
		_, literal := node.(*ast.FuncLit)
		return !literal
	})
	return leans
}

// hides reports whether a new variable leaves in place what its name means now, as it would in
// main: `mean := mean(xs)` must not take the function from those that call it.
func (s *settling) hides(name string, statement ast.Stmt) bool {
	decl := s.world.Decls[name]
	if decl == nil {
		return reserved(name)
	}
	_, short := statement.(*ast.AssignStmt)
	switch {
	case s.changed[name]:
		return short
	case decl.Kind == source.Func:
		return short && !slices.ContainsFunc(statement.(*ast.AssignStmt).Rhs, isLiteral)
	case decl.Kind == source.Const:
		return slices.ContainsFunc(slices.Collect(maps.Values(s.world.Decls)), func(other *source.Decl) bool {
			return other != decl && other.HeadMentions[name]
		})
	}
	return true
}

func isLiteral(expr ast.Expr) bool {
	_, ok := expr.(*ast.FuncLit)
	return ok
}

// withEntryCalls makes a pasted program run: init functions, and main if there is nothing else.
func withEntryCalls(cell *source.Cell) *source.Cell {
	result := *cell
	result.Decls = nil
	first := slices.IndexFunc(cell.Statements, func(text string) bool {
		_, declares := parseStatement(text).(*ast.DeclStmt)
		return !declares
	})
	var inits, mains []string
	for _, decl := range cell.Decls {
		switch {
		case decl.Kind == source.Func && slices.Contains(decl.Names, "init"):
			parsed := mustParse(decl.Text)
			function := parsed.File.Decls[0].(*ast.FuncDecl)
			inits = append(inits, parsed.Directive(function.Pos())+"func"+parsed.Directive(function.Name.End())+
				parsed.Between(function.Name.End(), function.End())+"()")
			continue
		case decl.Kind == source.Func && slices.Contains(decl.Names, "main") && first < 0:
			mains = []string{source.Directive(decl.Position) + "main()"}
		}
		result.Decls = append(result.Decls, decl)
	}
	if first < 0 {
		first = len(cell.Statements)
	}
	result.Statements = slices.Concat(cell.Statements[:first], inits, mains, cell.Statements[first:])
	return &result
}
