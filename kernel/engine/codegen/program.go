// Package codegen turns checked cells into Go source for the compiler.
//
// All that a notebook declares is kept as definitions, each under a key. A definition names
// others by their keys, and when a unit is assembled each key becomes a version: a hash of the
// definition and of all that it depends on. Equal names in two units therefore mean equal code,
// which the dynamic linker is free to unify, and code must be compiled again exactly when its
// version is new.
//
// Each function has two forms. The direct form calls other functions' direct forms, so the
// compiler can inline it; statements use it, since nothing is redefined while they run. The late
// form calls through slots, so it sees redefinitions; closures, goroutines and function values,
// which can outlive their cell, use that.
package codegen

import (
	"cmp"
	"fmt"
	"go/ast"
	"maps"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

type definition struct {
	text string
	// export is the expression by which a unit hands over the function or a pointer to the type.
	export string
	digest string
	// refs are the keys in text; calls are those of the direct forms that it calls.
	refs, calls []string
	// prompt says that a guard may choose it: a direct form which, but for its calls, returns at
	// once, or a literal that declares no types.
	prompt bool
	// shortcuts are texts that may replace their marks, by the key of the direct form that each calls.
	shortcuts map[string]string
	generic   generic
}

// A Program holds the definitions of one world.
type Program struct {
	slots       *Slots
	definitions map[string]*definition
	// functions lists, for each declaration, the forms that the process must have loaded.
	functions map[string][]Root
	// witnesses are the keys of aliases for the types whose values may outlive a change of version.
	witnesses source.Set
	versions  map[string]string
	// bindable holds the methods whose late form a method value can call.
	bindable  source.Set
	instances map[string]instance
}

// A Root is a definition that the process must have loaded.
type Root struct {
	Key string
	// Slot is the index of the slot that holds it, or NoSlot, or Witness.
	Slot int
	// Guard is the key whose version goes with the slot.
	Guard string
}

// Values of Root.Slot for roots that are in no slot.
const (
	NoSlot  = -1
	Witness = -2
)

// NewProgram returns an empty program.
func NewProgram(slots *Slots) *Program {
	p := &Program{slots, map[string]*definition{}, map[string][]Root{}, source.Set{}, map[string]string{}, source.Set{}, map[string]instance{}}
	p.defineRetyped(false)
	return p
}

func (p *Program) clone() *Program {
	return &Program{p.slots, maps.Clone(p.definitions), maps.Clone(p.functions), maps.Clone(p.witnesses), maps.Clone(p.versions),
		maps.Clone(p.bindable), maps.Clone(p.instances)}
}

// Declare returns p with a change's declarations and the types of its variables. If there is
// nothing to add it returns p itself.
func (p *Program) Declare(change *scope.Change) (*Program, error) {
	if change.Bodies == nil && !slices.ContainsFunc(change.Defines, func(d scope.Define) bool {
		return needsWitness(d.Type) && !p.witnesses[TypeKey(d.Type)]
	}) {
		return p, nil
	}
	next := p.clone()
	for _, define := range change.Defines {
		next.witness(define.Type)
	}
	if change.Bodies == nil {
		return next, nil
	}
	clear(next.versions)
	maps.DeleteFunc(next.functions, func(name string, _ []Root) bool { return change.World.Decls[name] == nil })
	e := newEmitter(next, change, change.Bodies)
	for _, decl := range change.Bodies.Decls {
		if method, ok := decl.Node.(*ast.FuncDecl); ok && method.Recv != nil {
			next.bindable[e.declared(method).id] = !e.Recovers(method.Body) && !declaresTypes(method.Body)
		}
	}
	for _, decl := range change.Bodies.Decls {
		switch node := decl.Node.(type) {
		case *ast.FuncDecl:
			e.declareFunc(decl.Decl, node)
		case *ast.GenDecl:
			if decl.Kind == source.Type && len(decl.Names) > 0 {
				e.declareType(node.Specs[0].(*ast.TypeSpec))
			}
		}
	}
	next.witnessInstances()
	for key := range p.witnesses {
		if e.err == nil && p.Version(key) != next.Version(key) {
			next.defineRetyped(true)
			clear(next.versions)
			break
		}
	}
	return next, e.err
}

// WithRun returns p with a change's statements as a function, and that function's root.
func (p *Program) WithRun(change *scope.Change) (*Program, Root, error) {
	next := p.clone()
	delete(next.versions, runKey)
	e := newEmitter(next, change, change.Run)
	e.declareRun()
	next.witnessInstances()
	return next, Root{Key: runKey, Slot: NoSlot}, e.err
}

// Roots returns the functions and witnesses that must be loaded.
func (p *Program) Roots() []Root {
	var roots []Root
	for _, name := range slices.Sorted(maps.Keys(p.functions)) {
		roots = append(roots, p.functions[name]...)
	}
	for _, key := range slices.Sorted(maps.Keys(p.witnesses)) {
		roots = append(roots, Root{Key: key, Slot: Witness})
	}
	return roots
}

// Has reports whether a key has a definition.
func (p *Program) Has(key string) bool { return p.definitions[key] != nil }

func (p *Program) define(key, text, export string, calls []string) {
	refs := source.KeyPattern.FindAllString(text, -1)
	slices.Sort(refs)
	p.definitions[key] = &definition{text: text, export: export, digest: source.Key(text), refs: slices.Compact(refs), calls: calls}
}

// TypeKey returns the key of the alias for a type's text.
func TypeKey(text string) string { return source.Key("type", text) }

// FileOf returns the file name with which the compiler cites the alias that has a key.
func FileOf(key string) string { return "/type/" + strings.TrimPrefix(key, source.Mark) }

// alias returns a package-level name for a type, which no local name can hide.
func (p *Program) alias(text string) string {
	key := TypeKey(text)
	name := "_type" + key
	if !p.Has(key) {
		p.define(key, "/*line "+FileOf(key)+":1:1*/type "+name+" = "+text, "(*"+name+")(nil)", nil)
	}
	return name
}

func needsWitness(text string) bool {
	return source.KeyPattern.MatchString(text) && scope.Nameable(text)
}

func (p *Program) witness(text string) {
	if needsWitness(text) {
		p.alias(text)
		p.witnesses[TypeKey(text)] = true
	}
}

// Version returns the hash of a definition and all that it depends on.
func (p *Program) Version(key string) string {
	if p.versions[key] == "" {
		(&hasher{Program: p, index: map[string]int{}}).visit(key)
	}
	return p.versions[key]
}

// A hasher finds the groups of definitions that depend on each other (Tarjan, 1972), and hashes
// each after those that it depends on.
type hasher struct {
	*Program
	index map[string]int
	stack []string
}

func (h *hasher) visit(key string) (lowest int) {
	position := len(h.stack)
	h.stack = append(h.stack, key)
	h.index[key], lowest = position, position
	for _, ref := range h.definitions[key].refs {
		if !h.Has(ref) || h.versions[ref] != "" {
			continue
		}
		if index, seen := h.index[ref]; seen {
			lowest = min(lowest, index)
		} else {
			lowest = min(lowest, h.visit(ref))
		}
	}
	if lowest < position {
		return lowest
	}
	group := slices.Sorted(slices.Values(h.stack[position:]))
	h.stack = h.stack[:position]
	var parts []string
	for _, member := range group {
		parts = append(parts, h.definitions[member].digest)
		for _, ref := range h.definitions[member].refs {
			parts = append(parts, h.versions[ref])
		}
	}
	digest := source.Key(parts...)
	for _, member := range group {
		h.versions[member] = source.Key(member, digest)
	}
	return lowest
}

// Unit returns the source of a main package whose Entry returns the values of roots.
func (p *Program) Unit(roots []Root) string {
	var keys, exports []string
	for _, root := range roots {
		keys, exports = append(keys, root.Key), append(exports, p.definitions[root.Key].export+",")
	}
	var body strings.Builder
	for _, key := range slices.Sorted(maps.Keys(scope.Reach(keys, p.needs))) {
		if p.Has(key) {
			body.WriteString(source.Nowhere + p.withShortcuts(key, p.withEntryPoll(key)) + "\n")
		}
	}
	fmt.Fprintf(&body, "%sfunc Entry() []any { return []any{%s} }\n", source.Nowhere, strings.Join(exports, "\n"))
	text := source.KeyPattern.ReplaceAllStringFunc(p.fillMarks(body.String()), func(key string) string {
		if p.Has(key) {
			return p.Version(key)
		}
		return key
	})
	header := "package main\nimport _ \"unsafe\"\n"
	for _, path := range source.AliasedPaths(text) {
		header += fmt.Sprintf("import %s %q\n", source.Alias(path), path)
	}
	return header + text
}

// needs returns the definitions that must be in a unit with another.
func (p *Program) needs(key string) []string {
	return slices.Concat(cmp.Or(p.definitions[key], &definition{}).refs, p.usableShortcuts(key))
}

func (p *Program) callees(key string) []string {
	return cmp.Or(p.definitions[key], &definition{}).calls
}

func (p *Program) recurs(key string) bool { return scope.Reach(p.callees(key), p.callees)[key] }

// withEntryPoll returns a definition's text, with a poll on entry only if it can call itself.
// Other functions stay small enough to inline.
func (p *Program) withEntryPoll(key string) string {
	if p.recurs(key) {
		return strings.Replace(p.definitions[key].text, pollIfRecursive, poll, 1)
	}
	return p.definitions[key].text
}
