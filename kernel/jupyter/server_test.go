package jupyter_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/internal/jupytertest"
	"github.com/sheen-lab/sheen/kernel/internal/scripted"
	"github.com/sheen-lab/sheen/kernel/jupyter"
	"github.com/sheen-lab/sheen/kernel/wire"
)

type object = jupytertest.Object

var check = jupytertest.Check

// A kernel is a server on a scripted runner, and a client of it.
type kernel struct {
	*jupytertest.Client
	connection jupyter.Connection
	runner     *scripted.Runner
	ended      func() error
}

func start(t *testing.T) *kernel {
	return startAt(t, jupytertest.NewConnection(t, "ipc"), wire.DefaultLimits)
}

func startAt(t *testing.T, connection jupyter.Connection, limits wire.Limits) *kernel {
	t.Helper()
	k := &kernel{connection: connection}
	server, err := jupyter.Listen(jupyter.Config{
		Connection: connection,
		Limits:     limits,
		Log:        log.New(io.Discard, "", 0),
		Start: func(output func(cell.Output)) (cell.Runner, error) {
			k.runner = scripted.New("", output)
			return k.runner, nil
		},
	})
	check(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error, 1)
	go func() { result <- server.Serve(ctx) }()
	k.ended = sync.OnceValue(func() error { return <-result })
	t.Cleanup(func() {
		cancel()
		check(t, k.ended())
	})
	k.Client = jupytertest.Connect(t, connection)
	return k
}

// has checks the fields that want, a JSON object, names.
func has(t *testing.T, got object, want string) {
	t.Helper()
	var fields object
	check(t, json.Unmarshal([]byte(want), &fields))
	for name, value := range fields {
		if !reflect.DeepEqual(got[name], value) {
			t.Errorf("%s is %#v, want %#v, in %v", name, got[name], value, got)
		}
	}
}

// published checks all that a request causes between its busy and idle. Each want is a message
// type, a space, and fields as for has.
func (k *kernel) published(t *testing.T, id string, want ...string) {
	t.Helper()
	want = append(append([]string{`status {"execution_state": "busy"}`}, want...), `status {"execution_state": "idle"}`)
	got := k.Published(id)
	if len(got) != len(want) {
		t.Fatalf("published %+v, want %q", got, want)
	}
	for i, message := range got {
		kind, fields, _ := strings.Cut(want[i], " ")
		if message.Type != kind {
			t.Fatalf("message %d is %+v, want %s", i, message, want[i])
		}
		has(t, message.Content, fields)
	}
}

func TestServesEveryChannel(t *testing.T) {
	for _, transport := range []string{"tcp", "ipc"} {
		t.Run(transport, func(t *testing.T) {
			k := startAt(t, jupytertest.NewConnection(t, transport), wire.DefaultLimits)
			for _, channel := range []*jupytertest.Conn{k.Shell, k.Control} {
				id := k.Send(channel, "kernel_info_request", object{})
				reply := k.Reply(channel, id)
				has(t, reply, `{"status": "ok", "protocol_version": "5.5", "implementation": "sheen", "supported_features": []}`)
				has(t, reply["language_info"].(object), `{"name": "go", "file_extension": ".go"}`)
				k.published(t, id)
			}
			k.Open(k.connection.StdinPort, zmq4.Dealer)

			k.StartCell("block")
			heart := k.Open(k.connection.HeartbeatPort, zmq4.Req)
			heart.Send(nil, []byte("beat"))
			if frames := heart.Receive(); len(frames) != 2 || string(frames[1]) != "beat" {
				t.Errorf("the heartbeat answers %q", frames)
			}
			has(t, k.Ask(k.Control, "kernel_info_request", object{}), `{"status": "ok"}`)
		})
	}
}

func TestAnswersEveryRequest(t *testing.T) {
	k := start(t)
	for kind, want := range map[string]string{
		"inspect_request":     `{"status": "ok", "found": false, "data": {}, "metadata": {}}`,
		"is_complete_request": `{"status": "complete"}`,
		"history_request":     `{"status": "ok", "history": []}`,
		"comm_info_request":   `{"status": "ok", "comms": {}}`,
		"novel_request":       `{"status": "error", "ename": "BadRequest"}`,
	} {
		id := k.Send(k.Shell, kind, object{})
		reply := k.Receive(k.Shell)
		if reply.Type != strings.Replace(kind, "request", "reply", 1) {
			t.Errorf("%s is answered by %s", kind, reply.Type)
		}
		has(t, reply.Content, want)
		k.published(t, id)
	}
	k.published(t, k.Send(k.Shell, "comm_open", object{"comm_id": "c"}), `comm_close {"comm_id": "c"}`)
	k.published(t, k.Send(k.Shell, "comm_msg", object{"comm_id": "c"}))
	has(t, k.Ask(k.Shell, "execute_request", object{"code": 7}), `{"status": "error", "ename": "BadRequest"}`)
}

