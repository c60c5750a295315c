package cpu

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

func adviseHugePages(memory []byte) {
	skip := int(-uintptr(unsafe.Pointer(&memory[0])) % hugePage)
	if whole := (len(memory) - skip) / hugePage * hugePage; whole > 0 {
		_ = unix.Madvise(memory[skip:skip+whole], unix.MADV_HUGEPAGE) // small pages are only slower
	}
}
