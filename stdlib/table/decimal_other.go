//go:build !amd64

package table

const hasAVX2 = false

// plainRun leaves every row to [plainNumber].
func (b *batch) plainRun(_ []float64, row, _ int, _ byte) int { return row }
