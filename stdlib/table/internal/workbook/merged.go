package workbook

import "slices"

// merge gives every cell of a span its value, and joins headings that are over other headings, as
// in "matte.rt". A title stays one cell. The spans are in order of their top rows.
func (b *Book) merge(g Grid, spans []span) error {
	if len(spans) == 0 {
		return nil
	}
	width, margin := g.Width(), g.Margin()
	counts := make([]int, len(g))
	for row := range g {
		counts[row], _ = g.Filled(row)
	}
	across := map[int][]span{} // of one row and several columns
	for _, s := range spans {
		value := g.At(s.top, s.left)
		if value == (Cell{}) || counts[s.top] == 1 && s.left <= margin && s.right > s.left {
			continue
		}
		if s.right = min(s.right, width-1); s.right > s.left && s.top == s.bottom {
			across[s.top] = append(across[s.top], s)
		}
		for row := s.top; row <= min(s.bottom, len(g)-1); row++ {
			for column := s.left; column <= s.right; column++ {
				if err := b.put(&g, row, column, value); err != nil {
					return err
				}
			}
		}
	}
	// Headings end at the first row that was full.
	for row := 0; row < len(g)-1 && counts[row] < width-margin; row++ {
		if len(across[row]) > 0 && !slices.ContainsFunc(across[row], func(s span) bool { return !g.isDivided(s) }) {
			if err := b.joinDown(g, row); err != nil {
				return err
			}
		} else if count, _ := g.Filled(row); count == width-margin {
			break
		}
	}
	return nil
}

// isDivided reports whether there are different headings below a span.
func (g Grid) isDivided(s span) bool {
	first, last := g.At(s.top+1, s.left), g.At(s.top+1, s.right)
	return first.Text != "" && last.Text != "" && first != last
}

func (b *Book) joinDown(g Grid, row int) error {
	for column, above := range g[row] {
		joined := g.At(row+1, column)
		if joined.Text == "" {
			joined = above
		} else if above.Text != "" && above != joined {
			joined = Cell{Text: above.Text + "." + joined.Text}
		}
		if err := b.put(&g, row+1, column, joined); err != nil {
			return err
		}
	}
	g[row] = nil
	return nil
}
