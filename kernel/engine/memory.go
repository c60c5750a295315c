package engine

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/modules"
	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/shell"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// Source is a cell as the user last ran it.
type Source struct {
	Count int
	Code  string
}

// Memory is what a crash should not take: the declarations, and the names of what it does take.
type Memory struct {
	Declarations scope.Snapshot
	// Cells holds the cells that the declarations come from, by file name.
	Cells     map[string]Source
	Variables []string
	// Shell is what %cd and %env have left, if they were used.
	Shell *shell.State
	// Modules holds the imports that the kernel had to build.
	Modules []modules.Import
}

// remember passes on the engine's memory if it differs from what was last passed on.
func (e *Engine) remember() {
	last := e.remembered
	if last != nil && maps.Equal(last.Decls, e.world.Decls) && maps.Equal(last.Imports, e.world.Imports) &&
		maps.EqualFunc(last.Variables, e.world.Variables, func(_, _ string) bool { return true }) {
		return
	}
	e.remembered = e.world
	memory := Memory{Declarations: e.world.Snapshot(), Cells: map[string]Source{}, Shell: e.shell, Modules: e.modules.History()}
	for _, decl := range e.world.Decls {
		memory.Cells[decl.Position.Filename] = e.source(decl.Position.Filename)
	}
	for _, name := range slices.Sorted(maps.Keys(e.world.Variables)) {
		memory.Variables = append(memory.Variables, source.StripSuffixes(name))
	}
	e.config.Remember(memory)
}

// Restore brings back the imports, constants, types and functions of a process that crashed.
// Functions that use a lost variable work again once it is defined.
func (e *Engine) Restore(memory Memory) error {
	e.mutex.Lock()
	maps.Copy(e.cells, memory.Cells)
	e.mutex.Unlock()
	if e.shell = memory.Shell; e.shell != nil {
		if err := e.shell.Restore(); err != nil {
			fmt.Fprintln(os.Stderr, "Note: the working folder could not be restored:", err)
		}
	}
	for _, imported := range memory.Modules {
		if err := e.importModule(context.Background(), imported); err != nil {
			fmt.Fprintf(os.Stderr, "Note: import %q again, and then run the cells that use it, since it could not be restored: %v\n", imported.Path, err)
			memory.Declarations.Drop(imported.Path)
		}
	}
	change, err := e.catalog.Restore(memory.Declarations)
	if err != nil {
		return err
	}
	change.Notices = slices.DeleteFunc(change.Notices, func(notice source.Error) bool { return strings.Contains(notice.Message, scope.UntilItCompiles) })
	return e.declare(change)
}
