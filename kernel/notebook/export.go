package notebook

import (
	"strings"

	"github.com/sheen-lab/sheen/kernel/export/order"
)

// ForExport returns the cells that are not empty, with those that run numbered as a run numbers them.
func (n *Notebook) ForExport() (cells []order.Cell) {
	count := 0
	for _, c := range n.Cells {
		if c.Runs() {
			count++
			cells = append(cells, order.Cell{Source: c.Source(), Count: count, MayFail: c.MayFail()})
		} else if strings.TrimSpace(c.Source()) != "" {
			cells = append(cells, order.Cell{Source: c.Source()})
		}
	}
	return cells
}
