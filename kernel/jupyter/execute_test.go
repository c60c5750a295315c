package jupyter_test

import (
	"math"
	"testing"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/internal/jupytertest"
	"github.com/sheen-lab/sheen/stdlib/display"
)

func (k *kernel) execute(code string) string {
	return k.Send(k.Shell, "execute_request", object{"code": code})
}

func TestPublishesOutputsInOrder(t *testing.T) {
	k := start(t)
	id := k.execute("print a\nshow - plain\nwarn b\nshow bar 1%\nupdate bar 2%\nvalue 42")
	k.published(t, id,
		`execute_input {"execution_count": 1}`,
		`stream {"name": "stdout", "text": "a\n"}`,
		`display_data {"data": {"text/plain": "plain"}, "metadata": {}, "transient": null}`,
		`stream {"name": "stderr", "text": "b\n"}`,
		`display_data {"transient": {"display_id": "bar"}}`,
		`update_display_data {"data": {"text/plain": "2%"}, "transient": {"display_id": "bar"}}`,
		`execute_result {"data": {"text/plain": "42"}, "metadata": {}, "execution_count": 1}`,
	)
	has(t, k.Reply(k.Shell, id), `{"status": "ok", "execution_count": 1, "user_expressions": {}, "payload": []}`)
}

func TestReportsErrors(t *testing.T) {
	k := start(t)
	const report = `"ename": "Panic", "evalue": "boom", "traceback": ["Panic: boom", "cell 1"]`
	id := k.execute("fail boom")
	k.published(t, id, `execute_input {"code": "fail boom"}`, `error {`+report+`}`)
	has(t, k.Reply(k.Shell, id), `{"status": "error", "execution_count": 1, `+report+`}`)
}

func TestCountsOnlyStoredCells(t *testing.T) {
	k := start(t)
	has(t, k.Reply(k.Shell, k.execute("")), `{"execution_count": 1}`)
	has(t, k.Ask(k.Shell, "execute_request", object{"code": "", "store_history": false}), `{"execution_count": 1}`)
	has(t, k.Ask(k.Shell, "execute_request", object{"code": "", "silent": true, "store_history": true}), `{"execution_count": 1}`)
	has(t, k.Reply(k.Shell, k.execute("")), `{"execution_count": 2}`)
}

func TestSilentRequestShowsNothing(t *testing.T) {
	k := start(t)
	id := k.Send(k.Shell, "execute_request", object{"code": "print a\nvalue 1\nfail b", "silent": true})
	next := k.execute("")
	k.published(t, id)
	has(t, k.Reply(k.Shell, id), `{"status": "error"}`)
	has(t, k.Reply(k.Shell, next), `{"status": "ok"}`)
}

func TestEvaluatesUserExpressions(t *testing.T) {
	k := start(t)
	id := k.Send(k.Shell, "execute_request", object{"code": "", "user_expressions": object{"a": "value 7", "b": "fail no"}})
	k.published(t, id, `execute_input {}`)
	values := k.Reply(k.Shell, id)["user_expressions"].(object)
	has(t, values, `{"a": {"status": "ok", "data": {"text/plain": "7"}, "metadata": {}}}`)
	has(t, values["b"].(object), `{"status": "error", "evalue": "no"}`)
}

func TestLateOutputGoesToLatestVisibleCell(t *testing.T) {
	k := start(t)
	id := k.execute("")
	k.Published(k.Send(k.Shell, "execute_request", object{"code": "", "silent": true}))
	k.runner.Output(cell.Output{Kind: cell.Stdout, Text: "late"})
	if got := k.Receive(k.IOPub); got.ParentID != id || got.Content["text"] != "late" {
		t.Errorf("got %+v", got)
	}
}

func TestExplainsOutputThatIsNotJSON(t *testing.T) {
	k := start(t)
	k.runner.Output(cell.Output{Kind: cell.Display, Content: display.Content{Data: object{"application/json": math.NaN()}}})
	has(t, k.Receive(k.IOPub).Content, `{"name": "stderr", "text": "sheen cannot show this output: json: unsupported value: NaN\n"}`)
}

// queueBehind sends a cell and another request, and returns once the kernel has queued them.
func (k *kernel) queueBehind(t *testing.T) (queued, other string) {
	t.Helper()
	queued, other = k.execute("print queued"), k.Send(k.Shell, "history_request", object{})
	// A connection is read in order, so the PONG comes after both were taken.
	check(t, k.Shell.SendCmd("PING", []byte{0, 0}))
	_, err := k.Shell.RecvCmd()
	check(t, err)
	return queued, other
}

func TestInterruptAbortsQueuedCells(t *testing.T) {
	k := start(t)
	running := k.StartCell("block")
	queued, other := k.queueBehind(t)
	has(t, k.Ask(k.Control, "interrupt_request", object{}), `{"status": "ok"}`)
	has(t, k.Reply(k.Shell, running), `{"status": "error", "ename": "Interrupted"}`)
	has(t, k.Reply(k.Shell, queued), `{"status": "aborted"}`)
	k.published(t, queued)
	has(t, k.Reply(k.Shell, other), `{"status": "ok"}`)
	has(t, k.Reply(k.Shell, k.execute("")), `{"status": "ok", "execution_count": 2}`)
}

func TestQueueGoesOnWithoutStopOnError(t *testing.T) {
	k := start(t)
	running := k.Send(k.Shell, "execute_request", object{"code": "block", "stop_on_error": false})
	for message := (jupytertest.Message{}); message.Type != "stream"; {
		message = k.Receive(k.IOPub)
	}
	queued, _ := k.queueBehind(t)
	k.runner.Interrupt()
	has(t, k.Reply(k.Shell, running), `{"status": "error"}`)
	has(t, k.Reply(k.Shell, queued), `{"status": "ok"}`)
}

func TestCellSentAfterFailureRuns(t *testing.T) {
	k := start(t)
	for range 3 {
		has(t, k.Reply(k.Shell, k.execute("fail at once")), `{"status": "error"}`)
		has(t, k.Reply(k.Shell, k.execute("")), `{"status": "ok"}`)
	}
}
