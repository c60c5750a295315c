package codegen

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// DirectKey returns the key of a function's direct form.
func DirectKey(name string) string { return source.Key("direct", name) }

// LateKey returns the key of a function's late form.
func LateKey(name string) string { return source.Key("late", name) }

// A callable is a function or method of the notebook.
type callable struct {
	*types.Func
	// id tells it from all others; a method's includes its family.
	id string
	// receiver is nil for a function.
	receiver *types.Named
	// past says that it is a method of a family that its name has ceased to stand for.
	past bool
}

func (e *emitter) callable(function *types.Func) callable {
	c := callable{Func: function.Origin(), id: function.Name()}
	if receiver := c.Signature().Recv(); receiver != nil {
		t := types.Unalias(receiver.Type())
		if pointer, ok := t.(*types.Pointer); ok {
			t = types.Unalias(pointer.Elem())
		}
		if c.receiver, _ = t.(*types.Named); c.receiver != nil {
			key, current := e.KeyOf(c.receiver.Obj())
			c.id, c.past = key+"."+c.id, !current
		}
	}
	return c
}

func (c callable) generic() bool {
	return c.Signature().TypeParams() != nil || c.Signature().RecvTypeParams() != nil
}

// nameOf returns the name of one form. It is never exported, since plugins export by name.
func (c callable) nameOf(key string) string { return "_" + c.Name() + key }

// plainSignature returns a signature whose first parameter is the receiver, if there is one.
func plainSignature(signature *types.Signature) *types.Signature {
	if signature.Recv() == nil {
		return signature
	}
	parameters := slices.AppendSeq([]*types.Var{signature.Recv()}, signature.Params().Variables())
	return types.NewSignatureType(nil, nil, nil, types.NewTuple(parameters...), signature.Results(), signature.Variadic())
}

func (e *emitter) slotName(id string, signature *types.Signature) string {
	return scope.SlotName("func "+id, e.TypeText(plainSignature(signature)))
}

// throughSlot returns an expression for the current late form of a function.
func (e *emitter) throughSlot(id string, signature *types.Signature) string {
	return fmt.Sprintf("(*(*%s)(%sPointer(&%s)))", e.typeName(plainSignature(signature)), bridged, e.slot(e.slotName(id, signature)))
}

// forwarding returns a body that passes the receiver and parameters to a slot.
func (e *emitter) forwarding(id string, signature *types.Signature) string {
	if signature.Recv() != nil {
		return passOn(e.throughSlot(id, signature), []string{receiverName}, signature)
	}
	return passOn(e.throughSlot(id, signature), nil, signature)
}

// passOn returns a body that returns what callWithParameters gives.
func passOn(callee string, arguments []string, signature *types.Signature) string {
	call := callWithParameters(callee, arguments, signature)
	if signature.Results().Len() > 0 {
		call = "return " + call
	}
	return " { " + source.Nowhere + call + " }"
}

// callWithParameters calls callee with arguments, then the parameters as the printer names them.
func callWithParameters(callee string, arguments []string, signature *types.Signature) string {
	for i := range signature.Params().Len() {
		arguments = append(arguments, scope.Parameter(i))
	}
	if signature.Variadic() {
		arguments[len(arguments)-1] += "..."
	}
	return callee + "(" + strings.Join(arguments, ", ") + ")"
}

const receiverName = source.Mark + "self"

// head returns a function's head, with generated names for its parameters.
func (e *emitter) head(c callable, name string) string {
	printer, signature := e.printer(nil), c.Signature()
	if signature.Recv() != nil {
		name = "(" + receiverName + " " + printer.Type(signature.Recv().Type()) + ") " + name
	}
	return "func " + name + printer.TypeParams(signature.TypeParams()) + printer.Signature(signature, true)
}

// form returns a function as the user wrote it, under a name; if it is broken, one that says so.
func (e *emitter) form(decl *source.Decl, node *ast.FuncDecl, name string) string {
	if reason, broken := e.change.World.Broken[decl.Names[0]]; broken {
		message := fmt.Sprintf("%s does not compile with the present definitions: %s", source.StripSuffixes(decl.Names[0]), reason)
		return fmt.Sprintf("%s%s { panic(%sBroken(%q)) }", e.Directive(node.Pos()), e.head(e.declared(node), name), bridged, message)
	}
	e.stack = append(e.stack, node)
	defer func() { e.stack = e.stack[:len(e.stack)-1] }()
	optional := func(fields *ast.FieldList) string {
		if fields == nil {
			return ""
		}
		return e.emit(fields) + " "
	}
	text := e.Directive(node.Pos()) + "func " + optional(node.Recv) + name + optional(node.Type.TypeParams) +
		optional(node.Type.Params) + optional(node.Type.Results)
	return text + e.body(node.Body, true)
}

func (e *emitter) declared(node *ast.FuncDecl) callable {
	return e.callable(e.Info.Defs[node.Name].(*types.Func))
}

// body emits a function's body. It begins with a poll if the function might recur without end.
func (e *emitter) body(body *ast.BlockStmt, mayRecur bool) string {
	outer := e.opaque
	e.opaque = false
	text, entry := e.emit(body), ""
	if e.opaque && mayRecur {
		entry = poll
	} else if e.direct {
		entry = pollIfRecursive
	}
	e.opaque = outer
	return "{" + entry + strings.TrimPrefix(text, "{")
}

