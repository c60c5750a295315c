package wire_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/sheen-lab/sheen/kernel/internal/jupytertest"
	"github.com/sheen-lab/sheen/kernel/wire"
)

var (
	check = jupytertest.Check
	quiet = log.New(io.Discard, "", 0)
)

func listen(t *testing.T, kind wire.Kind, limits wire.Limits) *wire.Socket {
	t.Helper()
	socket, err := wire.Listen("tcp", "127.0.0.1:0", kind, limits, quiet)
	check(t, err)
	t.Cleanup(func() {
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		_ = socket.Close(ended)
	})
	return socket
}

func echo(t *testing.T, limits wire.Limits) *wire.Socket {
	socket := listen(t, wire.Router, limits)
	go socket.Serve(socket.Reply)
	return socket
}

func publisher(t *testing.T, limits wire.Limits) *wire.Socket {
	socket := listen(t, wire.Publisher, limits)
	go socket.Serve(wire.Subscriptions(func(topic string) [][]byte { return [][]byte{[]byte("welcome " + topic)} }))
	return socket
}

func dial(t *testing.T, socket *wire.Socket) net.Conn {
	return jupytertest.Dial(t, "tcp", socket.Addr().String())
}

func subscribe(t *testing.T, socket *wire.Socket, topic string) *jupytertest.Conn {
	conn := jupytertest.Open(t, dial(t, socket), zmq4.Sub, "")
	conn.Send([]byte("\x01" + topic))
	expect(t, conn, "welcome "+topic)
	return conn
}

func expect(t *testing.T, conn *jupytertest.Conn, want string) {
	t.Helper()
	if got := string(bytes.Join(conn.Receive(), []byte("|"))); got != want {
		t.Fatalf("received %.80q, want %.80q", got, want)
	}
}

func expectEcho(t *testing.T, conn *jupytertest.Conn) {
	t.Helper()
	conn.Send([]byte("still"), nil, []byte("there"))
	expect(t, conn, "still||there")
}

func expectDropped(t *testing.T, conn net.Conn) {
	t.Helper()
	if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal("the connection was kept")
	}
}

func TestAnswersLibrarySocket(t *testing.T) {
	client := zmq4.NewReq(t.Context())
	defer client.Close()
	check(t, client.Dial("tcp://"+echo(t, wire.DefaultLimits).Addr().String()))
	check(t, client.Send(zmq4.NewMsgString("ping")))
	if reply, err := client.Recv(); err != nil || string(reply.Bytes()) != "ping" {
		t.Errorf("Recv = %v, %v", reply, err)
	}
}

func TestSilentConnectionBlocksNobody(t *testing.T) {
	limits := wire.DefaultLimits
	limits.Handshake = time.Hour
	socket := echo(t, limits)
	dial(t, socket)
	expectEcho(t, jupytertest.Open(t, dial(t, socket), zmq4.Dealer, ""))
}

func TestSilentConnectionIsDropped(t *testing.T) {
	limits := wire.DefaultLimits
	limits.Handshake = time.Millisecond
	expectDropped(t, dial(t, echo(t, limits)))
}

func TestBadBytesCostOnlyTheirConnection(t *testing.T) {
	greeting := "\xff" + strings.Repeat("\x00", 8) + "\x7f\x03\x00NULL" + strings.Repeat("\x00", 48)
	ready := func(body string) string { return greeting + "\x04" + string(rune(6+len(body))) + "\x05READY" + body }
	dealer := ready("\x0bSocket-Type\x00\x00\x00\x06DEALER")
	const exabyte = "\x10\x00\x00\x00\x00\x00\x00\x00"
	limits := wire.DefaultLimits
	limits.Handshake, limits.MessageBytes = time.Hour, 300
	socket := echo(t, limits)
	bystander := jupytertest.Open(t, dial(t, socket), zmq4.Dealer, "")
	for name, sent := range map[string]string{
		"not ZMTP":           strings.Repeat("GET / HTTP/1.1\r\n", 8),
		"truncated READY":    ready("\x0bSocket-Type\x00"),
		"unknown type":       ready("\x0bSocket-Type\x00\x00\x00\x03ODD"),
		"wrong type":         ready("\x0bSocket-Type\x00\x00\x00\x03SUB"),
		"huge READY":         greeting + "\x06" + exabyte,
		"huge frame":         dealer + "\x02" + exabyte,
		"huge command":       dealer + "\x06" + exabyte,
		"large in sum":       dealer + strings.Repeat("\x01\x64"+strings.Repeat("x", 100), 4),
		"frames without end": dealer + strings.Repeat("\x01\x00", 2000),
	} {
		t.Run(name, func(t *testing.T) {
			conn := dial(t, socket)
			_, err := io.WriteString(conn, sent)
			check(t, err)
			expectDropped(t, conn)
		})
		expectEcho(t, bystander)
	}
}

