//go:build !linux || !cgo

package cuda

import "errors"

var errCannotBind = errors.New("CUDA needs Linux, and a program that was built with cgo")

// Bind fails on this system.
func Bind(string, any) error { return errCannotBind }

// Call has nothing to call, since [Bind] fails.
func Call(uintptr, []uintptr) int32 { panic(errCannotBind) }
