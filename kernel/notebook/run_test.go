package notebook_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/internal/scripted"
	"github.com/sheen-lab/sheen/kernel/notebook"
)

func run(ctx context.Context, t *testing.T, book *notebook.Notebook, sink notebook.Sink) error {
	t.Helper()
	var runner *scripted.Runner
	err := book.Run(ctx, func(output func(cell.Output)) (cell.Runner, error) {
		runner = scripted.New("", output)
		return runner, nil
	}, sink)
	select {
	case <-runner.Closed:
	default:
		t.Error("the runner was left open")
	}
	return err
}

// wantCells checks each cell's execution count and outputs, as a JSON pair.
func wantCells(t *testing.T, book *notebook.Notebook, want ...string) {
	t.Helper()
	for i, c := range book.Cells {
		got, err := json.Marshal([]any{c.Object["execution_count"], c.Object["outputs"]})
		check(t, err)
		if string(got) != want[i] {
			t.Errorf("cell %d is\n%s, want\n%s", i, got, want[i])
		}
	}
}

func record() notebook.Sink { return notebook.Record(notebook.MaxOutputBytes) }

func TestRecordsOutputsAsJupyterDoes(t *testing.T) {
	book := notebook.New("print a\nprint b\nwarn c\nshow bar 1%", " \n", "print d\nupdate bar 2%\nupdate none 3%\nprint e\nvalue 42")
	check(t, run(t.Context(), t, book, record()))
	wantCells(t, book,
		`[1,[{"name":"stdout","output_type":"stream","text":["a\n","b\n"]},{"name":"stderr","output_type":"stream","text":["c\n"]},`+
			`{"data":{"text/plain":["2%"]},"metadata":{},"output_type":"display_data"}]]`,
		`[null,[]]`,
		`[2,[{"name":"stdout","output_type":"stream","text":["d\n","e\n"]},`+
			`{"data":{"text/plain":["42"]},"execution_count":2,"metadata":{},"output_type":"execute_result"}]]`,
	)
	if text := encode(t, book); !strings.Contains(text, `"name": "sheen"`) || !strings.Contains(text, `"file_extension": ".go"`) {
		t.Errorf("the metadata do not name the kernel:\n%s", text)
	}
}

func TestFailureStopsRunAndLeavesNoStaleOutput(t *testing.T) {
	book := notebook.New("print a\nfail boom", "print later")
	book.Cells[1].Object["outputs"], book.Cells[1].Object["execution_count"] = []any{map[string]any{"text": "stale"}}, 9
	err := run(t.Context(), t, book, record())
	if failed, ok := errors.AsType[*notebook.CellError](err); !ok || failed.Error() != "cell 1 failed:\nPanic: boom\ncell 1" {
		t.Errorf("Run gives %v", err)
	}
	wantCells(t, book,
		`[1,[{"name":"stdout","output_type":"stream","text":["a\n"]},`+
			`{"ename":"Panic","evalue":"boom","output_type":"error","traceback":["Panic: boom","cell 1"]}]]`,
		`[null,[]]`,
	)
}

func TestPrintsOutputsAndHonoursTags(t *testing.T) {
	book := notebook.New("show bar 1%\nupdate bar 2%\nupdate bar 3%", "fail meant", "fail skipped", "warn w\nvalue 42")
	tag(tag(book, 1, "raises-exception"), 2, "skip-execution")
	var stdout, stderr strings.Builder
	check(t, run(t.Context(), t, book, notebook.Print(&stdout, &stderr)))
	if stdout.String() != "1%\n3%\n42\n" || stderr.String() != "Panic: meant\ncell 2\nw\n" {
		t.Errorf("printed %q and %q", stdout.String(), stderr.String())
	}
}

func TestCancellingStopsAnyCell(t *testing.T) {
	for script, want := range map[string]string{"block": "Interrupted", "hang": "Closed"} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				synctest.Wait()
				cancel()
			}()
			book := tag(notebook.New(script, "print later"), 0, "raises-exception")
			if err := run(ctx, t, book, record()); !errors.Is(err, context.Canceled) {
				t.Errorf("Run gives %v", err)
			}
			if got := book.Cells[0].Outputs()[1].Text("ename"); got != want || len(book.Cells[1].Outputs()) > 0 {
				t.Errorf("%s gives %s", script, encode(t, book))
			}
		})
	}
}

func TestOutputLimit(t *testing.T) {
	book := notebook.New("flood 100\nblock")
	wantError(t, run(t.Context(), t, book, notebook.Record(1<<20)), "limit of 1 MB")
	if kept := len(book.Cells[0].Outputs()[0].Text("text")); kept < 16*len(scripted.FloodLine(0)) || kept > 2<<20 {
		t.Errorf("%d bytes were kept", kept)
	}
	// Updates replace one another, so they do not add up.
	check(t, run(t.Context(), t, notebook.New("show bar 0\n"+strings.Repeat("update bar 1\n", 100)), notebook.Record(200)))
}
