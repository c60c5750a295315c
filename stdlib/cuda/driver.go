// Package cuda finds NVIDIA's driver and libraries, and is the seam between package nn and the
// driver's binding. It is for sheen's own use, and is not prebound in cells.
//
// The binding, gorgonia.org/cu, keeps a program from starting where there is no driver. So it lies in
// package binding, behind the build tag "cu". The kernel loads that as a plugin once [Probe] has found
// a card, and any other program has it if it is built with the tag.
package cuda

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"unsafe"
)

type (
	// A Pointer is an address in a card's memory.
	Pointer uintptr
	// A Stream is a queue of work.
	Stream uintptr
	// A Module is machine code on a card.
	Module uintptr
	// A Function is a kernel in one.
	Function uintptr
)

// A Card is the first GPU that CUDA shows, with its primary context. Bind makes that current on the
// calling thread, to which the goroutine must stay locked for all calls that follow. Copies and zeroing
// are queued on a stream.
type Card interface {
	Name() string
	Capability() int // such as 90 for 9.0
	Bind() error

	Memory() (free, total int64, err error)
	Allocate(bytes int64) (Pointer, error)
	Free(Pointer) error
	Upload(s Stream, to Pointer, from unsafe.Pointer, bytes int64) error
	Download(s Stream, to unsafe.Pointer, from Pointer, bytes int64) error
	Zero(s Stream, at Pointer, bytes int64) error

	NewStream() (Stream, error)
	Synchronize(Stream) error
	DestroyStream(Stream) error

	Load(image []byte) (Module, error)
	Function(m Module, name string) (Function, error)
	Unload(Module) error
}

var (
	// ErrNoCard is in the error of a machine that has no GPU, as opposed to one that cannot be used.
	ErrNoCard = errors.New("there is no NVIDIA GPU")
	// ErrOutOfMemory is in the error of an allocation that does not fit on the card.
	ErrOutOfMemory = errors.New("the GPU is out of memory")
)

var (
	// Binding is set by package binding.
	Binding func() (Card, error)
	// LoadBinding is called if there is a card but no [Binding]. The kernel replaces it.
	LoadBinding = func() error { return errors.New("this program was built without -tags cu") }
)

// DriverName is the name by which the system's loader knows the driver.
const DriverName = "libcuda.so.1"

// ProbeFunctions are those that [Probe] calls.
type ProbeFunctions struct {
	Init        func(flags uint32) int32                 `c:"cuInit"`
	Version     func(version *int32) int32               `c:"cuDriverGetVersion"`
	Count       func(count *int32) int32                 `c:"cuDeviceGetCount"`
	Device      func(device *int32, ordinal int32) int32 `c:"cuDeviceGet"`
	Memory      func(bytes *uint64, device int32) int32  `c:"cuDeviceTotalMem_v2"`
	DescribeErr func(code int32, text **byte) int32      `c:"cuGetErrorString"`
}

const (
	resultStub     = 34  // CUDA_ERROR_STUB_LIBRARY
	resultNoDevice = 100 // CUDA_ERROR_NO_DEVICE
)

// Check turns a result of the driver into an error.
func (f *ProbeFunctions) Check(call string, result int32) error {
	if result == 0 {
		return nil
	}
	var text *byte
	f.DescribeErr(result, &text)
	return fmt.Errorf("%s failed with error %d (%s)", call, result, Text(text))
}

// Probe starts the driver, and returns the latest CUDA that it runs, such as 12090 for 12.9.
func Probe() (version int, err error) {
	var f ProbeFunctions
	if err := Bind(DriverName, &f); err != nil {
		if _, missing := os.Stat("/dev/nvidiactl"); missing == nil {
			return 0, fmt.Errorf("its driver cannot be loaded: %w", err)
		}
		return 0, fmt.Errorf("%w, or no driver for one", ErrNoCard)
	}
	switch result := f.Init(0); result {
	case resultNoDevice, resultStub:
		return 0, fmt.Errorf("%w that this process may use, though there is a driver", ErrNoCard)
	case 0:
	default:
		return 0, fmt.Errorf("its driver does not start: %w", f.Check("cuInit", result))
	}
	var number int32
	err = f.Check("cuDriverGetVersion", f.Version(&number))
	return int(number), err
}

// Count returns how many cards this program could compute on, and takes no memory on any.
func Count() int {
	var f ProbeFunctions
	var count int32
	if Bind(DriverName, &f) != nil || f.Init(0) != 0 || f.Count(&count) != 0 || Binding == nil && LoadBinding() != nil {
		return 0
	}
	return int(count)
}

// LeastMemory returns the bytes of the smallest card that [Count] counts, and takes none. It is 0 if that cannot be told.
func LeastMemory() int64 {
	var f ProbeFunctions
	sizes := make([]uint64, Count())
	if len(sizes) == 0 || Bind(DriverName, &f) != nil {
		return 0
	}
	for i := range sizes {
		var device int32
		if f.Device(&device, int32(i)) != 0 || f.Memory(&sizes[i], device) != 0 {
			return 0
		}
	}
	return int64(slices.Min(sizes))
}

// Open returns the card, after a [Probe] that succeeded.
func Open() (Card, error) {
	if Binding == nil {
		if err := LoadBinding(); err != nil {
			return nil, err
		}
	}
	return Binding()
}

// Text reads a C string, which may be nil.
func Text(text *byte) string {
	length := 0
	for text != nil && *(*byte)(unsafe.Add(unsafe.Pointer(text), length)) != 0 {
		length++
	}
	return string(unsafe.Slice(text, length))
}
