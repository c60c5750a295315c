package engine

import (
	"context"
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
	e.notify(change.Notices)
	e.remember()
	return nil
}

func (e *Engine) load(ctx context.Context, program *codegen.Program, roots []codegen.Root) error {
	roots = slices.DeleteFunc(roots, func(root codegen.Root) bool { return e.loaded[program.Version(root.Key)] != nil })
	if len(roots) == 0 {
		return nil
	}
	values, err := e.loader.Load(ctx, program.Unit(roots))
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
		retype.Refresh(slices.Collect(maps.Values(e.variables)))
	}
}

// define is the hook by which a cell hands over a new variable.
func (e *Engine) define(n int, pointer any) {
	run := control.Current()
	if run == nil { // the cell has set profiler labels of its own
		run = e.running.Load()
	}
	current := run.Value.(*execution)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if current.reached == nil { // the cell was abandoned
		return
	}
	current.reached[n] = true
	e.variables[current.slots[n]] = reflect.ValueOf(pointer)
	e.setSlot(current.slots[n], abi.Data(pointer))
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
	key := codegen.LateKey(name)
	if called {
		key = codegen.DirectKey(name)
	}
	return reflect.ValueOf(e.loaded[e.program.Version(key)])
}

func (e environment) Type(text string) reflect.Type { return e.witnesses[codegen.TypeKey(text)] }
