package export

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// A slot is a name with a type. Each definition gives it new storage, which functions follow. That
// can only be told from an assignment if the old storage has had its address taken.
type slot struct {
	// name is how functions refer to it.
	name      *name
	typ       typeText
	variables []*variable // in the order of their making
	// followed says that a function uses it, and addressed that its address is taken.
	followed, addressed bool
	// pointer, unless it is nil, leads functions to the latest of several variables.
	pointer *name
}

// A variable is one definition of a slot.
type variable struct {
	name *name
	slot *slot
	at   token.Position
	// home is the line that declares it by giving it a value; it is nil if it is declared earlier.
	home   *line
	global bool
}

// A binding is the left of a statement that makes variables.
type binding struct {
	labels, original string
	short            bool
	written          string // the type
	targets          []target
}

// A target has no variable if it is blank, and is not made if := only assigns to it.
type target struct {
	*variable
	made bool
}

func (x *exporter) slotOf(checked *scope.Checked, object *types.Var) *slot {
	key := checked.Slot(object)
	if x.slots[key] == nil {
		x.slots[key] = &slot{name: x.newName(object.Name(), usersValue), typ: x.typeText(checked, object.Type())}
	}
	return x.slots[key]
}

func (s *slot) newVariable(x *exporter, at token.Position) *variable {
	v := &variable{name: x.newName(s.name.wanted, usersValue), slot: s, at: at}
	v.name.variable = v
	return v
}

// storage returns the variable of the program that holds v.
func (v *variable) storage() *variable {
	if v.slot.addressed {
		return v
	}
	return v.slot.variables[0]
}

// variable returns the placeholder for a use. A late one is in a function, which may run at any time.
func (c *copier) variable(object *types.Var, late, addressed bool) string {
	s := c.x.slotOf(c.Checked, object)
	s.addressed, s.followed = s.addressed || addressed, s.followed || late
	switch {
	case late:
		return s.name.String()
	case c.defined[object] != nil:
		return c.defined[object].name.String()
	}
	return s.variables[len(s.variables)-1].name.String()
}

// addressed reports whether a use of a variable takes the address of it or of a part of it.
func (c *copier) addressed(use ast.Expr, stack []ast.Node) bool {
	for _, parent := range slices.Backward(stack) {
		t := c.Info.TypeOf(use)
		if t == nil {
			return false
		}
		_, array := t.Underlying().(*types.Array)
		_, pointer := t.Underlying().(*types.Pointer)
		switch parent := parent.(type) {
		case *ast.ParenExpr:
		case *ast.UnaryExpr:
			return parent.Op == token.AND
		case *ast.SliceExpr:
			return array && parent.X == use
		case *ast.IndexExpr:
			if !array || parent.X != use {
				return false
			}
		case *ast.SelectorExpr:
			if pointer {
				return false
			} else if method, ok := c.Info.Uses[parent.Sel].(*types.Func); ok {
				_, byPointer := method.Signature().Recv().Type().(*types.Pointer)
				return byPointer
			}
		default:
			return false
		}
		use = parent.(ast.Expr)
	}
	return false
}

// shareStorage decides which variables of the program each slot needs.
func (x *exporter) shareStorage() {
	for _, s := range inOrder(x.slots, func(s *slot) *name { return s.name }) {
		if len(s.variables) == 0 {
			s.variables = []*variable{s.newVariable(x, token.Position{})}
		}
		for _, v := range s.variables {
			if v.storage() != v {
				v.name.standsFor = v.storage().name.String()
			}
		}
		s.name.standsFor = s.variables[0].name.String()
		if s.addressed && s.followed && len(s.variables) > 1 {
			s.pointer = x.newName(s.name.wanted+"Now", invented)
			s.name.standsFor = "(*" + s.pointer.String() + ")"
		}
	}
}

// placeVariables declares each variable as near to its first value as its uses allow. It returns
// the declarations of those that functions need.
func (x *exporter) placeVariables(functions string) (globals []string) {
	seen := map[*variable]bool{}
	for _, n := range x.mentioned(functions) {
		if n.variable != nil {
			n.variable.global, seen[n.variable] = true, true
		}
	}
	use := func(v *variable, l *line) {
		switch {
		case !seen[v]:
			l.in.cell().ahead = append(l.in.cell().ahead, v)
		case v.home != nil && !l.in.within(v.home.in.scope()):
			v.home.in.cell().ahead, v.home = append(v.home.in.cell().ahead, v), nil
		}
		seen[v] = true
	}
	for l := range linesOf(x.blocks...) {
		for _, n := range x.mentioned(l.text) {
			if n.variable != nil {
				use(n.variable, l)
			}
		}
		for i := 0; l.binding != nil && i < len(l.binding.targets); i++ {
			if t := l.binding.targets[i]; t.variable != nil && !seen[t.storage()] {
				t.storage().home, seen[t.storage()] = l, true
			} else if t.variable != nil {
				use(t.storage(), l)
			}
		}
	}
	for _, s := range inOrder(x.slots, func(s *slot) *name { return s.name }) {
		if s.pointer != nil {
			globals = append(globals, s.pointer.String()+" *"+x.spell(s.variables[0])+" // the latest "+s.name.wanted)
		}
		for _, v := range s.variables {
			if v.global {
				globals = append(globals, strings.TrimPrefix(x.declaration(v), "var "))
			}
		}
	}
	return globals
}

