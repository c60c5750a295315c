//go:build linux && amd64 && cgo

package thin

/*
#cgo LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>

static uintptr_t find(const char *name) { return (uintptr_t)dlsym(RTLD_DEFAULT, name); }

static const char *load(const char *path) { return dlopen(path, RTLD_NOW | RTLD_GLOBAL) ? 0 : dlerror(); }

static intptr_t threadOffset(const char *name) {
	uintptr_t thread;
	__asm__("mov %%fs:0, %0" : "=r"(thread));
	return find(name) - thread;
}
*/
import "C"

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"runtime"
	"strings"
	"unsafe"
)

func cString(text string) *C.char { return (*C.char)(unsafe.Pointer(unsafe.StringData(text + "\x00"))) }

// find returns the address of a dynamic symbol of the worker or of a plugin, or 0.
func find(name string) uintptr { return uintptr(C.find(cString(name))) }

// loadLibrary makes a shared library's symbols those that later plugins bind to.
func loadLibrary(path string) error {
	runtime.LockOSThread() // the message belongs to the thread
	defer runtime.UnlockOSThread()
	if message := C.load(cString(path)); message != nil {
		return errors.New(C.GoString(message))
	}
	return nil
}

// goroutineOffset returns where, from the thread's pointer, the current goroutine's is kept.
func goroutineOffset() uintptr { return uintptr(C.threadOffset(cString("runtime.tlsg"))) }

// dynamicName returns the name under which Go's linker exports a symbol. It shortens the names of
// types, and those with the @ that would mean a version to the system's linker.
func dynamicName(name string) string {
	const longestPlain = 14
	typeName, isType := strings.CutPrefix(name, "type:")
	switch {
	case strings.HasPrefix(name, "type:runtime."), !strings.Contains(name, "@") && (!isType || len(name) <= longestPlain):
		return name
	case isType && strings.HasPrefix(typeName, "."):
		return "type:." + shortHash(typeName)
	case isType:
		return "type:" + shortHash(typeName)
	}
	start, end := strings.IndexByte(name, '[')+1, strings.LastIndexByte(name, ']')
	if end < start {
		end = len(name)
	}
	return name[:start] + shortHash(name[start:end]) + name[end:]
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	sum[0] ^= 0xff // as cmd/internal/hash does
	return base64.StdEncoding.EncodeToString(sum[:6])
}
