package engine_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/internal/kittest"
	"github.com/sheen-lab/sheen/kernel/kit"
	"github.com/sheen-lab/sheen/kernel/supervisor"
)

// A notebook drives a real worker, since a process can have only one engine.
type notebook struct {
	*supervisor.Supervisor
	t     testing.TB
	count int
	input cell.Input

	mutex   sync.Mutex
	outputs []cell.Output
}

func open(t testing.TB) *notebook {
	t.Helper()
	return openWith(t, kittest.Kit(t), t.TempDir())
}

func openWith(t testing.TB, k kit.Kit, dir string) *notebook {
	t.Helper()
	n := &notebook{t: t}
	var err error
	n.Supervisor, err = supervisor.Start(k, dir, func(output cell.Output) {
		n.mutex.Lock()
		defer n.mutex.Unlock()
		n.outputs = append(n.outputs, output)
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := n.Close(); err != nil {
			t.Error(err)
		}
	})
	return n
}

// try runs a cell, having forgotten earlier output.
func (n *notebook) try(code string) *cell.Failure {
	n.mutex.Lock()
	n.outputs = nil
	n.mutex.Unlock()
	n.count++
	watchdog := time.AfterFunc(3*time.Minute, func() { _ = n.Close() })
	defer watchdog.Stop()
	return n.Execute(cell.Request{Code: code, Count: n.count, Input: n.input})
}

// text returns the latest output of one kind.
func (n *notebook) text(kind cell.OutputKind) string {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	var text strings.Builder
	for _, output := range n.outputs {
		if output.Kind == kind {
			text.WriteString(output.Text + output.Content.Text())
		}
	}
	return text.String()
}

// run runs a cell that must succeed, and returns what it printed.
func (n *notebook) run(code string) string {
	n.t.Helper()
	if failure := n.try(code); failure != nil {
		n.t.Fatalf("cell %d:\n%s\nfailed:\n%s", n.count, code, strings.Join(failure.Traceback, "\n"))
	}
	return n.text(cell.Stdout)
}

func (n *notebook) prints(code, want string) {
	n.t.Helper()
	if got := n.run(code); got != want {
		n.t.Errorf("%s\nprinted %q, want %q", code, got, want)
	}
}

func (n *notebook) shows(code, want string) {
	n.t.Helper()
	n.run(code)
	if got := n.text(cell.Result); got != want {
		n.t.Errorf("%s\nshowed %q, want %q", code, got, want)
	}
}

// fails runs a cell whose report must have a name and hold some phrases.
func (n *notebook) fails(code, name string, phrases ...string) {
	n.t.Helper()
	n.expect(n.try(code), name, phrases...)
}

func (n *notebook) expect(failure *cell.Failure, name string, phrases ...string) {
	n.t.Helper()
	if failure == nil {
		n.t.Fatalf("cell %d succeeded, want %s", n.count, name)
		return
	}
	report := strings.Join(failure.Traceback, "\n")
	if failure.Name != name || strings.ContainsAny(report+failure.Message, "ǂᐟ") || strings.Contains(report, "/cell/") {
		n.t.Errorf("cell %d gave %s, want %s in the user's own names:\n%s", n.count, failure.Name, name, report)
	}
	for _, phrase := range phrases {
		if phrase = strings.ReplaceAll(phrase, "cell #", fmt.Sprint("cell ", n.count)); !strings.Contains(report, phrase) {
			n.t.Errorf("the report lacks %q:\n%s", phrase, report)
		}
	}
}

// await waits until output of a kind holds a phrase.
func (n *notebook) await(kind cell.OutputKind, phrase string) {
	for deadline := time.Now().Add(time.Minute); !strings.Contains(n.text(kind), phrase); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			n.t.Errorf("no %q in %q", phrase, n.text(kind))
			return
		}
	}
}

// interrupts runs a cell, and interrupts it once it has printed "ready".
func (n *notebook) interrupts(code string, phrases ...string) {
	n.t.Helper()
	n.run("")
	go func() {
		n.await(cell.Stdout, "ready")
		n.Interrupt()
	}()
	n.fails(code, "Interrupted", phrases...)
}
