// Package provision fetches CUDA's libraries and builds the driver's binding, neither of which needs a card.
package provision

import (
	"bytes"
	"cmp"
	"context"
	_ "embed" // for the header
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/cuda"
)

//go:embed compatible.h
var compatible []byte

// ErrNoHeader is the error of a machine on which the binding cannot be built.
var ErrNoHeader = fmt.Errorf("cuda.h is not in conda, Python's packages, a CUDA toolkit or %s", cuda.Variable)

// WithBinding runs a go command that has the tag cu, against the cuda.h of some roots. The result is linked
// to a stand-in for the driver, and finds the real one when it starts.
func WithBinding(ctx context.Context, roots []string, command *exec.Cmd) error {
	header := cuda.Header(roots)
	if header == "" {
		return ErrNoHeader
	}
	scratch, err := os.MkdirTemp("", "sheen-cuda")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	wrapper := filepath.Join(scratch, "cuda.h")
	if err := errors.Join(os.Symlink(header, filepath.Join(scratch, "original.h")), os.WriteFile(wrapper, compatible, 0o666)); err != nil {
		return err
	}
	declared, err := compile(ctx, "", "-E", "-P", wrapper)
	if err != nil {
		return err
	}
	names := slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`\bcu[A-Z]\w*`).FindAllString(declared, -1))))
	standIn := "void " + strings.Join(names, "(void) {}\nvoid ") + "(void) {}\n"
	if _, err := compile(ctx, standIn, "-shared", "-fPIC", "-Wl,-soname,"+cuda.DriverName, "-o", filepath.Join(scratch, "libcuda.so"), "-x", "c", "-"); err != nil {
		return err
	}
	// CGO_LDFLAGS would be recorded in packages that a plugin must share with the kernel.
	command.Env = append(command.Environ(), "CGO_ENABLED=1",
		fmt.Sprintf("CGO_CFLAGS=-O2 -w '-I%s'", scratch),
		"LIBRARY_PATH="+strings.Join(append([]string{scratch}, filepath.SplitList(os.Getenv("LIBRARY_PATH"))...), ":"))
	return command.Run()
}

func compile(ctx context.Context, source string, arguments ...string) (string, error) {
	words := append(strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc")), arguments...)
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	var complaints bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(source), &complaints
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", words[0], err, &complaints)
	}
	return string(output), nil
}
