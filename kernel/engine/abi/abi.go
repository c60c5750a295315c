// Package abi gathers what the engine knows of Go's runtime. The functions it links to are among
// those that the Go team keeps stable for outside use (go.dev/issue/67401).
package abi

import (
	"reflect"
	"unsafe"
)

// An Itab is the head of the method table to which a non-empty interface value points.
type Itab struct {
	Interface, Type unsafe.Pointer
	Hash            uint32
	firstMethod     uintptr
}

// Words is the layout of an interface value.
type Words struct{ Tag, Data unsafe.Pointer }

// Static returns a pointer to memory that the collector does not manage.
func Static(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

// ItabAt returns the method table at an address.
func ItabAt(address uintptr) *Itab { return (*Itab)(Static(address)) }

// FindItab returns the runtime's method table for two type descriptors, or nil if the type does
// not implement the interface.
func FindItab(inter, concrete unsafe.Pointer) *Itab { return getitab(inter, concrete, true) }

// UnifyItab returns the address of the runtime's method table for the same types as the one that a
// linker put at address. A table made at run time first gets what only a linker's has: the hash that
// type switches read, and any method that was left out of the worker.
func UnifyItab(address uintptr) uintptr {
	linked := ItabAt(address)
	first := FindItab(linked.Interface, linked.Type)
	if first == nil {
		return address
	}
	if first.Hash != linked.Hash {
		count := TypeAt(linked.Interface).NumMethod()
		copy(unsafe.Slice(&first.firstMethod, count), unsafe.Slice(&linked.firstMethod, count))
		first.Hash = linked.Hash
	}
	return uintptr(unsafe.Pointer(first))
}

// FuncAt returns the function whose code is at an address, as the function type F.
func FuncAt[F any](address uintptr) F {
	closure := &address
	return *(*F)(unsafe.Pointer(&closure))
}

// Initialize runs a package's initialisers, given the compiler's list of them, unless they have run.
func Initialize(task unsafe.Pointer) {
	const done = 2
	list := (*struct{ state, count uint32 })(task)
	if list.state == done {
		return
	}
	for i := range uintptr(list.count) {
		FuncAt[func()](*(*uintptr)(unsafe.Add(task, unsafe.Sizeof(*list)+i*unsafe.Sizeof(i))))()
	}
	list.state = done
}

// Data returns the second word of v: v itself, if it is a pointer or a function.
func Data(v any) unsafe.Pointer { return (*Words)(unsafe.Pointer(&v)).Data }

// Descriptor returns the runtime's record of a type.
func Descriptor(t reflect.Type) unsafe.Pointer { return Data(t) }

// TypeAt is the inverse of Descriptor.
func TypeAt(descriptor unsafe.Pointer) reflect.Type {
	return reflect.TypeOf(*(*any)(unsafe.Pointer(&Words{Tag: descriptor})))
}

// LinkedTypes returns the unnamed types that print as name and are part of the program or of a
// plugin, earliest first. Types that package reflect made are not among them.
func LinkedTypes(name string) []reflect.Type {
	var found []reflect.Type
	for _, descriptor := range typesByString(name) {
		found = append(found, TypeAt(descriptor))
	}
	return found
}

// ChannelBuffer returns the ring of values of a channel that is not nil, and its capacity.
func ChannelBuffer(channel unsafe.Pointer) (buffer unsafe.Pointer, capacity int) {
	head := (*struct {
		_, capacity int
		buffer      unsafe.Pointer
	})(channel)
	return head.buffer, head.capacity
}

// Labels identifies the profiler labels of the calling goroutine, which new goroutines inherit.
func Labels() unsafe.Pointer { return getProfLabel() }

// StackUsed returns how many bytes of its stack the calling goroutine is using.
func StackUsed() uintptr

//go:linkname getitab runtime.getitab
func getitab(inter, concrete unsafe.Pointer, canFail bool) *Itab

//go:linkname typesByString reflect.typesByString
func typesByString(name string) []unsafe.Pointer

//go:linkname getProfLabel runtime/pprof.runtime_getProfLabel
func getProfLabel() unsafe.Pointer
