// Package interpret runs simple cells in yaegi, in about a millisecond.
//
// Yaegi gives wrong answers for much of Go, so it sees neither the cell's own text nor any cell
// outside an allow-list: calls, selectors, indexing, composite literals, arithmetic and
// assignment. The cell is lowered to a script with one operation to a statement, whose operands
// are typed registers of the host. Yaegi makes the calls and does the arithmetic; loads and stores
// are steps of the host, because yaegi's own can alias or get lost.
package interpret

import (
	"fmt"
	"go/ast"
	"go/token"
	"io"
	"reflect"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/bridge"
	"github.com/sheen-lab/sheen/kernel/engine/codegen"
	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/stdlib/symbols"
	"github.com/traefik/yaegi/interp"
)

// An Environment gives the interpreter the values of the notebook. Its methods return the zero
// value for what it does not have.
type Environment interface {
	// Variable returns a pointer to the variable in a slot.
	Variable(slot string) reflect.Value
	// Function returns a function's direct form if it is to be called at once, else its value.
	Function(name string, called bool) reflect.Value
	// Type returns a type that involves the notebook's own types.
	Type(text string) reflect.Type
}

// A Script is a cell that is ready to run, once.
type Script struct {
	// Run runs the statements.
	Run func()

	checked *scope.Checked
	at      token.Pos
}

// Position returns the place in the cell that the script has reached.
func (s *Script) Position() token.Position { return s.checked.Fset.Position(s.at) }

// declined is the panic by which lowering gives a cell up.
type declined struct{}

func require(condition bool) {
	if !condition {
		panic(declined{})
	}
}

// A register is an addressable value of the host. Scripts have no loops, so each is set once.
type register struct {
	reflect.Value
	index int
}

// A lowering turns a cell into a script.
type lowering struct {
	*scope.Checked
	change      *scope.Change
	environment Environment
	table       symbols.Table
	script      *Script

	text      strings.Builder
	exports   map[string]reflect.Value
	registers []reflect.Value
	steps     []func()
	defined   map[any]reflect.Value
	// unsure counts the operands, not yet read, which the compiler might read before a later call.
	unsure int
}

// Prepare returns a change's statements as a script, or nil if they have to be compiled.
func Prepare(change *scope.Change, environment Environment, table symbols.Table) (script *Script) {
	l := &lowering{Checked: change.Run, change: change, environment: environment, table: table,
		script: &Script{checked: change.Run}, exports: map[string]reflect.Value{}, defined: map[any]reflect.Value{}}
	defer func() {
		if recover() != nil { // whether we declined or yaegi did, nothing has run and the compiler can take over
			script = nil
		}
	}()
	for _, index := range change.Order() {
		require(!codegen.HandsOverFunc(l.Checked, l.Statements[index]))
		l.statement(index)
	}
	l.exports["Do"] = reflect.ValueOf(func(step int) { l.steps[step]() })
	l.exports["Put"] = reflect.ValueOf(l.put)
	interpreter := interp.New(interp.Options{Stdout: io.Discard, Stderr: io.Discard, Env: []string{}})
	require(interpreter.Use(interp.Exports{"host/host": l.exports}) == nil)
	_, err := interpreter.Eval("package main\nimport \"host\"\nfunc Run() {\n" + l.text.String() + "}")
	require(err == nil)
	run, err := interpreter.Eval("Run")
	require(err == nil)
	l.script.Run = run.Interface().(func())
	return l.script
}

func (l *lowering) newRegister(t reflect.Type) register {
	return l.registerAt(reflect.New(t).Elem())
}

func (l *lowering) registerAt(value reflect.Value) register {
	l.registers = append(l.registers, value)
	return register{value, len(l.registers) - 1}
}

// export gives the script a name for a value.
func (l *lowering) export(value reflect.Value) string {
	name := fmt.Sprint("V", len(l.exports))
	l.exports[name] = value
	return "host." + name
}

// read returns the script's expression for a register. Yaegi takes an exported value for a
// constant, so it gets a pointer.
func (l *lowering) read(r register) string { return "(*" + l.export(r.Addr()) + ")" }

// compute has yaegi evaluate an expression into a new register.
func (l *lowering) compute(t reflect.Type, expression string) register {
	result := l.newRegister(t)
	fmt.Fprintf(&l.text, "host.Put(%d, %s)\n", result.index, expression)
	return result
}

func (l *lowering) put(index int, value any) {
	if target := l.registers[index]; value != nil {
		target.Set(reflect.ValueOf(value).Convert(target.Type()))
	}
}

// step adds an action of the host to the script. A stopped cell gets no further than this.
func (l *lowering) step(at ast.Node, action func()) {
	fmt.Fprintf(&l.text, "host.Do(%d)\n", len(l.steps))
	l.steps = append(l.steps, func() {
		l.script.at = at.Pos()
		if bridge.Attention != 0 || bridge.Stopping != 0 {
			bridge.Poll()
		}
		action()
	})
}

// produce adds a step whose result goes into a new register.
func (l *lowering) produce(at ast.Node, t reflect.Type, value func() reflect.Value) register {
	result := l.newRegister(t)
	l.step(at, func() { result.Set(value()) })
	return result
}
