// Package jupytertest is a Jupyter client for tests. It speaks ZMTP over real sockets.
package jupytertest

import (
	"crypto/rand"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-zeromq/zmq4"

	"github.com/sheen-lab/sheen/kernel/jupyter"
	"github.com/sheen-lab/sheen/kernel/wire"
)

// Object is a JSON object.
type Object = map[string]any

// NewConnection returns unused addresses for the transport "tcp" or "ipc".
func NewConnection(t testing.TB, transport string) jupyter.Connection {
	t.Helper()
	c := jupyter.Connection{Transport: transport, IP: "127.0.0.1", SignatureScheme: "hmac-sha256", Key: rand.Text()}
	for _, port := range []*int{&c.ShellPort, &c.ControlPort, &c.IOPubPort, &c.StdinPort, &c.HeartbeatPort} {
		listener, err := net.Listen("tcp", c.IP+":0")
		Check(t, err)
		defer listener.Close()
		*port = listener.Addr().(*net.TCPAddr).Port
	}
	if transport == "ipc" {
		dir, err := os.MkdirTemp("", "ipc") // t.TempDir's paths can be too long for a socket
		Check(t, err)
		t.Cleanup(func() { Check(t, os.RemoveAll(dir)) })
		c.IP = filepath.Join(dir, "kernel")
	}
	return c
}

// A Client is connected to a kernel's shell, control and iopub channels.
type Client struct {
	Shell, Control, IOPub *Conn
	Codec                 *wire.Codec

	t          testing.TB
	connection jupyter.Connection
}

// Connect connects and subscribes, and checks that the kernel says welcome.
func Connect(t testing.TB, connection jupyter.Connection) *Client {
	t.Helper()
	codec, err := wire.NewCodec(connection.SignatureScheme, connection.Key)
	Check(t, err)
	c := &Client{Codec: codec, t: t, connection: connection}
	c.Shell = c.Open(connection.ShellPort, zmq4.Dealer)
	c.Control = c.Open(connection.ControlPort, zmq4.Dealer)
	c.IOPub = c.Open(connection.IOPubPort, zmq4.Sub)
	c.IOPub.Send([]byte{1})
	if first := c.Receive(c.IOPub); first.Type != "iopub_welcome" || first.Content["subscription"] != "" {
		t.Fatalf("the first message on iopub is %+v", first)
	}
	return c
}

// Open makes another connection to one of the kernel's ports.
func (c *Client) Open(port int, kind zmq4.SocketType) *Conn {
	c.t.Helper()
	network, address := c.connection.Address(port)
	return Open(c.t, Dial(c.t, network, address), kind, "")
}

// Encode returns the id and the frames of a new message.
func (c *Client) Encode(kind string, content Object) (id string, frames [][]byte) {
	c.t.Helper()
	id = rand.Text()
	header, err := json.Marshal(wire.Header{ID: id, Type: kind, Version: jupyter.ProtocolVersion})
	Check(c.t, err)
	body, err := json.Marshal(content)
	Check(c.t, err)
	return id, c.Codec.Encode(wire.Message{Header: header, Content: body})
}

// Send sends a message and returns its id.
func (c *Client) Send(channel *Conn, kind string, content Object) string {
	c.t.Helper()
	id, frames := c.Encode(kind, content)
	channel.Send(frames...)
	return id
}

// A Message is one that the kernel sent.
type Message struct {
	Type, ParentID string
	Content        Object
}

// Receive returns the next message on a channel, having checked its signature.
func (c *Client) Receive(channel *Conn) Message {
	c.t.Helper()
	raw, header, err := c.Codec.Decode(channel.Receive())
	Check(c.t, err)
	var parent wire.Header
	Check(c.t, json.Unmarshal(raw.Parent, &parent))
	message := Message{Type: header.Type, ParentID: parent.ID}
	Check(c.t, json.Unmarshal(raw.Content, &message.Content))
	return message
}

// Reply returns the content of the next message on a channel, which must answer the request id.
func (c *Client) Reply(channel *Conn, id string) Object {
	c.t.Helper()
	reply := c.Receive(channel)
	if reply.ParentID != id {
		c.t.Fatalf("got %+v, want the reply to %s", reply, id)
	}
	return reply.Content
}

// Ask sends a request and returns its reply.
func (c *Client) Ask(channel *Conn, kind string, content Object) Object {
	c.t.Helper()
	return c.Reply(channel, c.Send(channel, kind, content))
}

// Published returns what the request id causes on iopub, up to and including its idle status.
func (c *Client) Published(id string) (messages []Message) {
	c.t.Helper()
	for {
		if message := c.Receive(c.IOPub); message.ParentID == id {
			messages = append(messages, message)
			if message.Content["execution_state"] == "idle" {
				return messages
			}
		}
	}
}

// StartCell asks for code to be run, and returns the request's id once it has printed something.
func (c *Client) StartCell(code string) string {
	c.t.Helper()
	id := c.Send(c.Shell, "execute_request", Object{"code": code})
	for {
		if message := c.Receive(c.IOPub); message.ParentID == id && message.Type == "stream" {
			return id
		}
	}
}
