package nvidia

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/cuda"
)

type cublasFunctions struct {
	Version           func() int                                                                                               `c:"cublasLtGetVersion"`
	Describe          func(status int32) string                                                                                `c:"cublasLtGetStatusString"`
	Create            func(handle *uintptr) int32                                                                              `c:"cublasLtCreate"`
	NewOperation      func(operation *uintptr, compute, scale int32) int32                                                     `c:"cublasLtMatmulDescCreate"`
	SetOperation      func(operation uintptr, attribute int32, value unsafe.Pointer, size uintptr) int32                       `c:"cublasLtMatmulDescSetAttribute"`
	DestroyOperation  func(operation uintptr) int32                                                                            `c:"cublasLtMatmulDescDestroy"`
	NewLayout         func(layout *uintptr, kind int32, rows, columns uint64, leading int64) int32                             `c:"cublasLtMatrixLayoutCreate"`
	DestroyLayout     func(layout uintptr) int32                                                                               `c:"cublasLtMatrixLayoutDestroy"`
	NewPreference     func(preference *uintptr) int32                                                                          `c:"cublasLtMatmulPreferenceCreate"`
	SetPreference     func(preference uintptr, attribute int32, value unsafe.Pointer, size uintptr) int32                      `c:"cublasLtMatmulPreferenceSetAttribute"`
	DestroyPreference func(preference uintptr) int32                                                                           `c:"cublasLtMatmulPreferenceDestroy"`
	Choose            func(handle, operation, a, b, c, d, preference uintptr, most int32, results *choice, count *int32) int32 `c:"cublasLtMatmulAlgoGetHeuristic"`
	Multiply          func(handle, operation uintptr, alpha *float32, a cuda.Pointer, aLayout uintptr, b cuda.Pointer, bLayout uintptr, beta *float32,
		c cuda.Pointer, cLayout uintptr, d cuda.Pointer, dLayout uintptr, algorithm *[8]uint64, workspace cuda.Pointer, bytes int, s cuda.Stream) int32 `c:"cublasLtMatmul"`
}

type choice struct { // cublasLtMatmulHeuristicResult_t
	algorithm [8]uint64 // algo
	workspace int       // workspaceSize
	status    int32     // state
	_         [5]int32
}

const (
	realFloat32     = 0  // CUDA_R_32F
	realBFloat16    = 14 // CUDA_R_16BF
	computeFloat32  = 68 // CUBLAS_COMPUTE_32F
	computeTF32     = 77 // CUBLAS_COMPUTE_32F_FAST_TF32
	transposed      = 1  // CUBLAS_OP_T
	transposeFirst  = 3  // CUBLASLT_MATMUL_DESC_TRANSA
	transposeSecond = 4  // CUBLASLT_MATMUL_DESC_TRANSB
	workspaceLimit  = 1  // CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES
	reductionMask   = 3  // CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK
	reduceInFloat32 = 2  // CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE
)

// CuBLAS multiplies matrices with cuBLASLt.
type CuBLAS struct {
	Version int
	f       cublasFunctions
	handle  uintptr
}

// OpenCuBLAS loads the library at a path, for the current context.
func OpenCuBLAS(path string) (*CuBLAS, error) {
	c := &CuBLAS{}
	if err := cuda.Bind(path, &c.f); err != nil {
		return nil, err
	}
	c.Version = c.f.Version()
	return c, c.check("cublasLtCreate", c.f.Create(&c.handle))
}

func (c *CuBLAS) check(call string, status int32) error {
	if status == 0 {
		return nil
	}
	return fmt.Errorf("%s failed with status %d (%s)", call, status, c.f.Describe(status))
}

// A Multiplication gives a matrix of Rows × Columns from a (Rows × Inner) and b (Inner × Columns), either
// of which may be stored transposed. All are dense and row-major.
type Multiplication struct {
	Rows, Inner, Columns   int
	TransposeA, TransposeB bool
	Precision              Precision
}

// A Method is a library's way to do one product. It gives the same bits every time.
type Method interface {
	Workspace() int // in bytes
	// Queue takes arrays that are aligned to 256 bytes.
	Queue(s cuda.Stream, result, a, b, workspace cuda.Pointer) error
	Close()
}

type multiplier struct {
	*CuBLAS
	operation, a, b, result uintptr
	choice                  choice
}

// Plan chooses by the library's rules, and never by a clock. cuBLASLt is column-major, so it is given
// the transpose of the whole product, with b first.
func (c *CuBLAS) Plan(p Multiplication) (_ Method, err error) {
	m := &multiplier{CuBLAS: c}
	kind, compute := int32(realFloat32), int32(computeFloat32)
	switch p.Precision {
	case BFloat16:
		kind = realBFloat16
	case TF32:
		compute = computeTF32
	}
	var preference uintptr
	if err := c.check("cublasLtMatmulPreferenceCreate", c.f.NewPreference(&preference)); err != nil {
		return nil, err
	}
	defer c.f.DestroyPreference(preference)
	if err := c.check("cublasLtMatmulDescCreate", c.f.NewOperation(&m.operation, compute, realFloat32)); err != nil {
		return nil, err
	}
	note := func(call string, status int32) { err = errors.Join(err, c.check(call, status)) }
	describe := func(layout *uintptr, rows, columns int, flip bool, attribute int32) {
		if flip {
			rows, columns = columns, rows
			note("cublasLtMatmulDescSetAttribute", c.f.SetOperation(m.operation, attribute, unsafe.Pointer(new(int32(transposed))), 4))
		}
		note("cublasLtMatrixLayoutCreate", c.f.NewLayout(layout, kind, uint64(columns), uint64(rows), int64(columns)))
	}
	describe(&m.b, p.Inner, p.Columns, p.TransposeB, transposeFirst)
	describe(&m.a, p.Rows, p.Inner, p.TransposeA, transposeSecond)
	describe(&m.result, p.Rows, p.Columns, false, 0)
	note("cublasLtMatmulPreferenceSetAttribute", c.f.SetPreference(preference, workspaceLimit, unsafe.Pointer(new(uint64(32<<20))), 8))
	note("cublasLtMatmulPreferenceSetAttribute", c.f.SetPreference(preference, reductionMask, unsafe.Pointer(new(uint32(reduceInFloat32))), 4))
	var count int32
	if err == nil {
		note("cublasLtMatmulAlgoGetHeuristic", c.f.Choose(c.handle, m.operation, m.b, m.a, m.result, m.result, preference, 1, &m.choice, &count))
	}
	if err == nil && (count == 0 || m.choice.status != 0) {
		err = errors.New("it has no algorithm")
	}
	if err != nil {
		m.Close()
		return nil, fmt.Errorf("cuBLASLt cannot do %+v: %w", p, err)
	}
	return m, nil
}

func (m *multiplier) Workspace() int { return m.choice.workspace }

func (m *multiplier) Queue(s cuda.Stream, result, a, b, workspace cuda.Pointer) error {
	return m.check("cublasLtMatmul", m.f.Multiply(m.handle, m.operation, new(float32(1)), b, m.b, a, m.a, new(float32(0)),
		result, m.result, result, m.result, &m.choice.algorithm, workspace, m.choice.workspace, s))
}

func (m *multiplier) Close() {
	m.f.DestroyOperation(m.operation)
	for _, layout := range []uintptr{m.a, m.b, m.result} {
		if layout != 0 {
			m.f.DestroyLayout(layout)
		}
	}
}
