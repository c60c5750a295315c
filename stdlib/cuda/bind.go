//go:build linux && cgo

package cuda

import (
	"reflect"

	"github.com/ebitengine/purego"
)

// Bind loads a library for good, and points each field of a struct at the C function that its tag
// names. A field of type uintptr gets the address, for [Call].
func Bind(library string, functions any) error {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return err
	}
	for field, value := range reflect.ValueOf(functions).Elem().Fields() {
		address, err := purego.Dlsym(handle, field.Tag.Get("c"))
		switch {
		case err != nil:
			return err
		case value.Kind() == reflect.Uintptr:
			value.SetUint(uint64(address))
		default:
			purego.RegisterFunc(value.Addr().Interface(), address)
		}
	}
	return nil
}

// Call calls a C function of handles that returns an int, without allocating.
func Call(function uintptr, arguments []uintptr) int32 {
	result, _, _ := purego.SyscallN(function, arguments...)
	return int32(result)
}
