package scope

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// Definition returns the declaration of a type of the notebook, without its methods.
func (p Printer) Definition(spec *ast.TypeSpec) string {
	object := p.checked.Info.Defs[spec.Name].(*types.TypeName)
	text := "type " + p.name(object)
	if generic, ok := object.Type().(interface{ TypeParams() *types.TypeParamList }); ok {
		text += p.TypeParams(generic.TypeParams())
	}
	if spec.Assign.IsValid() {
		text += " ="
	}
	return text + " " + p.Type(p.checked.Info.TypeOf(spec.Type))
}

// Methods returns the methods declared on a type of the notebook, in order of name.
func Methods(object types.Object) []*types.Func {
	named, ok := object.Type().(*types.Named)
	if !ok {
		return nil
	}
	return slices.SortedFunc(named.Methods(), func(a, b *types.Func) int { return strings.Compare(a.Name(), b.Name()) })
}

// currentTypes returns the type declarations in the check, but for those of past families.
func (c *Checked) currentTypes(w *World) map[string]*ast.TypeSpec {
	specs := map[string]*ast.TypeSpec{}
	for _, decl := range c.File.Decls {
		if group, ok := decl.(*ast.GenDecl); ok && len(group.Specs) == 1 {
			if spec, ok := group.Specs[0].(*ast.TypeSpec); ok && w.is(spec.Name.Name, source.Type) && c.Info.TypeOf(spec.Type) != nil {
				specs[spec.Name.Name] = spec
			}
		}
	}
	return specs
}

// assignFamilies gives each type in the check the key of its definition, which covers the
// definitions of the types that it is made of. It reports whether any key has changed.
func (c *Checked) assignFamilies(w *World) (changed bool) {
	specs := c.currentTypes(w)
	definitions, parts := map[string]string{}, map[string][]string{}
	for name, spec := range specs {
		definitions[name] = Printer{c, func(object *types.TypeName) string {
			parts[name] = append(parts[name], object.Name())
			return object.Name()
		}}.Definition(spec)
	}
	for name := range specs {
		closure := []string{name}
		for _, part := range slices.Sorted(maps.Keys(Reach(closure, func(name string) []string { return parts[name] }))) {
			closure = append(closure, definitions[part])
		}
		key := source.Key(closure...)
		changed = changed || w.current[name] != key
		w.current[name], c.current[name] = key, key
	}
	printer := c.Printer(nil)
	for name, spec := range specs {
		text := printer.Definition(spec)
		for _, method := range Methods(c.Info.Defs[spec.Name]) {
			signature := method.Signature()
			text += "\nfunc (" + printer.Type(signature.Recv().Type()) + ") " + method.Name() + printer.Signature(signature, false) + " { for {} }"
		}
		w.families[w.current[name]] = &family{name, text}
	}
	return changed
}
