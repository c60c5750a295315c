package loader

import (
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"github.com/sheen-lab/sheen/kernel/engine/abi"
)

// A span is a range of addresses, as a plugin's file gives them.
type span struct{ address, size uintptr }

// A layout is where things lie in a plugin.
type layout struct {
	entry uintptr // the address of a symbol whose place in memory is known
	itabs span    // the list of the plugin's method tables
	data  []span  // all that can hold a pointer to one
}

// unifyItabs makes a plugin that has just been loaded use the method tables (itabs) that the
// process already has.
//
// Go compares interface values, and asserts their types, by the address of the table. That is
// sound in a program, whose tables are all known before any is made at run time. A plugin can
// bring a second table for a pair of types, and then s.(Square) is false for a Square.
func unifyItabs(path, entryName string, entry uintptr) error {
	image, err := readLayout(path, entryName)
	if err != nil {
		return fmt.Errorf("reading a compiled cell: %w", err)
	}
	base := entry - image.entry
	replacements := map[uintptr]uintptr{}
	for _, address := range words(base, image.itabs) {
		if first := abi.UnifyItab(address); first != address {
			replacements[address] = first
		}
	}
	if len(replacements) == 0 {
		return nil
	}
	for _, segment := range image.data {
		slack := (base + segment.address) % uintptr(os.Getpagesize())
		pages := unsafe.Slice((*byte)(abi.Static(base+segment.address-slack)), segment.size+slack)
		if err := syscall.Mprotect(pages, syscall.PROT_READ|syscall.PROT_WRITE); err != nil {
			return fmt.Errorf("binding a compiled cell: %w", err)
		}
		memory := words(base, segment)
		for i, word := range memory {
			if first, ok := replacements[word]; ok {
				memory[i] = first
			}
		}
	}
	return nil
}

func words(base uintptr, s span) []uintptr {
	const size = unsafe.Sizeof(uintptr(0))
	slack := -s.address % size
	return unsafe.Slice((*uintptr)(abi.Static(base+s.address+slack)), (s.size-slack)/size)
}
