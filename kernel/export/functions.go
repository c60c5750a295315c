package export

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// A function is a name with a signature. If it has several definitions it becomes a variable, so
// that callers get the latest and a saved value keeps its own.
type function struct {
	name        *name
	owner       *family // of a method
	literal     bool
	generic     bool
	typ         string
	definitions []*definition
	current     *definition
	// referred says that code refers to the function, and not only to versions of it.
	referred bool
}

// A definition is one text of a function. It has several versions if the constants, types or
// variables in it change, and then passes each call to the version in force. No variable can hold a
// method or a generic function, so all their texts are versions of one definition.
type definition struct {
	name, counter *name
	text          string
	versions      []*version
	current       *version
	// head and call are the declaration and the calls of the dispatcher, with a hole for a name.
	head, call string
	recovers   bool
}

// A version is a function of the program.
type version struct {
	note
	name *name
	// opening and rest are the text before and after its name.
	opening, rest string
	facts         *facts
}

func (x *exporter) functionOf(checked *scope.Checked, object *types.Func) *function {
	object = object.Origin()
	signature := object.Signature()
	printer := checked.Printer(func(parameter *types.TypeName) string {
		return fmt.Sprint("T", parameter.Type().(*types.TypeParam).Index())
	})
	f := &function{literal: scope.IsLiteral(object.Name()), generic: signature.TypeParams() != nil}
	key, wanted := object.Name(), object.Name()
	if f.literal {
		wanted = x.world.Called(key) + "Func"
	} else {
		key += printer.TypeParams(signature.TypeParams()) + printer.Signature(signature, false)
	}
	if receiver := signature.Recv(); receiver != nil {
		t := types.Unalias(receiver.Type())
		if pointer, ok := t.(*types.Pointer); ok {
			t, key = types.Unalias(pointer.Elem()), "*"+key
		}
		f.owner = x.familyOf(checked, typeNameOf(t))
		key = f.owner.name.String() + key
	} else if wanted == "main" {
		wanted = "pastedMain"
	}
	if x.functions[key] == nil {
		if f.name = x.newName(wanted, usersValue); f.literal || f.owner != nil {
			f.name.rank = invented
		}
		x.functions[key] = f
	}
	return x.functions[key]
}

// function returns the placeholder for a use of a function or method, or "" for an interface's.
func (c *copier) function(object *types.Func, ident *ast.Ident, stack []ast.Node) string {
	if receiver := object.Signature().Recv(); receiver != nil && types.IsInterface(receiver.Type()) {
		return ""
	}
	f := c.x.functionOf(c.Checked, object)
	c.facts.calls[f] = true
	// As in the kernel, a method value keeps its body, and a statement its generic functions.
	if c.change != nil && (f.generic || f.owner != nil && !isCalled(stack[len(stack)-1], stack[:len(stack)-1])) && f.current != nil {
		return f.current.current.name.String()
	}
	f.referred = f.referred || c.Info.Uses[ident] != nil
	return f.name.String()
}

func isCalled(node ast.Node, stack []ast.Node) bool {
	call, ok := stack[len(stack)-1].(*ast.CallExpr)
	return ok && call.Fun == node
}

// declareFunction takes a function that the kernel would compile. If it is broken, it no longer compiles.
func (c *copier) declareFunction(into *block, decl scope.Declared, broken string, n note) error {
	x, node := c.x, decl.Node.(*ast.FuncDecl)
	object := c.Info.Defs[node.Name].(*types.Func)
	f := x.functionOf(c.Checked, object)
	if f.literal && broken != "" { // it goes on as it was
		return nil
	}
	if f.owner != nil && f.owner.methods[object.Name()] != f {
		if err := x.checkNewMethod(f.owner, object, decl.Position); err != nil {
			return err
		}
		f.owner.methods[object.Name()] = f
	}
	next := &version{note: n, facts: c.facts}
	if broken == "" {
		c.read(node)
		next.rest = c.between(node.Name.End(), node.End())
	} else {
		c.read(&ast.FuncDecl{Recv: node.Recv, Name: node.Name, Type: node.Type})
		next.rest = c.between(node.Name.End(), node.Body.Pos()) + fmt.Sprintf("{\npanic(%q)\n}", f.name.wanted+" no longer compiles: "+broken)
	}
	next.opening = c.Directive(node.Pos()) + c.between(node.Pos(), node.Name.Pos())
	d := c.definitionOf(f, decl, object.Signature())
	i := slices.IndexFunc(d.versions, func(v *version) bool { return plain(v.opening+v.rest) == plain(next.opening+next.rest) })
	if i < 0 {
		i, d.versions = len(d.versions), append(d.versions, next)
		next.name = x.newName(fmt.Sprint(d.name.wanted, "V", i+1), invented)
		x.declarations = append(x.declarations, func() string { return f.write(d, next) })
		if d.recovers = d.recovers || broken == "" && c.Recovers(node.Body); i > 0 && d.recovers {
			return refusal(c.Fset.Position(node.Pos()), "%s calls recover, and it or something in it is defined again, which a "+
				"program can follow only through another call; give the new definition a new name", f.name.wanted)
		}
	}
	if d.current != nil && d.current != d.versions[i] {
		into.add(&line{late: func() string { return f.choice(d, i) }})
	}
	if f.current != d {
		into.add(&line{late: func() string { return f.assignment(d) }})
	}
	f.current, d.current = d, d.versions[i]
	return nil
}

