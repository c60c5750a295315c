package jupytertest

import (
	"net"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

// Patience is how long a test waits for what must happen. It only turns a hang into a failure.
const Patience = time.Minute

// A Conn is one ZMTP connection to a socket under test.
type Conn struct {
	*zmq4.Conn
	// Raw lets a test write what no library would.
	Raw net.Conn
	t   testing.TB
}

// Dial connects to an address as soon as something listens there, and says nothing.
func Dial(t testing.TB, network, address string) net.Conn {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for {
		conn, err := net.Dial(network, address)
		if err == nil {
			t.Cleanup(func() { _ = conn.Close() })
			Check(t, conn.SetDeadline(deadline))
			return conn
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// Open makes the ZMTP handshake.
func Open(t testing.TB, raw net.Conn, kind zmq4.SocketType, identity string) *Conn {
	t.Helper()
	conn, err := zmq4.Open(raw, null.Security(), kind, zmq4.SocketIdentity(identity), false, nil)
	Check(t, err)
	return &Conn{Conn: conn, Raw: raw, t: t}
}

// Send sends one message.
func (c *Conn) Send(frames ...[]byte) {
	c.t.Helper()
	Check(c.t, c.SendMsg(zmq4.NewMsgFrom(frames...)))
}

// Receive returns the next message.
func (c *Conn) Receive() [][]byte {
	c.t.Helper()
	message, err := c.RecvMsg()
	Check(c.t, err)
	return message.Frames
}

// Check ends the test if err is not nil.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
