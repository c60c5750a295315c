package jupyter

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/stdlib/display"
)

const (
	journalBytes     = 64 << 20
	journalCells     = 1000
	journalTextBytes = 1 << 20 // of one cell
)

// A journal keeps the outputs of the latest run of each cell, for %replay. A front end forgets
// which cell a request came from when its page closes, so they cannot be sent there again.
type journal struct {
	records []*record
	size    int
}

type record struct {
	count     int
	key, code string
	transcript
}

// begin starts the record of a cell, in place of that of its last run.
func (j *journal) begin(count int, key, code string) {
	j.records = slices.DeleteFunc(j.records, func(r *record) bool {
		if r.key == key {
			j.size -= r.size()
		}
		return r.key == key
	})
	firstLine, _, more := strings.Cut(strings.TrimSpace(code), "\n")
	if firstLine = fmt.Sprintf("%.100s", firstLine); more {
		firstLine += " …"
	}
	j.records = append(j.records, &record{count: count, key: key, code: firstLine, transcript: transcript{textLimit: journalTextBytes}})
	j.trim()
}

func (j *journal) add(output cell.Output) {
	for _, r := range slices.Backward(j.records) {
		before, found := r.size(), true
		if output.Kind == cell.Update {
			found = r.update(output)
		} else {
			r.add(output)
		}
		if j.size += r.size() - before; found {
			break
		}
	}
	j.trim()
}

func (j *journal) trim() {
	for len(j.records) > journalCells || j.size > journalBytes && len(j.records) > 1 {
		j.size -= j.records[0].size()
		j.records = slices.Delete(j.records, 0, 1)
	}
}

// replay returns the outputs of the earlier cells whose numbers are from first to last.
func (j *journal) replay(first, last int) (outputs []cell.Output) {
	for _, r := range j.records[:max(len(j.records)-1, 0)] {
		kept := slices.DeleteFunc(r.outputs(), func(output cell.Output) bool { return output.Kind == cell.Clear })
		if r.count < first || r.count > last || len(kept) == 0 {
			continue
		}
		outputs = append(outputs, cell.Output{Kind: cell.Display, Content: display.Text(fmt.Sprintf("── [%d] %s", r.count, r.code))})
		for _, output := range kept {
			if output.Kind == cell.Result {
				output.Kind = cell.Display
			}
			outputs = append(outputs, output)
		}
	}
	if outputs == nil {
		return []cell.Output{{Kind: cell.Stdout, Text: "No output of such cells is kept.\n"}}
	}
	return outputs
}
