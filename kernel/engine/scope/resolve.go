package scope

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// A resolver pins down the names that Go's own rules do not settle: packages that need no import,
// ctx and must, and names that hide others. It works from the errors of a check, so a name that
// already means something in Go keeps that meaning.
type resolver struct {
	*Checked
	part *part
	// kept holds the places where a name was found to mean what a shadow hides.
	kept map[token.Position]bool
}

func (r *resolver) renames() []source.Rename {
	var renames []source.Rename
	ast.PreorderStack(r.part.node, nil, func(node ast.Node, stack []ast.Node) bool {
		if name, ok := node.(*ast.Ident); ok {
			to := r.pastEmbedded(name, stack)
			if to == "" && r.part.fresh {
				to = r.resolve(name, stack)
			} else if to == "" {
				to = r.laterShadow(name, stack)
			}
			if to != "" && to != name.Name {
				renames = append(renames, source.Rename{Ident: name, To: to})
			}
		}
		return true
	})
	return renames
}

func (r *resolver) failsWith(at ast.Node, words string) bool {
	return slices.ContainsFunc(r.part.errors, func(err types.Error) bool {
		return err.Pos == at.Pos() && strings.Contains(err.Msg, words)
	})
}

func (r *resolver) resolve(name *ast.Ident, stack []ast.Node) string {
	selector, _ := stack[len(stack)-1].(*ast.SelectorExpr)
	if selector != nil && selector.Sel == name {
		return r.mustVariant(selector, stack[len(stack)-2])
	}
	undefined := r.Info.Uses[name] == nil && (r.failsWith(name, "undefined: "+name.Name) || r.failsWith(name, " array length"))
	if selector != nil && r.meansPackage(name, selector, undefined) {
		return source.Alias(r.catalog.packageNamed(r.world, source.StripSuffixes(name.Name)))
	}
	if to := r.throughShadow(name, stack, undefined); to != "" || !undefined {
		return to
	}
	for _, key := range slices.Sorted(maps.Keys(r.world.Imports)) {
		if path := r.world.Imports[key]; key == "."+path && r.catalog.exports(path, name.Name) {
			return source.Alias(path) + "." + name.Name
		}
	}
	switch name.Name {
	case "ctx":
		return ContextFunc + "()"
	case "must":
		return source.Alias(BridgePath) + ".Must1"
	}
	return ""
}

// meansPackage also lets `fig := fig.Of(t)` be run again, when the variable has no Of.
func (r *resolver) meansPackage(name *ast.Ident, selector *ast.SelectorExpr, undefined bool) bool {
	path := r.catalog.packageNamed(r.world, source.StripSuffixes(name.Name))
	if path == "" || undefined {
		return path != ""
	}
	return (r.failsWith(selector.Sel, " undefined") || r.failsWith(selector.Sel, " is not a type")) &&
		r.catalog.exports(path, selector.Sel.Name)
}

// mustVariant picks the function that must stands for by the number of its arguments.
func (r *resolver) mustVariant(selector *ast.SelectorExpr, parent ast.Node) string {
	call, ok := parent.(*ast.CallExpr)
	if pkg, _ := selector.X.(*ast.Ident); !ok || call.Fun != selector || pkg == nil || pkg.Name != source.Alias(BridgePath) ||
		!strings.HasPrefix(selector.Sel.Name, "Must") {
		return ""
	}
	count := len(call.Args)
	if count == 1 {
		switch t := r.Info.TypeOf(call.Args[0]).(type) {
		case *types.Tuple:
			count = t.Len()
		case nil:
			return ""
		default:
			if !types.AssignableTo(t, types.Universe.Lookup("error").Type()) {
				return ""
			}
		}
	}
	return fmt.Sprint("Must", min(max(count-1, 0), 3))
}

