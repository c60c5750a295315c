package spell

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Nearest returns the known name that takes the fewest edits to reach, the first of equals, and
// whether it is so near that name is probably a slip for it. Case is free, and swapping letters
// costs less than changing them.
func Nearest(name string, known []string) (nearest string, probable bool) {
	lower, least := strings.ToLower(Clip(name)), -1
	for _, candidate := range known {
		other := strings.ToLower(Clip(candidate))
		distance := editDistance(lower, other)
		if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(lower))), slices.Sorted(slices.Values([]byte(other)))) {
			distance = 1
		}
		if candidate != name && (least < 0 || distance < least) {
			nearest, least = candidate, distance
		}
	}
	return nearest, least >= 0 && least <= min(utf8.RuneCountInString(name)/3, 3)
}