func TestAnswersPing(t *testing.T) {
	conn := jupytertest.Open(t, dial(t, echo(t, wire.DefaultLimits)), zmq4.Dealer, "")
	check(t, conn.SendCmd(zmq4.CmdPing, []byte("\x00\x00context")))
	if pong, err := conn.RecvCmd(); err != nil || pong.Name != zmq4.CmdPong || string(pong.Body) != "context" {
		t.Fatalf("RecvCmd = %q, %v", pong, err)
	}
	expectEcho(t, conn)
}

func TestPublishesByTopic(t *testing.T) {
	socket := publisher(t, wire.DefaultLimits)
	all, some := subscribe(t, socket, ""), subscribe(t, socket, "st")
	some.Send([]byte("\x01error"))
	some.Send([]byte("\x00error"))
	some.Send([]byte("\x01x"))
	expect(t, some, "welcome error")
	expect(t, some, "welcome x")
	socket.Publish([][]byte{[]byte("error")})
	socket.Publish([][]byte{[]byte("status")})
	expect(t, all, "error")
	expect(t, all, "status")
	expect(t, some, "status")
}

// floodMessages of this size are far more than the system's socket buffers hold.
const floodMessages = 400

func floodMessage(i int) string { return fmt.Sprint(i, strings.Repeat(" ", 64<<10)) }

func flood(ctx context.Context, socket *wire.Socket) {
	for i := range floodMessages {
		socket.Publish([][]byte{[]byte(floodMessage(i))})
		socket.Pace(ctx)
	}
}

func expectFlood(t *testing.T, conn *jupytertest.Conn, pause time.Duration) {
	t.Helper()
	for i := range floodMessages {
		expect(t, conn, floodMessage(i))
		time.Sleep(pause)
	}
}

func TestSlowSubscriberLosesNothing(t *testing.T) {
	limits := wire.DefaultLimits
	limits.BacklogBytes, limits.Stall = 1<<10, jupytertest.Patience
	socket := publisher(t, limits)
	slow := subscribe(t, socket, "")
	go flood(t.Context(), socket)
	expectFlood(t, slow, time.Millisecond)
}

func TestStalledSubscriberIsDropped(t *testing.T) {
	limits := wire.DefaultLimits
	limits.BacklogBytes, limits.Stall = 1<<20, 2*time.Second
	socket := publisher(t, limits)
	stalled, live := subscribe(t, socket, ""), subscribe(t, socket, "")
	go flood(t.Context(), socket)
	expectFlood(t, live, 0)
	expectDropped(t, stalled.Raw)
}

func TestPausedSubscriberWithinBacklogIsKept(t *testing.T) {
	limits := wire.DefaultLimits
	limits.Stall = 10 * time.Millisecond
	socket := publisher(t, limits)
	paused := subscribe(t, socket, "")
	flood(t.Context(), socket)
	time.Sleep(10 * limits.Stall)
	expectFlood(t, paused, 0)
}

func TestCloseSendsWhatIsQueued(t *testing.T) {
	socket := publisher(t, wire.DefaultLimits)
	conn := subscribe(t, socket, "")
	flood(t.Context(), socket)
	closed := make(chan error, 1)
	go func() { closed <- socket.Close(t.Context()) }()
	expectFlood(t, conn, 0)
	check(t, <-closed)
	expectDropped(t, conn.Raw)
}

func TestReplyFollowsReconnectedPeer(t *testing.T) {
	socket := listen(t, wire.Router, wire.DefaultLimits)
	askers := make(chan *wire.Peer)
	go socket.Serve(func(from *wire.Peer, _ [][]byte) { askers <- from })
	connect := func() (*jupytertest.Conn, *wire.Peer) {
		conn := jupytertest.Open(t, dial(t, socket), zmq4.Dealer, "session")
		conn.Send([]byte("question"))
		return conn, <-askers
	}
	first, asker := connect()
	check(t, first.Raw.(*net.TCPConn).CloseWrite())
	expectDropped(t, first.Raw)
	second, _ := connect()
	socket.Reply(asker, [][]byte{[]byte("answer")})
	expect(t, second, "answer")
}

func TestReplacesOnlyStaleSocketFile(t *testing.T) {
	path := jupytertest.NewConnection(t, "ipc").IP
	bind := func() (*wire.Socket, error) { return wire.Listen("unix", path, wire.Router, wire.DefaultLimits, quiet) }

	killed, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	check(t, err)
	killed.SetUnlinkOnClose(false)
	check(t, killed.Close())
	socket, err := bind()
	check(t, err)

	if _, err := bind(); err == nil {
		t.Error("a live socket was replaced")
	}
	check(t, socket.Close(t.Context()))
	check(t, os.WriteFile(path, []byte("notes"), 0o600))
	if _, err := bind(); err == nil {
		t.Error("an ordinary file was replaced")
	}
}
