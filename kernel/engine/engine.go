// Package engine runs Go cells in this process, keeping their values.
//
// Each cell is split (source) and type-checked against the earlier ones (scope). If it is simple
// it is interpreted (interpret); otherwise it is compiled and loaded (codegen, loader). Either
// way it runs under control, on the same real Go values. A process has at most one Engine.
package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/engine/assist"
	"github.com/sheen-lab/sheen/kernel/engine/bridge"
	"github.com/sheen-lab/sheen/kernel/engine/codegen"
	"github.com/sheen-lab/sheen/kernel/engine/control"
	"github.com/sheen-lab/sheen/kernel/engine/input"
	"github.com/sheen-lab/sheen/kernel/engine/interpret"
	"github.com/sheen-lab/sheen/kernel/engine/loader"
	"github.com/sheen-lab/sheen/kernel/engine/modules"
	"github.com/sheen-lab/sheen/kernel/engine/retype"
	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/shell"
	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/kernel/engine/timing"
	"github.com/sheen-lab/sheen/kernel/kit"
	"github.com/sheen-lab/sheen/kernel/magic"
	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/symbols"
)

// Config is what an engine needs from its process.
type Config struct {
	Kit     kit.Kit
	Symbols symbols.Table
	// Dir is a private folder for temporary files.
	Dir string
	// AlwaysCompile turns the interpreter off.
	AlwaysCompile bool
	// Output receives the value of a cell's last expression, and what magics show.
	Output func(cell.Output)
	// Remember receives what should be known after a crash, whenever that changes.
	Remember func(Memory)
}

// An Engine runs cells one at a time.
type Engine struct {
	config  Config
	catalog *scope.Catalog
	loader  *loader.Loader
	modules *modules.Importer
	slots   *codegen.Slots
	world   *scope.World
	program *codegen.Program
	// loaded holds every function, witness and cell's statements ever loaded, by version.
	loaded map[string]any
	// witnesses holds the present runtime type of each of the program's witnesses.
	witnesses  map[string]reflect.Type
	remembered *scope.World
	lastRun    map[string]string // the file name of each of the front end's cells
	running    atomic.Pointer[control.Run]
	stdin      *input.Stdin
	shell      *shell.State // nil until a magic changes it
	assistant  assistant

	advancing sync.Mutex // held by whichever of the engine and the running cell changes the above

	mutex     sync.Mutex // cells' goroutines use what follows
	variables map[string]reflect.Value
	cells     map[string]Source
}

// New returns the process's engine.
func New(config Config) (*Engine, error) {
	packages, err := config.Kit.Packages()
	if err != nil {
		return nil, err
	}
	config.Kit.Additions = filepath.Join(config.Dir, "additions")
	if err := os.RemoveAll(config.Kit.Additions); err != nil { // those of a process that crashed
		return nil, err
	}
	e := &Engine{
		config: config, catalog: scope.NewCatalog(packages, config.Kit.Importer()), loader: loader.New(config.Kit, packages, config.Dir),
		slots: codegen.NewSlots(), world: scope.NewWorld(),
		loaded: map[string]any{}, witnesses: map[string]reflect.Type{}, variables: map[string]reflect.Value{}, cells: map[string]Source{},
		lastRun: map[string]string{},
	}
	e.modules = modules.New(config.Kit, packages, e.loader, filepath.Join(config.Dir, "module"))
	e.program = codegen.NewProgram(e.slots)
	e.assistant.importer = config.Kit.Importer()
	e.publish(assist.Columns{})
	if e.stdin, err = input.Install(); err != nil {
		return nil, err
	}
	control.Install()
	bridge.Define, bridge.Show, bridge.Retag = e.define, e.show, retype.Retag
	return e, nil
}

// An execution is one request on its way through the engine.
type execution struct {
	request cell.Request
	run     *control.Run
	// replaces is the file name of what the front end's cell held when it last ran.
	replaces    string
	mustCompile bool
	spent       timing.Usage // by the cell's own code

	// What follows is of the latest stretch of Go.
	change *scope.Change
	script *interpret.Script
	// slots and reached have an element for each of the change's variables.
	slots    []string
	reached  []bool
	compiled bool
}

// Begin returns the function that executes a request, and says whether it was compiled. From
// now on an interrupt applies to that request.
func (e *Engine) Begin(request cell.Request) func() (failure *cell.Failure, compiled bool) {
	run := control.NewRun(e.reportLate)
	current := &execution{request: request, run: run, mustCompile: e.config.AlwaysCompile}
	run.Value = current
	e.running.Store(run)
	return func() (failure *cell.Failure, compiled bool) {
		defer func() {
			if value := recover(); value != nil {
				failure = e.describe(fmt.Errorf("a fault in sheen itself: %v\n%s", value, debug.Stack()))
			}
		}()
		e.mutex.Lock()
		e.cells[source.FileName(request.Code)] = Source{request.Count, request.Code}
		e.mutex.Unlock()
		failure = e.execute(current)
		return failure, current.compiled
	}
}

