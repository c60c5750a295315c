//go:build toolkit

// These tests need NVIDIA's headers and NVRTC in $SHEEN_CUDA, and a C++ compiler, but no card.

package nvidia

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/cuda"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/cudac"
)

var (
	sources   = flag.String("sources", "", "a folder of modules that the test double has kept")
	everyWhen = flag.Int("every", 50, "one module in so many is compiled for every architecture, and the others for one each in turn")
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// passing describes how a type is passed: a pointer by the size of what it points to where Go knows that.
const passing = `
#include <cuda.h>
#include <nvrtc.h>
#include <cudnn.h>
#include <cublasLt.h>
#include <cstddef>
#include <type_traits>
template <int bytes> struct Integer;
struct Address;
template <int bytes> struct To;
template <class Go, class C> constexpr bool fits = false;
template <class C> constexpr bool fits<void, C> = std::is_void_v<C>;
template <int n, class C> constexpr bool fits<Integer<n>, C> = (std::is_integral_v<C> || std::is_enum_v<C>) && sizeof(C) == n;
template <class C> constexpr bool fits<Address, C> = std::is_pointer_v<C> || std::is_same_v<C, size_t>;
template <int n, class C> constexpr bool fits<To<n>, C *> = sizeof(C) == n;
template <int n> constexpr bool fits<To<n>, const void *> = true;
template <class GoResult, class... Go, class Result, class... C> constexpr bool agrees(Result (*)(C...)) { return fits<GoResult, Result> && (fits<Go, C> && ...); }
#define TEXT(name) #name
#define EXPANDED(name) TEXT(name)
constexpr bool same(const char *a, const char *b) { return *a == *b && (!*a || same(a + 1, b + 1)); }
`

func passed(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Uintptr, reflect.UnsafePointer:
		return "Address"
	case reflect.String:
		return "To<1>"
	case reflect.Pointer:
		return fmt.Sprintf("To<%d>", t.Elem().Size())
	case reflect.Int, reflect.Int32, reflect.Int64, reflect.Uint32, reflect.Uint64:
		return fmt.Sprintf("Integer<%d>", t.Size())
	}
	return "unknown"
}

var calledByAddress = map[string]reflect.Type{
	"cuGraphLaunch":  reflect.TypeFor[func(exec, stream uintptr) int32](),
	"cuLaunchKernel": reflect.TypeFor[func(kernel uintptr, blocks, y, z, threads, down, deep, shared uint32, stream uintptr, arguments, extra *uintptr) int32](),
}

func claims() (claims []string) {
	for _, table := range []any{cuda.ProbeFunctions{}, graphFunctions{}, nvrtcFunctions{}, cublasFunctions{}, cudnnFunctions{}} {
		for field := range reflect.TypeOf(table).Fields() {
			name, signature := field.Tag.Get("c"), field.Type
			if signature.Kind() == reflect.Uintptr {
				signature = calledByAddress[name]
			}
			types := []string{"void"}
			for result := range signature.Outs() {
				types[0] = passed(result)
			}
			for parameter := range signature.Ins() {
				types = append(types, passed(parameter))
			}
			// A macro of that name would mean that the header describes another function than the library's.
			claims = append(claims, fmt.Sprintf("agrees<%s>(%s)", strings.Join(types, ", "), name), fmt.Sprintf("same(EXPANDED(%s), %[1]q)", name))
		}
	}
	constant := regexp.MustCompile(`(?m)^\t\w+ +(?:int32 +)?= (\d+)(.*)$`)
	for _, file := range append(must(filepath.Glob("*.go")), "../../../cuda/driver.go") {
		for _, match := range constant.FindAllStringSubmatch(string(must(os.ReadFile(file))), -1) {
			claims = append(claims, fmt.Sprintf("%s == %s", match[1], strings.TrimLeft(match[2], " /")))
		}
	}
	result := reflect.TypeFor[choice]()
	claims = append(claims, fmt.Sprint("sizeof(cublasLtMatmulHeuristicResult_t) == ", result.Size()))
	for i, name := range []string{"algo", "workspaceSize", "state"} {
		claims = append(claims, fmt.Sprintf("offsetof(cublasLtMatmulHeuristicResult_t, %s) == %d && sizeof(cublasLtMatmulHeuristicResult_t::%[1]s) == %[3]d",
			name, result.Field(i).Offset, result.Field(i).Type.Size()))
	}
	return claims
}