func TestCompletionCountsCodePoints(t *testing.T) {
	k := start(t)
	for cursor, want := range map[int]string{
		5:  `{"matches": ["σaσa"], "cursor_start": 3, "cursor_end": 5}`,
		3:  `{"matches": [], "cursor_start": 3, "cursor_end": 3}`,
		99: `{"matches": ["σabσab"], "cursor_start": 3, "cursor_end": 6}`,
		-1: `{"matches": [], "cursor_start": 0, "cursor_end": 0}`,
	} {
		has(t, k.Ask(k.Shell, "complete_request", object{"code": "🙂é σab", "cursor_pos": cursor}), want)
	}
}

func TestIgnoresBadMessages(t *testing.T) {
	k := start(t)
	id, genuine := k.Encode("execute_request", object{"code": "print once"})
	_, forged := k.Encode("execute_request", object{"code": "print forged"})
	forged[1] = []byte(strings.Repeat("0", 64))
	_, unsigned := k.Encode("shutdown_request", object{})
	unsigned[1] = nil
	for _, frames := range [][][]byte{forged, unsigned, genuine[:3], {[]byte("noise")}, genuine, genuine} {
		k.Shell.Send(frames...)
	}
	has(t, k.Reply(k.Shell, id), `{"execution_count": 1}`)
	has(t, k.Ask(k.Shell, "execute_request", object{"code": ""}), `{"execution_count": 2}`)
}

func TestStalledClientCostsOthersNothing(t *testing.T) {
	limits := wire.DefaultLimits
	limits.BacklogBytes, limits.Stall = 1<<20, 2*time.Second
	stalled := startAt(t, jupytertest.NewConnection(t, "ipc"), limits)
	live := jupytertest.Connect(t, stalled.connection)
	const lines = 100
	id := live.Send(live.Shell, "execute_request", object{"code": "flood 100"})
	got := live.Published(id)
	if len(got) != lines+3 {
		t.Fatalf("%d messages arrived", len(got))
	}
	for i, message := range got[2 : 2+lines] {
		if message.Content["text"] != scripted.FloodLine(i) {
			t.Fatalf("line %d is wrong", i)
		}
	}
}

func TestShutsDownAndRestarts(t *testing.T) {
	for _, transport := range []string{"tcp", "ipc"} {
		connection := jupytertest.NewConnection(t, transport)
		k := startAt(t, connection, wire.DefaultLimits)
		running := k.StartCell("hang")
		id := k.Send(k.Control, "shutdown_request", object{"restart": true})
		check(t, k.ended())
		has(t, k.Reply(k.Control, id), `{"status": "ok", "restart": true}`)
		has(t, k.Reply(k.Shell, running), `{"ename": "Closed"}`)
		k.published(t, id, `shutdown_reply {"restart": true}`)

		k = startAt(t, connection, wire.DefaultLimits)
		has(t, k.Ask(k.Shell, "execute_request", object{"code": ""}), `{"execution_count": 1}`)
		has(t, k.Ask(k.Shell, "shutdown_request", object{}), `{"status": "ok", "restart": false}`)
		check(t, k.ended())
	}
}

func TestFailedStartReleasesSockets(t *testing.T) {
	connection, broken := jupytertest.NewConnection(t, "ipc"), errors.New("no kit")
	_, err := jupyter.Listen(jupyter.Config{
		Connection: connection,
		Start:      func(func(cell.Output)) (cell.Runner, error) { return nil, broken },
	})
	if left, _ := filepath.Glob(connection.IP + "*"); !errors.Is(err, broken) || len(left) > 0 {
		t.Errorf("Listen gives %v and leaves %q", err, left)
	}
}

func TestRefusesBadConnectionFiles(t *testing.T) {
	const ports = `"shell_port": 1, "control_port": 2, "iopub_port": 3, "stdin_port": 4, "hb_port": 5`
	for text, want := range map[string]string{
		`{`:                         "unexpected end",
		`{` + ports + `}`:           "ip is missing",
		`{"ip": "a", "hb_port": 5}`: "five ports",
		`{"transport": "udp"}`:      "neither tcp nor ipc",
		`{"ip": "a", "curve_secretkey": "k", ` + ports + `}`: "CURVE",
	} {
		path := filepath.Join(t.TempDir(), "kernel.json")
		check(t, os.WriteFile(path, []byte(text), 0o600))
		if _, err := jupyter.ReadConnection(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}
