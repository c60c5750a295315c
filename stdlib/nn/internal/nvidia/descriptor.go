package nvidia

import (
	"fmt"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/cuda"
)

// A descriptor is any object of cuDNN's backend.
type descriptor uintptr

type cudnnFunctions struct {
	Version     func() int                                                                              `c:"cudnnGetVersion"`
	CUDAVersion func() int                                                                              `c:"cudnnGetCudartVersion"`
	Describe    func(status int32) string                                                               `c:"cudnnGetErrorString"`
	Explain     func(text *byte, size int)                                                              `c:"cudnnGetLastErrorString"`
	Create      func(handle *uintptr) int32                                                             `c:"cudnnCreate"`
	SetStream   func(handle uintptr, s cuda.Stream) int32                                               `c:"cudnnSetStream"`
	New         func(kind int32, d *descriptor) int32                                                   `c:"cudnnBackendCreateDescriptor"`
	Destroy     func(d descriptor) int32                                                                `c:"cudnnBackendDestroyDescriptor"`
	Set         func(d descriptor, name, kind int32, count int, values unsafe.Pointer) int32            `c:"cudnnBackendSetAttribute"`
	Get         func(d descriptor, name, kind int32, most int, count *int, values unsafe.Pointer) int32 `c:"cudnnBackendGetAttribute"`
	Finalize    func(d descriptor) int32                                                                `c:"cudnnBackendFinalize"`
	Execute     func(handle uintptr, plan, pack descriptor) int32                                       `c:"cudnnBackendExecute"`
}

// The types of attributes.
const (
	typeHandle     = 0  // CUDNN_TYPE_HANDLE
	typeFormat     = 1  // CUDNN_TYPE_DATA_TYPE
	typeInteger    = 3  // CUDNN_TYPE_INT64
	typeFloat      = 4  // CUDNN_TYPE_FLOAT
	typePointer    = 6  // CUDNN_TYPE_VOID_PTR
	typeMode       = 7  // CUDNN_TYPE_CONVOLUTION_MODE
	typeHeuristic  = 8  // CUDNN_TYPE_HEUR_MODE
	typeNote       = 11 // CUDNN_TYPE_NUMERICAL_NOTE
	typeDescriptor = 15 // CUDNN_TYPE_BACKEND_DESCRIPTOR
)

// CuDNN convolves. It and its methods are for one goroutine at a time.
type CuDNN struct {
	Version int
	f       cudnnFunctions
	handle  uintptr
}

// OpenCuDNN loads the library at a path, for the current context and a major version of CUDA.
func OpenCuDNN(path string, major int) (*CuDNN, error) {
	c := &CuDNN{}
	if err := cuda.Bind(path, &c.f); err != nil {
		return nil, err
	}
	if built := c.f.CUDAVersion() / 1000; built != major {
		return nil, fmt.Errorf("%s is for CUDA %d, and the other libraries for %d: name a matching set in %s", path, built, major, cuda.Variable)
	}
	c.Version = c.f.Version()
	return c, c.check("cudnnCreate", c.f.Create(&c.handle))
}

func (c *CuDNN) check(call string, status int32) error {
	if status == 0 {
		return nil
	}
	reason := make([]byte, 1024)
	c.f.Explain(&reason[0], len(reason)-1)
	return fmt.Errorf("%s failed with %s: %s", call, c.f.Describe(status), cuda.Text(&reason[0]))
}

type attribute struct {
	name, kind int32
	count      int
	values     unsafe.Pointer
}

func with[T any](name, kind int32, values ...T) attribute {
	return attribute{name, kind, len(values), unsafe.Pointer(unsafe.SliceData(values))}
}

// A scope makes descriptors until the first error, and destroys them together.
type scope struct {
	*CuDNN
	made []descriptor
	err  error
}

func (s *scope) empty(kind int32) (d descriptor) {
	if s.err == nil {
		if s.err = s.check("cudnnBackendCreateDescriptor", s.f.New(kind, &d)); s.err == nil {
			s.made = append(s.made, d)
		}
	}
	return d
}

func (s *scope) finished(kind int32, attributes ...attribute) descriptor {
	d := s.empty(kind)
	for _, a := range attributes {
		if s.err == nil {
			s.err = s.check(fmt.Sprint("setting attribute ", a.name), s.f.Set(d, a.name, a.kind, a.count, a.values))
		}
	}
	if s.err == nil {
		s.err = s.check(fmt.Sprint("finishing a descriptor of type ", kind), s.f.Finalize(d))
	}
	return d
}

// read fills an attribute's values, and returns how many there are.
func (s *scope) read(d descriptor, a attribute) (count int) {
	if s.err == nil {
		s.err = s.check(fmt.Sprint("reading attribute ", a.name), s.f.Get(d, a.name, a.kind, a.count, &count, a.values))
	}
	return count
}

func (s *scope) close() {
	for i := range s.made {
		s.f.Destroy(s.made[len(s.made)-1-i])
	}
	s.made = nil
}
