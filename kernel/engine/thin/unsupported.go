//go:build !(linux && amd64 && cgo)

package thin

import "errors"

// A Linker cannot be made on this platform.
type Linker struct{}

// New says why there is no linker.
func New(func(path string) string) (*Linker, error) {
	return nil, errors.New("it is written only for Linux on x86-64")
}

// Link declines.
func (*Linker) Link(_, _ string) (func() []any, error) { return nil, ErrDeclined }

// Share has nothing to share.
func (*Linker) Share(func(assembly string) (string, error)) error { return nil }
