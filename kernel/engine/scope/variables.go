package scope

import (
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// define adds the statements' variables to the world.
func (c *Change) define(s *settling, withheld source.Set) {
	for i, statement := range c.Run.Statements {
		for _, name := range source.DeclaredNames(statement) {
			if variable, ok := c.Run.Info.Defs[name].(*types.Var); ok && name.Name != "_" {
				c.Defines = append(c.Defines, Define{variable, c.Run.TypeText(variable.Type()), i})
			}
		}
	}
	for _, define := range c.Defines {
		name := define.Variable.Name()
		old := c.declared.Variables[name]
		c.World.disown(name)
		if strings.HasSuffix(name, source.Shadow) {
			c.World.shadowCells[name] = c.Run.Fset.Position(define.Variable.Pos()).Filename
		}
		if withheld[name] {
			continue
		}
		if old != define.Type {
			s.changed[name] = true
		}
		c.World.Variables[name] = define.Type
	}
}

// neededUnchanged returns the variables that get a new meaning only after code which uses their
// names may have been called. That code must keep the old one until then, as in `data := clean()`
// where clean reads data. Generic code is part of the statements, so it cannot wait.
func (c *Change) neededUnchanged() source.Set {
	needed := source.Set{}
	for _, define := range c.Defines {
		name := define.Variable.Name()
		old := c.declared.Variables[name]
		if old == define.Type || old == "" && !c.declared.followsShadow(name) ||
			!slices.ContainsFunc(c.Run.Statements[:define.Statement+1], c.Run.mayCallBack) {
			continue
		}
		used, generic := false, false
		for user := range c.World.affectedBy(source.Set{name: true}) {
			if decl := c.World.Decls[user]; decl != nil {
				used, generic = true, generic || decl.Generic && (decl.Mentions[source.StripSuffixes(name)] || decl.Mentions[name])
			}
		}
		if used && !generic {
			needed[name] = true
		}
	}
	return needed
}

// Advance returns the change that gives w a variable which has just come to exist, or nil if it
// has it already.
func (c *Catalog) Advance(w *World, define Define) (*Change, error) {
	change, err := c.setVariables(w, map[string]string{define.Variable.Name(): define.Type})
	if change != nil {
		change.Notices = nil // those of the whole cell have been given
	}
	return change, err
}

// Outcome returns the change that follows a run in which only some of change.Defines were
// reached: the others' names go back to what they were. It returns nil if nothing has to change.
func (c *Catalog) Outcome(w *World, change *Change, reached []bool) (*Change, error) {
	wanted := map[string]string{}
	for _, define := range change.Defines {
		wanted[define.Variable.Name()] = change.declared.Variables[define.Variable.Name()]
	}
	for i, define := range change.Defines {
		if reached[i] {
			wanted[define.Variable.Name()] = define.Type
		}
	}
	return c.setVariables(w, wanted)
}

// setVariables gives variables their types; "" removes one.
func (c *Catalog) setVariables(w *World, wanted map[string]string) (*Change, error) {
	maps.DeleteFunc(wanted, func(name, text string) bool { return w.Variables[name] == text })
	if len(wanted) == 0 {
		return nil, nil
	}
	w = w.clone()
	changed := source.Set{}
	for name, text := range wanted {
		changed[name] = true
		if w.Variables[name] = text; text == "" {
			w.undeclare(name)
		}
	}
	return c.reconcile(w, changed)
}

// Replaces reports whether a change gives a name a meaning that code already compiled cannot
// follow through a slot.
func (c *Change) Replaces(before *World, name string) bool {
	old, decl := before.Decls[name], c.World.Decls[name]
	for _, define := range c.Defines {
		if define.Variable.Name() == name {
			return before.Variables[name] != define.Type
		} else if define.Variable.Name() == name+source.Shadow {
			return before.Variables[name+source.Shadow] == "" && before.is(name, source.Const)
		}
	}
	switch {
	case old == decl || old != nil && old.Kind == source.Type:
		return false
	case old == nil || decl == nil:
		return true
	}
	return old.Inlined() != decl.Inlined()
}
