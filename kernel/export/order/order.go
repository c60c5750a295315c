// Package order is what the sheen program and the worker say to each other about an export, and
// how its files are saved. The work is the worker's, since the sheen program has to stay small.
package order

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/sheen-lab/sheen/kernel/kit"
)

// Argument makes the worker read an [Order] from standard input, answer it, and exit.
const Argument = "export"

// An Order asks for the program of a notebook. It is carried out in the notebook's folder.
type Order struct {
	KitDir string
	// Name is that of the notebook's file.
	Name  string
	Cells []Cell
}

// A Cell is one cell of a notebook.
type Cell struct {
	Source string
	// Count is its place among the cells that run, from 1. The others become comments.
	Count   int
	MayFail bool
}

// A Result is the files of a program, or why there are none.
type Result struct {
	Program, GoMod, GoSum []byte
	Error                 string
}

// Place has a kit's worker export the cells of the notebook at path.
func Place(ctx context.Context, k kit.Kit, path string, cells []Cell, log io.Writer) (result Result, err error) {
	encoded, _ := json.Marshal(Order{k.Dir, filepath.Base(path), cells}) // strings and numbers only
	worker := exec.CommandContext(ctx, k.Worker(), Argument)
	worker.Dir, worker.Stdin, worker.Stderr = filepath.Dir(path), bytes.NewReader(encoded), log
	worker.Cancel = func() error { return worker.Process.Signal(os.Interrupt) } // it has a folder to remove
	answer, err := worker.Output()
	if err = cmp.Or(err, json.Unmarshal(answer, &result)); err != nil {
		return result, fmt.Errorf("the worker failed: %w", err)
	}
	if result.Error != "" {
		return result, errors.New(result.Error)
	}
	return result, nil
}
