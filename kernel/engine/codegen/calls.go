package codegen

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/bridge"
	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/stdlib/symbols"
)

// Functions of these packages, and these methods, return at once and call no code of the user's.
var (
	promptPackages = []string{"math", "math/bits", "math/cmplx", "math/rand", "math/rand/v2", "unicode", "unicode/utf8",
		"strings", "strconv", "cmp", "sync/atomic", "image", "image/color", scope.BridgePath}
	promptMethods = []string{"(*sync.Mutex).Unlock", "(*sync.RWMutex).Unlock", "(*sync.RWMutex).RUnlock",
		"(*sync.WaitGroup).Add", "(*sync.WaitGroup).Done"}
	releases = map[string]string{"(*sync.Mutex).Lock": "Unlock", "(*sync.RWMutex).Lock": "Unlock", "(*sync.RWMutex).RLock": "RUnlock"}
)

// StartsGoroutine reports whether a library function runs its last argument in a new goroutine.
func StartsGoroutine(function *types.Func) bool {
	return function != nil && slices.Contains([]string{"(*sync.WaitGroup).Go", "time.AfterFunc", "context.AfterFunc"}, function.FullName())
}

// Locks reports whether a method takes a lock, which an abandoned cell must give back.
func Locks(function *types.Func) bool { return function != nil && releases[function.FullName()] != "" }

func (e *emitter) prompt(call *ast.CallExpr) bool {
	if tv := e.Info.Types[call.Fun]; tv.IsType() || tv.IsBuiltin() {
		return true
	}
	function := e.Callee(call)
	return function != nil && function.Pkg() != nil && !isAbstract(function) &&
		(slices.Contains(promptPackages, function.Pkg().Path()) || slices.Contains(promptMethods, function.FullName()))
}

func isAbstract(function *types.Func) bool {
	receiver := function.Signature().Recv()
	return receiver != nil && types.IsInterface(receiver.Type())
}

// ownCode reports whether a call goes straight to a function of the notebook.
func (e *emitter) ownCode(call *ast.CallExpr) bool {
	function := e.Callee(call)
	return function != nil && function.Pkg() == e.Package && !isAbstract(function)
}

func (e *emitter) mayBlock(call *ast.CallExpr) bool {
	return !e.prompt(call) && !e.ownCode(call) && !Locks(e.Callee(call))
}

func (e *emitter) call(call *ast.CallExpr) string {
	function := e.Callee(call)
	if function != nil && function.Name() == scope.ContextFunc {
		return bridged + "Context().(" + source.Alias("context") + ".Context)"
	}
	if guarded := e.guardedCall(call); guarded != "" {
		return guarded
	}
	known := len(e.calls)
	text := e.copyWith(call, func(child ast.Node) string {
		emitted := e.argument(call, child)
		if child == call.Fun && !e.prompt(call) && (len(e.calls) == known || !e.ownCode(call)) {
			e.opaque = true
		}
		return emitted
	})
	_, deferred := e.parent(0).(*ast.DeferStmt)
	_, statement := e.parent(0).(*ast.ExprStmt)
	if results := len(e.Results(call)); e.mayBlock(call) && !deferred && !statement && !e.becomesPointer() && 1 <= results && results <= 4 {
		return fmt.Sprintf("%sWoke%d(%s)", bridged, results, text)
	}
	return text
}

// becomesPointer reports whether the expression being emitted is converted to unsafe.Pointer. The compiler
// keeps a call's uintptr from the collector only if nothing stands between the two.
func (e *emitter) becomesPointer() bool {
	for up := 0; ; up++ {
		switch parent := e.parent(up).(type) {
		case *ast.ParenExpr:
		case *ast.CallExpr:
			to := e.Info.Types[parent.Fun]
			return to.IsType() && to.Type.Underlying() == types.Typ[types.UnsafePointer]
		default:
			return false
		}
	}
}

func (e *emitter) argument(call *ast.CallExpr, child ast.Node) string {
	if StartsGoroutine(e.Callee(call)) && child == call.Args[len(call.Args)-1] && len(e.Results(call.Args[0])) == 1 {
		return bridged + "Guard(" + e.emit(child) + ")"
	}
	return e.emit(child)
}

// calledDirectly reports whether the expression being emitted is called here and now, in code
// that may use direct forms.
func (e *emitter) calledDirectly() bool {
	switch e.parent(1).(type) {
	case *ast.DeferStmt, *ast.GoStmt:
		return false
	}
	return e.direct && e.called()
}

func (e *emitter) called() bool {
	call, ok := e.parent(0).(*ast.CallExpr)
	return ok && call.Fun == e.stack[len(e.stack)-1]
}

func (e *emitter) directly(c callable) string {
	e.calls = append(e.calls, DirectKey(c.id))
	return c.nameOf(DirectKey(c.id))
}

// function returns an expression for a function of the notebook.
func (e *emitter) function(function *types.Func) string {
	c := e.callable(function)
	switch {
	case c.generic():
		return c.nameOf(DirectKey(c.id))
	case e.calledDirectly():
		return e.directly(c)
	case e.called():
		return e.throughSlot(c.id, c.Signature())
	}
	return e.throughSlot(valueID(c.id), c.Signature())
}