func (e *emitter) literal(literal *ast.FuncLit) string {
	if name, lifted := e.change.Literals[literal]; lifted {
		return e.standIn(name, e.Info.TypeOf(literal).(*types.Signature)) + e.Directive(literal.End())
	}
	direct := e.direct
	e.direct = false
	defer func() { e.direct = direct }()
	_, deferred := e.parent(1).(*ast.DeferStmt) // an interrupt must not skip the cleaning up
	return e.emit(literal.Type) + " " + e.body(literal.Body, !deferred)
}

// inType reports whether a method's body is part of its type, and not in a slot.
func (e *emitter) inType(c callable, node *ast.FuncDecl) bool {
	return c.receiver != nil && (c.generic() || e.Recovers(node.Body))
}

func (e *emitter) declareFunc(decl *source.Decl, node *ast.FuncDecl) {
	if node.Name.Name == "_" {
		return
	}
	name, c := decl.Names[0], e.declared(node)
	late, direct := LateKey(c.id), DirectKey(c.id)
	delete(e.program.functions, name)
	_, broken := e.change.World.Broken[name]
	switch {
	case c.generic() && c.receiver == nil:
		e.begin(direct, false)
		e.shared = true
		e.program.define(direct, e.form(decl, node, c.nameOf(direct)), "", nil)
		e.program.definitions[direct].generic = e.generic
		return
	case c.generic(), broken && scope.IsLiteral(name):
		return
	case e.inType(c, node):
		e.program.define(direct, e.head(c, c.nameOf(direct))+passOn(receiverName+"."+c.Name(), nil, c.Signature()), "", nil)
		return
	}
	export := func(key string) string {
		if c.receiver != nil {
			return "(" + e.TypeText(c.Signature().Recv().Type()) + ")." + c.nameOf(key)
		}
		return c.nameOf(key)
	}
	e.begin(late, false)
	e.program.define(late, e.form(decl, node, c.nameOf(late)), export(late), nil)
	slot := e.slotIndex(e.slotName(c.id, c.Signature()))
	if scope.IsLiteral(name) {
		e.program.definitions[late].prompt = !declaresTypes(node.Body)
		e.program.functions[name] = []Root{{late, slot, late}}
		return
	}
	e.program.functions[name] = []Root{{late, slot, direct}}
	e.begin(direct, true)
	if declaresTypes(node.Body) { // a second copy would make values of other types
		e.program.define(direct, e.head(c, c.nameOf(direct))+e.forwarding(c.id, c.Signature()), export(direct), nil)
	} else {
		text := e.form(decl, node, c.nameOf(direct))
		e.program.define(direct, text, export(direct), e.calls)
		e.program.definitions[direct].prompt = !broken && !lingers(node.Body) && !strings.Contains(text, poll)
	}
	if c.receiver == nil {
		e.program.functions[name] = append(e.program.functions[name], Root{Key: direct, Slot: NoSlot}) // for the interpreter
		e.program.functions[name] = append(e.program.functions[name], e.declareValue(decl, node)...)
	}
}

// ValueKey returns the key of what a function's name gives when it is not called.
func ValueKey(name string) string { return source.Key("value", name) }

func valueID(name string) string { return "value " + name }

// declareValue gives a function's values a slot of their own for each text that it has had. A saved
// value so keeps its body when the function is redefined, and until then follows all else.
func (e *emitter) declareValue(decl *source.Decl, node *ast.FuncDecl) []Root {
	c := e.declared(node)
	late, key, signature, id := LateKey(c.id), ValueKey(c.id), c.Signature(), c.id+source.Key(decl.Plain())
	if e.Recovers(node.Body) {
		e.program.define(key, "var _ = "+c.nameOf(late), c.nameOf(late), nil)
	} else {
		e.program.define(key, e.head(c, c.nameOf(key))+e.guardedForwarding(id, c.nameOf(late), late, signature, !declaresTypes(node.Body)), c.nameOf(key), nil)
	}
	return []Root{{late, e.slotIndex(e.slotName(id, signature)), late}, {key, e.slotIndex(e.slotName(valueID(c.id), signature)), key}}
}

func declaresTypes(body *ast.BlockStmt) bool { return has[*ast.TypeSpec](body) }

// declareType defines a type with its methods, which mostly call their slots.
func (e *emitter) declareType(spec *ast.TypeSpec) {
	object := e.Info.Defs[spec.Name].(*types.TypeName)
	key, _ := e.KeyOf(object)
	e.begin(key, false)
	e.shared = true
	text := e.printer(nil).Definition(spec)
	for _, method := range scope.Methods(object) {
		i := slices.IndexFunc(e.Decls, func(decl scope.Declared) bool {
			return decl.Node.Pos() < method.Pos() && method.Pos() < decl.Node.End()
		})
		c, node := e.callable(method), e.Decls[i].Node.(*ast.FuncDecl)
		if e.inType(c, node) {
			text += "\n" + e.form(e.Decls[i].Decl, node, c.Name())
		} else {
			text += "\n" + source.Nowhere + e.head(c, c.Name()) + "{" + e.shortcut(c) + e.forwarding(c.id, c.Signature()) + "}"
		}
	}
	e.program.define(key, text, "", nil)
	e.program.definitions[key].shortcuts, e.program.definitions[key].generic = e.shortcuts, e.generic
	if constraint, ok := object.Type().Underlying().(*types.Interface); spec.TypeParams == nil && (!ok || constraint.IsMethodSet()) {
		e.program.witness(e.TypeText(object.Type()))
	}
}
