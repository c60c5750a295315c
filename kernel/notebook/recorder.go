package notebook

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/jupyter"
)

// bytesPerLine is what indenting and quoting add to a line of text in a file.
const bytesPerLine = 11

// A recorder is a Sink that stores outputs in their cells.
type recorder struct {
	limit int

	mu       sync.Mutex
	cell     Cell
	count    int
	stream   cell.OutputKind
	text     strings.Builder // of stream, and not yet stored
	displays map[string][]*shown
	bytes    int
}

// shown is a stored output that can be updated.
type shown struct {
	output map[string]any
	bytes  int
}

// Record returns a Sink that stores outputs in their cells as Jupyter would: runs of text are
// merged, and an updated display keeps its last state. It stops the run past limit bytes.
func Record(limit int) Sink {
	return &recorder{limit: limit, displays: map[string][]*shown{}}
}

func (r *recorder) Begin(c Cell, count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.storeText()
	r.cell, r.count = c, count
}

func (r *recorder) Output(output cell.Output) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bytes > r.limit {
		return fmt.Errorf("its outputs are larger than the limit of %d MB", r.limit>>20)
	}
	if output.Kind == cell.Clear {
		r.text.Reset()
		r.cell.Object["outputs"] = []any{}
		return nil
	}
	if output.Kind != cell.Stdout && output.Kind != cell.Stderr {
		return r.show(output)
	}
	if output.Kind != r.stream {
		r.storeText()
	}
	r.stream = output.Kind
	r.text.WriteString(output.Text)
	r.bytes += len(output.Text) + bytesPerLine*strings.Count(output.Text, "\n")
	return nil
}

func (r *recorder) show(output cell.Output) error {
	kind, content := jupyter.OutputContent(output, r.count)
	encoded, err := json.Marshal(content)
	if err != nil {
		return fmt.Errorf("an output cannot be saved: %w", err)
	}
	content["data"] = splitText(Object(content).Object("data"))
	if output.Kind == cell.Update {
		for _, place := range r.displays[output.DisplayID] {
			maps.Copy(place.output, content)
			r.bytes += len(encoded) - place.bytes
			place.bytes = len(encoded)
		}
		return nil
	}
	r.storeText()
	r.store(kind, content)
	r.bytes += len(encoded)
	if id := output.DisplayID; id != "" {
		r.displays[id] = append(r.displays[id], &shown{content, len(encoded)})
	}
	return nil
}

// splitText stores the textual forms of an output as lines.
func splitText(data Object) map[string]any {
	split := maps.Clone(data)
	for mime, value := range data {
		if text, ok := value.(string); ok && (strings.HasPrefix(mime, "text/") || mime == "image/svg+xml") {
			split[mime] = splitLines(text)
		}
	}
	return split
}

func (r *recorder) End(failure *cell.Failure, _ bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if failure != nil {
		r.storeText()
		r.store("error", jupyter.FailureContent(failure))
	}
}

func (r *recorder) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.storeText()
}

func (r *recorder) storeText() {
	if r.text.Len() == 0 || r.cell.Object == nil {
		return
	}
	kind, content := jupyter.OutputContent(cell.Output{Kind: r.stream}, r.count)
	content["text"] = splitLines(r.text.String())
	r.text.Reset()
	r.store(kind, content)
}

func (r *recorder) store(kind string, output map[string]any) {
	output["output_type"] = kind
	outputs, _ := r.cell.Object["outputs"].([]any)
	r.cell.Object["outputs"] = append(outputs, output)
}
