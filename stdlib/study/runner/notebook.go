package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// ParameterFlags returns the arguments that give `sheen run` some parameters.
func ParameterFlags(parameters map[string]string) (flags []string) {
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		flags = append(flags, "--parameter="+name+"="+parameters[name])
	}
	return flags
}

func (a *attempt) runNotebook(ctx context.Context, spec *store.Notebook) error {
	sheen, err := Sheen()
	if err != nil {
		return err
	}
	home := a.folder.Path(spec.Folder)
	if err := checkInputs(ctx, home, spec.Inputs); err != nil {
		return err
	}
	reports := a.job.Path(store.ReportsName)
	if err := errors.Join(os.RemoveAll(a.job.Path(store.NotebookName)), os.RemoveAll(reports), os.Mkdir(reports, 0o777)); err != nil {
		return err
	}
	arguments := []string{"run", a.folder.Notebook(spec.Code), "--in=" + home, "--output=" + a.job.Path(store.NotebookName)}
	command := exec.CommandContext(ctx, sheen, append(arguments, ParameterFlags(spec.Parameters)...)...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), store.JobVariable+"="+string(a.job)), os.Stdout, os.Stderr
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) } // so that training saves its checkpoint
	command.WaitDelay = 20 * time.Second
	if err := command.Run(); err != nil {
		select { // Slurm signals a job's processes one by one, and our turn may be yet to come
		case <-ctx.Done():
		case <-time.After(500 * time.Millisecond):
		}
		return errors.New(cmp.Or(lastError(a.job.Path(store.NotebookName)), "the notebook ended with "+err.Error()))
	}
	return a.gatherReports(reports)
}

// lastError returns the first line of the last error among a notebook's outputs, or "".
func lastError(path string) (message string) {
	var book struct {
		Cells []struct{ Outputs []struct{ Evalue string } }
	}
	content, _ := os.ReadFile(path) // it may not have been saved
	_ = json.Unmarshal(content, &book)
	for _, cell := range book.Cells {
		for _, output := range cell.Outputs {
			message = cmp.Or(output.Evalue, message)
		}
	}
	message, _, _ = strings.Cut(message, "\n")
	return message
}

func checkInputs(ctx context.Context, home string, inputs map[string]string) error {
	for path, expected := range inputs {
		path = store.Within(home, path)
		if digest, err := store.DigestOf(ctx, path); err != nil {
			return err
		} else if digest != expected {
			return fmt.Errorf("%s has changed since the job was queued; start the study again", path)
		}
	}
	return nil
}

func (a *attempt) gatherReports(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	var reports []*table.Table
	for _, entry := range entries {
		if entry.Name()[0] == '.' {
			continue
		}
		report, err := table.Read(filepath.Join(folder, entry.Name()))
		if err != nil {
			return err
		}
		reports = append(reports, report)
	}
	if len(reports) > 0 {
		if err := store.Stack(reports...).Write(a.job.Path(store.RowsName)); err != nil {
			return err
		}
	}
	return os.RemoveAll(folder)
}
