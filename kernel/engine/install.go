package engine

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/sheen-lab/sheen/kernel/engine/abi"
	"github.com/sheen-lab/sheen/kernel/engine/bridge"
	"github.com/sheen-lab/sheen/kernel/engine/codegen"
	"github.com/sheen-lab/sheen/kernel/engine/control"
	"github.com/sheen-lab/sheen/kernel/engine/retype"
	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/kit"
)

// isInstalled reports whether the process already runs what program says.
func (e *Engine) isInstalled(program *codegen.Program) bool {
	return program == e.program || !slices.ContainsFunc(program.Roots(), func(root codegen.Root) bool {
		return !e.program.Has(root.Key) || e.program.Version(root.Key) != program.Version(root.Key) || e.loaded[program.Version(root.Key)] == nil
	})
}

// commit loads what is new in program, and only then makes it and the change's world current.
func (e *Engine) commit(ctx context.Context, change *scope.Change, program *codegen.Program, extra ...codegen.Root) error {
	if program != e.program {
		roots := program.Roots()
		if err := e.load(ctx, program, slices.Concat(roots, extra)); err != nil {
			return err
		}
		e.install(program, roots)
	}
	e.world, e.program = change.World, program
	e.publish(e.columns())
	e.notify(change.Notices)
	e.remember()
	return nil
}

// impossible stands for the witness of a type that does not compile.
type impossible struct{}

func (e *Engine) load(ctx context.Context, program *codegen.Program, roots []codegen.Root) error {
	roots = slices.DeleteFunc(roots, func(root codegen.Root) bool { return e.loaded[program.Version(root.Key)] != nil })
	if len(roots) == 0 {
		return nil
	}
	values, err := e.loader.Load(ctx, program.Unit(roots))
	if failed, ok := errors.AsType[*kit.ToolError](err); ok {
		// A type that has lost a method may have ceased to fit a generic type that it was used in.
		for _, root := range roots {
			if root.Slot == codegen.Witness && strings.Contains(failed.Output, codegen.FileOf(root.Key)+":") {
				e.loaded[program.Version(root.Key)] = impossible{}
				return e.load(ctx, program, roots)
			}
		}
	}
	for i, value := range values {
		e.loaded[program.Version(roots[i].Key)] = value
	}
	return err
}

func (e *Engine) install(program *codegen.Program, roots []codegen.Root) {
	successors := map[reflect.Type]reflect.Type{}
	guards := map[int]uint64{}
	for _, root := range e.program.Roots() {
		if root.Guard != "" {
			guards[root.Slot] = 0 // unless the function is still there
		}
	}
	for _, root := range roots {
		switch value := e.loaded[program.Version(root.Key)]; root.Slot {
		case codegen.NoSlot:
		case codegen.Witness:
			if value == (impossible{}) {
				continue
			}
			t := reflect.TypeOf(value).Elem()
			if old := e.witnesses[root.Key]; old != nil && old != t {
				successors[old] = t
			}
			e.witnesses[root.Key] = t
		default:
			atomic.StorePointer(&bridge.Slots[root.Slot], abi.Data(value))
			guards[root.Slot] = program.Number(root.Guard)
		}
	}
	for slot, version := range guards {
		atomic.StoreUint64(&bridge.Versions[slot], version)
	}
	if len(successors) > 0 {
		e.mutex.Lock()
		defer e.mutex.Unlock()
		retype.Supersede(successors)
		control.Paused(func() { retype.Refresh(slices.Collect(maps.Values(e.variables))) })
	}
}

// define is the hook by which a cell hands over a new variable.
func (e *Engine) define(n int, pointer any) {
	run := control.Current()
	if run == nil { // the cell has set profiler labels of its own
		run = e.running.Load()
	}
	current := run.Value.(*execution)
	e.advancing.Lock()
	defer e.advancing.Unlock()
	if current.change == nil { // the cell was abandoned
		return
	}
	current.reached[n] = true
	e.mutex.Lock()
	e.variables[current.slots[n]] = reflect.ValueOf(pointer)
	e.mutex.Unlock()
	e.setSlot(current.slots[n], abi.Data(pointer))
	e.publishVariable(current, n, reflect.ValueOf(pointer))
	if current.change.Staged {
		change, err := e.catalog.Advance(e.world, current.change.Defines[n])
		if change != nil && err == nil {
			err = e.declare(change)
		}
		if err != nil {
			bridge.Must0(errors.New(e.describe(err).Message))
		}
	}
}

func (e *Engine) setSlot(name string, storage unsafe.Pointer) {
	index, _ := e.slots.Index(name) // it was given its number before the cell ran
	atomic.StorePointer(&bridge.Slots[index], storage)
}

// releaseReplaced lets the collector have the variables that have changed type, unless a closure
// may still use them.
func (e *Engine) releaseReplaced() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if len(e.variables) == len(e.world.Variables) {
		return
	}
	for slot := range e.variables {
		if name, text, _ := strings.Cut(slot, " "); e.world.Variables[name] != text && !e.slots.Captured[slot] {
			delete(e.variables, slot)
			e.setSlot(slot, nil)
		}
	}
}

// environment shows the engine's values to the interpreter.
type environment struct{ *Engine }

func (e environment) Variable(slot string) reflect.Value {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	pointer, ok := e.variables[slot]
	if !ok {
		return reflect.Value{}
	}
	return reflect.NewAt(retype.Latest(pointer.Type().Elem()), pointer.UnsafePointer())
}

func (e environment) Function(name string, called bool) reflect.Value {
	key := codegen.ValueKey(name)
	if called {
		key = codegen.DirectKey(name)
	}
	return reflect.ValueOf(e.loaded[e.program.Version(key)])
}

func (e environment) Type(text string) reflect.Type { return e.witnesses[codegen.TypeKey(text)] }
