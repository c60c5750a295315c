package models

import (
	"math"
	"testing"
)

func TestAWGANStartsAsItIsTold(t *testing.T) {
	const inputs, units = 128, 4 * 4 * 8
	for name, want := range map[string]float64{"he": 2.0 / inputs, "glorot": 2.0 / (inputs + units), "normal": 0.02 * 0.02} {
		variance := 0.0
		for _, weight := range must(WGANGP(square(8, 1), Width(8), Start(name)).Weights("generator/dense.weight")).Values {
			variance += float64(weight*weight) / (inputs * units)
		}
		if math.Abs(variance/want-1) > 0.05 {
			t.Errorf("%s gives a variance of %v, want %v", name, variance, want)
		}
	}
	if _, err := New(wganGP, square(8, 1), Start("xavier")); err == nil {
		t.Error("an unknown start was taken")
	}
}
