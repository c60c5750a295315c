package abi

import (
	"os"
	"reflect"
	"sync/atomic"
	"unsafe"
)

// Redirect makes a file stand for another, which must be kept alive.
func Redirect(file, to *os.File) {
	atomic.StorePointer((*unsafe.Pointer)(unsafe.Pointer(file)), *(*unsafe.Pointer)(unsafe.Pointer(to)))
}

// ReaderWaits reports whether a goroutine is parked until there is something to read in a file.
// The file must be open, and known to the runtime's poller.
func ReaderWaits(file *os.File) bool {
	address := reflect.ValueOf(file).Elem().FieldByName("pfd").FieldByName("pd").FieldByName("runtimeCtx").Uint()
	descriptor := (*struct { // the head of runtime.pollDesc
		_, _, _ uintptr
		_       uint32
		reader  atomic.Uintptr
	})(Static(uintptr(address)))
	const aboutToWait = 2 // any more is the address of a goroutine
	return descriptor.reader.Load() > aboutToWait
}