// throughShadow decides between a name and the later declaration that hides it. After
// `max := 5` or `trial := trial{}`, max(a, b) is still a call and trial{} still a literal.
func (r *resolver) throughShadow(name *ast.Ident, stack []ast.Node, undefined bool) string {
	place := r.Fset.Position(name.Pos())
	place.Offset = 0
	if hidden, ok := strings.CutSuffix(name.Name, source.Shadow); ok {
		if r.failsWith(name, " is not a type") && !r.kept[place] {
			r.kept[place] = true
			return hidden
		}
		return ""
	}
	used := r.Info.Uses[name]
	if r.kept[place] || !undefined && (used == nil || used.Parent() != types.Universe && !r.Global(used)) {
		return ""
	}
	_, shadow := r.runScope.LookupParent(name.Name+source.Shadow, name.Pos())
	if shadow == nil || shadow.Parent() == r.runScope && !r.part.local {
		shadow = r.Package.Scope().Lookup(name.Name + source.Shadow)
	}
	switch shadow.(type) {
	case nil:
		return ""
	case *types.Var, *types.Const:
		if callsValue(name, stack, shadow) || r.outOfReach(name.Name) {
			return ""
		}
		if _, isType := used.(*types.TypeName); isType && slices.ContainsFunc(stack, isField) {
			return ""
		}
	}
	return shadow.Name()
}

// outOfReach reports whether Go's own scopes settle that a declaration does not see the variable
// which hides a name: all three are in one cell, or it is a literal in that variable's definition.
func (r *resolver) outOfReach(hidden string) bool {
	decl, shadow := r.part.decl, hidden+source.Shadow
	if decl == nil || !r.world.declares(hidden) {
		return false
	}
	file, hiddenDecl := r.world.shadowCells[shadow], r.world.Decls[hidden]
	return decl.Position.Filename == file && (hiddenDecl == nil || hiddenDecl.Position.Filename == file) ||
		len(decl.Names) == 1 && r.world.owners[decl.Names[0]] == shadow
}

// callsValue reports whether name is called although the variable that hides it cannot be.
func callsValue(name *ast.Ident, stack []ast.Node, shadow types.Object) bool {
	_, callable := shadow.Type().Underlying().(*types.Signature)
	call, ok := stack[len(stack)-1].(*ast.CallExpr)
	return ok && call.Fun == name && !callable
}

// laterShadow lets an earlier function see the variable that has since been given the name of a
// function or constant, and see those again when the variable has gone.
func (r *resolver) laterShadow(name *ast.Ident, stack []ast.Node) string {
	if hidden, ok := strings.CutSuffix(name.Name, source.Shadow); ok && r.world.Decls[hidden] != nil && r.failsWith(name, "undefined: ") {
		return hidden
	}
	function, ok := r.part.node.(*ast.FuncDecl)
	if !ok || r.part.resists || name.Pos() < function.Body.Pos() || !r.Global(r.Info.Uses[name]) || !r.world.followsShadow(name.Name+source.Shadow) {
		return ""
	}
	shadow := r.Package.Scope().Lookup(name.Name + source.Shadow)
	if shadow == nil || callsValue(name, stack, shadow) || r.outOfReach(name.Name) {
		return ""
	}
	r.part.follows = true
	return shadow.Name()
}

func isField(node ast.Node) bool {
	_, ok := node.(*ast.Field)
	return ok
}

// pastEmbedded finds an embedded field that the checker knows by another name: its type has since
// been redefined, or hides a predeclared one.
func (r *resolver) pastEmbedded(name *ast.Ident, stack []ast.Node) string {
	if r.failsWith(name, "unknown field") && r.world.is(name.Name+source.Shadow, source.Type) {
		return name.Name + source.Shadow
	}
	selector, ok := stack[len(stack)-1].(*ast.SelectorExpr)
	if !ok || selector.Sel != name || !r.failsWith(name, " undefined") || r.Info.TypeOf(selector.X) == nil {
		return ""
	}
	for key, f := range r.world.families {
		if source.StripSuffixes(f.name) == name.Name {
			if field, _, _ := types.LookupFieldOrMethod(r.Info.TypeOf(selector.X), true, r.Package, r.world.plain(f.name+key)); field != nil {
				return field.Name()
			}
		}
	}
	return ""
}
