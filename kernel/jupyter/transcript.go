package jupyter

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/stdlib/display"
)

const (
	// messageBytes is about what a message costs besides its content.
	messageBytes = 1 << 10
	// displayBytes is how much a transcript keeps of the outputs that are not text.
	displayBytes = 16 << 20
)

func isText(output cell.Output) bool { return output.Kind == cell.Stdout || output.Kind == cell.Stderr }

func sizeOf(output cell.Output) int {
	size := messageBytes + len(output.Text)
	for _, form := range output.Content.Data {
		if text, ok := form.(string); ok {
			size += len(text)
		} else {
			encoded, _ := json.Marshal(form) // what is not JSON is never sent
			size += len(encoded)
		}
	}
	return size
}

// A transcript is the latest outputs, with each display as it stands. Text and displays have
// limits of their own, so that neither pushes the other out.
type transcript struct {
	textLimit      int
	entries        []*kept
	live           map[string]*kept // by display ID
	text, displays int
	omitted        int64
}

type kept struct {
	cell.Output
	size int
}

func (t *transcript) size() int { return t.text + t.displays }

// update reports whether the transcript has the display that output replaces.
func (t *transcript) update(output cell.Output) bool {
	entry := t.live[output.DisplayID]
	if entry != nil {
		size := sizeOf(output)
		t.displays += size - entry.size
		entry.Content, entry.size = output.Content, size
	}
	return entry != nil
}

func (t *transcript) add(output cell.Output) {
	if output.Kind == cell.Update && t.update(output) {
		return
	}
	if output.Kind == cell.Clear {
		*t = transcript{textLimit: t.textLimit}
	}
	if excess := len(output.Text) - t.textLimit; excess > 0 {
		t.omitted += int64(excess)
		output.Text = strings.Clone(strings.ToValidUTF8(output.Text[excess:], ""))
	}
	entry := &kept{output, sizeOf(output)}
	t.entries = append(t.entries, entry)
	if output.DisplayID != "" {
		if t.live == nil {
			t.live = map[string]*kept{}
		}
		t.live[output.DisplayID] = entry
	}
	total, limit := &t.displays, displayBytes
	if isText(output) {
		entry.size = len(output.Text) + entryBytes // neighbours are sent as one
		total, limit = &t.text, t.textLimit
	}
	if *total += entry.size; *total <= limit+limit/4 { // the slack makes trimming rare
		return
	}
	enough := false
	t.entries = slices.DeleteFunc(t.entries, func(old *kept) bool {
		if isText(old.Output) != isText(output) {
			return false
		}
		if enough = enough || *total-old.size < limit; enough {
			return false
		}
		*total, t.omitted = *total-old.size, t.omitted+int64(old.size)
		delete(t.live, old.DisplayID)
		return true
	})
}

// outputs returns what is kept, after a note of what is not.
func (t *transcript) outputs() (outputs []cell.Output) {
	if t.omitted > 0 {
		outputs = append(outputs, cell.Output{Kind: cell.Stderr, Text: fmt.Sprintf("\n[%s of output left out]\n", display.Bytes(t.omitted))})
	}
	var text strings.Builder
	for i, entry := range t.entries {
		text.WriteString(entry.Text)
		if isText(entry.Output) && i+1 < len(t.entries) && t.entries[i+1].Kind == entry.Kind {
			continue
		}
		output := entry.Output
		output.Text = text.String()
		text.Reset()
		outputs = append(outputs, output)
	}
	return outputs
}
