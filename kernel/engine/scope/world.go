// Package scope keeps what cells have declared, and type-checks each new cell against it.
//
// All state is source text. A check pastes the cell together with the declarations that it needs,
// so its cost does not grow with the notebook, and a redefinition reaches earlier code simply
// because that code is checked again.
package scope

import (
	"cmp"
	"go/ast"
	"maps"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// A World is all that the cells so far have declared. Once returned it is never changed.
type World struct {
	// Imports maps names to paths. A dot import is under "." and its path.
	Imports map[string]string
	Decls   map[string]*source.Decl
	// Variables maps names to types, written as [Checked.TypeText] writes them.
	Variables map[string]string
	// Broken says why a function's body has stopped compiling.
	Broken map[string]string

	families    map[string]*family // by key
	current     map[string]string  // the key of each type's name
	owners      map[string]string  // the variable that holds each function literal in Decls
	shadowCells map[string]string  // the file of the cell that defined each variable which hides a name
}

// A family is one definition of a type, whatever its methods. Values keep their family when the
// type's name is given another definition.
type family struct {
	name string
	// text declares the type and its methods' signatures. Each type of the notebook appears in it
	// with the key of its family.
	text string
}

// NewWorld returns a world with nothing declared.
func NewWorld() *World {
	return &World{map[string]string{}, map[string]*source.Decl{}, map[string]string{}, map[string]string{},
		map[string]*family{}, map[string]string{}, map[string]string{}, map[string]string{}}
}

func (w *World) clone() *World {
	return &World{maps.Clone(w.Imports), maps.Clone(w.Decls), maps.Clone(w.Variables), maps.Clone(w.Broken),
		maps.Clone(w.families), maps.Clone(w.current), maps.Clone(w.owners), maps.Clone(w.shadowCells)}
}

// undeclare frees a name for another declaration.
func (w *World) undeclare(name string) {
	delete(w.Variables, name)
	delete(w.Broken, name)
	delete(w.owners, name)
	w.disown(name)
	decl := w.Decls[name]
	delete(w.Decls, name)
	if decl != nil && len(decl.Names) > 1 { // the group's other constants keep their iota
		w.store(renameDeclared(decl, func(declared string) string {
			if declared == name {
				return "_"
			}
			return declared
		}))
	}
}

// disown forgets the function literals that a variable was given.
func (w *World) disown(variable string) {
	for literal, owner := range w.owners {
		if owner == variable {
			w.undeclare(literal)
		}
	}
}

// Called returns the name by which the user knows a declaration: for a literal, its variable's.
func (w *World) Called(name string) string { return source.StripSuffixes(cmp.Or(w.owners[name], name)) }

func (w *World) store(decl *source.Decl) {
	for _, name := range decl.Names {
		w.Decls[name] = decl
	}
}

func (w *World) is(name string, kind source.Kind) bool {
	decl := w.Decls[name]
	return decl != nil && decl.Kind == kind
}

// renameDeclared returns decl with the names that it declares, or its receiver's type, changed.
func renameDeclared(decl *source.Decl, rename func(string) string) *source.Decl {
	parsed := mustParse(decl.Text)
	var renames []source.Rename
	names := source.DeclaredNames(parsed.File.Decls[0])
	if decl.Kind == source.Method {
		names = []*ast.Ident{source.Receiver(parsed.File.Decls[0].(*ast.FuncDecl))}
	}
	for _, name := range names {
		if to := rename(name.Name); to != name.Name {
			renames = append(renames, source.Rename{Ident: name, To: to})
		}
	}
	if renames == nil {
		return decl
	}
	return mustDecl(parsed.Renamed(len(source.Header), len(parsed.Text), renames))
}

// mustParse and mustDecl are for text that has been parsed before.
func mustParse(text string) *source.Parsed {
	parsed, err := source.Parse(text)
	if err != nil {
		panic(err)
	}
	return parsed
}

func mustDecl(text string) *source.Decl {
	decl, err := source.NewDecl(text)
	if err != nil {
		panic(err)
	}
	return decl
}

// ownerOf returns the name of the type that a method belongs to, through any aliases.
func (w *World) ownerOf(method *source.Decl) string {
	name := method.Receiver()
	for range 100 { // aliases may form a cycle, which the checker reports
		if !w.is(name, source.Type) || w.Decls[name].AliasOf == "" {
			break
		}
		name = w.Decls[name].AliasOf
	}
	return name
}

// methods lists the names of each type's methods.
func (w *World) methods() map[string][]string {
	methods := map[string][]string{}
	for name, decl := range w.Decls {
		if decl.Kind == source.Method {
			owner := w.ownerOf(decl)
			methods[owner] = append(methods[owner], name)
		}
	}
	return methods
}

// inText returns the names that a type's text refers to: plain for current families, with the
// key for the others.
func (w *World) inText(text string) []string {
	var names []string
	for _, key := range source.KeyPattern.FindAllString(text, -1) {
		if f := w.families[key]; f != nil && w.isCurrent(key) {
			names = append(names, f.name)
		} else if f != nil {
			names = append(names, key)
		}
	}
	return names
}

func (w *World) isCurrent(key string) bool {
	f := w.families[key]
	return f != nil && w.current[f.name] == key && w.is(f.name, source.Type)
}

// plain rewrites a type's text for the checker, which knows current families by their names.
func (w *World) plain(text string) string {
	return source.KeyPattern.ReplaceAllStringFunc(text, func(key string) string {
		if w.isCurrent(key) {
			return ""
		}
		return key
	})
}

// refersTo returns the names whose meaning matters to a name.
func (w *World) refersTo(name string, withBody bool, methods map[string][]string) []string {
	if strings.HasPrefix(name, source.Mark) && w.families[name] != nil {
		return w.inText(w.families[name].text)
	}
	decl := w.Decls[name]
	switch {
	case decl == nil:
		return w.inText(w.Variables[name])
	case withBody:
		return slices.AppendSeq(slices.Clone(methods[name]), maps.Keys(decl.Mentions))
	default:
		return slices.AppendSeq(slices.Clone(methods[name]), maps.Keys(decl.HeadMentions))
	}
}

// affectedBy returns the changed names, and all that refer to them however indirectly.
func (w *World) affectedBy(changed source.Set) source.Set {
	if len(changed) == 0 || len(w.Decls) == 0 {
		return changed
	}
	methods, users := w.methods(), map[string][]string{}
	for _, name := range slices.AppendSeq(slices.AppendSeq(slices.Collect(maps.Keys(w.Decls)), maps.Keys(w.Variables)), maps.Keys(w.families)) {
		for _, used := range w.refersTo(name, true, methods) {
			users[used] = append(users[used], name)
		}
	}
	return Reach(slices.Collect(maps.Keys(changed)), func(name string) []string {
		if w.followsShadow(name) {
			return append(users[name], users[strings.TrimSuffix(name, source.Shadow)]...)
		}
		return users[name]
	})
}

// followsShadow reports whether name is that of a variable which hides a function or constant,
// and so takes its place in earlier code where it can.
func (w *World) followsShadow(name string) bool {
	hidden, ok := strings.CutSuffix(name, source.Shadow)
	return ok && (w.is(hidden, source.Func) || w.is(hidden, source.Const))
}

// Reach returns the names that can be reached from start, which it includes.
func Reach(start []string, next func(string) []string) source.Set {
	seen := source.Set{}
	for stack := slices.Clone(start); len(stack) > 0; {
		name := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; !seen[name] {
			seen[name] = true
			stack = append(stack, next(name)...)
		}
	}
	return seen
}

// A Snapshot is the part of a world that can outlive its process.
type Snapshot struct {
	Imports map[string]string
	Decls   []string
}

// Snapshot returns the imports, constants, types and functions.
func (w *World) Snapshot() Snapshot {
	snapshot := Snapshot{Imports: w.Imports}
	for name, decl := range w.Decls {
		if name == decl.Names[0] && !IsLiteral(name) {
			snapshot.Decls = append(snapshot.Decls, decl.Text)
		}
	}
	return snapshot
}

// Drop removes an import, and the declarations that use it.
func (s *Snapshot) Drop(path string) {
	maps.DeleteFunc(s.Imports, func(_, imported string) bool { return imported == path })
	s.Decls = slices.DeleteFunc(s.Decls, func(text string) bool { return mustDecl(text).Mentions[source.Alias(path)] })
}
