package scope

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/stdlib/symbols"
	"golang.org/x/tools/go/types/typeutil"
)

// A Choice is a name that could stand at some place.
type Choice struct {
	Name, Kind string
	// Object is nil for the notebook's names that the check did not need, and for packages.
	Object types.Object
}

// KindOf names what an object is, as users would.
func KindOf(object types.Object) string {
	switch object := object.(type) {
	case *types.Func:
		if object.Signature().Recv() != nil {
			return "method"
		}
		return "function"
	case *types.Builtin:
		return "function"
	case *types.TypeName:
		return "type"
	case *types.Const, *types.Nil:
		return "constant"
	case *types.Var:
		if object.IsField() {
			return "field"
		}
	}
	return "variable"
}

func choicesOf(objects []types.Object) (choices []Choice) {
	for _, object := range objects {
		choices = append(choices, Choice{object.Name(), KindOf(object), object})
	}
	return choices
}

// visible leaves one choice for each name that users can write, the first.
func visible(choices []Choice) (kept []Choice) {
	seen := source.Set{"_": true}
	for _, choice := range choices {
		choice.Name = source.StripSuffixes(choice.Name)
		if !seen[choice.Name] && !strings.ContainsAny(choice.Name, "."+source.Mark) {
			seen[choice.Name], kept = true, append(kept, choice)
		}
	}
	return kept
}

// Declared lists the variables, constants, types and functions of the notebook by name.
func (w *World) Declared() []Choice {
	var choices []Choice
	for name := range w.Variables {
		choices = append(choices, Choice{Name: name, Kind: "variable"})
	}
	for name, decl := range w.Decls {
		if !IsLiteral(name) {
			choices = append(choices, Choice{Name: name, Kind: [...]string{source.Func: "function", source.Type: "type", source.Const: "constant"}[decl.Kind]})
		}
	}
	// A name that hides another is the longer, and goes first.
	slices.SortFunc(choices, func(a, b Choice) int { return strings.Compare(b.Name, a.Name) })
	choices = visible(choices)
	slices.SortFunc(choices, func(a, b Choice) int { return strings.Compare(a.Name, b.Name) })
	return choices
}

// Choices returns what could stand in place of the site's name, the nearest scopes first.
func (s *Site) Choices() []Choice {
	parent := s.Stack[len(s.Stack)-1]
	if selector, ok := parent.(*ast.SelectorExpr); ok && selector.Sel == s.Name {
		return visible(choicesOf(s.selectable(selector.X)))
	}
	if pair, ok := parent.(*ast.KeyValueExpr); ok && pair.Key == s.Name {
		parent = s.Stack[len(s.Stack)-2]
	}
	var objects []types.Object
	if literal, ok := parent.(*ast.CompositeLit); ok && literal.Type != s.Name {
		objects = s.fields(s.Info.TypeOf(literal), false)
		if parent != s.Stack[len(s.Stack)-1] && objects != nil {
			return visible(choicesOf(objects))
		}
	}
	for scope := s.Package.Scope().Innermost(s.Name.Pos()); scope != nil && scope != types.Universe; scope = scope.Parent() {
		for _, name := range scope.Names() {
			if _, object := scope.LookupParent(name, s.Name.Pos()); object != nil && object.Pos() != s.Name.Pos() {
				objects = append(objects, object)
			}
		}
	}
	return visible(slices.Concat(choicesOf(objects), s.world.Declared(), s.predeclared()))
}

func (c *Checked) predeclared() []Choice {
	choices := []Choice{{Name: "ctx", Kind: "variable"}, {Name: "must", Kind: "function"}}
	for _, name := range types.Universe.Names() {
		choices = append(choices, choicesOf([]types.Object{types.Universe.Lookup(name)})...)
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(c.world.Imports)), slices.Sorted(maps.Keys(c.catalog.byName))) {
		if path, dotted := strings.CutPrefix(name, "."); dotted {
			pkg, _ := c.catalog.Import(path)
			choices = append(choices, choicesOf(Exports(pkg))...)
		} else if c.catalog.packageNamed(c.world, name) != "" {
			choices = append(choices, Choice{Name: name, Kind: "package"})
		}
	}
	return choices
}

