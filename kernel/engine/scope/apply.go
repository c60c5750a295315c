package scope

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"path"
	"slices"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// A Change is what a cell does to a world.
type Change struct {
	// World is the world in which the statements run. Unless Staged, it expects them all to succeed.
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
	// Staged says that World lacks some of the variables, since code that runs before their
	// statements needs what their names mean now. [Catalog.Advance] adds each when it exists.
	Staged bool

	declared *World         // with the cell's declarations, but not its variables
	resolved []*source.Decl // the cell's declarations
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
	change, err := c.apply(w, cell, nil)
	if err != nil {
		return nil, err
	}
	withheld := change.neededUnchanged()
	if len(withheld) == 0 {
		return change, nil
	}
	cell.Decls = change.resolved
	staged, err := c.apply(w, cell, withheld)
	if err == nil {
		staged.Notices = change.Notices
	}
	return staged, err
}

// apply withholds variables only from a cell that is known to be sound with them.
func (c *Catalog) apply(before *World, cell *source.Cell, withheld source.Set) (*Change, error) {
	w := before.clone()
	for _, imported := range cell.Imports {
		if err := c.addImport(w, imported); err != nil {
			return nil, err
		}
	}
	s := &settling{catalog: c, world: w, changed: source.Set{}, lenient: withheld != nil}
	if err := s.declare(cell); err != nil {
		return nil, err
	}
	statements, err := s.statementParts(cell.Statements)
	if err != nil {
		return nil, err
	}
	change := &Change{World: w, Quiet: cell.Quiet, Staged: withheld != nil, declared: w}
	if len(statements) > 0 {
		if change.Run, err = s.checkStatements(statements); err != nil {
			return nil, err
		}
		change.declared = w.clone()
		change.define(s, withheld)
		change.liftLiterals(s)
	}
	if change.Bodies, err = s.settle(true, nil); err != nil {
		return nil, err
	}
	maps.DeleteFunc(change.Literals, func(_ *ast.FuncLit, name string) bool { return w.Decls[name] == nil || w.Broken[name] != "" })
	change.Notices = s.notices
	for _, p := range s.fresh {
		change.resolved = append(change.resolved, p.stored())
	}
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
func (s *settling) declare(cell *source.Cell) error {
	for _, decl := range cell.Decls {
		decl = renameDeclared(decl, func(name string) string {
			if reserved(name) {
				return name + source.Shadow
			}
			return name
		})
		s.dropMethods(decl, cell.Replaces)
		for _, name := range decl.Names {
			if s.changed[name] {
				return redeclared(decl.Position, name)
			}
			s.changed[name] = true
			s.world.undeclare(name)
			if decl.Kind != source.Type {
				s.dropShadow(name)
			}
		}
		s.world.store(decl)
		s.fresh = append(s.fresh, &part{text: decl.Text, decl: decl, own: true, fresh: !s.lenient})
	}
	return nil
}

// dropShadow removes what hides a name, so that the name's new declaration is the one in force.
func (s *settling) dropShadow(name string) {
	if shadow := name + source.Shadow; s.world.declares(shadow) {
		s.changed[shadow] = true
		s.world.undeclare(shadow)
	}
}

// dropMethods removes what a declaration replaces under another name: a method declared through an
// alias, or the methods that have been deleted from the cell of their type.
func (s *settling) dropMethods(decl *source.Decl, replaces string) {
	if len(decl.Names) == 0 || decl.Kind != source.Type && decl.Kind != source.Method {
		return
	}
	for name, other := range s.world.Decls {
		if other.Kind != source.Method || s.changed[name] {
			continue
		}
		owner := s.world.ownerOf(other)
		if decl.Kind == source.Type && owner == decl.Names[0] && other.Position.Filename == replaces ||
			decl.Kind == source.Method && owner == s.world.ownerOf(decl) && path.Ext(name) == path.Ext(decl.Names[0]) {
			s.world.undeclare(name)
		}
	}
}

func redeclared(at token.Position, name string) error {
	return source.Errors{{Position: at, Message: source.StripSuffixes(name) + " is declared twice in this cell"}}
}

// statementParts prepares statements for the checker. A var declaration goes to package level,
// where it can be used above its own line, unless it leans on a short declaration, or the cell
// also uses what it replaces.
func (s *settling) statementParts(statements []string) ([]*part, error) {
	var parts []*part
	local, used, long := source.Set{}, source.Set{}, source.Set{}
	for _, text := range statements {
		parsed := mustParse(statementPrefix + text + "\n}")
		statement := parsed.File.Decls[0].(*ast.FuncDecl).Body.List[0]
		declared := source.DeclaredNames(statement)
		p := &part{statement: true, fresh: true, local: true}
		group, isVar := statement.(*ast.DeclStmt)
		if isVar {
			p.local = leansOn(group.Decl.(*ast.GenDecl).Specs[0].(*ast.ValueSpec), local) ||
				slices.ContainsFunc(declared, func(name *ast.Ident) bool { return used[name.Name] && s.world.declares(name.Name) })
		} else {
			maps.Copy(used, source.Mentions(statement))
		}
		var renames []source.Rename
		for _, name := range declared {
			// As in a program, the cell's functions go on seeing its var.
			apart := p.local && long[name.Name] && slices.ContainsFunc(s.fresh, func(p *part) bool { return p.decl.UsesOuter(name.Name) })
			long[name.Name] = !p.local && name.Name != "_"
			local[name.Name] = local[name.Name] || p.local && name.Name != "_"
			replaces := isVar && (s.changed[name.Name] || s.world.Variables[name.Name] != "")
			if replaces && !apart {
				s.dropShadow(name.Name)
			}
			if apart || !replaces && s.hides(name.Name) {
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
func (s *settling) hides(name string) bool {
	return reserved(name) || s.world.Decls[name] != nil || s.world.Variables[name+source.Shadow] != ""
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
