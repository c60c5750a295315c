package table

import "fmt"

// readDelimitedText is readDelimited for text in memory. The names are for messages.
func readDelimitedText(names, texts []string, settings readSettings) (t *Table, rowsOfFile []int, err error) {
	cells, err := readFiles(nil, settings)
	if err != nil {
		return nil, nil, err
	}
	for i, text := range texts {
		before := len(cells.origins)
		if err := cells.add(names[i], text); err != nil {
			return nil, nil, fmt.Errorf("table: %s: %w", names[i], err)
		}
		rowsOfFile = append(rowsOfFile, len(cells.origins)-before)
	}
	t, err = cells.table()
	return t, rowsOfFile, err
}
