// Package spell answers an unknown name with the nearest known one.
package spell

import (
	"fmt"
	"strconv"
	"strings"
)

// Suggest ends a message about an unknown name with the nearest known one.
func Suggest(name string, known []string) string {
	if len(known) == 0 {
		return "; there are none"
	}
	const listed = 12
	nearest, least := "", -1
	var quoted []string
	for i, candidate := range known {
		distance := editDistance(strings.ToLower(Clip(name)), strings.ToLower(Clip(candidate)))
		if least < 0 || distance < least {
			nearest, least = candidate, distance
		}
		if i < listed {
			quoted = append(quoted, strconv.Quote(Clip(candidate)))
		}
	}
	hint := fmt.Sprintf("; the nearest is %q", Clip(nearest))
	if least <= 2 && least < len(name) {
		return hint
	}
	if len(known) > listed {
		quoted = append(quoted, "…")
	}
	return hint + ", among " + strings.Join(quoted, ", ")
}

// Twins returns the first two of some distinct names that differ only in letter case.
func Twins(names []string) (first, second string, found bool) {
	spelt := map[string]string{}
	for _, name := range names {
		if other, seen := spelt[strings.ToLower(name)]; seen {
			return other, name, true
		}
		spelt[strings.ToLower(name)] = name
	}
	return "", "", false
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

// Clip shortens text that would swamp a message or a displayed table.
func Clip(text string) string {
	const longest = 100
	count := 0
	for offset := range text {
		if count++; count > longest {
			return text[:offset] + "…"
		}
	}
	return text
}

// Count gives "1 image" or "2 images".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
