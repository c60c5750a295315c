package table

import (
	"fmt"
	"strconv"
	"strings"
)

// An Error is a mistake in a call, such as a misspelt column. Verbs panic with it.
type Error struct{ message string }

func (e *Error) Error() string { return "table: " + e.message }

func fail(format string, args ...any) { panic(&Error{fmt.Sprintf(format, args...)}) }

// Try calls f and returns its error, or the [*Error] with which a verb inside it panicked.
func Try(f func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			err = cause
		default:
			panic(cause)
		}
	}()
	return f()
}

// suggest ends a message about an unknown name with the nearest known one.
func suggest(name string, known []string) string {
	if len(known) == 0 {
		return "; there are none"
	}
	const listed = 12
	nearest, least := "", -1
	var quoted []string
	for i, candidate := range known {
		distance := editDistance(strings.ToLower(clip(name)), strings.ToLower(clip(candidate)))
		if least < 0 || distance < least {
			nearest, least = candidate, distance
		}
		if i < listed {
			quoted = append(quoted, strconv.Quote(clip(candidate)))
		}
	}
	hint := fmt.Sprintf("; the nearest is %q", clip(nearest))
	if least <= 2 && least < len(name) {
		return hint
	}
	if len(known) > listed {
		quoted = append(quoted, "…")
	}
	return hint + ", among " + strings.Join(quoted, ", ")
}

// editDistance is Levenshtein's distance, in bytes.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// clip shortens text that would swamp a message or a displayed table.
func clip(text string) string {
	const longest = 100
	count := 0
	for offset := range text {
		if count++; count > longest {
			return text[:offset] + "…"
		}
	}
	return text
}