// PackageCalled returns the package that a name stands for where nothing hides it, or nil.
func (c *Checked) PackageCalled(name string) *types.Package {
	path, aliased := source.PathOf(name)
	if !aliased {
		path = c.catalog.packageNamed(c.world, source.StripSuffixes(name))
	}
	if path == "" {
		return nil
	}
	pkg, _ := c.catalog.Import(path)
	return pkg
}

// Exports lists what a package, which may be nil, offers.
func Exports(pkg *types.Package) (objects []types.Object) {
	if pkg == nil {
		return nil
	}
	for _, name := range pkg.Scope().Names() {
		if token.IsExported(name) {
			objects = append(objects, pkg.Scope().Lookup(name))
		}
	}
	return objects
}

// selectable includes the members of a package that a variable hides, since those can be used.
func (c *Checked) selectable(operand ast.Expr) (objects []types.Object) {
	if t := c.Info.TypeOf(operand); t != nil {
		if objects = c.Methods(t); !c.Info.Types[operand].IsType() {
			objects = append(c.fields(t, true), objects...)
		}
	}
	if name, ok := operand.(*ast.Ident); ok {
		objects = append(objects, Exports(c.PackageCalled(name.Name))...)
	}
	return objects
}

func (c *Checked) accessible(member types.Object) bool {
	return member.Exported() || member.Pkg() == c.Package
}

// Methods lists those that cells can call on a variable of a type.
func (c *Checked) Methods(t types.Type) (methods []types.Object) {
	for _, method := range typeutil.IntuitiveMethodSet(t, nil) {
		if c.accessible(method.Obj()) {
			methods = append(methods, method.Obj())
		}
	}
	return methods
}

// fields lists those of a struct, or of a pointer to one, that cells can use.
func (c *Checked) fields(t types.Type, promoted bool) (fields []types.Object) {
	seen := map[types.Object]bool{}
	for queue := []types.Type{t}; len(queue) > 0 && queue[0] != nil; queue = queue[1:] {
		next := queue[0].Underlying()
		if pointer, ok := next.(*types.Pointer); ok {
			next = pointer.Elem().Underlying()
		}
		structure, ok := next.(*types.Struct)
		if !ok {
			continue
		}
		for field := range structure.Fields() {
			if found, _, _ := types.LookupFieldOrMethod(t, true, c.Package, field.Name()); found == field && c.accessible(field) {
				fields = append(fields, field)
			}
			if promoted && field.Embedded() && !seen[field.Origin()] {
				seen[field.Origin()], queue = true, append(queue, field.Type())
			}
		}
	}
	return fields
}

var (
	unknownName = regexp.MustCompile(`^undefined: | undefined \(|^unknown field |^name \S+ not exported`)
	// The checker's own hint knows only of slips in case.
	caseHint = regexp.MustCompile(`, but does have (field |method )?[\pL\d_]+| \(but have [\pL\d_]+\)`)
)

// withSuggestion returns an error in node, with the name that a misspelt one probably stands for.
func (c *Checked) withSuggestion(node ast.Node, err types.Error) source.Error {
	fault := c.Fault(err.Pos, err.Msg)[0]
	if !unknownName.MatchString(err.Msg) || strings.Contains(fault.Message, "; ") || c.suggestions == maxSuggestions {
		return fault
	}
	c.suggestions++
	site := c.site(node, func(name *ast.Ident) bool { return name.Pos() == err.Pos })
	if site == nil {
		return fault
	}
	if nearest, probable := site.meant(); probable {
		fault.Message = caseHint.ReplaceAllString(fault.Message, "") + "; did you mean " + nearest + "?"
	}
	return fault
}

// meant returns the name that was probably meant in place of the site's unknown one.
func (s *Site) meant() (nearest string, probable bool) {
	written, beforeDot := source.StripSuffixes(s.Name.Name), false
	switch parent := s.Stack[len(s.Stack)-1].(type) {
	case *ast.SelectorExpr:
		beforeDot = parent.X == s.Name
	case *ast.CallExpr:
		for _, object := range Exports(s.PackageCalled("math")) {
			if _, callable := object.(*types.Func); callable && parent.Fun == s.Name && strings.EqualFold(object.Name(), written) {
				return "math." + object.Name(), true
			}
		}
	}
	var known []string
	for _, choice := range s.Choices() {
		if choice.Kind != "package" || beforeDot {
			known = append(known, choice.Name)
		}
	}
	return symbols.Nearest(written, known)
}

// maxSuggestions keeps a cell with thousands of errors quick. Few more than these are shown.
const maxSuggestions = 20
