package nvidia

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/cuda"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// The types of descriptors.
const (
	aConvolution = 1  // CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR
	anEngine     = 2  // CUDNN_BACKEND_ENGINE_DESCRIPTOR
	aCandidate   = 3  // CUDNN_BACKEND_ENGINECFG_DESCRIPTOR
	aHeuristic   = 4  // CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR
	aPlan        = 5  // CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR
	aForward     = 10 // CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR
	aToWeight    = 11 // CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR
	aToInput     = 12 // CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR
	aGraph       = 15 // CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR
	aPack        = 16 // CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR
	aTensor      = 17 // CUDNN_BACKEND_TENSOR_DESCRIPTOR
)

// The names of attributes.
const (
	windowSums      = 100  // CUDNN_ATTR_CONVOLUTION_COMP_TYPE
	windowMode      = 101  // CUDNN_ATTR_CONVOLUTION_CONV_MODE
	windowDilations = 102  // CUDNN_ATTR_CONVOLUTION_DILATIONS
	windowStrides   = 103  // CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES
	windowAfter     = 104  // CUDNN_ATTR_CONVOLUTION_POST_PADDINGS
	windowBefore    = 105  // CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS
	windowAxes      = 106  // CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS
	heuristicMode   = 200  // CUDNN_ATTR_ENGINEHEUR_MODE
	heuristicGraph  = 201  // CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH
	heuristicList   = 202  // CUDNN_ATTR_ENGINEHEUR_RESULTS
	candidateEngine = 300  // CUDNN_ATTR_ENGINECFG_ENGINE
	planHandle      = 400  // CUDNN_ATTR_EXECUTION_PLAN_HANDLE
	planCandidate   = 401  // CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG
	planWorkspace   = 402  // CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE
	forwardAlpha    = 700  // CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA
	forwardBeta     = 701  // CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA
	forwardWindow   = 702  // CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC
	forwardW        = 703  // CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W
	forwardX        = 704  // CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X
	forwardY        = 705  // CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y
	toInputAlpha    = 706  // CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA
	toInputBeta     = 707  // CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA
	toInputWindow   = 708  // CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC
	toInputW        = 709  // CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W
	toInputX        = 710  // CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX
	toInputY        = 711  // CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY
	toWeightAlpha   = 712  // CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA
	toWeightBeta    = 713  // CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA
	toWeightWindow  = 714  // CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC
	toWeightW       = 715  // CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW
	toWeightX       = 716  // CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X
	toWeightY       = 717  // CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY
	graphHandle     = 800  // CUDNN_ATTR_OPERATIONGRAPH_HANDLE
	graphOperations = 801  // CUDNN_ATTR_OPERATIONGRAPH_OPS
	tensorAlignment = 900  // CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT
	tensorFormat    = 901  // CUDNN_ATTR_TENSOR_DATA_TYPE
	tensorLengths   = 902  // CUDNN_ATTR_TENSOR_DIMENSIONS
	tensorStrides   = 903  // CUDNN_ATTR_TENSOR_STRIDES
	tensorName      = 906  // CUDNN_ATTR_TENSOR_UNIQUE_ID
	packNames       = 1000 // CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS
	packPointers    = 1001 // CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS
	packWorkspace   = 1003 // CUDNN_ATTR_VARIANT_PACK_WORKSPACE
	engineNotes     = 1303 // CUDNN_ATTR_ENGINE_NUMERICAL_NOTE
)

// Their values.
const (
	formatFloat32    int32 = 0 // CUDNN_DATA_FLOAT
	formatBFloat16   int32 = 9 // CUDNN_DATA_BFLOAT16
	crossCorrelation int32 = 1 // CUDNN_CROSS_CORRELATION
	likeliestFirst   int32 = 3 // CUDNN_HEUR_MODE_A
	lastResorts      int32 = 2 // CUDNN_HEUR_MODE_FALLBACK

	noteTensorCores int32 = 0 // CUDNN_NUMERICAL_NOTE_TENSOR_CORE
	noteDownConvert int32 = 1 // CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS
	noteShortSums   int32 = 2 // CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION
	noteFourier     int32 = 3 // CUDNN_NUMERICAL_NOTE_FFT
	noteUnordered   int32 = 4 // CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC
	noteWinograd    int32 = 5 // CUDNN_NUMERICAL_NOTE_WINOGRAD
	noteWinograd4   int32 = 6 // CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_4x4
	noteWinograd6   int32 = 7 // CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_6x6
	noteWinograd13  int32 = 8 // CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_13x13
)

const largestWorkspace = 2 << 30

// A Convolution is one of the three products of package ir, with the operands in the same order.
type Convolution struct {
	Op ir.Op
	// X and Y are batch × height × width × channels, and W is outputs × height × width × inputs.
	X, W, Y                [4]int
	Strides, Before, After [2]int // down and across
	Precision              Precision
}

// A Convolver is the [Method] for a [Convolution].
type Convolver struct {
	TensorCores bool

	scope     scope
	plan      descriptor
	names     []int // of the result and the operands
	workspace int
}

// Plan takes the first engine on cuDNN's list that is deterministic and precise enough, and never looks
// at a clock. Transforms that mix a tile's pixels are left out, so causal layers are exact.
func (c *CuDNN) Plan(p Convolution) (*Convolver, error) {
	v := &Convolver{scope: scope{CuDNN: c}}
	operation := v.describe(p)
	graph := v.scope.finished(aGraph, with(graphOperations, typeDescriptor, operation), with(graphHandle, typeHandle, c.handle))
	err := v.scope.err
	for _, mode := range []int32{likeliestFirst, lastResorts} {
		if v.scope.err == nil {
			if err = v.choose(graph, mode, p.Precision); err == nil {
				return v, nil
			}
		}
	}
	v.Close()
	return nil, fmt.Errorf("cuDNN cannot do %+v: %w", p, err)
}

