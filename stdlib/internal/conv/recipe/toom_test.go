package recipe

import (
	"math"
	"testing"
)

func TestSchemesAreConvolutions(t *testing.T) {
	for _, s := range Toom().Schemes {
		for index := range s.Points * s.Taps * s.Outputs {
			at, tap, output := index%s.Points, index/s.Points%s.Taps, index/s.Points/s.Taps
			var got, want float64
			for e := range s.Points {
				got += float64(s.Source.Rows[e][at]) * float64(s.WeightsBack.Rows[tap][e]) * float64(s.ResultBack.Rows[output][e])
			}
			if at == output+tap {
				want = 1
			}
			if math.Abs(got-want) > 1e-6 {
				t.Errorf("F(%d,%d) weighs x[%d]·w[%d] by %g in y[%d]", s.Outputs, s.Taps, at, tap, got, output)
			}
		}
	}
}
