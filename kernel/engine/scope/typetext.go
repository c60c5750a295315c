package scope

import (
	"fmt"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// TypeText writes a type so that it means the same in any later cell: packages by their aliases,
// and the notebook's types with the keys of their families.
func (c *Checked) TypeText(t types.Type) string { return c.Printer(nil).Type(t) }

// A Printer writes types as TypeText does.
type Printer struct {
	checked *Checked
	name    func(*types.TypeName) string
}

// Printer returns a printer that asks local for the names of types declared inside functions,
// and of type parameters. It may be nil.
func (c *Checked) Printer(local func(*types.TypeName) string) Printer {
	return Printer{c, func(object *types.TypeName) string {
		switch {
		case c.Global(object):
			return object.Name() + c.current[object.Name()]
		case local != nil:
			return local(object)
		}
		return object.Name()
	}}
}

// KeyOf returns the key of the family of a type that a cell declared, and whether the type's name
// still stands for that family.
func (c *Checked) KeyOf(object *types.TypeName) (key string, current bool) {
	if key, ok := c.current[object.Name()]; ok {
		return key, true
	}
	return source.KeyPattern.FindString(object.Name()), false
}

// Name returns the name of a type that a cell declared.
func (p Printer) Name(object *types.TypeName) string { return p.name(object) }

// Type returns the text of t.
func (p Printer) Type(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		if t.Kind() == types.UnsafePointer {
			return source.Alias("unsafe") + ".Pointer"
		}
		return types.Typ[types.Default(t).(*types.Basic).Kind()].Name()
	case *types.Pointer:
		return "*" + p.Type(t.Elem())
	case *types.Slice:
		return "[]" + p.Type(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), p.Type(t.Elem()))
	case *types.Map:
		return "map[" + p.Type(t.Key()) + "]" + p.Type(t.Elem())
	case *types.Chan:
		return [...]string{types.SendRecv: "chan", types.SendOnly: "chan<-", types.RecvOnly: "<-chan"}[t.Dir()] + " (" + p.Type(t.Elem()) + ")"
	case *types.Signature:
		return "func" + p.Signature(t, false)
	case *types.Struct:
		return p.structure(t)
	case *types.Interface:
		return p.iface(t)
	case *types.Union:
		var terms []string
		for term := range t.Terms() {
			terms = append(terms, map[bool]string{true: "~"}[term.Tilde()]+p.Type(term.Type()))
		}
		return strings.Join(terms, " | ")
	case *types.TypeParam:
		return p.name(t.Obj())
	case *types.Named:
		return p.named(t, t.Obj(), t.TypeArgs())
	}
	panic(fmt.Sprintf("cannot write the type %v", t))
}

func (p Printer) named(t types.Type, object *types.TypeName, arguments *types.TypeList) string {
	text := object.Name()
	switch {
	case object.Pkg() == p.checked.Package:
		text = p.name(object)
	case p.foreign(object):
		return p.checked.catalog.hide(t)
	case object.Pkg() != nil:
		text = source.Alias(object.Pkg().Path()) + "." + text
	}
	if arguments.Len() == 0 {
		return text
	}
	var list []string
	for argument := range arguments.Types() {
		list = append(list, p.Type(argument))
	}
	return text + "[" + strings.Join(list, ", ") + "]"
}

func (p Printer) foreign(object types.Object) bool {
	return !object.Exported() && object.Pkg() != nil && object.Pkg() != p.checked.Package
}

func (p Printer) structure(t *types.Struct) string {
	var fields []string
	for i := range t.NumFields() {
		field := t.Field(i)
		text := field.Name() + " " + p.Type(field.Type())
		if p.foreign(field) {
			return p.checked.catalog.hide(t)
		} else if field.Embedded() {
			text = p.embedded(field.Type())
		}
		if t.Tag(i) != "" {
			text += " " + strconv.Quote(t.Tag(i))
		}
		fields = append(fields, text)
	}
	return "struct{" + strings.Join(fields, "; ") + "}"
}

// embedded keeps an alias, since it gives the field its name.
func (p Printer) embedded(t types.Type) string {
	switch t := t.(type) {
	case *types.Pointer:
		return "*" + p.embedded(t.Elem())
	case *types.Alias:
		return p.named(t, t.Obj(), t.TypeArgs())
	case *types.Basic:
		if t.Kind() != types.UnsafePointer {
			return t.Name()
		}
	}
	return p.Type(t)
}

func (p Printer) iface(t *types.Interface) string {
	var elements []string
	for method := range t.ExplicitMethods() {
		if p.foreign(method) {
			return p.checked.catalog.hide(t)
		}
		elements = append(elements, method.Name()+p.Signature(method.Signature(), false))
	}
	for embedded := range t.EmbeddedTypes() {
		elements = append(elements, p.Type(embedded))
	}
	return "interface{" + strings.Join(elements, "; ") + "}"
}

// Parameter is the name that Signature gives to the parameter with index i.
func Parameter(i int) string { return fmt.Sprint(source.Mark, "p", i) }

// Signature returns the parameters and results of a function.
func (p Printer) Signature(t *types.Signature, withNames bool) string {
	var parameters, results []string
	for i, parameter := range slices.Collect(t.Params().Variables()) {
		text := p.Type(parameter.Type())
		if t.Variadic() && i == t.Params().Len()-1 {
			text = "..." + strings.TrimPrefix(text, "[]")
		}
		if withNames {
			text = Parameter(i) + " " + text
		}
		parameters = append(parameters, text)
	}
	for result := range t.Results().Variables() {
		results = append(results, p.Type(result.Type()))
	}
	return "(" + strings.Join(parameters, ", ") + ") (" + strings.Join(results, ", ") + ")"
}

// TypeParams returns a list of type parameters in brackets, or "".
func (p Printer) TypeParams(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	text := "["
	for parameter := range list.TypeParams() {
		text += p.Type(parameter) + " " + p.Type(parameter.Constraint()) + ", "
	}
	return text + "]"
}