// Interrupt stops the running cell. It may be called from any goroutine.
func (e *Engine) Interrupt() {
	if run := e.running.Load(); run != nil {
		run.Interrupt()
	}
}

func (e *Engine) execute(current *execution) *cell.Failure {
	defer current.run.Finish()
	steps, err := magic.Parse(current.request.Code, assist.Notebook{Catalog: e.catalog, World: e.world}.Known)
	if err != nil {
		return e.describe(err)
	}
	finish, err := e.stdin.Serve(current.request.Input, current.run.Stopped())
	if err != nil {
		return e.describe(err)
	}
	defer finish()
	current.replaces = e.lastRun[current.request.ID]
	return e.perform(current, steps, true)
}

// runGo runs a stretch of Go, which is the whole cell unless that has magics.
func (e *Engine) runGo(current *execution, parsed *source.Cell) *cell.Failure {
	request, run := current.request, current.run
	parsed.Replaces = current.replaces
	body, err := e.prepare(run.Context(), parsed, current)
	if fault := run.Fault(); fault != nil && err != nil { // interrupted while compiling
		return e.describeFault(fault, nil)
	} else if err != nil {
		return e.describe(err)
	}
	if request.ID != "" {
		e.lastRun[request.ID] = source.FileName(request.Code)
	}
	var fault *control.Fault
	if body != nil {
		fault = current.do(body)
	}
	script := current.script
	if err = e.conclude(current); fault != nil {
		return e.describeFault(fault, script)
	} else if err != nil {
		return e.describe(err)
	}
	return nil
}

// prepare makes a cell's declarations take effect, and returns its statements as a function, or
// nil if it has none. If it fails, nothing has changed.
func (e *Engine) prepare(ctx context.Context, parsed *source.Cell, current *execution) (body func(), err error) {
	if err := e.importModules(ctx, parsed.Imports); err != nil {
		return nil, err
	}
	change, err := e.catalog.Apply(e.world, parsed)
	if err != nil {
		return nil, err
	}
	change.Notices = append(change.Notices, e.slots.LeftBehind(e.world, change, parsed.Replaces, control.Goroutines() > 0)...)
	e.slots.Note(change)
	program, err := e.program.Declare(change)
	if err != nil {
		return nil, err
	}
	slots := make([]string, len(change.Defines))
	for i, define := range change.Defines {
		slots[i] = scope.SlotName(define.Variable.Name(), define.Type)
		if _, err := e.slots.Index(slots[i]); err != nil {
			return nil, err
		}
	}
	var script *interpret.Script
	if change.Run != nil && !current.mustCompile && !change.Staged && e.isInstalled(program) {
		script = interpret.Prepare(change, environment{e}, e.config.Symbols)
	}
	var extra []codegen.Root
	if change.Run != nil && script == nil {
		var root codegen.Root
		if program, root, err = program.WithRun(change); err != nil {
			return nil, err
		}
		extra = append(extra, root)
	}
	current.compiled = current.compiled || extra != nil || change.Bodies != nil && change.Run == nil
	if err := e.commit(ctx, change, program, extra...); err != nil {
		return nil, err
	}
	current.change, current.script, current.slots, current.reached = change, script, slots, make([]bool, len(slots))
	switch {
	case script != nil:
		return script.Run, nil
	case extra != nil:
		return e.loaded[program.Version(extra[0].Key)].(func()), nil
	}
	return nil, nil
}

// conclude takes back the variables whose statements were not reached.
func (e *Engine) conclude(current *execution) error {
	e.advancing.Lock()
	defer e.advancing.Unlock()
	defer e.publishTables()
	defer e.releaseReplaced()
	change, err := e.catalog.Outcome(e.world, current.change, current.reached)
	current.change, current.script = nil, nil // goroutines can keep the run alive
	if change == nil || err != nil {
		return err
	}
	return e.declare(change)
}

// declare makes a change without statements take effect. It cannot be interrupted.
func (e *Engine) declare(change *scope.Change) error {
	e.slots.Note(change)
	program, err := e.program.Declare(change)
	if err != nil {
		return err
	}
	return e.commit(context.Background(), change, program)
}

func (e *Engine) show(values ...any) {
	if len(values) > 1 {
		values = []any{tuple(values)}
	}
	content, err := display.Of(values[0])
	bridge.Must0(err)
	bridge.Poll()
	e.config.Output(cell.Output{Kind: cell.Result, Content: content})
}

// A tuple is the results of a call that has several.
type tuple []any

func (t tuple) Display() (display.Content, error) {
	var texts []string
	for _, value := range t {
		content, err := display.Of(value)
		if err != nil {
			return display.Content{}, err
		}
		texts = append(texts, content.Text())
	}
	return display.Text("(" + strings.Join(texts, ", ") + ")"), nil
}
