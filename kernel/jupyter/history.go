package jupyter

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// historyBytes bounds the history, whose oldest entries are forgotten first.
	historyBytes = 16 << 20
	entryBytes   = 64 // what an entry costs besides its text
	// thisSession is the number of the only session that a kernel knows.
	thisSession = 1
)

type entry struct {
	count         int
	input, output string
}

func (e entry) size() int { return entryBytes + len(e.input) + len(e.output) }

// A history is the cells that have run, oldest first.
type history struct {
	entries []entry
	size    int
}

func (h *history) add(count int, input string) {
	for h.size > historyBytes {
		h.size -= h.entries[0].size()
		h.entries[0], h.entries = entry{}, h.entries[1:]
	}
	h.entries = append(h.entries, entry{count: count, input: input})
	h.size += h.entries[len(h.entries)-1].size()
}

func (h *history) setOutput(output string) {
	latest := &h.entries[len(h.entries)-1]
	h.size += len(output) - len(latest.output)
	latest.output = output
}

// A historyQuery is the content of a history_request.
type historyQuery struct {
	Access         string `json:"hist_access_type"`
	Output, Unique bool
	Session, Start int
	Stop, N        *int
	Pattern        string
}

func (s *Server) recall(r *request) (object, error) {
	asked := historyQuery{Access: "range", Pattern: "*"}
	if err := json.Unmarshal(r.Content, &asked); err != nil {
		return nil, err
	}
	s.mu.Lock()
	entries := slices.Clone(s.history.entries)
	s.mu.Unlock()
	entries, err := asked.choose(entries)
	if err != nil {
		return nil, err
	}
	rows := []any{}
	for _, e := range entries {
		var text any = e.input
		if asked.Output && e.output == "" {
			text = []any{e.input, nil}
		} else if asked.Output {
			text = []any{e.input, e.output}
		}
		rows = append(rows, []any{thisSession, e.count, text})
	}
	return object{"status": "ok", "history": rows}, nil
}

func (q historyQuery) choose(entries []entry) ([]entry, error) {
	switch q.Access {
	case "range": // session 0 is the present one, and a stop of 0 is none, as in IPython
		return slices.DeleteFunc(entries, func(e entry) bool {
			return q.Session != 0 && q.Session != thisSession || e.count < q.Start || q.Stop != nil && *q.Stop != 0 && e.count >= *q.Stop
		}), nil
	case "search":
		pattern, err := regexp.Compile("(?s)^" + wildcards.Replace(regexp.QuoteMeta(q.Pattern)) + "$")
		if err != nil {
			return nil, err
		}
		latest := map[string]int{}
		for _, e := range entries {
			latest[e.input] = e.count
		}
		entries = slices.DeleteFunc(entries, func(e entry) bool { return q.Unique && latest[e.input] != e.count || !pattern.MatchString(e.input) })
	case "tail":
	default:
		return nil, fmt.Errorf("hist_access_type is %q, not range, tail or search", q.Access)
	}
	if q.N != nil {
		entries = entries[len(entries)-min(max(*q.N, 0), len(entries)):]
	}
	return entries, nil
}

// wildcards turns a quoted glob into a regular expression.
var wildcards = strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".")