func (x *exporter) declaration(v *variable) string {
	if sample := v.slot.typ.sample; sample != "" {
		return "var " + v.name.String() + " = " + sample
	}
	return "var " + v.name.String() + " " + x.spell(v)
}

// spell returns the type of a variable, and notes if a program cannot write that.
func (x *exporter) spell(v *variable) string {
	if t := v.slot.typ; t.hidden != "" && x.unspeakable == nil {
		x.unspeakable = refusal(v.at, "%s has the type %s, which a program cannot name, and is needed outside main's own statements; "+
			"declare it with an interface type, or pass it as an argument", v.name.wanted, t.hidden)
	}
	return v.slot.typ.text
}

// bind writes a statement that makes variables, of which any may have been declared already.
func (x *exporter) bind(l *line) string {
	b := l.binding
	var names, zeros, declarations []string
	fresh, elsewhere, follow := 0, false, ""
	for _, t := range b.targets {
		if t.variable == nil {
			names = append(names, "_")
			continue
		}
		v := t.storage()
		names = append(names, v.name.String())
		switch {
		case v.home == l:
			fresh++
		case v.global || !b.short || v.home == nil && l.in.scope() != nil || v.home != nil && v.home.in.scope() != l.in.scope():
			elsewhere = true
		}
		if t.made && v.slot.pointer != nil {
			follow += "\n" + v.slot.pointer.String() + " = &" + v.name.String()
		}
	}
	if fresh > 0 && !elsewhere {
		return b.labels + b.original + follow
	}
	for _, t := range b.targets {
		switch {
		case t.variable == nil:
		case t.storage().home == l:
			declarations = append(declarations, x.declaration(t.storage())+"\n")
		case t.storage() != t.variable:
			zeros = append(zeros, t.name.String()+" = "+strings.ReplaceAll(t.slot.typ.zero, "T", b.written))
		}
	}
	assignment := strings.Join(names, ", ") + " = " + l.text
	if l.text == "" {
		assignment = strings.Join(zeros, "\n")
	}
	text := strings.TrimSpace(strings.Join(declarations, "") + assignment + follow)
	if text == "" && plain(b.labels) == "" {
		return ""
	}
	return b.labels + text
}

// A typeText is a type as the program writes it.
type typeText struct {
	text string
	// zero is its zero value, with T for the type.
	zero string
	// hidden is its name if the program cannot write that, and sample any variable of a library that has it.
	hidden, sample string
}

func (x *exporter) typeText(checked *scope.Checked, t types.Type) typeText {
	written := typeText{text: x.typeString(checked, t), zero: "nil"}
	switch shape := t.Underlying().(type) {
	case *types.Struct, *types.Array:
		written.zero = "T{}"
	case *types.Basic:
		for kind, zero := range map[types.BasicInfo]string{types.IsNumeric: "0", types.IsString: `""`, types.IsBoolean: "false"} {
			if shape.Info()&kind != 0 {
				written.zero = zero
			}
		}
	}
	if scope.Nameable(checked.TypeText(t)) && !strings.Contains(types.TypeString(t, nil)+"/", "/internal/") {
		return written
	}
	written.hidden = types.TypeString(t, (*types.Package).Name)
	if owner := typeNameOf(t); owner != nil {
		for _, object := range scope.Exports(owner.Pkg()) {
			if _, ok := object.(*types.Var); ok && types.Identical(object.Type(), t) {
				written.sample = x.pkg(owner.Pkg().Path()) + "." + object.Name()
				break
			}
		}
	}
	return written
}

// typeString writes a type with placeholders.
func (x *exporter) typeString(checked *scope.Checked, t types.Type) string {
	text := types.TypeString(t, func(pkg *types.Package) string {
		if pkg == checked.Package {
			return source.Mark
		}
		return x.pkg(pkg.Path())
	})
	return ownType.ReplaceAllStringFunc(text, func(match string) string {
		before, name, _ := strings.Cut(match, source.Mark+".")
		return before + x.familyOf(checked, checked.Package.Scope().Lookup(name).(*types.TypeName)).name.String()
	})
}

var ownType = regexp.MustCompile(`(^|\D)` + source.Mark + `\.[\pL\pN_]+`)

// typeNameOf returns the name of a type, or of what it points to, or nil.
func typeNameOf(t types.Type) *types.TypeName {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := t.(interface{ Obj() *types.TypeName }); ok {
		return named.Obj()
	}
	return nil
}
