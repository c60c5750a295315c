package fig

import (
	"cmp"
	"slices"
)

// A dodge puts the colours that share a category side by side.
type dodge struct {
	slots map[int]int // by colour
	width float64     // of all slots together, as a part of the category's
}

func (c *chart) chooseDodge(data [][]series) dodge {
	d := dodge{slots: map[int]int{}, width: 0.3}
	if c.hasBodies() || c.has(distribution) || c.has(rawPoints) && !c.has(lines) {
		d.width = 0.76
	}
	along := c.measured.other()
	if !c.axes[along].categorical || c.has(heat) || c.has(pictures) || !c.hasBodies() && !c.has(means) && c.has(lines) {
		return dodge{}
	}
	firstColors, shared := map[[2]int][]int{}, false // of each facet and category, plus one
	var colors []int
	for i, l := range c.layers {
		for _, s := range data[i] {
			if !l.role.readsXY() || s.color == noColor || l.name != "" && l.role != bars && l.role != violins && l.role != boxes {
				continue
			}
			colors = append(colors, s.color)
			if firstColors[s.facet] == nil {
				firstColors[s.facet] = make([]int, len(c.axes[along].categories.names))
			}
			first := firstColors[s.facet]
			for _, category := range s.at[along] {
				first[int(category)] = cmp.Or(first[int(category)], s.color+1)
				shared = shared || first[int(category)] != s.color+1
			}
		}
	}
	if shared {
		slices.Sort(colors)
		for slot, color := range slices.Compact(colors) {
			d.slots[color] = slot
		}
	}
	return d
}

// slot returns where a colour stands relative to its category, and how much room it has.
func (d dodge) slot(color int) (offset, width float64) {
	slot, ok := d.slots[color]
	if !ok {
		return 0, d.width
	}
	width = d.width / float64(len(d.slots))
	return (float64(slot)+0.5)*width - d.width/2, width
}

// slotCount is how many violins or bars stand side by side across the figure.
func (c *chart) slotCount() int {
	columns, _ := c.grid()
	return columns * len(c.axes[c.measured.other()].categories.names) * max(1, len(c.dodge.slots))
}
