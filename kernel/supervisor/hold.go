package supervisor

import (
	"strings"

	"github.com/sheen-lab/sheen/kernel/cell"
)

// heldBytes is how much of the latest text a holder keeps.
const heldBytes = 64 << 10

// A holder keeps back what a control's function prints, for the worker to show by the control.
type holder struct {
	output  func(cell.Output)
	holding bool
	text    string
}

func (h *holder) write(output cell.Output) {
	if !h.holding {
		h.output(output)
		return
	}
	if h.text += output.Text; len(h.text) > heldBytes {
		h.text = "…" + strings.ToValidUTF8(h.text[len(h.text)-heldBytes:], "")
	}
}

// take returns the text so far, and says whether to hold what follows.
func (h *holder) take(holding bool) (text string) {
	text, h.text, h.holding = h.text, "", holding
	return text
}
