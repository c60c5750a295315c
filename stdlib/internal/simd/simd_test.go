package simd

import "testing"

func TestLevelCanBeLowered(t *testing.T) {
	sets := Available()
	for _, set := range sets {
		t.Setenv("SHEEN_SIMD", set.String())
		if got := Level(); got != set {
			t.Errorf("SHEEN_SIMD=%v gave %v", set, got)
		}
	}
	t.Setenv("SHEEN_SIMD", "")
	restore := Use(Plain)
	if got := Level(); got != Plain {
		t.Errorf("Use(Plain) gave %v", got)
	}
	restore()
	if got, want := Level(), sets[len(sets)-1]; got != want {
		t.Errorf("the default is %v, want %v", got, want)
	}
}