func (e *emitter) selector(selector *ast.SelectorExpr) string {
	function, ok := e.Info.Uses[selector.Sel].(*types.Func)
	if !ok {
		return e.copy(selector)
	}
	if standIn := fmt.Sprintf("%sStandIns[%q]", bridged, function.FullName()); bridge.StandIns[function.FullName()] != nil {
		if receiver := function.Signature().Recv(); receiver == nil {
			return standIn + ".(" + e.typeName(function.Type()) + ")"
		} else if e.Info.Types[selector.X].IsValue() && types.Identical(e.Info.TypeOf(selector.X), receiver.Type()) {
			return fmt.Sprintf("%s.(func(%s) %s)(%s)", standIn, e.typeName(receiver.Type()), e.typeName(e.Info.TypeOf(selector)), e.emit(selector.X))
		}
	}
	if function.Pkg() != e.Package || isAbstract(function) || !e.direct {
		return e.copy(selector)
	}
	switch c := e.callable(function); {
	case c.generic() || c.past:
	case e.calledDirectly():
		return strings.TrimSuffix(e.copy(selector), function.Name()) + e.directly(c)
	case e.program.bindable[c.id]: // a method value keeps the body that it was made with
		return strings.TrimSuffix(e.copy(selector), function.Name()) + c.nameOf(LateKey(c.id))
	}
	return e.copy(selector)
}

// expressionStatement stops the cell at an error that would be dropped, and shows the last value.
func (e *emitter) expressionStatement(statement *ast.ExprStmt) string {
	text, shown := e.emit(statement.X), 0
	call, isCall := ast.Unparen(statement.X).(*ast.CallExpr)
	if e.Checked == e.change.Run {
		shown = e.change.Shown(statement)
	}
	if !isCall {
		if shown > 0 {
			return bridged + "Show(" + text + ")"
		} else if e.parent(0) == nil {
			return "_ = " + text // perhaps the cell's last expression, hidden by a semicolon
		}
		return text
	}
	function := e.Callee(call)
	checked := e.DropsError(statement) &&
		(!slices.ContainsFunc(e.stack, scope.IsFunction) || function != nil && function.Pkg() != nil && symbols.Ours(function.Pkg().Path()))
	after := e.afterCall(call)
	names := slices.Repeat([]string{"_"}, len(e.Results(call)))
	for i := range shown {
		names[i] = fmt.Sprint(source.Mark, "r", i)
	}
	if checked {
		names[len(names)-1] = source.Mark + "err"
		after += e.Directive(call.Pos()) + bridged + "Must0(" + source.Mark + "err);"
	}
	if shown > 0 {
		after += bridged + "Show(" + strings.Join(names[:shown], ", ") + ");"
	}
	switch {
	case checked || shown > 0:
		text = strings.Join(names, ", ") + " := " + text
	case len(names) > 0:
		text = strings.Join(names, ", ") + " = " + text
	}
	switch {
	case after == "":
		return text
	case e.inList():
		return "{" + text + ";" + after + "}"
	}
	return "func() {" + text + ";" + after + "}()"
}

// afterCall returns the check that follows a call statement which may have blocked.
func (e *emitter) afterCall(call *ast.CallExpr) string {
	check := bridged + "Poll()"
	if function := e.Callee(call); Locks(function) {
		selector, ok := call.Fun.(*ast.SelectorExpr)
		if !ok || len(call.Args) > 0 || has[*ast.CallExpr](selector.X) {
			return ""
		}
		check = bridged + "Acquired(" + e.emit(selector.X) + "." + releases[function.FullName()] + ")"
	} else if !e.mayBlock(call) {
		return ""
	}
	return "if " + bridged + "Stopping != 0 {" + check + "};"
}

// namesGeneric reports whether expr is a generic function, whose type arguments may be inferred
// from where it stands.
func (e *emitter) namesGeneric(expr ast.Expr) bool {
	function := e.Callee(&ast.CallExpr{Fun: expr})
	return function != nil && function.Signature().TypeParams() != nil
}

// goStatement evaluates the function and its arguments now, as Go does, and leaves the call to a
// goroutine whose panic is an error of the cell.
func (e *emitter) goStatement(statement *ast.GoStmt) string {
	call, setup, count := statement.Call, "", 0
	e.stack = append(e.stack, call)
	defer func() { e.stack = e.stack[:len(e.stack)-1] }()
	text := e.copyWith(call, func(child ast.Node) string {
		expr := child.(ast.Expr)
		tv, value := e.Info.Types[expr], e.argument(call, expr)
		if tv.Value != nil || tv.IsNil() || tv.IsBuiltin() || e.namesGeneric(expr) {
			return value
		}
		var names []string
		for range e.Results(expr) {
			names = append(names, fmt.Sprint(source.Mark, "g", count))
			count++
		}
		list, declaredType := strings.Join(names, ", "), ""
		if _, basic := tv.Type.Underlying().(*types.Basic); basic { // a shift or comparison takes its type from the call
			declaredType = e.typeName(tv.Type)
		}
		setup += "var " + list + " " + declaredType + " = " + value + ";"
		return list
	})
	return "{" + setup + bridged + "Go(func() {" + e.Directive(call.Pos()) + text + "})}"
}
