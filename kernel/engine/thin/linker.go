//go:build linux && amd64 && cgo

package thin

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/abi"
	"github.com/sheen-lab/sheen/kernel/engine/goobj"
)

// testedToolchain may be changed once .ci/full passes with the new one.
const testedToolchain = "go1.26.8"

// A Linker loads objects one at a time. A process has at most one.
type Linker struct {
	archive func(path string) string
	runtime runtimeHooks
	// known holds the types, method tables and stand-ins that objects have brought, by their dynamic names.
	// These are told apart by address, so each may exist only once.
	known map[string]uintptr
	// unshared names the types in known that the dynamic linker has not been told of.
	unshared []string
}

// New returns a linker for objects that were compiled against the archives whose files archive names.
func New(archive func(path string) string) (*Linker, error) {
	if runtime.Version() != testedToolchain {
		return nil, fmt.Errorf("it was tested with %s, and this is %s", testedToolchain, runtime.Version())
	}
	hooks, err := findRuntime()
	if err != nil {
		return nil, err
	}
	return &Linker{archive: archive, runtime: hooks, known: map[string]uintptr{}}, nil
}

// Link loads all that the function named entry needs of the object in a file, and returns that
// function. Types that the process has already, by name, are used in place of the object's.
func (l *Linker) Link(path, entry string) (func() []any, error) {
	file, err := goobj.Open(path)
	if err != nil {
		return nil, err
	}
	u := &unit{linker: l, file: file, imports: map[string]*goobj.File{}, nodes: map[goobj.Symbol]*node{}}
	defer u.close()
	root, err := u.gather(entry)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDeclined, err)
	}
	tables := u.describeFunctions()
	image, err := newImage(u.order)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDeclined, err)
	}
	l.runtime.register(image, tables.finish(image))
	if err := image.seal(); err != nil {
		return nil, err
	}
	l.remember(u.order)
	return abi.FuncAt[func() []any](root.address), nil
}

func (l *Linker) remember(nodes []*node) {
	for _, n := range nodes {
		if n.own && n.unique() {
			name := dynamicName(n.name)
			l.known[name] = n.address
			if n.is(goobj.Type) {
				l.unshared = append(l.unshared, name)
			}
		}
	}
}

// Share must be called before a plugin is opened, which would otherwise bring second copies of the
// objects' types. It loads a library that defines each type's name as its address; build turns
// assembly into such a library, and returns its path.
func (l *Linker) Share(build func(assembly string) (string, error)) error {
	if len(l.unshared) == 0 {
		return nil
	}
	var assembly strings.Builder
	for _, name := range l.unshared {
		fmt.Fprintf(&assembly, ".globl \"%[1]s\"\n.type \"%[1]s\", @object\n.set \"%[1]s\", %#[2]x\n", name, l.known[name])
	}
	assembly.WriteString(".section .note.GNU-stack, \"\", @progbits\n")
	path, err := build(assembly.String())
	if err != nil {
		return err
	}
	if err := loadLibrary(path); err != nil {
		return err
	}
	// Before version 2.28, glibc moved even absolute symbols with their library.
	if i := slices.IndexFunc(l.unshared, func(name string) bool { return find(name) != l.known[name] }); i >= 0 {
		return fmt.Errorf("the system's dynamic linker gives the wrong address for %s", l.unshared[i])
	}
	l.unshared = nil
	return nil
}
