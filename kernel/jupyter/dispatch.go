package jupyter

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/wire"
)

// A request is a client's message and the way back.
type request struct {
	wire.Message
	kind    string
	socket  *wire.Socket
	from    *wire.Peer
	arrived time.Time
	// final marks the request after whose answer the server stops.
	final bool
}

// A handler returns the content of the reply, or an error if the request makes no sense.
type handler func(*Server, *request) (object, error)

var shellHandlers = map[string]handler{
	"execute_request":     (*Server).execute,
	"complete_request":    (*Server).complete,
	"kernel_info_request": always(kernelInfo()),
	"inspect_request":     always(object{"status": "ok", "found": false, "data": object{}, "metadata": object{}}),
	"is_complete_request": always(object{"status": "unknown"}),
	"history_request":     always(object{"status": "ok", "history": []any{}}),
	"comm_info_request":   always(object{"status": "ok", "comms": object{}}),
	"comm_open":           (*Server).refuseComm,
	"shutdown_request":    (*Server).shutdown, // where clients older than 5.4 send it
}

var controlHandlers = map[string]handler{
	"kernel_info_request": always(kernelInfo()),
	"interrupt_request":   (*Server).interrupt,
	"shutdown_request":    (*Server).shutdown,
}

func always(reply object) handler {
	return func(*Server, *request) (object, error) { return reply, nil }
}

// requests passes on the messages to a socket that are well formed and rightly signed.
func (s *Server) requests(socket *wire.Socket, accept func(*request)) wire.Handler {
	return func(from *wire.Peer, frames [][]byte) {
		message, header, err := s.codec.Decode(frames)
		if err != nil {
			s.log.Printf("ignored a message to %s: %v", socket.Addr(), err)
			return
		}
		accept(&request{Message: message, kind: header.Type, socket: socket, from: from, arrived: time.Now()})
	}
}

func (s *Server) enqueue(r *request) {
	if r.kind == "execute_request" {
		s.lastArrival.Store(&r.arrived)
	}
	select {
	case s.queue <- r:
	case <-s.serving.Done():
	}
}

func (s *Server) answerQueue() {
	for s.serving.Err() == nil {
		select {
		case r := <-s.queue:
			s.answer(r, shellHandlers)
			s.iopub.Pace(s.serving)
		case <-s.serving.Done():
		}
	}
}

// answer handles a request between a busy and an idle status. Every message whose type ends in
// "_request" gets a reply, so that no client is left waiting.
func (s *Server) answer(r *request, handlers map[string]handler) {
	s.publish(r.Header, "status", object{"execution_state": "busy"})
	handle, known := handlers[r.kind]
	if !known {
		handle = (*Server).unknown
	}
	reply, err := handle(s, r)
	if err != nil {
		message := fmt.Sprintf("%s: %v", r.kind, err)
		reply = errorContent(&cell.Failure{Name: "BadRequest", Message: message})
	}
	if topic, wantsReply := strings.CutSuffix(r.kind, "_request"); wantsReply {
		if frames, err := s.encode(r.Route, r.Header, topic+"_reply", reply); err != nil {
			s.log.Printf("cannot answer %s: %v", r.kind, err)
		} else {
			r.socket.Reply(r.from, frames)
		}
	}
	s.publish(r.Header, "status", object{"execution_state": "idle"})
	if r.final {
		s.stop()
	}
}

func (s *Server) unknown(r *request) (object, error) {
	return nil, fmt.Errorf("sheen does not answer %q on this channel", r.kind)
}

func (s *Server) interrupt(*request) (object, error) {
	s.Interrupt()
	return object{"status": "ok"}, nil
}

func (s *Server) shutdown(r *request) (object, error) {
	var asked struct{ Restart bool }
	if err := json.Unmarshal(r.Content, &asked); err != nil {
		return nil, err
	}
	r.final = true
	reply := object{"status": "ok", "restart": asked.Restart}
	s.publish(r.Header, "shutdown_reply", reply)
	return reply, nil
}

// refuseComm closes a comm at once, as the protocol asks when its target is unknown.
func (s *Server) refuseComm(r *request) (object, error) {
	var asked struct {
		ID string `json:"comm_id"`
	}
	if err := json.Unmarshal(r.Content, &asked); err != nil {
		return nil, err
	}
	s.publish(r.Header, "comm_close", object{"comm_id": asked.ID, "data": object{}})
	return nil, nil
}

// complete translates between the protocol's code points and the runner's bytes.
func (s *Server) complete(r *request) (object, error) {
	var asked struct {
		Code   string
		Cursor *int `json:"cursor_pos"`
	}
	if err := json.Unmarshal(r.Content, &asked); err != nil {
		return nil, err
	}
	offset := len(asked.Code)
	if asked.Cursor != nil {
		offset = byteOffset(asked.Code, *asked.Cursor)
	}
	found := s.runner.Complete(asked.Code, offset)
	if len(found.Matches) == 0 {
		found = cell.Completion{Matches: []string{}, Start: offset, End: offset}
	}
	return object{
		"status":       "ok",
		"matches":      found.Matches,
		"cursor_start": utf8.RuneCountInString(asked.Code[:found.Start]),
		"cursor_end":   utf8.RuneCountInString(asked.Code[:found.End]),
		"metadata":     object{},
	}, nil
}

func byteOffset(text string, codePoints int) int {
	for offset := range text {
		if codePoints <= 0 {
			return offset
		}
		codePoints--
	}
	return len(text)
}
