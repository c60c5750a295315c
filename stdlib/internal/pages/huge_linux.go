package pages

import "golang.org/x/sys/unix"

func adviseHuge(start, end uintptr) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_HUGEPAGE) // it is only advice
}
