package wire

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

// maxTopics bounds the subscriptions of one peer. Jupyter's clients make one.
const maxTopics = 64

// A Peer is one client's connection to a socket.
type Peer struct {
	identity string
	zmtp     *zmq4.Conn
	outbox   *outbox

	mu     sync.Mutex // keeps the frames of a message together, and guards topics
	topics []string
}

// IsTwin reports whether two connections have the same identity, as those of one client do.
func (p *Peer) IsTwin(other *Peer) bool { return p.identity == other.identity }

// stream is the connection as zmq4 sees it.
type stream struct {
	net.Conn
	in  io.Reader
	out io.Writer
}

func (s *stream) Read(p []byte) (int, error)  { return s.in.Read(p) }
func (s *stream) Write(p []byte) (int, error) { return s.out.Write(p) }

func handshake(conn net.Conn, kind Kind, limits Limits) (peer *Peer, err error) {
	defer func() {
		// zmq4 panics on a truncated READY and on an unknown socket type.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("malformed handshake: %v", cause)
		}
	}()
	if err := conn.SetDeadline(time.Now().Add(limits.Handshake)); err != nil {
		return nil, err
	}
	guard := newGuard(conn)
	stream := &stream{Conn: conn, in: guard, out: conn}
	zmtp, err := zmq4.Open(stream, null.Security(), zmq4.SocketType(kind), nil, true, nil)
	if err != nil {
		return nil, err
	}
	peer = &Peer{identity: zmtp.Peer.Meta["Identity"], zmtp: zmtp, outbox: newOutbox(conn, limits)}
	stream.out = peer.outbox
	guard.maxBytes, guard.onCommand = uint64(limits.MessageBytes), peer.answerPing
	return peer, conn.SetDeadline(time.Time{})
}

// receive hands over each message until the connection ends.
func (p *Peer) receive(handle Handler) error {
	for {
		// A peer that asks without reading the answers holds up only itself.
		p.outbox.await(context.Background(), p.outbox.limits.BacklogBytes)
		message, err := p.zmtp.RecvMsg()
		if err != nil {
			return err
		}
		handle(p, message.Frames)
	}
}

func (p *Peer) answerPing(command []byte) {
	const timeToLiveBytes = 2
	body, isPing := bytes.CutPrefix(command, []byte("\x04"+zmq4.CmdPing))
	if !isPing || len(body) < timeToLiveBytes {
		return
	}
	p.mu.Lock()
	_ = p.zmtp.SendCmd(zmq4.CmdPong, body[timeToLiveBytes:]) // fails only if the peer is gone
	p.mu.Unlock()
	p.outbox.flush()
	p.outbox.await(context.Background(), p.outbox.limits.BacklogBytes)
}

// send queues a message and reports whether the peer is still there. The caller holds p.mu.
func (p *Peer) send(frames [][]byte) bool {
	defer p.outbox.flush()
	return p.zmtp.SendMsg(zmq4.NewMsgFrom(frames...)) == nil
}

func (p *Peer) reply(frames [][]byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.send(frames)
}

func (p *Peer) publish(frames [][]byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if slices.ContainsFunc(p.topics, func(topic string) bool { return bytes.HasPrefix(frames[0], []byte(topic)) }) {
		p.send(frames)
	}
}

// Subscriptions returns the handler for a [Publisher]. Each new subscriber gets the frames that
// welcome returns, and after them every message published on its topic.
func Subscriptions(welcome func(topic string) [][]byte) Handler {
	const cancel, subscribe = 0, 1
	return func(p *Peer, frames [][]byte) {
		if len(frames) != 1 || len(frames[0]) == 0 || len(frames[0]) > maxCommandBytes {
			return
		}
		action, topic := frames[0][0], string(frames[0][1:])
		p.mu.Lock()
		defer p.mu.Unlock()
		if action == cancel || action == subscribe {
			p.topics = slices.DeleteFunc(p.topics, func(t string) bool { return t == topic })
		}
		if action == subscribe && len(p.topics) < maxTopics {
			p.topics = append(p.topics, topic)
			p.send(welcome(topic))
		}
	}
}
