package jupyter

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/magic"
)

// A place is the content of a request about the cursor. The protocol counts code points, and the
// runner bytes.
type place struct {
	Code   string
	Cursor *int `json:"cursor_pos"`
	Detail int  `json:"detail_level"`
}

func (p place) offset() int {
	if p.Cursor == nil {
		return len(p.Code)
	}
	codePoints := 0
	for offset := range p.Code {
		if codePoints++; codePoints > *p.Cursor {
			return offset
		}
	}
	return len(p.Code)
}

func (s *Server) complete(r *request) (object, error) {
	var asked place
	if err := json.Unmarshal(r.Content, &asked); err != nil {
		return nil, err
	}
	found := s.runner.Complete(asked.Code, asked.offset())
	if len(found.Matches) == 0 {
		found = cell.Completion{Start: asked.offset(), End: asked.offset()}
	}
	start, end := utf8.RuneCountInString(asked.Code[:found.Start]), utf8.RuneCountInString(asked.Code[:found.End])
	matches, kinds := []string{}, []object{}
	for _, match := range found.Matches {
		matches = append(matches, match.Text)
		kinds = append(kinds, object{"start": start, "end": end, "text": match.Text, "type": match.Kind, "signature": match.Signature})
	}
	return object{
		"status": "ok", "matches": matches, "cursor_start": start, "cursor_end": end,
		"metadata": object{"_jupyter_types_experimental": kinds},
	}, nil
}

func (s *Server) inspect(r *request) (object, error) {
	var asked place
	if err := json.Unmarshal(r.Content, &asked); err != nil {
		return nil, err
	}
	data := object{}
	if help := s.runner.Inspect(asked.Code, asked.offset(), asked.Detail > 0); help != "" {
		data["text/plain"] = help
	}
	return object{"status": "ok", "found": len(data) > 0, "data": data, "metadata": object{}}, nil
}

func (s *Server) isComplete(r *request) (object, error) {
	var asked struct{ Code string }
	if err := json.Unmarshal(r.Content, &asked); err != nil {
		return nil, err
	}
	if depth, unfinished := magic.Unfinished(asked.Code); unfinished {
		// A console shows a tab as ^I.
		return object{"status": "incomplete", "indent": strings.Repeat("    ", depth)}, nil
	}
	if _, err := magic.Parse(asked.Code, nil); err != nil {
		return object{"status": "invalid"}, nil
	}
	return object{"status": "complete"}, nil
}
