package ir

import "context"

// A Device holds arrays and runs programs on them.
type Device interface {
	// Name differs between devices that round differently.
	Name() string
	// Allocate returns zeros, or an error that gives the size if they do not fit in memory.
	Allocate(values int) (Buffer, error)
	// Compile plans a program whose buffers are this device's. If it would not fit in memory, the
	// error gives the size and the layer that needs the most.
	Compile(program Program, options Options) (Plan, error)
}

// A Buffer is an array that outlasts a run: a weight, an optimiser's state, an input or a result.
type Buffer interface {
	Len() int
	Read(into []float32)
	Write(from []float32)
}

// A Keeper is a [Device] with memory of its own, in which examples had better stay between epochs.
type Keeper interface {
	// Keep returns nil if so many examples would crowd out other work.
	Keep(count, width int) Store
}

// A Store holds examples on a device. It is not safe for concurrent use.
type Store interface {
	Put(example int, values []float32)
	// Gather fills a buffer with examples that have been put, and allocates nothing after its first call.
	Gather(into Buffer, examples []int) error
	Close()
}

// Options change how a program is computed.
type Options struct {
	// Training lets float32 rounding carry values across a causal window, by about 5e-6. On a GPU it
	// lets products round their operands to TF32.
	Training bool
	// BFloat16 rounds the operands of convolutions to bfloat16; sums stay in float32. A GPU rounds
	// the results too. It is an error on a device without such instructions.
	BFloat16 bool
	// Frozen lists buffers that seldom change, such as weights in inference. What depends on them
	// alone may be kept from run to run, until one of them is written or assigned.
	Frozen []Buffer
}

// A Plan is a compiled program. It is not safe for concurrent use.
type Plan interface {
	// Run gives the same bits for the same contents every time, and allocates nothing. If ctx ends, it
	// soon returns that error with no assignment made, or else finishes with all of them made.
	Run(ctx context.Context) error
	// Bytes is the working memory that the plan holds.
	Bytes() int64
	// Close gives that memory back.
	Close()
}

// Random is the generator behind [Uniform], which every device must match exactly. Its result is a
// multiple of 2⁻²⁴ in [0, 1). The seed and the step are whole numbers below 2²⁴.
func Random(seed, step float32, stream, index uint32) float32 {
	offset, mask := RandomKeys(seed, step, stream)
	return RandomFromKeys(offset, mask, index)
}

// RandomFromKeys is the part of [Random] that differs from value to value.
func RandomFromKeys(offset, mask, index uint32) float32 {
	x := index + offset
	x = (x^x>>16)*0x21f0aaad ^ mask
	x = (x ^ x>>15) * 0x735a2d97
	return float32((x^x>>15)>>8) / (1 << 24)
}

// RandomKeys is the part of [Random] that is the same for a whole array.
func RandomKeys(seed, step float32, stream uint32) (offset, mask uint32) {
	mix := func(x uint64) uint64 { // SplitMix64
		x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
		x = (x ^ x>>27) * 0x94d049bb133111eb
		return x ^ x>>31
	}
	key := mix(mix(uint64(seed)<<32+uint64(step)+0x9e3779b97f4a7c15) + uint64(stream))
	return uint32(key), uint32(key >> 32)
}
