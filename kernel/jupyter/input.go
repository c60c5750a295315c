package jupyter

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/wire"
)

const (
	// connecting is how long a client's stdin channel may lag behind its shell channel.
	connecting = 2 * time.Second
	// endOfInput is the line that a console sends for Ctrl-D.
	endOfInput = "\x04"
)

// A prompt is an input_request that awaits its reply.
type prompt struct {
	client *wire.Peer
	line   chan string
}

// inputFor returns the way to ask the client that sent r.
func (s *Server) inputFor(r *request) cell.Input {
	return func(ctx context.Context) (string, error) {
		frames, err := s.encode(r.Route, r.Header, "input_request", object{"prompt": "", "password": false})
		if err != nil {
			return "", err
		}
		asked := &prompt{client: r.from, line: make(chan string, 1)}
		s.awaited.Store(asked)
		defer s.awaited.CompareAndSwap(asked, nil)
		for began := time.Now(); ctx.Err() == nil && !s.stdin.SendToTwin(r.from, frames); time.Sleep(10 * time.Millisecond) {
			if time.Since(began) > connecting {
				return "", errors.New("the front end has not connected its stdin channel")
			}
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case line := <-asked.line:
			if line == endOfInput {
				return "", io.EOF
			}
			return line, nil
		}
	}
}

// takeInput cannot match a reply by its parent, which jupyter_client leaves empty.
func (s *Server) takeInput(r *request) {
	var reply struct{ Value string }
	if r.kind != "input_reply" || json.Unmarshal(r.Content, &reply) != nil {
		s.log.Printf("ignored a %q on the stdin channel, which takes an input_reply with a text value", r.kind)
		return
	}
	if asked := s.awaited.Load(); asked != nil && asked.client.IsTwin(r.from) && s.awaited.CompareAndSwap(asked, nil) {
		asked.line <- reply.Value
	}
}
