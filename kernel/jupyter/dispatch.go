package jupyter

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/wire"
)

// A request is a client's message and the way back.
type request struct {
	wire.Message
	kind, session string
	socket        *wire.Socket
	from          *wire.Peer
	arrived       time.Time
	// final marks the request after whose answer the server stops.
	final bool
	// answered, if not nil, is closed after the answer.
	answered chan struct{}
	// after, if not nil, is closed once a cell would see what was done to controls before it was sent.
	after *chan struct{}
}

// A handler returns the content of the reply, or an error if the request makes no sense.
type handler func(*Server, *request) (object, error)

var shellHandlers = map[string]handler{
	"execute_request":     (*Server).execute,
	"kernel_info_request": always(kernelInfo()),
	"history_request":     (*Server).recall,
	"shutdown_request":    (*Server).shutdown, // where clients older than 5.4 send it
}

// overtakingHandlers answer the shell requests that do not wait for cells.
var overtakingHandlers = map[string]handler{
	"complete_request":    (*Server).complete,
	"inspect_request":     (*Server).inspect,
	"is_complete_request": (*Server).isComplete,
	"comm_info_request":   commHandler((*Server).listComms),
	"comm_open":           commHandler((*Server).openComm),
	"comm_msg":            commHandler((*Server).takeComm),
	"comm_close":          commHandler((*Server).closeComm),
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
		accept(&request{Message: message, kind: header.Type, session: header.Session, socket: socket, from: from, arrived: time.Now()})
	}
}

func (s *Server) enqueue(r *request) {
	s.flow.renew()
	switch r.kind {
	case "execute_request":
		s.lastArrival.Store(&r.arrived)
		r.after = s.lastComm.Load()
	case "comm_msg":
		r.answered = make(chan struct{})
		s.lastComm.Store(new(r.answered))
	}
	queue := s.queue
	if overtakingHandlers[r.kind] != nil {
		queue = s.overtaking
	}
	select {
	case queue <- r:
	case <-s.serving.Done():
	}
}

func (s *Server) answerQueue(queue <-chan *request, handlers map[string]handler) {
	for s.serving.Err() == nil {
		select {
		case r := <-queue:
			s.answer(r, handlers)
			s.iopub.Pace(s.serving)
		case <-s.serving.Done():
		}
	}
}

// answer handles a request between a busy and an idle status. Every message whose type ends in
// "_request" gets a reply, so that no client is left waiting.
func (s *Server) answer(r *request, handlers map[string]handler) {
	s.announceBusy(r)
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
	s.announceIdle(r)
	if r.answered != nil {
		close(r.answered)
	}
	if r.final {
		s.stop()
	}
}

func (s *Server) announceBusy(r *request) {
	s.status.Lock()
	defer s.status.Unlock()
	if r.kind == "execute_request" {
		s.executing = r
	}
	s.publish(r.Header, "status", object{"execution_state": "busy"})
}

// announceIdle also says again that a cell which r overtook is busy. Front ends, and the server
// that culls idle kernels, take the latest status for that of the whole kernel.
func (s *Server) announceIdle(r *request) {
	s.status.Lock()
	defer s.status.Unlock()
	s.publish(r.Header, "status", object{"execution_state": "idle"})
	if s.executing == r {
		s.executing = nil
	} else if s.executing != nil && overtakingHandlers[r.kind] != nil {
		s.publish(s.executing.Header, "status", object{"execution_state": "busy"})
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
