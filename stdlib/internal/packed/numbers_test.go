package packed

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNumbersInPlaceAreTheFloatsOrNone(t *testing.T) {
	random, shared := rand.New(rand.NewPCG(1, 2)), 0
	stored := make([]byte, 256)
	for i := range stored {
		stored[i] = byte(random.IntN(0x7f)) // and so no NaN
	}
	for range 2000 {
		kind := Type{Kind: []byte{Float, Signed}[random.IntN(2)], Size: 4 << random.IntN(2), BigEndian: random.IntN(2) == 0}
		n := Numbers{kind, stored[2*random.IntN(16):][:random.IntN(200)]}
		if got := n.InPlace(); got != nil {
			if shared++; !slices.Equal(got, n.Floats()) || cap(got) != len(got) {
				t.Fatalf("%v gave %v, want %v", n, got, n.Floats())
			}
		}
	}
	if shared == 0 {
		t.Error("nothing was shared")
	}
}
