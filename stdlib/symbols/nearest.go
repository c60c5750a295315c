package symbols

import "github.com/sheen-lab/sheen/stdlib/internal/spell"

// Nearest returns the known name that is most like an unknown one, and whether a slip is probable.
// It lets the kernel judge spelling as the libraries do.
func Nearest(name string, known []string) (nearest string, probable bool) {
	return spell.Nearest(name, known)
}
