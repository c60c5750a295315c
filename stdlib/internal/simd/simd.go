// Package simd says which vector instructions the kernels may use. Package gen writes those kernels.
package simd

import (
	"os"
	"runtime"
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// A Set is a family of instructions.
type Set uint8

// The sets. AVX2 includes FMA, and AVX512 the DQ, BW and VL extensions.
const (
	Plain Set = iota
	AVX2
	AVX512
	NEON
)

// String gives the name by which SHEEN_SIMD selects the set.
func (s Set) String() string { return [...]string{"plain", "avx2", "avx512", "neon"}[s] }

// Lanes is the number of float32 values in a vector.
func (s Set) Lanes() int { return [...]int{1, 8, 16, 4}[s] }

// BFloat16 reports whether the set, on this processor, multiplies bfloat16 values.
func (s Set) BFloat16() bool { return s == AVX512 && cpu.X86.HasAVX512BF16 }

// Available lists the sets that this processor has, slowest first.
func Available() []Set {
	sets := []Set{Plain}
	if runtime.GOARCH == "arm64" {
		return append(sets, NEON)
	}
	if x := &cpu.X86; runtime.GOARCH == "amd64" && x.HasAVX2 && x.HasFMA {
		sets = append(sets, AVX2)
		if x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512BW && x.HasAVX512VL {
			sets = append(sets, AVX512)
		}
	}
	return sets
}

var forced atomic.Pointer[Set]

// Level returns the fastest set available, or a slower one if SHEEN_SIMD names it. Ask when planning
// and keep the answer.
func Level() Set {
	if set := forced.Load(); set != nil {
		return *set
	}
	sets := Available()
	for _, set := range sets {
		if set.String() == os.Getenv("SHEEN_SIMD") {
			return set
		}
	}
	return sets[len(sets)-1]
}

// Use makes [Level] return set, which must be available, until restore is called. It is for tests.
func Use(set Set) (restore func()) {
	old := forced.Swap(&set)
	return func() { forced.Store(old) }
}
