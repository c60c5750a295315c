package jupyter

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/stdlib/display"
)

// A cell can fail before the rest of a Run All has reached the kernel. Its failure is therefore
// held back until no cell has arrived for burstGap, but for at most longestBurst.
const (
	burstGap     = 50 * time.Millisecond
	longestBurst = 2 * time.Second
)

// cells is the state of execution.
type cells struct {
	lastArrival atomic.Pointer[time.Time]

	// Only the goroutine that answers the queue uses these.
	count       int
	abortBefore time.Time

	flow flow

	mu        sync.Mutex
	addressee addressee
	history   history
	journal   journal
}

// An addressee is where outputs go.
type addressee struct {
	parent json.RawMessage // the header of the latest request that was not silent
	count  int
	// cell is the same whenever the front end runs that cell, and session whenever that page does.
	cell, session string
	// pages gathers the help that the running cell asks for, which goes in its reply.
	pages []string
	// recorded says that the request is the latest in the history.
	recorded bool
	// divert, if not nil, takes the outputs of a silent request or a user expression.
	divert func(cell.Output)
}

func (s *Server) execute(r *request) (object, error) {
	asked := struct {
		Code            string
		Silent          bool
		StoreHistory    bool              `json:"store_history"`
		AllowStdin      bool              `json:"allow_stdin"`
		StopOnError     bool              `json:"stop_on_error"`
		UserExpressions map[string]string `json:"user_expressions"`
	}{StoreHistory: true, StopOnError: true}
	if err := json.Unmarshal(r.Content, &asked); err != nil {
		return nil, err
	}
	if r.arrived.Before(s.abortBefore) {
		// The specification deprecates "aborted", but front ends tell skipped cells by it.
		return object{"status": "aborted"}, nil
	}

	if r.after != nil {
		select {
		case <-*r.after:
		case <-s.serving.Done():
		}
	}

	var failure *cell.Failure
	payload := []any{}
	if asked.Silent {
		_, failure = s.executeUnseen(asked.Code)
	} else {
		if asked.StoreHistory {
			s.count++
		}
		s.publish(r.Header, "execute_input", object{"code": asked.Code, "execution_count": s.count})
		request := cell.Request{Code: asked.Code, Count: s.count, ID: s.beginCell(r, asked.Code, asked.StoreHistory)}
		if asked.AllowStdin {
			request.Input = s.inputFor(r)
		}
		failure = s.runner.Execute(request)
		s.flow.flush()
		s.mu.Lock()
		if failure != nil {
			s.journal.add(cell.Output{Kind: cell.Stderr, Text: strings.Join(Traceback(failure), "\n") + "\n"})
		}
		if pages := s.addressee.pages; pages != nil { // JupyterLab shows only one
			payload = append(payload, object{"source": "page", "data": object{"text/plain": strings.Join(pages, "\n\n\n")}, "start": 0})
		}
		s.mu.Unlock()
	}

	if failure == nil {
		values := s.evaluate(asked.UserExpressions)
		return object{"status": "ok", "execution_count": s.count, "payload": payload, "user_expressions": values}, nil
	}
	if !asked.Silent {
		if asked.StopOnError {
			s.abortQueued()
		}
		s.publish(r.Header, "error", FailureContent(failure))
	}
	reply := errorContent(failure)
	reply["execution_count"] = s.count
	return reply, nil
}

// beginCell sends outputs to a new cell, and frees the widgets of its last run. It returns the
// front end's ID for the cell, if there is one.
func (s *Server) beginCell(r *request, code string, recorded bool) (id string) {
	var metadata struct {
		CellID       string
		DeletedCells []string
	}
	_ = json.Unmarshal(r.Metadata, &metadata) // JupyterLab sends it, but the protocol does not ask for it
	s.flow.flush()
	s.flow.renew()
	key := cmp.Or(metadata.CellID, fmt.Sprintf("%x", sha256.Sum256([]byte(code))))
	s.mu.Lock()
	s.addressee = addressee{parent: r.Header, count: s.count, cell: key, session: r.session, recorded: recorded}
	s.journal.begin(s.count, cmp.Or(metadata.CellID, rand.Text()), code)
	if recorded {
		s.history.add(s.count, code)
	}
	s.mu.Unlock()
	s.notifyShown(display.WidgetClosed, func(m *model) bool { return m.cell == key || slices.Contains(metadata.DeletedCells, m.cell) })
	return metadata.CellID
}

// abortQueued dooms the cells that were sent before anyone could know of a failure.
func (s *Server) abortQueued() {
	for began := time.Now(); time.Since(began) < longestBurst; {
		wait := burstGap - time.Since(*s.lastArrival.Load())
		if wait <= 0 {
			break
		}
		time.Sleep(wait)
	}
	s.abortBefore = time.Now()
}

// executeUnseen runs code without publishing its outputs, and returns its value, if it has one.
func (s *Server) executeUnseen(code string) (value cell.Output, failure *cell.Failure) {
	s.divertTo(func(output cell.Output) {
		if output.Kind == cell.Result {
			value = output
		}
	})
	failure = s.runner.Execute(cell.Request{Code: code, Count: s.count})
	s.divertTo(nil)
	return value, failure
}

func (s *Server) divertTo(divert func(cell.Output)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addressee.divert = divert
}

func (s *Server) evaluate(expressions map[string]string) object {
	values := object{}
	for _, name := range slices.Sorted(maps.Keys(expressions)) {
		value, failure := s.executeUnseen(expressions[name])
		if failure != nil {
			values[name] = errorContent(failure)
			continue
		}
		content := bundle(value)
		content["status"] = "ok"
		values[name] = content
	}
	return values
}

// output publishes what a cell, or a goroutine that outlived its cell, wrote.
func (s *Server) output(output cell.Output) {
	s.mu.Lock()
	to := s.addressee
	if output.Kind.IsWidget() {
		s.mu.Unlock()
		s.changeWidget(to, output)
		s.iopub.Pace(s.serving)
		return
	}
	// An update changes what is on the screen already, so even a silent request makes it.
	if to.divert != nil && output.Kind != cell.Update {
		defer s.mu.Unlock()
		to.divert(output)
		return
	}
	if output.Kind == cell.Help {
		defer s.mu.Unlock()
		s.addressee.pages = append(s.addressee.pages, output.Content.Text())
		return
	}
	if output.Kind == cell.Result && to.recorded {
		s.history.setOutput(output.Content.Text())
	}
	outputs := []cell.Output{output}
	if output.Kind == cell.Replay {
		outputs = s.journal.replay(output.First, output.Last)
	} else {
		s.journal.add(output)
	}
	s.mu.Unlock()
	for _, output := range outputs {
		s.flow.write(output)
	}
}

func (s *Server) publishOutput(output cell.Output) {
	s.mu.Lock()
	to := s.addressee
	s.mu.Unlock()
	kind, content := OutputContent(output, to.count)
	if output.DisplayID != "" {
		content["transient"] = object{"display_id": output.DisplayID}
	}
	s.publish(to.parent, kind, content)
	s.iopub.Pace(s.serving)
}