func (v *Convolver) describe(p Convolution) descriptor {
	s, format := &v.scope, formatFloat32
	if p.Precision == BFloat16 {
		format = formatBFloat16
	}
	tensor := func(name int, shape [4]int) descriptor { // cuDNN lists the channels second, wherever they lie
		n, h, w, c := shape[0], shape[1], shape[2], shape[3]
		return s.finished(aTensor, with(tensorFormat, typeFormat, format), with(tensorName, typeInteger, name), with(tensorAlignment, typeInteger, 32),
			with(tensorLengths, typeInteger, n, c, h, w), with(tensorStrides, typeInteger, h*w*c, 1, w*c, c))
	}
	x, w, y := tensor('x', p.X), tensor('w', p.W), tensor('y', p.Y)
	window := s.finished(aConvolution, with(windowSums, typeFormat, formatFloat32), with(windowMode, typeMode, crossCorrelation),
		with(windowAxes, typeInteger, 2), with(windowBefore, typeInteger, p.Before[:]...), with(windowAfter, typeInteger, p.After[:]...),
		with(windowDilations, typeInteger, 1, 1), with(windowStrides, typeInteger, p.Strides[:]...))
	operation := func(kind, ofX, ofW, ofY, ofWindow, alpha, beta int32) descriptor {
		return s.finished(kind, with(ofX, typeDescriptor, x), with(ofW, typeDescriptor, w), with(ofY, typeDescriptor, y),
			with(ofWindow, typeDescriptor, window), with(alpha, typeFloat, float32(1)), with(beta, typeFloat, float32(0)))
	}
	switch p.Op {
	case ir.ConvInput:
		v.names = []int{'x', 'y', 'w'}
		return operation(aToInput, toInputX, toInputW, toInputY, toInputWindow, toInputAlpha, toInputBeta)
	case ir.ConvWeight:
		v.names = []int{'w', 'x', 'y'}
		return operation(aToWeight, toWeightX, toWeightW, toWeightY, toWeightWindow, toWeightAlpha, toWeightBeta)
	}
	v.names = []int{'y', 'x', 'w'}
	return operation(aForward, forwardX, forwardW, forwardY, forwardWindow, forwardAlpha, forwardBeta)
}

func (v *Convolver) choose(graph descriptor, mode int32, precision Precision) error {
	list := scope{CuDNN: v.scope.CuDNN}
	heuristic := list.finished(aHeuristic, with(heuristicGraph, typeDescriptor, graph), with(heuristicMode, typeHeuristic, mode))
	candidates := make([]descriptor, list.read(heuristic, with[descriptor](heuristicList, typeDescriptor)))
	for i := range candidates {
		candidates[i] = list.empty(aCandidate)
	}
	if len(candidates) > 0 {
		candidates = candidates[:min(list.read(heuristic, with(heuristicList, typeDescriptor, candidates...)), len(candidates))]
	}
	var err error
	for _, candidate := range candidates {
		if err = cmp.Or(list.err, v.try(candidate, precision)); err == nil {
			v.scope.made = slices.Concat(list.made, v.scope.made) // the plan may refer to them
			return nil
		}
	}
	list.close()
	return cmp.Or(list.err, err, errors.New("it has no engine"))
}

func (v *Convolver) try(candidate descriptor, precision Precision) error {
	s := scope{CuDNN: v.scope.CuDNN}
	defer s.close()
	engine, notes := s.empty(anEngine), make([]int32, 32)
	s.read(candidate, with(candidateEngine, typeDescriptor, engine))
	notes = notes[:min(s.read(engine, with(engineNotes, typeNote, notes...)), len(notes))]
	refused := []int32{noteShortSums, noteFourier, noteUnordered, noteWinograd, noteWinograd4, noteWinograd6, noteWinograd13}
	if precision != BFloat16 {
		refused = append(refused, noteDownConvert)
	}
	if precision == Float32 {
		refused = append(refused, noteTensorCores)
	}
	if slices.ContainsFunc(notes, func(note int32) bool { return slices.Contains(refused, note) }) {
		return errors.New("no engine is both deterministic and precise enough")
	}
	plan, workspace := s.finished(aPlan, with(planCandidate, typeDescriptor, candidate), with(planHandle, typeHandle, s.handle)), []int{0}
	if s.read(plan, with(planWorkspace, typeInteger, workspace...)); s.err != nil {
		return s.err
	}
	if workspace[0] > largestWorkspace {
		return fmt.Errorf("its engine needs %d bytes of workspace", workspace[0])
	}
	v.plan, v.workspace, v.TensorCores = plan, workspace[0], slices.Contains(notes, noteTensorCores)
	v.scope.made, s.made = append(v.scope.made, s.made...), nil
	return nil
}

// Workspace is in bytes.
func (v *Convolver) Workspace() int { return v.workspace }

// Queue is as for [Method].
func (v *Convolver) Queue(stream cuda.Stream, result, a, b, workspace cuda.Pointer) error {
	s := scope{CuDNN: v.scope.CuDNN}
	defer s.close()
	s.err = s.check("cudnnSetStream", s.f.SetStream(s.handle, stream))
	pack := v.pack(&s, result, a, b, workspace)
	if s.err != nil {
		return s.err
	}
	return s.check("cudnnBackendExecute", s.f.Execute(s.handle, v.plan, pack))
}

func (v *Convolver) pack(s *scope, result, a, b, workspace cuda.Pointer) descriptor {
	return s.finished(aPack, with(packNames, typeInteger, v.names...), with(packPointers, typePointer, result, a, b), with(packWorkspace, typePointer, workspace))
}

// Close frees the plan.
func (v *Convolver) Close() { v.scope.close() }
