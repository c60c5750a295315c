//go:build linux && amd64 && cgo

package thin

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"os"
	"slices"
	"syscall"
	"unsafe"

	"github.com/sheen-lab/sheen/kernel/engine/goobj"
)

const (
	wordSize        = 8
	maxAlignment    = 32 // of data, and the least of functions
	jumpSize        = 8
	jumpThroughWord = "\xff\x25" // the word's relative address follows
	breakpoint      = 0xcc
	maxImageSize    = 1 << 30 // well within the reach of a relative address
)

// An image is a unit in memory. In order, it has functions, jumps to the process's functions, words
// that hold addresses, constants, and then on pages that stay writable, data without and with pointers.
// Every offset that the runtime reads counts from its start.
type image struct {
	nodes  []*node
	memory []byte
	base   uintptr
	size   int
	// threadSlot is the word that says where a thread keeps its goroutine.
	threadSlot                       int
	textEnd, writable, pointersStart int
	// foreignTypes holds the process's types to which the unit's refer, by the offsets that stand for them.
	foreignTypes map[int32]uintptr
}

func newImage(nodes []*node) (*image, error) {
	m := &image{nodes: nodes, foreignTypes: map[int32]uintptr{}}
	m.arrange()
	if m.size > maxImageSize {
		return nil, fmt.Errorf("it needs %d bytes", m.size)
	}
	var err error
	if m.memory, err = syscall.Mmap(-1, 0, m.size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON); err != nil {
		return nil, err
	}
	m.base = uintptr(unsafe.Pointer(&m.memory[0]))
	for i := range m.threadSlot {
		m.memory[i] = breakpoint
	}
	binary.LittleEndian.PutUint64(m.memory[m.threadSlot:], uint64(goroutineOffset()))
	for _, n := range nodes {
		if n.own {
			n.address = m.base + uintptr(n.offset)
			copy(m.memory[n.offset:], n.data)
		}
	}
	m.relocate()
	return m, nil
}

func (m *image) reserve(size, alignment int) (offset int) {
	offset = (m.size + alignment - 1) &^ (alignment - 1)
	m.size = offset + size
	return offset
}

func (m *image) place(kinds ...goobj.Kind) {
	for _, n := range m.nodes {
		if n.own && slices.Contains(kinds, n.kind) {
			natural := min(maxAlignment, 1<<bits.Len(uint(n.size/2)))
			if n.kind == goobj.Text {
				natural = maxAlignment
			}
			n.offset = m.reserve(n.size, max(n.align, natural))
		}
	}
}

func (m *image) arrange() {
	m.place(goobj.Text)
	m.textEnd = m.size
	m.eachReloc(func(_ *node, r reloc) {
		if r.jumps() && r.to.jump == 0 {
			r.to.jump = m.reserve(jumpSize, jumpSize)
		}
	})
	m.threadSlot = m.reserve(wordSize, wordSize)
	m.eachReloc(func(_ *node, r reloc) {
		if r.to != nil && r.to.slot == 0 && (r.Kind == goobj.Indirect || r.Kind != goobj.Address && !r.to.own) {
			r.to.slot = m.reserve(wordSize, wordSize)
		}
	})
	m.place(goobj.ReadOnly)
	m.writable = m.reserve(0, os.Getpagesize())
	m.place(goobj.DataNoPointers, goobj.ZerosNoPointers)
	m.pointersStart = m.reserve(0, wordSize)
	m.place(goobj.Data, goobj.Zeros)
	m.reserve(0, wordSize)
}

// jumps reports whether a relocation leads to a function that may be too far away for 32 bits.
func (r reloc) jumps() bool {
	return (r.Kind == goobj.Call || r.Kind == goobj.MethodOffset) && !r.to.own && !r.to.isType()
}

func (m *image) eachReloc(visit func(*node, reloc)) {
	for _, n := range m.nodes {
		for _, r := range n.relocs {
			visit(n, r)
		}
	}
}

// relocate writes the nodes' present addresses wherever they are used.
func (m *image) relocate() {
	for _, n := range m.nodes {
		if n.slot != 0 {
			binary.LittleEndian.PutUint64(m.memory[n.slot:], uint64(n.address))
		}
		if n.jump != 0 {
			operand := n.jump + copy(m.memory[n.jump:], jumpThroughWord)
			binary.LittleEndian.PutUint32(m.memory[operand:], uint32(n.slot-(operand+4)))
		}
	}
	m.eachReloc(func(n *node, r reloc) {
		at := n.offset + r.Offset
		if r.Kind == goobj.Address {
			binary.LittleEndian.PutUint64(m.memory[at:], uint64(r.to.address)+uint64(r.Addend))
		} else {
			binary.LittleEndian.PutUint32(m.memory[at:], uint32(int64(m.displacement(r, at))+r.Addend))
		}
	})
}

// displacement returns the value of a 32-bit relocation at an offset, but for its addend.
func (m *image) displacement(r reloc, at int) int {
	next := at + r.Size
	switch {
	case r.Kind == goobj.ThreadLocal:
		return m.threadSlot - at // here the compiler has put the size in the addend
	case r.Kind == goobj.Indirect:
		return r.to.slot - next
	case r.Kind == goobj.Call || r.Kind == goobj.Relative:
		return r.near() - next
	case r.to == nil:
		return 0
	case !r.to.own && r.to.isType():
		m.foreignTypes[int32(r.to.slot)] = r.to.address
		return r.to.slot
	}
	return r.near()
}

// near returns the offset of the target, or of a jump to it.
func (r reloc) near() int {
	if r.jumps() {
		return r.to.jump
	}
	return r.to.offset
}

// seal makes the code runnable, and the constants constant.
func (m *image) seal() error {
	if err := syscall.Mprotect(m.memory[:m.writable], syscall.PROT_READ|syscall.PROT_EXEC); err != nil {
		return fmt.Errorf("making a compiled cell runnable: %w", err)
	}
	return nil
}
