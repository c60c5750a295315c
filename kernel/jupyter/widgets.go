package jupyter

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/stdlib/display"
)

// The comms of ipywidgets 8: one for each model, and one on which a page asks for them all.
const (
	widgetTarget   = "jupyter.widget"
	widgetProtocol = "2.1.0"
	controlTarget  = "jupyter.widget.control"
	maxControls    = 64
)

// widgets holds every model's state, so that a page can have it whatever the runner is doing.
type widgets struct {
	modelsMu sync.Mutex // also keeps the messages about a model in the order of its changes
	models   map[string]*model

	// controls is the latest control comms. Only the goroutine that answers comms uses it.
	controls []string
}

type model struct {
	display.Widget
	// cell and session are those of the request that opened it.
	cell, session string
}

// A commMessage is the content of comm_open, comm_msg, comm_close or comm_info_request.
type commMessage struct {
	ID     string `json:"comm_id"`
	Target string `json:"target_name"`
	Data   struct {
		Method  string
		State   object
		Content struct{ Event string }
	}
}

func commHandler(handle func(*Server, *request, commMessage) object) handler {
	return func(s *Server, r *request) (object, error) {
		var message commMessage
		if err := json.Unmarshal(r.Content, &message); err != nil && message.ID == "" { // other targets have other data
			return nil, err
		}
		return handle(s, r, message), nil
	}
}

func (s *Server) publishState(parent json.RawMessage, id, method string, state object) {
	s.publish(parent, "comm_msg", object{"comm_id": id, "data": object{"method": method, "state": state, "buffer_paths": []any{}}})
}

func (s *Server) publishClose(parent json.RawMessage, id string) {
	s.publish(parent, "comm_close", object{"comm_id": id, "data": object{}})
}

// changeWidget does what the runner says.
func (s *Server) changeWidget(to addressee, output cell.Output) {
	s.modelsMu.Lock()
	defer s.modelsMu.Unlock()
	widget := output.Widget
	switch known := s.models[widget.ID]; {
	case output.Kind == cell.OpenWidget:
		s.models[widget.ID] = &model{widget, to.cell, to.session}
		s.publishWith(to.parent, "comm_open", json.RawMessage(`{"version":"`+widgetProtocol+`"}`), object{
			"comm_id": widget.ID, "target_name": widgetTarget, "data": object{"state": widget.State, "buffer_paths": []any{}},
		})
	case output.Kind == cell.LostWidgets:
		for id := range s.models {
			s.publishClose(to.parent, id)
		}
		clear(s.models)
	case known == nil:
	case output.Kind == cell.UpdateWidget:
		maps.Copy(known.State, widget.State)
		s.publishState(to.parent, widget.ID, "update", widget.State)
	default:
		delete(s.models, widget.ID)
		s.publishClose(to.parent, widget.ID)
	}
}

// notifyShown tells the runner of a change to the models that outputs name, and that are chosen.
func (s *Server) notifyShown(change display.WidgetChange, chosen func(*model) bool) {
	var ids []string
	s.modelsMu.Lock()
	for id, m := range s.models {
		if m.Shown && chosen(m) {
			ids = append(ids, id)
		}
	}
	s.modelsMu.Unlock()
	for _, id := range ids {
		s.runner.Notify(display.WidgetEvent{ID: id, Change: change})
	}
}

// openComm closes a comm at once, as the protocol asks, unless it is a control comm.
func (s *Server) openComm(r *request, message commMessage) object {
	if message.Target == controlTarget {
		s.controls = append(s.controls[max(len(s.controls)+1-maxControls, 0):], message.ID)
	} else {
		s.publishClose(r.Header, message.ID)
	}
	return nil
}

func (s *Server) closeComm(_ *request, message commMessage) object {
	s.controls = slices.DeleteFunc(s.controls, func(id string) bool { return id == message.ID })
	s.modelsMu.Lock()
	known := s.models[message.ID] != nil
	delete(s.models, message.ID)
	s.modelsMu.Unlock()
	if known {
		s.runner.Notify(display.WidgetEvent{ID: message.ID, Change: display.WidgetClosed})
	}
	return nil
}

func (s *Server) listComms(_ *request, message commMessage) object {
	comms := object{}
	s.modelsMu.Lock()
	defer s.modelsMu.Unlock()
	for id := range s.models {
		if message.Target == "" || message.Target == widgetTarget {
			comms[id] = object{"target_name": widgetTarget}
		}
	}
	return object{"status": "ok", "comms": comms}
}

func (s *Server) takeComm(r *request, message commMessage) object {
	switch data := message.Data; {
	case data.Method == "request_states" && slices.Contains(s.controls, message.ID):
		s.sendStates(r, message.ID)
	case data.Method == "request_state":
		s.notifyShown(display.WidgetReloaded, func(m *model) bool { return m.ID == message.ID && m.session != r.session })
		s.withModel(message.ID, func(m *model) { s.publishState(r.Header, m.ID, "update", m.State) })
	case data.Method == "update" && data.State != nil:
		if s.withModel(message.ID, func(m *model) {
			// Every attribute is echoed, since the page ignores others' changes to it until then.
			s.publishState(r.Header, m.ID, "echo_update", data.State)
			maps.DeleteFunc(data.State, func(name string, _ any) bool { return name != "value" && name != "index" })
			maps.Copy(m.State, data.State)
		}) {
			s.runner.Notify(display.WidgetEvent{ID: message.ID, Change: display.WidgetUpdated, State: data.State})
		}
	case data.Method == "custom" && data.Content.Event == "click":
		s.runner.Notify(display.WidgetEvent{ID: message.ID, Change: display.WidgetClicked})
	}
	return nil
}

func (s *Server) withModel(id string, use func(*model)) (found bool) {
	s.modelsMu.Lock()
	defer s.modelsMu.Unlock()
	if m := s.models[id]; m != nil {
		use(m)
	}
	return s.models[id] != nil
}

func (s *Server) sendStates(r *request, comm string) {
	s.notifyShown(display.WidgetReloaded, func(m *model) bool { return m.session != r.session })
	states := object{}
	add := func(id string, state object) {
		states[id] = object{
			"model_name": state["_model_name"], "model_module": state["_model_module"],
			"model_module_version": state["_model_module_version"], "state": state,
		}
	}
	for _, id := range savedModels(s.notebook) {
		add(id, standIn)
	}
	s.modelsMu.Lock()
	defer s.modelsMu.Unlock()
	for id, m := range s.models {
		add(id, m.State)
	}
	s.publish(r.Header, "comm_msg", object{"comm_id": comm, "data": object{"method": "update_states", "states": states, "buffer_paths": []any{}}})
}