func compileClaims(claims ...string) ([]byte, error) {
	root := os.Getenv(cuda.Variable)
	command := exec.Command("c++", "-std=c++17", "-w", "-fsyntax-only", "-I", root+"/include", "-I", filepath.Dir(cuda.Header([]string{root})), "-x", "c++", "-")
	command.Stdin = strings.NewReader(passing + "static_assert(" + strings.Join(claims, ");\nstatic_assert(") + ");\n")
	return command.CombinedOutput()
}

func TestSignaturesConstantsAndLayoutsAgreeWithTheHeaders(t *testing.T) {
	all := claims()
	if output, err := compileClaims(all...); err != nil || len(all) < 150 {
		t.Errorf("of %d claims: %v\n%s", len(all), err, output)
	}
	output, _ := compileClaims("agrees<Integer<4>, Integer<8>>(cuInit)", "agrees<Integer<4>, To<8>>(cuDriverGetVersion)", `same(EXPANDED(cuMemAlloc), "cuMemAlloc")`)
	if strings.Count(string(output), "static assertion failed") != 3 {
		t.Errorf("false claims were accepted:\n%s", output)
	}
}

func TestModulesCompileForEachArchitecture(t *testing.T) {
	nvrtc := must(OpenNVRTC(must(filepath.Glob(os.Getenv(cuda.Variable) + "/lib/libnvrtc.so.1?"))[0]))
	paths, targets := must(filepath.Glob(*sources+"/*.cu")), []int{70, 75, 80, 86, 89, 90}
	err := parallel.For(t.Context(), len(paths), func(i int) error {
		for j, target := range targets {
			if i%*everyWhen != 0 && i%len(targets) != j {
				continue
			}
			if code, err := nvrtc.Compile(string(must(os.ReadFile(paths[i]))), target, cudac.Options); err != nil || !strings.HasPrefix(string(code), "\x7fELF") {
				return fmt.Errorf("%s for sm_%d: %w", paths[i], target, err)
			}
		}
		return nil
	})
	if t.Logf("%d modules, with NVRTC %s", len(paths), nvrtc.Version); err != nil || len(paths) == 0 {
		t.Error(err)
	}
	if _, err := nvrtc.Compile("nonsense", 90, nil); err == nil || !strings.Contains(err.Error(), "sheen.cu(1)") {
		t.Errorf("nonsense gave %v", err)
	}
}

// The real cuDNN judges descriptors without a card, up to those that need a handle.
func TestCuDNNAcceptsTheDescriptions(t *testing.T) {
	c := &CuDNN{}
	if err := cuda.Bind(os.Getenv(cuda.Variable)+"/lib/libcudnn.so.9", &c.f); err != nil {
		t.Fatal(err)
	}
	describe := func(p Convolution) error {
		v := &Convolver{scope: scope{CuDNN: c}}
		defer v.Close()
		v.describe(p)
		for _, workspace := range []cuda.Pointer{0, 1024} {
			v.pack(&v.scope, 256, 512, 768, workspace)
		}
		return v.scope.err
	}
	for _, op := range []ir.Op{ir.Conv, ir.ConvInput, ir.ConvWeight} {
		for _, p := range []Convolution{
			{op, [4]int{2, 12, 10, 32}, [4]int{16, 3, 3, 32}, [4]int{2, 12, 10, 16}, [2]int{1, 1}, [2]int{1, 1}, [2]int{1, 1}, TF32},
			{op, [4]int{2, 8, 16, 8}, [4]int{24, 2, 3, 8}, [4]int{2, 8, 16, 24}, [2]int{1, 1}, [2]int{1, 1}, [2]int{0, 1}, BFloat16},
			{op, [4]int{1, 16, 12, 3}, [4]int{1, 5, 4, 3}, [4]int{1, 8, 4, 1}, [2]int{2, 3}, [2]int{2, 1}, [2]int{2, 0}, Float32},
		} {
			if err := describe(p); err != nil {
				t.Errorf("%+v: %v", p, err)
			}
			if p.Y[1]++; describe(p) == nil {
				t.Errorf("%+v was accepted", p)
			}
		}
	}
}
