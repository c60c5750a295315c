package spell

import "testing"

func TestNearest(t *testing.T) {
	known := []string{"len", "new", "x", "Println", "Printf", "luminance"}
	for name, want := range map[string]string{
		"lne": "len", "X": "x", "y": "", "Pritnln": "Println", "printf": "Printf", "luminence": "luminance", "contrast": "", "": "",
	} {
		if nearest, probable := Nearest(name, known); probable != (want != "") || probable && nearest != want {
			t.Errorf("%q: got %q, %v, want %q", name, nearest, probable, want)
		}
	}
	if _, probable := Nearest("a", nil); probable {
		t.Error("something is near among no names")
	}
}
