//go:build linux && amd64 && cgo

package thin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/goobj"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// A unit is one object on its way into the process.
type unit struct {
	linker  *Linker
	file    *goobj.File
	imports map[string]*goobj.File
	nodes   map[goobj.Symbol]*node
	order   []*node
	err     error // the first reason to decline
}

// A node is a symbol that the unit needs.
type node struct {
	goobj.Symbol
	name string
	// own says that it goes into the unit's memory. Otherwise the process has it already.
	own     bool
	address uintptr
	relocs  []reloc
	// function is set for an own function.
	function *function

	kind        goobj.Kind
	flags       goobj.Flag
	data        []byte
	size, align int
	// Offsets in the image: of an own symbol, of a word that holds its address, and of a jump to it.
	offset, slot, jump int
}

type reloc struct {
	goobj.Reloc
	to *node // nil if it is weak and nothing else needs its target
}

func (n *node) is(anyOf goobj.Flag) bool { return n.flags&anyOf != 0 }

// unique reports whether a second copy of the symbol would change what programs do, or how fast.
func (n *node) unique() bool {
	standIn := strings.HasPrefix(n.name, "main."+source.StandIn+source.Mark) && strings.HasSuffix(n.name, "·f")
	return (n.is(goobj.Type|goobj.Itab) || standIn) && !n.is(goobj.Local)
}

// isType and isItab go by name, since a mere reference has no flags.
func (n *node) isType() bool {
	return strings.HasPrefix(n.name, "type:") && !strings.HasPrefix(n.name, "type:.")
}

func (n *node) isItab() bool { return strings.HasPrefix(n.name, "go:itab.") }

func (u *unit) close() {
	u.file.Close()
	for _, file := range u.imports {
		file.Close()
	}
}

func (u *unit) decline(format string, args ...any) {
	u.err = cmp.Or(u.err, fmt.Errorf(format, args...))
}

// gather finds all that the entry point needs.
func (u *unit) gather(entry string) (*node, error) {
	definitions := u.file.Definitions()
	index := slices.IndexFunc(definitions, func(s goobj.Symbol) bool { return s.Kind() == goobj.Text && s.Name() == entry })
	if index < 0 {
		return nil, fmt.Errorf("there is no %s", entry)
	}
	root := u.need(definitions[index])
	for i := 0; i < len(u.order) && u.err == nil; i++ { // the list grows
		if u.order[i].own {
			u.read(u.order[i])
		}
	}
	for _, n := range u.order {
		for i, r := range n.relocs {
			if optional(r.Reloc) {
				symbol, _ := u.follow(r.Target)
				n.relocs[i].to = u.nodes[symbol]
			}
		}
	}
	return root, u.err
}

// optional is true of a type's link to its pointer type, which reflection can do without. The
// methods of types and of method tables are weak too, but a later cell might call any of them.
func optional(r goobj.Reloc) bool { return r.Weak && r.Kind == goobj.Offset }

func (u *unit) follow(ref goobj.Ref) (goobj.Symbol, bool) {
	symbol, err := u.file.Follow(ref, func(path string) (*goobj.File, error) {
		if u.imports[path] == nil {
			file, err := goobj.Open(u.linker.archive(path))
			if err != nil {
				return nil, err
			}
			u.imports[path] = file
		}
		return u.imports[path], nil
	})
	u.err = cmp.Or(u.err, err)
	return symbol, err == nil
}

// target returns the node for a reference, or nil for none.
func (u *unit) target(ref goobj.Ref) *node {
	if ref == (goobj.Ref{}) {
		return nil
	}
	if symbol, ok := u.follow(ref); ok {
		return u.need(symbol)
	}
	return nil
}

func (u *unit) need(symbol goobj.Symbol) *node {
	if n := u.nodes[symbol]; n != nil {
		return n
	}
	n := &node{Symbol: symbol, name: symbol.Name(), kind: symbol.Kind(), flags: symbol.Flags()}
	u.nodes[symbol], u.order = n, append(u.order, n)
	defined := symbol.File == u.file && symbol.Defined()
	if !defined || n.unique() || n.kind == goobj.Text && n.is(goobj.Duplicable) {
		n.address = u.linker.existing(n)
	}
	if n.own = defined && n.address == 0; !defined && n.address == 0 {
		u.decline("the worker lacks %s", n.name)
	}
	return n
}

// existing returns the address that a symbol has in the process, or 0.
func (l *Linker) existing(n *node) uintptr {
	name := dynamicName(n.name)
	if address, ok := l.known[name]; ok {
		return address
	}
	if !n.InternalABI() && !n.isType() && !n.isItab() {
		// Of a function in assembly and its wrapper, the wrapper has the plain name.
		if address := find(name + ".abi0"); address != 0 {
			return address
		}
	}
	return find(name)
}

// read takes in an own symbol, and notes the symbols that it needs.
func (u *unit) read(n *node) {
	n.data, n.size, n.align = n.Data(), n.Size(), n.Align()
	switch n.kind {
	case goobj.Text:
		n.function = u.readFunction(n)
	case goobj.Data, goobj.Zeros:
		// The collector will take every word for a pointer. These caches hold only pointers and counts.
		if !strings.Contains(n.name, "..typeAssert.") && !strings.Contains(n.name, "..interfaceSwitch.") {
			u.decline("%s is a variable", n.name)
		}
	case goobj.ReadOnly, goobj.DataNoPointers, goobj.ZerosNoPointers:
	default:
		u.decline("%s is of kind %d", n.name, n.kind)
	}
	for _, r := range n.Relocs() {
		if r.Kind == goobj.Keep {
			u.target(r.Target)
			continue
		}
		next := reloc{Reloc: r}
		if r.Kind != goobj.ThreadLocal && !optional(r) {
			if next.to = u.target(r.Target); !next.possible() {
				u.decline("%s has a relocation of kind %d and size %d", n.name, r.Kind, r.Size)
			}
		}
		n.relocs = append(n.relocs, next)
	}
}

// possible reports whether the image can hold a relocation, wherever its target is.
func (r reloc) possible() bool {
	if r.to == nil {
		return false
	}
	switch r.Kind {
	case goobj.Address:
		return r.Size == wordSize
	case goobj.Indirect:
		return r.Size == 4
	case goobj.Relative:
		return r.Size == 4 && r.to.own && !r.to.isItab()
	case goobj.Call, goobj.MethodOffset:
		return r.Size == 4 && (r.to.own || r.Addend == 0)
	case goobj.Offset:
		return r.Size == 4 && (r.to.own || r.to.isType())
	}
	return false
}
