// Package nvidia calls CUDA's kernels and graphs, NVRTC, cuDNN and cuBLASLt without cgo of its own.
//
// A comment after a constant or a field gives its name in C, and a tag names each function. The tests
// check all of them against NVIDIA's headers. Calls that touch a card need its context to be current.
package nvidia

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/cuda"
)

// A Precision is that of a product's operands. Sums are always in float32.
type Precision int

// TF32 keeps 10 bits of a float32's 23. With BFloat16 the arrays themselves are narrow, the result too.
const (
	Float32 Precision = iota
	TF32
	BFloat16
)

func (p Precision) String() string { return [...]string{"float32", "TF32", "bfloat16"}[p] }

// A Node is a piece of work in a graph.
type Node uintptr

type graphFunctions struct {
	Begin       func(s cuda.Stream, mode int32) int32                                                         `c:"cuStreamBeginCapture_v2"`
	End         func(s cuda.Stream, graph *uintptr) int32                                                     `c:"cuStreamEndCapture"`
	Info        func(s cuda.Stream, status *int32, id *uint64, graph *uintptr, last **Node, count *int) int32 `c:"cuStreamGetCaptureInfo_v2"`
	Follow      func(s cuda.Stream, nodes *Node, count int, flags uint32) int32                               `c:"cuStreamUpdateCaptureDependencies"`
	Instantiate func(exec *uintptr, graph uintptr, flags uint64) int32                                        `c:"cuGraphInstantiateWithFlags"`
	Destroy     func(graph uintptr) int32                                                                     `c:"cuGraphDestroy"`
	DestroyExec func(exec uintptr) int32                                                                      `c:"cuGraphExecDestroy"`
	Launch      uintptr                                                                                       `c:"cuGraphLaunch"`
	Kernel      uintptr                                                                                       `c:"cuLaunchKernel"`
}

const (
	captureThreadLocal = 1 // CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
	setDependencies    = 1 // CU_STREAM_SET_CAPTURE_DEPENDENCIES
)

// Graphs launches kernels and captures work from streams.
type Graphs struct {
	f      graphFunctions
	errors cuda.ProbeFunctions
}

// OpenGraphs finds the driver's functions.
func OpenGraphs() (*Graphs, error) {
	g := &Graphs{}
	return g, errors.Join(cuda.Bind(cuda.DriverName, &g.f), cuda.Bind(cuda.DriverName, &g.errors))
}

// A Graph replays work on the stream from which it was captured.
type Graph struct {
	graphs    *Graphs
	arguments [2]uintptr // the executable graph and the stream
}

// Capture records what queue puts on a stream for each of some steps. Step i waits for those that
// needs[i] lists, and for no others.
func (g *Graphs) Capture(s cuda.Stream, needs [][]int, queue func(step int) error) (*Graph, error) {
	check := g.errors.Check
	if err := check("cuStreamBeginCapture", g.f.Begin(s, captureThreadLocal)); err != nil {
		return nil, err
	}
	var graph, exec uintptr
	err := g.record(s, needs, queue)
	if ended := check("cuStreamEndCapture", g.f.End(s, &graph)); ended != nil {
		return nil, errors.Join(err, ended)
	}
	defer g.f.Destroy(graph)
	if err != nil {
		return nil, err
	}
	if err := check("cuGraphInstantiate", g.f.Instantiate(&exec, graph, 0)); err != nil {
		return nil, err
	}
	return &Graph{g, [2]uintptr{exec, uintptr(s)}}, nil
}

func (g *Graphs) record(s cuda.Stream, needs [][]int, queue func(step int) error) error {
	ends := make([][]Node, len(needs)) // a library may queue several nodes for a step
	for step, earlier := range needs {
		var after []Node
		for _, i := range earlier {
			after = append(after, ends[i]...)
		}
		after = slices.Compact(slices.Sorted(slices.Values(after)))
		if err := g.errors.Check("cuStreamUpdateCaptureDependencies", g.f.Follow(s, unsafe.SliceData(after), len(after), setDependencies)); err != nil {
			return err
		}
		if err := queue(step); err != nil {
			return err
		}
		var last *Node
		var count int
		if err := g.errors.Check("cuStreamGetCaptureInfo", g.f.Info(s, new(int32), nil, nil, &last, &count)); err != nil {
			return err
		}
		if count == 0 {
			return fmt.Errorf("nothing was captured for step %d", step)
		}
		ends[step] = slices.Clone(unsafe.Slice(last, count))
	}
	return nil
}

// Launch queues the graph, and allocates nothing.
func (g *Graph) Launch() error {
	return g.graphs.errors.Check("cuGraphLaunch", cuda.Call(g.graphs.f.Launch, g.arguments[:]))
}

// Close frees the graph.
func (g *Graph) Close() { g.graphs.f.DestroyExec(g.arguments[0]) }
