package kit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/mod/modfile"
)

// A cell may change the environment, and the next must still compile.
var (
	startEnvironment = os.Environ()
	startCompiler    = compiler()
	startCXXCompiler = cmp.Or(strings.TrimSpace(os.Getenv("CXX")), "c++")
)

// A ToolError is what the compiler or linker printed when it failed.
type ToolError struct{ Tool, Output string }

func (e *ToolError) Error() string { return e.Tool + ": " + e.Output }

// Compile compiles a main package in dir, which holds a file named importcfg.
func (k Kit) Compile(ctx context.Context, dir, source, object string, flags ...string) error {
	flags = append(flags, "-p", "main", "-dwarf=false", "-trimpath", dir, "-importcfg", "importcfg", "-o", object, source)
	return run(ctx, dir, k.tool("compile"), flags...)
}

// Link links an object in dir, which holds a file named importcfg.
func (k Kit) Link(ctx context.Context, dir, object, output string, flags ...string) error {
	external := startCompiler
	if k.LinksCXX {
		external = startCXXCompiler
	}
	flags = append(flags, "-w", "-importcfg", "importcfg", "-extld", external, "-o", output, object)
	return runWithC(ctx, dir, k.tool("link"), flags...)
}

// Assemble makes a shared library of a file of the system's assembly in dir.
func Assemble(ctx context.Context, dir, source, output string) error {
	words := append(strings.Fields(startCompiler), "-shared", "-nostdlib", "-o", output, source)
	return runWithC(ctx, dir, words[0], words[1:]...)
}

// runWithC runs a tool that needs the C compiler, which is the likeliest cause of a failure.
func runWithC(ctx context.Context, dir, tool string, args ...string) error {
	err := run(ctx, dir, tool, args...)
	if err != nil && ctx.Err() == nil {
		return cmp.Or(CheckCompiler(), err)
	}
	return err
}

func run(ctx context.Context, dir, tool string, args ...string) error {
	command := exec.CommandContext(ctx, tool, args...)
	command.Dir = dir
	// Go's settings in the user's environment would make objects that do not fit the archives.
	for _, setting := range startEnvironment {
		if !strings.HasPrefix(setting, "GO") {
			command.Env = append(command.Env, setting)
		}
	}
	command.Env = append(command.Env, "TMPDIR="+dir, "GOGC=400")
	output, err := command.CombinedOutput()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return &ToolError{Tool: filepath.Base(tool), Output: cmp.Or(strings.TrimSpace(string(output)), err.Error())}
	}
	return nil
}

func compiler() string { return cmp.Or(strings.TrimSpace(os.Getenv("CC")), defaultCompiler()) }

func defaultCompiler() string {
	if _, err := exec.LookPath("gcc"); err == nil {
		return "gcc"
	}
	return "cc"
}

// CheckCompiler reports a C compiler that is missing or cannot link a program, and the cure.
func CheckCompiler() error {
	dir, err := os.MkdirTemp("", "sheen-cc-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	words := append(strings.Fields(compiler()), "-x", "c", "-", "-o", filepath.Join(dir, "probe"))
	command := exec.Command(words[0], words[1:]...)
	command.Stdin = strings.NewReader("#include <stdlib.h>\nint main(void) { return 0; }\n")
	output, err := command.CombinedOutput()
	if err == nil {
		return nil
	}
	cure := "`sudo apt install build-essential` (Debian, Ubuntu, WSL), `sudo dnf install gcc` (Fedora) " +
		"or `conda install -c conda-forge c-compiler`"
	if runtime.GOOS == "darwin" {
		cure = "`xcode-select --install`"
	}
	return fmt.Errorf("sheen needs a C compiler, and %q does not work (%s). Get one with %s, or name yours in CC",
		words[0], cmp.Or(strings.TrimSpace(string(output)), err.Error()), cure)
}

// Go returns a go command for the module in moduleDir, on the exact toolchain that its go.mod
// names. The go command downloads that toolchain if it is not the one installed.
func Go(ctx context.Context, moduleDir string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "go", args...)
	command.Dir = moduleDir
	toolchain, err := toolchainOf(moduleDir)
	command.Err = errors.Join(command.Err, err)
	command.Env = append(os.Environ(), "GOTOOLCHAIN="+toolchain, "GOFLAGS=-buildvcs=false", "GOWORK=off",
		"CGO_ENABLED=1", "CC="+compiler(), "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH,
		"GOAMD64=v1", "GOARM64=v8.0", "GOEXPERIMENT=", "GOROOT=")
	return command
}

// Output returns what a command prints, or an error that includes its complaints.
func Output(command *exec.Cmd) (string, error) {
	var complaints strings.Builder
	command.Stderr = &complaints
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, strings.TrimSpace(complaints.String()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

func toolchainOf(moduleDir string) (string, error) {
	path := filepath.Join(moduleDir, "go.mod")
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	module, err := modfile.Parse(path, text, nil)
	if err != nil {
		return "", err
	}
	if module.Toolchain == nil {
		return "", fmt.Errorf("%s has no toolchain line", path)
	}
	return module.Toolchain.Name, nil
}