func (c *copier) definitionOf(f *function, decl scope.Declared, signature *types.Signature) *definition {
	text := ""
	if f.owner == nil && !f.generic {
		text = source.StripSuffixes(decl.Plain())
	}
	if i := slices.IndexFunc(f.definitions, func(d *definition) bool { return d.text == text || f.literal }); i >= 0 {
		return f.definitions[i]
	}
	d := &definition{text: text, counter: c.x.newName(f.name.wanted+"Version", invented)}
	if d.name = c.x.newName(f.name.wanted, invented); len(f.definitions) == 1 {
		f.definitions[0].name.wanted += "1"
	}
	if f.definitions = append(f.definitions, d); len(f.definitions) > 1 {
		d.name.wanted += fmt.Sprint(len(f.definitions))
	}
	f.typ = c.x.typeString(c.Checked, signature)
	c.forward(d, signature)
	return d
}

// forward works out how a function with a signature passes its call on.
func (c *copier) forward(d *definition, signature *types.Signature) {
	called := func(v *types.Var, otherwise string) string {
		if v.Name() == "" || v.Name() == "_" {
			return c.x.newName(otherwise, invented).String()
		}
		return v.Name()
	}
	var parameters, arguments, results, declared, passed []string
	for i, parameter := range slices.Collect(signature.Params().Variables()) {
		name, t, dots := called(parameter, "argument"), c.x.typeString(c.Checked, parameter.Type()), ""
		if signature.Variadic() && i == signature.Params().Len()-1 {
			t, dots = strings.TrimPrefix(t, "[]"), "..."
		}
		parameters, arguments = append(parameters, name+" "+dots+t), append(arguments, name+dots)
	}
	for result := range signature.Results().Variables() {
		results = append(results, c.x.typeString(c.Checked, result.Type()))
	}
	for parameter := range signature.TypeParams().TypeParams() {
		declared = append(declared, parameter.Obj().Name()+" "+c.x.typeString(c.Checked, parameter.Constraint()))
		passed = append(passed, parameter.Obj().Name())
	}
	d.head, d.call = "func "+hole, hole
	if receiver := signature.Recv(); receiver != nil {
		name := called(receiver, "receiver")
		d.head, d.call = "func ("+name+" "+c.x.typeString(c.Checked, receiver.Type())+") "+hole, name+"."+hole
	}
	if declared != nil {
		d.head, d.call = d.head+"["+strings.Join(declared, ", ")+"]", d.call+"["+strings.Join(passed, ", ")+"]"
	}
	d.head += "(" + strings.Join(parameters, ", ") + ")"
	if d.call += "(" + strings.Join(arguments, ", ") + ")"; results != nil {
		d.head, d.call = d.head+" ("+strings.Join(results, ", ")+")", "return "+d.call
	}
}

// hole stands for a function's name.
const hole = source.Mark + "?"

// shareNames gives a function's name to its only definition, and a definition's to its only version.
func (x *exporter) shareNames() {
	for _, f := range x.functions {
		if f.owner != nil && f.owner.methods[f.name.wanted] == f {
			f.name.standsFor = f.name.wanted
		}
		for _, d := range f.definitions {
			if len(f.definitions) == 1 {
				d.name.standsFor = f.name.String()
			}
			if len(d.versions) == 1 {
				if d.versions[0].name.standsFor = d.name.String(); f.literal {
					f.name.standsFor = "func" + d.versions[0].rest
				}
			}
		}
	}
}

// dispatches reports whether anything may call the definition without knowing its version.
func (f *function) dispatches(d *definition) bool {
	return len(d.versions) > 1 && (f.referred || !f.generic)
}

func (f *function) choice(d *definition, version int) string {
	if !f.dispatches(d) {
		return ""
	}
	return fmt.Sprint(d.counter, " = ", version+1)
}

func (f *function) assignment(d *definition) string {
	if len(f.definitions) == 1 {
		return ""
	}
	return fmt.Sprint(f.name, " = ", d.name)
}

// write returns a version, after whatever leads to it.
func (f *function) write(d *definition, v *version) (text string) {
	if f.literal && len(d.versions) == 1 {
		return ""
	}
	if v == d.versions[0] && d == f.definitions[0] && len(f.definitions) > 1 {
		text = fmt.Sprintf("// %s is defined more than once; callers get the latest.\nvar %[1]s %s\n\n", f.name, f.typ)
	}
	if v == d.versions[0] && f.dispatches(d) {
		text += fmt.Sprintf("var %s = 1\n\n// %s follows the notebook's redefinitions.\n%s {\nswitch %[1]s {\n",
			d.counter, d.name, strings.Replace(d.head, hole, d.name.String(), 1))
		for i, version := range d.versions {
			label := fmt.Sprint("case ", i+1)
			if i == len(d.versions)-1 {
				label = "default"
			}
			text += label + ":\n" + strings.Replace(d.call, hole, version.name.String(), 1) + "\n"
		}
		text += "}\n}\n\n"
	}
	return text + v.above + v.opening + v.name.String() + v.rest + v.beside
}
