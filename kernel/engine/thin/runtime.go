//go:build linux && amd64 && cgo

package thin

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sheen-lab/sheen/kernel/engine/abi"
	"github.com/sheen-lab/sheen/kernel/engine/goobj"
)

// A module has the layout of runtime.moduledata, and the runtime's names for the fields in use.
type module struct {
	_                         uintptr
	funcnametab               []byte
	cutab                     []uint32
	filetab, pctab, pclntable []byte
	ftab                      []functionEntry
	findfunctab               *bucket
	minpc, maxpc              uintptr
	text, etext               uintptr
	noptrdata, enoptrdata     uintptr
	data, edata               uintptr
	_                         [6]uintptr // bss, noptrbss and the counters of coverage
	end                       uintptr
	_                         [2]uintptr // programs that would make the masks
	types, etypes             uintptr
	rodata, gofunc, epclntab  uintptr
	_                         []byte
	typelinks                 []int32
	_                         [19]uintptr // itablinks, ptab, pluginpath, pkghashes, inittasks, modulename and modulehashes
	_                         [2]bool
	gcdatamask                bitVector
	_                         bitVector
	typemap                   map[int32]unsafe.Pointer
	next                      atomic.Pointer[module]
}

type functionEntry struct{ start, record uint32 }

type bucket struct {
	first uint32
	steps [16]uint8
}

type bitVector struct {
	length int32
	bits   *byte
}

// runtimeHooks are the means to add a module to the runtime's list.
type runtimeHooks struct {
	last     **module
	activate func()
	// opening is held by plugin.Open, which any goroutine may call, while it adds to the list.
	opening *sync.Mutex
	// newestPlugin is the last module that is not ours, at first the worker, and tail the last of ours that follow it.
	newestPlugin, tail *module
}

// kept holds the modules, since the collector does not follow the runtime's list.
var kept []*module

func findRuntime() (runtimeHooks, error) {
	last, activate, opening := find("runtime.lastmoduledatap"), find("runtime.modulesinit"), find("plugin.pluginsMu")
	if last == 0 || activate == 0 || opening == 0 || find("runtime.tlsg") == 0 {
		return runtimeHooks{}, errors.New("the worker does not export the runtime's symbols")
	}
	return runtimeHooks{last: (**module)(abi.Static(last)), activate: abi.FuncAt[func()](activate), opening: (*sync.Mutex)(abi.Static(opening))}, nil
}

// register makes an image known to the runtime, given a module with the tables of its functions.
func (r *runtimeHooks) register(m *image, added *module) {
	at := func(offset int) uintptr { return m.base + uintptr(offset) }
	added.minpc, added.maxpc, added.text, added.etext = m.base, at(m.textEnd), m.base, at(m.textEnd)
	added.types, added.etypes, added.rodata, added.gofunc, added.epclntab = m.base, at(m.writable), m.base, m.base, at(m.writable)
	added.noptrdata, added.enoptrdata = at(m.writable), at(m.pointersStart)
	added.data, added.edata, added.end = at(m.pointersStart), at(m.size), at(m.size)
	words := (m.size - m.pointersStart) / wordSize
	added.gcdatamask = bitVector{int32(words), &append(bytes.Repeat([]byte{0xff}, words/8), 1<<(words%8)-1)[0]}
	added.typemap = map[int32]unsafe.Pointer{}
	for offset, address := range m.foreignTypes {
		added.typemap[offset] = abi.Static(address)
	}
	var typelinks []int32
	for _, n := range m.nodes {
		if n.own && n.is(goobj.Typelink) {
			added.typemap[int32(n.offset)] = abi.Static(n.address)
			typelinks = append(typelinks, int32(n.offset))
		}
	}
	r.opening.Lock()
	defer r.opening.Unlock()
	r.insert(added)

	// The types can be used from here on, but nothing searches the module until it is active.
	nameAt := func(offset int32) string { return abi.TypeAt(added.typemap[offset]).String() }
	slices.SortFunc(typelinks, func(a, b int32) int { return strings.Compare(nameAt(a), nameAt(b)) })
	added.typelinks = typelinks
	unifyItabs(m)
	r.activate()
}

// insert puts a module before those of earlier cells, since the runtime goes down the list for every
// frame of a stack, and new code is the likeliest to be running. It stays before later plugins, as it
// must: reflection takes the first copy of a type that it finds.
func (r *runtimeHooks) insert(added *module) {
	kept = append(kept, added)
	if *r.last != r.tail {
		r.newestPlugin, r.tail, *r.last = *r.last, added, added
	}
	added.next.Store(r.newestPlugin.next.Load())
	r.newestPlugin.next.Store(added)
}

// unifyItabs points an image at the runtime's own method tables, which Go compares by address.
func unifyItabs(m *image) {
	for _, n := range m.nodes {
		if n.isItab() {
			n.address = abi.UnifyItab(n.address)
		}
	}
	m.relocate()
}
