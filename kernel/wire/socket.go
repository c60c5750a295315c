package wire

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/go-zeromq/zmq4"
)

// Kind is the ZeroMQ type of a socket.
type Kind string

// The kinds of socket that a kernel needs.
const (
	Router    = Kind(zmq4.Router) // answers each peer's requests
	Publisher = Kind(zmq4.XPub)   // sends to all subscribers
)

// Limits bound what one peer can cost.
type Limits struct {
	// Handshake is the time that a new connection has to introduce itself.
	Handshake time.Duration
	// MessageBytes is the size of the largest incoming message.
	MessageBytes int
	// BacklogBytes is how far a peer may fall behind before [Socket.Pace] waits for it.
	BacklogBytes int
	// Stall is how long a peer that is so far behind may read nothing before it is dropped.
	Stall time.Duration
}

// DefaultLimits are those that the kernel runs with.
var DefaultLimits = Limits{
	Handshake:    10 * time.Second,
	MessageBytes: 64 << 20,
	BacklogBytes: 32 << 20,
	Stall:        5 * time.Second,
}

// A Handler takes one peer's messages in order. Each peer has its own goroutine.
type Handler func(from *Peer, frames [][]byte)

// A Socket is a listening ZeroMQ socket whose peers cannot harm one another.
type Socket struct {
	listener net.Listener
	kind     Kind
	limits   Limits
	log      *log.Logger

	open     context.Context
	closeAll context.CancelFunc

	mu    sync.Mutex
	peers []*Peer // replaced, never changed, so that it can be ranged over without the lock
}

// Listen binds an address on the network "tcp" or "unix". Peers wait until Serve is called.
// The reason for dropping one goes to logger.
func Listen(network, address string, kind Kind, limits Limits, logger *log.Logger) (*Socket, error) {
	if network == "unix" {
		removeIfStale(address)
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return nil, err
	}
	s := &Socket{listener: listener, kind: kind, limits: limits, log: logger}
	s.open, s.closeAll = context.WithCancel(context.Background())
	return s, nil
}

// removeIfStale removes the socket file that a killed kernel left. Any other file stays, and
// makes listening fail.
func removeIfStale(path string) {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return
	}
	conn, err := net.Dial("unix", path)
	if err == nil {
		_ = conn.Close()
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		_ = os.Remove(path)
	}
}

// Addr returns the address that the socket is bound to.
func (s *Socket) Addr() net.Addr { return s.listener.Addr() }

// Serve accepts peers until the socket is closed.
func (s *Socket) Serve(handle Handler) {
	for {
		conn, err := s.listener.Accept()
		switch {
		case err == nil:
			go s.serveConn(conn, handle)
		case errors.Is(err, net.ErrClosed):
			return
		default: // such as too many open files, which passes as handshakes time out
			s.log.Print(err)
			time.Sleep(100 * time.Millisecond)
		}
	}
}

func (s *Socket) serveConn(conn net.Conn, handle Handler) {
	defer conn.Close()
	defer context.AfterFunc(s.open, func() { _ = conn.Close() })()
	peer, err := handshake(conn, s.kind, s.limits)
	if err != nil {
		s.report(err)
		return
	}
	s.mu.Lock()
	s.peers = append(slices.Clone(s.peers), peer)
	s.mu.Unlock()

	go func() {
		s.report(peer.outbox.deliver())
		peer.outbox.close()
	}()
	s.report(peer.receive(handle))
	peer.outbox.close()

	s.mu.Lock()
	s.peers = slices.DeleteFunc(slices.Clone(s.peers), func(p *Peer) bool { return p == peer })
	s.mu.Unlock()
}

// report logs why a connection ended, unless it was simply closed.
func (s *Socket) report(err error) {
	ordinary := []error{nil, io.EOF, net.ErrClosed, zmq4.ErrClosedConn, syscall.ECONNRESET, syscall.EPIPE}
	if !slices.ContainsFunc(ordinary, func(target error) bool { return errors.Is(err, target) }) {
		s.log.Printf("dropped a client of %s: %v", s.Addr(), err)
	}
}

func (s *Socket) connected() []*Peer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.peers
}

// Reply queues a message for a peer or, if that is gone, for one that has connected under the
// same identity. It never waits.
func (s *Socket) Reply(to *Peer, frames [][]byte) {
	if to.reply(frames) || to.identity == "" {
		return
	}
	for _, peer := range s.connected() {
		if peer.identity == to.identity && peer.reply(frames) {
			return
		}
	}
}

// SendToTwin queues a message for the peer that has the identity of another socket's peer, and
// reports whether there is one.
func (s *Socket) SendToTwin(of *Peer, frames [][]byte) bool {
	return slices.ContainsFunc(s.connected(), func(peer *Peer) bool { return peer.IsTwin(of) && peer.reply(frames) })
}

// Publish queues a message for every peer that subscribed to a prefix of its first frame. It
// never waits: whoever publishes much calls Pace in between.
func (s *Socket) Publish(frames [][]byte) {
	for _, peer := range s.connected() {
		peer.publish(frames)
	}
}

// Pace waits until every peer is within its backlog or has been dropped, or until ctx ends.
func (s *Socket) Pace(ctx context.Context) {
	for _, peer := range s.connected() {
		peer.outbox.await(ctx, s.limits.BacklogBytes)
	}
}

// Close stops listening, sends what is queued for as long as ctx allows, and drops all peers.
func (s *Socket) Close(ctx context.Context) error {
	err := s.listener.Close()
	for _, peer := range s.connected() {
		peer.outbox.await(ctx, 0)
		peer.outbox.close()
	}
	s.closeAll()
	return err
}
