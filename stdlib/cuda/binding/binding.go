//go:build cu

// Package binding provides [cuda.Binding] through gorgonia.org/cu. A program that imports it does not
// start without a driver and a card.
package binding

import (
	"errors"
	"fmt"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/sheen-lab/sheen/stdlib/cuda"
)

func init() { cuda.Binding = open }

type card struct {
	name       string
	capability int
	context    cu.CUContext
}

func open() (cuda.Card, error) {
	device, err := cu.GetDevice(0)
	if err != nil {
		return nil, failure("cuDeviceGet", err)
	}
	name, nameErr := device.Name()
	major, majorErr := device.Attribute(cu.ComputeCapabilityMajor)
	minor, minorErr := device.Attribute(cu.ComputeCapabilityMinor)
	if err := errors.Join(nameErr, majorErr, minorErr); err != nil {
		return nil, failure("asking about the card", err)
	}
	context, err := device.RetainPrimaryCtx()
	if err != nil {
		return nil, failure("cuDevicePrimaryCtxRetain", err)
	}
	return &card{name, 10*major + minor, context}, nil
}

func failure(call string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, cu.OutOfMemory):
		return fmt.Errorf("%s: %w", call, cuda.ErrOutOfMemory)
	}
	return fmt.Errorf("%s: %w", call, err)
}

// as converts between a handle and cu's struct around it, which is all that the struct holds.
func as[To, From any](handle From) To { return *(*To)(unsafe.Pointer(&handle)) }

func (c *card) Name() string    { return c.name }
func (c *card) Capability() int { return c.capability }
func (c *card) Bind() error     { return failure("cuCtxSetCurrent", cu.SetCurrentContext(c.context)) }

func (*card) Memory() (free, total int64, err error) {
	free, total, err = cu.MemInfo()
	return free, total, failure("cuMemGetInfo", err)
}

func (*card) Allocate(bytes int64) (cuda.Pointer, error) {
	at, err := cu.MemAlloc(bytes)
	return cuda.Pointer(at), failure("cuMemAlloc", err)
}

func (*card) Free(at cuda.Pointer) error { return failure("cuMemFree", cu.MemFree(cu.DevicePtr(at))) }

func (*card) Upload(s cuda.Stream, to cuda.Pointer, from unsafe.Pointer, bytes int64) error {
	return failure("cuMemcpyHtoDAsync", cu.MemcpyHtoDAsync(cu.DevicePtr(to), from, bytes, as[cu.Stream](s)))
}

func (*card) Download(s cuda.Stream, to unsafe.Pointer, from cuda.Pointer, bytes int64) error {
	return failure("cuMemcpyDtoHAsync", cu.MemcpyDtoHAsync(to, cu.DevicePtr(from), bytes, as[cu.Stream](s)))
}

func (*card) Zero(s cuda.Stream, at cuda.Pointer, bytes int64) error {
	return failure("cuMemsetD8Async", cu.MemsetD8Async(cu.DevicePtr(at), 0, bytes, as[cu.Stream](s)))
}

func (*card) NewStream() (cuda.Stream, error) {
	s, err := cu.MakeStream(cu.NonBlocking)
	return as[cuda.Stream](s), failure("cuStreamCreate", err)
}

func (*card) Synchronize(s cuda.Stream) error {
	return failure("cuStreamSynchronize", as[cu.Stream](s).Synchronize())
}

func (*card) DestroyStream(s cuda.Stream) error {
	return failure("cuStreamDestroy", new(as[cu.Stream](s)).Destroy())
}

// Load relies on cu copying the whole string, zeros included.
func (*card) Load(image []byte) (cuda.Module, error) {
	m, err := cu.LoadData(string(image))
	return as[cuda.Module](m), failure("cuModuleLoadData", err)
}

func (*card) Function(m cuda.Module, name string) (cuda.Function, error) {
	f, err := as[cu.Module](m).Function(name)
	return as[cuda.Function](f), failure("cuModuleGetFunction", err)
}

func (*card) Unload(m cuda.Module) error { return failure("cuModuleUnload", as[cu.Module](m).Unload()) }
