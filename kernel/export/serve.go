package export

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/sheen-lab/sheen/kernel/engine/modules"
	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/export/order"
	"github.com/sheen-lab/sheen/kernel/kit"
)

// unbuffered does for a program what the worker does for cells.
const unbuffered = `
/*
#include <stdio.h>

// Go exits without flushing what C has printed.
__attribute__((constructor)) static void unbuffer(void) { setvbuf(stdout, NULL, _IONBF, 0); }
*/
import "C"
`

// Serve answers one order, in the notebook's folder.
func Serve(in io.Reader, out io.Writer) error {
	var wanted order.Order
	if err := json.NewDecoder(in).Decode(&wanted); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "sheen-export-")
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	result, err := carryOut(ctx, wanted, dir)
	if err != nil {
		result = order.Result{Error: err.Error()}
	}
	return errors.Join(os.RemoveAll(dir), json.NewEncoder(out).Encode(result))
}

func carryOut(ctx context.Context, wanted order.Order, dir string) (result order.Result, err error) {
	k := kit.Kit{Dir: wanted.KitDir, Additions: filepath.Join(dir, "additions")}
	packages, err := k.Packages()
	if err != nil {
		return result, err
	}
	importer := modules.New(k, packages, nil, filepath.Join(dir, "module"))
	program, err := Program(wanted.Cells, scope.NewCatalog(packages, k.Importer()), func(path string) (bool, error) {
		if importer.Prebound(path) {
			return true, nil
		}
		return false, importer.Compile(ctx, modules.Import{Path: path, Lab: importer.Lab()})
	})
	if err != nil {
		return result, err
	}
	if importer.HasC() {
		program = bytes.Replace(program, []byte("package main\n"), []byte("package main\n"+unbuffered), 1)
	}
	result.Program = fmt.Appendf(nil, "// This program was exported from the notebook %q.\n%s", wanted.Name, program)
	result.GoMod, result.GoSum, err = importer.Module(programName(wanted.Name))
	return result, err
}

// programName makes the last element of a module's path, after which go build names the program.
func programName(file string) string {
	words := strings.FieldsFunc(strings.ToLower(strings.TrimSuffix(file, ".ipynb")), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	return strings.Join(append(words, "notebook"), "-")
}
