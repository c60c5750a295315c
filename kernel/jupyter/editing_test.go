package jupyter_test

import (
	"testing"

	"github.com/go-zeromq/zmq4"

	"github.com/sheen-lab/sheen/kernel/internal/jupytertest"
)

func TestEditorOvertakesCells(t *testing.T) {
	k := start(t)
	running := k.StartCell("block")
	queued := k.Send(k.Shell, "execute_request", object{"code": ""})
	has(t, k.Ask(k.Shell, "complete_request", object{"code": "🙂 a", "cursor_pos": 3}),
		`{"metadata": {"_jupyter_types_experimental": [{"start": 2, "end": 3, "text": "aa", "type": "word", "signature": ""}]}}`)
	has(t, k.Ask(k.Shell, "inspect_request", object{"code": "🙂éab", "cursor_pos": 3}), `{"found": true, "data": {"text/plain": "🙂éa"}}`)
	has(t, k.Ask(k.Shell, "is_complete_request", object{"code": "x := )"}), `{"status": "invalid"}`)
	id := k.Send(k.Shell, "is_complete_request", object{"code": "for {"})
	has(t, k.Reply(k.Shell, id), `{"status": "incomplete", "indent": "    "}`)
	k.published(t, id)
	if next := k.Receive(k.IOPub); next.ParentID != running || next.Content["execution_state"] != "busy" {
		t.Errorf("the kernel is not said to be busy again, but %+v", next)
	}
	k.Ask(k.Control, "interrupt_request", object{})
	has(t, k.Reply(k.Shell, running), `{"status": "error"}`)
	has(t, k.Reply(k.Shell, queued), `{"status": "aborted"}`)
}

func TestHelpIsPagedAndOutputCleared(t *testing.T) {
	k := start(t)
	id := k.Send(k.Shell, "execute_request", object{"code": "help text\nclear"})
	has(t, k.Reply(k.Shell, id), `{"payload": [{"source": "page", "data": {"text/plain": "text"}, "start": 0}]}`)
	k.published(t, id, `execute_input {}`, `clear_output {"wait": false}`)
	has(t, k.Ask(k.Shell, "execute_request", object{"code": ""}), `{"payload": []}`)
}

func TestHistory(t *testing.T) {
	k := start(t)
	for _, code := range []string{"value a", "b/\nc", "value a"} {
		k.Ask(k.Shell, "execute_request", object{"code": code})
	}
	k.Ask(k.Shell, "execute_request", object{"code": "value hidden", "store_history": false})
	for want, asked := range map[string]object{
		`[[1, 2, ["b/\nc", null]], [1, 3, ["value a", "a"]]]`: {"hist_access_type": "tail", "n": 2, "output": true},
		`[[1, 1, "value a"]]`:                  {"hist_access_type": "range", "session": 0, "start": 1, "stop": 2},
		`[]`:                                   {"hist_access_type": "range", "session": -1},
		`[[1, 2, "b/\nc"]]`:                    {"hist_access_type": "search", "pattern": "b*c", "n": nil},
		`[[1, 3, "value a"]]`:                  {"hist_access_type": "search", "pattern": "value ?", "unique": true},
		`[[1, 2, "b/\nc"], [1, 3, "value a"]]`: {"hist_access_type": "range", "session": 1, "start": 2, "stop": nil},
	} {
		has(t, k.Ask(k.Shell, "history_request", asked), `{"history": `+want+`}`)
	}
	has(t, k.Ask(k.Shell, "history_request", object{"hist_access_type": "all"}), `{"ename": "BadRequest"}`)
}

func TestInputIsAskedOfTheCellsOwnClient(t *testing.T) {
	k := start(t)
	connect := func(port int, identity string) *jupytertest.Conn {
		network, address := k.connection.Address(port)
		return jupytertest.Open(t, jupytertest.Dial(t, network, address), zmq4.Dealer, identity)
	}
	connect(k.connection.StdinPort, "other")
	shell, stdin := connect(k.connection.ShellPort, "own"), connect(k.connection.StdinPort, "own")
	id := k.Send(shell, "execute_request", object{"code": "read\nread", "allow_stdin": true})
	for _, line := range []string{"é", "\x04"} {
		has(t, k.Reply(stdin, id), `{"prompt": "", "password": false}`)
		k.Send(stdin, "input_reply", object{"value": line})
	}
	k.published(t, id, `execute_input {}`, `stream {"text": "é <nil>\n"}`, `stream {"text": " EOF\n"}`)
	has(t, k.Ask(k.Shell, "execute_request", object{"code": "read", "allow_stdin": false}), `{"evalue": "no input"}`)
}

// FuzzRequests requires an answer to every request that a client signs, whatever is in it.
func FuzzRequests(f *testing.F) {
	kinds := []string{"complete_request", "inspect_request", "is_complete_request", "history_request", "comm_info_request"}
	for kind := range kinds {
		f.Add(uint8(kind), "%time é(`", -1, "search")
		f.Add(uint8(kind), "[*\\", 2, "tail")
	}
	f.Fuzz(func(t *testing.T, kind uint8, text string, number int, access string) {
		k := start(t)
		k.Ask(k.Shell, "execute_request", object{"code": "value a"})
		reply := k.Ask(k.Shell, kinds[int(kind)%len(kinds)], object{
			"code": text, "pattern": text, "cursor_pos": number, "n": number, "start": number, "hist_access_type": access,
		})
		if reply["status"] == nil {
			t.Errorf("the reply is %v", reply)
		}
	})
}
