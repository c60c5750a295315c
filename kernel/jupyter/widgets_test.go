package jupyter_test

import (
	"testing"

	"github.com/sheen-lab/sheen/kernel/cell"
)

func (k *kernel) tell(comm string, data object) string {
	return k.Send(k.Shell, "comm_msg", object{"comm_id": comm, "data": data})
}

// The messages are those of packages/schema/messages.md in ipywidgets 8.
func TestWidgetProtocol(t *testing.T) {
	k := start(t)
	const opened = `comm_open {"comm_id": "w", "target_name": "jupyter.widget", "data": {"state": {"_model_name": "M", "value": 1}, "buffer_paths": []}}`
	first := k.execute("widget w")
	k.Reply(k.Shell, first)
	k.published(t, first, "execute_input {}", opened)
	k.StartCell("block")

	has(t, k.Ask(k.Shell, "comm_info_request", object{"target_name": "jupyter.widget"}), `{"comms": {"w": {"target_name": "jupyter.widget"}}}`)
	has(t, k.Ask(k.Shell, "comm_info_request", object{"target_name": "other"}), `{"comms": {}}`)
	k.published(t, k.tell("w", object{"method": "update", "state": object{"value": 2, "_model_name": "N"}}),
		`comm_msg {"comm_id": "w", "data": {"method": "echo_update", "state": {"value": 2, "_model_name": "N"}, "buffer_paths": []}}`)
	k.published(t, k.tell("w", object{"method": "request_state"}),
		`comm_msg {"data": {"method": "update", "state": {"_model_name": "M", "value": 2}, "buffer_paths": []}}`)
	k.published(t, k.Send(k.Shell, "comm_open", object{"comm_id": "c", "target_name": "jupyter.widget.control"}))
	k.published(t, k.tell("c", object{"method": "request_states"}), `comm_msg {"comm_id": "c", "data": {"method": "update_states", "buffer_paths": [],
		"states": {"w": {"model_name": "M", "model_module": null, "model_module_version": null, "state": {"_model_name": "M", "value": 2}}}}}`)
	for _, nonsense := range []object{nil, {"method": 1}, {"method": "update"}, {"method": "update", "state": "x"}, {"method": "request_states"}} {
		k.published(t, k.tell("w", nonsense))
	}
	k.published(t, k.Send(k.Shell, "comm_open", object{"comm_id": "d", "target_name": "other", "data": object{"state": 1}}), `comm_close {"comm_id": "d"}`)

	k.runner.Output(cell.Output{Kind: cell.LostWidgets})
	has(t, k.Ask(k.Shell, "comm_info_request", object{}), `{"comms": {}}`)
}

func TestRerunClosesWidgets(t *testing.T) {
	k := start(t)
	k.Published(k.execute("widget w"))
	k.published(t, k.execute("print other"), "execute_input {}", `stream {"text": "other\n"}`)
	k.published(t, k.execute("widget w"), "execute_input {}", `stream {"text": "{w 2 map[]}\n"}`, "comm_open {}")
}

func TestReplayShowsOutputsAsTheyStand(t *testing.T) {
	k := start(t)
	for _, code := range []string{"print gone\nclear\nprint a\nprint b\nshow plot early\nvalue 42", "update plot late", "fail boom"} {
		k.Published(k.execute(code))
	}
	for range 2 { // a replay is not itself replayed
		k.published(t, k.execute("replay 0 9"), "execute_input {}",
			`display_data {"data": {"text/plain": "── [1] print gone …"}}`, `stream {"text": "a\nb\n"}`,
			`display_data {"data": {"text/plain": "late"}, "transient": {"display_id": "plot"}}`, `display_data {"data": {"text/plain": "42"}}`,
			`display_data {"data": {"text/plain": "── [3] fail boom"}}`, `stream {"name": "stderr", "text": "Panic: boom\ncell 3\n"}`)
	}
	k.published(t, k.execute("replay 2 2"), "execute_input {}", `stream {"text": "No output of such cells is kept.\n"}`)
}
