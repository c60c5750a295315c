// Package jupyter serves a [cell.Runner] to Jupyter's clients, in version 5.5 of their protocol.
//
// Requests on the shell channel queue, and one goroutine answers them in order. Those that an
// editor or a widget makes have a second queue, and overtake cells. Those on the control channel, interrupt
// and shutdown among them, are answered as they come.
package jupyter

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/wire"
)

const (
	// queueLength is how many shell requests may wait before clients are made to.
	queueLength = 1 << 14
	// linger is how long the last messages may take to leave.
	linger = time.Second
)

// object is a JSON object.
type object = map[string]any

// Config says what to serve, and where.
type Config struct {
	Connection Connection
	// Start starts the runner, which sends all that its cells write to output.
	Start  func(output func(cell.Output)) (cell.Runner, error)
	Limits wire.Limits
	// FreeBytes is how much output is sent before it is thinned, or 0 if it never is.
	FreeBytes int64
	// Notebook is the path of the notebook's file, if that is known.
	Notebook string
	// Log receives the reasons for refusing messages and dropping clients.
	Log *log.Logger
}

// A Server is a kernel's end of one Jupyter connection.
type Server struct {
	runner   cell.Runner
	codec    *wire.Codec
	log      *log.Logger
	session  string
	notebook string
	sent     atomic.Uint64

	shell, control, iopub, stdin, heartbeat *wire.Socket

	serving           context.Context
	stop              context.CancelFunc
	queue, overtaking chan *request

	status    sync.Mutex // orders the status messages, and guards executing
	executing *request

	awaited atomic.Pointer[prompt]

	// lastComm is closed when the latest message to a widget has been answered.
	lastComm atomic.Pointer[chan struct{}]

	cells
	widgets
}

// Listen binds the connection's sockets and starts the runner. Serve releases both.
func Listen(config Config) (*Server, error) {
	c := config.Connection
	codec, err := wire.NewCodec(c.SignatureScheme, c.Key)
	if err != nil {
		return nil, err
	}
	s := &Server{codec: codec, log: config.Log, session: rand.Text(), notebook: config.Notebook}
	s.models, s.flow.freeBytes, s.flow.send = map[string]*model{}, config.FreeBytes, s.publishOutput
	s.queue, s.overtaking = make(chan *request, queueLength), make(chan *request, queueLength)
	s.serving, s.stop = context.WithCancel(context.Background())
	listen := func(port int, kind wire.Kind) (socket *wire.Socket) {
		if err == nil {
			network, address := c.Address(port)
			socket, err = wire.Listen(network, address, kind, config.Limits, config.Log)
		}
		return socket
	}
	s.iopub = listen(c.IOPubPort, wire.Publisher)
	s.shell = listen(c.ShellPort, wire.Router)
	s.control = listen(c.ControlPort, wire.Router)
	s.stdin = listen(c.StdinPort, wire.Router)
	s.heartbeat = listen(c.HeartbeatPort, wire.Router)
	if err == nil {
		s.runner, err = config.Start(s.output)
	}
	if err != nil {
		s.stop()
		return nil, errors.Join(err, s.closeSockets())
	}
	return s, nil
}

// Serve answers clients until one asks for a shutdown or ctx ends. A restart is a shutdown too:
// Jupyter starts the next process.
func (s *Server) Serve(ctx context.Context) error {
	defer context.AfterFunc(ctx, s.stop)()
	go s.iopub.Serve(wire.Subscriptions(s.welcome))
	go s.shell.Serve(s.requests(s.shell, s.enqueue))
	go s.control.Serve(s.requests(s.control, func(r *request) { s.answer(r, controlHandlers) }))
	go s.stdin.Serve(s.requests(s.stdin, s.takeInput))
	go s.heartbeat.Serve(s.heartbeat.Reply)

	var shell sync.WaitGroup
	shell.Go(func() { s.answerQueue(s.queue, shellHandlers) })
	shell.Go(func() { s.answerQueue(s.overtaking, overtakingHandlers) })
	<-s.serving.Done()
	err := s.runner.Close()
	shell.Wait()
	return errors.Join(err, s.closeSockets())
}

// Interrupt stops the running cell, as an interrupt_request does.
func (s *Server) Interrupt() { s.runner.Interrupt() }

func (s *Server) closeSockets() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), linger)
	defer cancel()
	for _, socket := range []*wire.Socket{s.control, s.shell, s.iopub, s.stdin, s.heartbeat} {
		if socket != nil {
			err = errors.Join(err, socket.Close(ctx))
		}
	}
	return err
}

// encode returns the frames of a new message. Only what a cell displays can fail to be JSON.
func (s *Server) encode(route [][]byte, parent json.RawMessage, kind string, content object) ([][]byte, error) {
	return s.encodeWith(route, parent, kind, nil, content)
}

func (s *Server) encodeWith(route [][]byte, parent json.RawMessage, kind string, metadata json.RawMessage, content object) ([][]byte, error) {
	body, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	header, err := json.Marshal(wire.Header{
		ID:       s.session + "_" + strconv.FormatUint(s.sent.Add(1), 10),
		Type:     kind,
		Session:  s.session,
		Username: KernelName,
		Date:     time.Now().UTC().Format("2006-01-02T15:04:05.000000Z"),
		Version:  ProtocolVersion,
	})
	return s.codec.Encode(wire.Message{Route: route, Header: header, Parent: parent, Metadata: metadata, Content: body}), err
}

// publish tells every client something that came of the request with the header parent.
func (s *Server) publish(parent json.RawMessage, kind string, content object) {
	s.publishWith(parent, kind, nil, content)
}

func (s *Server) publishWith(parent json.RawMessage, kind string, metadata json.RawMessage, content object) {
	frames, err := s.encodeWith([][]byte{[]byte(kind)}, parent, kind, metadata, content)
	if err != nil {
		s.publish(parent, "stream", object{"name": "stderr", "text": "sheen cannot show this output: " + err.Error() + "\n"})
		return
	}
	s.iopub.Publish(frames)
}

func (s *Server) welcome(topic string) [][]byte {
	frames, _ := s.encode([][]byte{[]byte(topic)}, nil, "iopub_welcome", object{"subscription": topic})
	return frames
}
