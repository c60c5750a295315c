package dense

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// preferHugePages saves most of the page faults of filling a large matrix, which can cost more than its products.
func preferHugePages(memory []byte) {
	const huge = 2 << 20
	if len(memory) >= 2*huge {
		_ = unix.Madvise(memory[-uintptr(unsafe.Pointer(&memory[0]))%huge:], unix.MADV_HUGEPAGE) // only advice
	}
}
