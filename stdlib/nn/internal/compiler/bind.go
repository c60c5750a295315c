package compiler

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// Bindings are the buffers that a schedule's steps use, as a device's own type.
type Bindings[B ir.Buffer] struct {
	All, Assigned []B
	Watched       []B // the frozen ones
}

// Bind fails if a buffer is another device's, or has the wrong length.
func Bind[B ir.Buffer](schedule *Schedule) (found Bindings[B], err error) {
	frozen, seen := map[ir.Buffer]bool{}, map[ir.Buffer]bool{}
	for _, b := range schedule.Watched {
		frozen[b] = true
	}
	for _, step := range schedule.Steps {
		reads := step.Reads()
		for i, array := range slices.Concat(reads, step.Writes()) {
			b, ours := array.Buffer.(B)
			switch {
			case array.Buffer == nil:
				continue
			case !ours:
				return found, errors.New("the program has a buffer of another device")
			case b.Len() != array.Len:
				return found, fmt.Errorf("a buffer of %d values is read as %d", b.Len(), array.Len)
			case i >= len(reads):
				found.Assigned = append(found.Assigned, b)
			case frozen[b] && !seen[b]:
				found.Watched = append(found.Watched, b)
			}
			if !seen[b] {
				found.All, seen[b] = append(found.All, b), true
			}
		}
	}
	return found, nil
}
