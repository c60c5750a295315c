package table

import (
	"context"

	"github.com/sheen-lab/sheen/stdlib/internal/pages"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// grain is the number of rows that are worth handing to another core.
const grain = 1 << 16

func allocate[T any](n int) []T { return pages.Make[T](n) }

func mapSlice[From, To any](values []From, f func(From) To) []To {
	mapped := allocate[To](len(values))
	for i, v := range values {
		mapped[i] = f(v)
	}
	return mapped
}

// eachOf calls f for each value, side by side. Of several mistakes, it panics with the first.
func eachOf[T any](values []T, f func(int, T)) {
	if err := parallel.For(context.Background(), len(values), func(i int) error {
		return Try(func() error {
			f(i, values[i])
			return nil
		})
	}); err != nil {
		panic(err)
	}
}

func fill[T any](values []T, value T) {
	for i := range values {
		values[i] = value
	}
}

func firstRows(n int) []int32 {
	rows := allocate[int32](n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// gather returns the values in the given rows, and missing for an absent row.
func gather[T any](values []T, rows []int32, missing T) []T {
	gathered := allocate[T](len(rows))
	gatherInto(gathered, values, rows, missing)
	return gathered
}

// gatherInto is gather into a slice, which may be rows itself.
func gatherInto[T any](gathered, values []T, rows []int32, missing T) {
	parallel.Spans(len(rows), grain, func(from, to int) {
		out := gathered[from:to]
		for i, row := range rows[from:to] {
			if row == absent {
				out[i] = missing
			} else {
				out[i] = values[row]
			}
		}
	})
}
