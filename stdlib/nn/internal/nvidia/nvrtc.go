package nvidia

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/cuda"
)

type nvrtcFunctions struct {
	Version  func(major, minor *int32) int32                                                       `c:"nvrtcVersion"`
	Describe func(result int32) string                                                             `c:"nvrtcGetErrorString"`
	Count    func(count *int32) int32                                                              `c:"nvrtcGetNumSupportedArchs"`
	Targets  func(targets *int32) int32                                                            `c:"nvrtcGetSupportedArchs"`
	Create   func(program *uintptr, source, name string, headers int32, texts, names **byte) int32 `c:"nvrtcCreateProgram"`
	Destroy  func(program *uintptr) int32                                                          `c:"nvrtcDestroyProgram"`
	Compile  func(program uintptr, count int32, options **byte) int32                              `c:"nvrtcCompileProgram"`
	LogSize  func(program uintptr, size *int) int32                                                `c:"nvrtcGetProgramLogSize"`
	Log      func(program uintptr, log *byte) int32                                                `c:"nvrtcGetProgramLog"`
	CodeSize func(program uintptr, size *int) int32                                                `c:"nvrtcGetCUBINSize"`
	Code     func(program uintptr, code *byte) int32                                               `c:"nvrtcGetCUBIN"`
}

// NVRTC compiles CUDA C. It needs no card, and is safe for concurrent use.
type NVRTC struct {
	Version string
	targets []int32
	f       nvrtcFunctions
}

// OpenNVRTC loads the library at a path.
func OpenNVRTC(path string) (*NVRTC, error) {
	n := &NVRTC{}
	if err := cuda.Bind(path, &n.f); err != nil {
		return nil, err
	}
	var major, minor, count int32
	n.f.Version(&major, &minor)
	n.f.Count(&count)
	n.Version, n.targets = fmt.Sprintf("%d.%d", major, minor), make([]int32, max(count, 1))
	n.f.Targets(&n.targets[0])
	// NVRTC asks for its built-in functions by name alone, which finds them only if they are loaded.
	return n, cuda.Bind(filepath.Join(filepath.Dir(path), "libnvrtc-builtins.so."+n.Version), &struct{}{})
}

// Target returns the architecture to compile for. Code runs on later cards of the same major version.
func (n *NVRTC) Target(capability int) (int, error) {
	for target := capability; target >= capability/10*10; target-- {
		if slices.Contains(n.targets, int32(target)) {
			return target, nil
		}
	}
	return 0, fmt.Errorf("NVRTC %s compiles for the architectures %v, and the card's is %d", n.Version, n.targets, capability)
}

// Compile returns machine code, which unlike PTX also loads where the driver is older than NVRTC.
func (n *NVRTC) Compile(source string, target int, options []string) ([]byte, error) {
	var program uintptr
	if result := n.f.Create(&program, source, "sheen.cu", 0, nil, nil); result != 0 {
		return nil, fmt.Errorf("nvrtcCreateProgram: %s", n.f.Describe(result))
	}
	defer n.f.Destroy(&program)
	var texts []*byte
	for _, option := range append(slices.Clone(options), fmt.Sprint("--gpu-architecture=sm_", target)) {
		texts = append(texts, &[]byte(option + "\x00")[0])
	}
	read := func(measure func(uintptr, *int) int32, copyTo func(uintptr, *byte) int32) []byte {
		var size int
		if measure(program, &size) != 0 || size == 0 {
			return nil
		}
		content := make([]byte, size)
		if copyTo(program, &content[0]) != 0 {
			return nil
		}
		return content
	}
	result := n.f.Compile(program, int32(len(texts)), &texts[0])
	if code := read(n.f.CodeSize, n.f.Code); result == 0 && code != nil {
		return code, nil
	}
	return nil, fmt.Errorf("NVRTC gave no code: %s\n%.2000s", n.f.Describe(result), strings.TrimRight(string(read(n.f.LogSize, n.f.Log)), "\x00"))
}
