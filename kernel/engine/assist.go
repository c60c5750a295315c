package engine

import (
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"os"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/engine/assist"
	"github.com/sheen-lab/sheen/kernel/engine/control"
	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/kernel/manual"
)

// An assistant answers questions beside a running cell. It shares nothing that changes: it has an
// importer of its own, and the engine publishes what it may know.
type assistant struct {
	mutex    sync.Mutex // held for the whole of a question
	importer types.Importer
	origins  sync.Map // the position of each variable's declaration
	notebook atomic.Pointer[assist.Notebook]
}

// publish shows the assistant the present world, and these columns.
func (e *Engine) publish(columns assist.Columns) {
	e.assistant.notebook.Store(&assist.Notebook{
		Catalog: e.catalog.Fork(e.assistant.importer), World: e.world, Columns: columns,
		Lab:  e.modules.LabModule,
		Code: func(file string) string { return e.source(file).Code },
		Origin: func(variable string) token.Position {
			found, _ := e.assistant.origins.Load(variable)
			at, _ := found.(token.Position)
			return at
		},
		Manual: func(path string) manual.Package {
			documented, _ := e.modules.Manual(path) // without it there is still the signature
			return documented
		},
	})
}

func (e *Engine) columns() assist.Columns { return e.assistant.notebook.Load().Columns }

func variableOf(slot string) string {
	name, _, _ := strings.Cut(slot, " ")
	return source.StripSuffixes(name)
}

// publishTables is for when the cell's statements have ended.
func (e *Engine) publishTables() {
	columns, settled := assist.Columns{}, control.Goroutines() == 0
	e.mutex.Lock()
	for slot, pointer := range e.variables {
		if name, text, _ := strings.Cut(slot, " "); e.world.Variables[name] == text {
			columns.Note(variableOf(slot), pointer.Elem(), settled)
		}
	}
	e.mutex.Unlock()
	e.publish(columns)
}

// publishVariable is for the nth variable of the running cell, which has just been made.
func (e *Engine) publishVariable(current *execution, n int, pointer reflect.Value) {
	slot := current.slots[n]
	e.assistant.origins.Store(variableOf(slot), current.change.Run.Fset.Position(current.change.Defines[n].Variable.Pos()))
	found := assist.Columns{}
	if found.Note(variableOf(slot), pointer.Elem(), false); len(found) > 0 {
		columns := maps.Clone(e.columns())
		maps.Copy(columns, found)
		e.publish(columns)
	}
}

// consult puts a question to the assistant. No fault in answering may cost the user their values.
func (e *Engine) consult(question func(assist.Notebook)) {
	e.assistant.mutex.Lock()
	defer e.assistant.mutex.Unlock()
	defer func() {
		if value := recover(); value != nil {
			fmt.Fprintln(os.Stderr, "Note: a fault in sheen's completion or help:", value)
		}
	}()
	question(*e.assistant.notebook.Load())
}

// Complete offers replacements for what ends at a byte offset in code. It may be called from any
// goroutine.
func (e *Engine) Complete(code string, offset int) (completion cell.Completion) {
	e.consult(func(notebook assist.Notebook) { completion = notebook.Complete(code, offset) })
	return completion
}

// Inspect returns help on what is at a byte offset in code, or "". It may be called from any
// goroutine.
func (e *Engine) Inspect(code string, offset int, detail bool) (help string) {
	e.consult(func(notebook assist.Notebook) { help = notebook.Inspect(code, offset, detail) })
	return help
}
