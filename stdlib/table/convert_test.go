package table_test

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestMatrices(t *testing.T) {
	m := mat.NewDense(2, 2, []float64{1, 2, 3, math.NaN()})
	check(t, table.FromMatrix(m), "x1:1 3 | x2:2 ?")
	check(t, table.FromMatrix(m.T(), "pc"), "pc1:1 2 | pc2:3 ?")
	check(t, table.FromMatrix(m.ColView(0), "a"), "a:1 3")
	check(t, table.FromMatrix(trials().Matrix("rt", "step"), "a", "b"), "a:0.5 2 1.5 ? 4 | b:1 1 2 2 1")
}

type Session struct{ Began time.Time }

type trial struct {
	Session
	Who     string `table:"observer"`
	ID      uint64
	RT      float64
	Level   *int
	Correct bool
	Notes   []string `table:"-"`
}

func TestStructsGoThereAndBack(t *testing.T) {
	day := Session{time.Date(2024, 1, 31, 9, 0, 0, 0, time.UTC)}
	rows := []trial{{day, "a", 1<<63 + 1, 0.5, new(-3), true, nil}, {day, "", 7, 2, nil, false, nil}}
	data := table.FromStructs(rows)
	check(t, data.Drop("Began"), "observer:'a' ? | ID:'9223372036854775809' '7' | RT:0.5 2 | Level:-3 ? | Correct:true false")
	var back []trial
	if err := data.Rename("RT", "r_t").With("other", 1).Structs(&back); err != nil || !reflect.DeepEqual(back, rows) {
		t.Errorf("got %v and %v", back, err)
	}
	check(t, table.FromStructs([]*trial{nil, &rows[0]}).Select("RT"), "RT:? 0.5")
}

func TestStructsRefuseWhatDoesNotFit(t *testing.T) {
	for want, target := range map[string]any{
		`"0.5" is no int`:       &[]struct{ RT int }{},
		`"2" is no bool`:        &[]struct{ Step bool }{},
		`"b" is no float64`:     &[]struct{ Who float64 }{},
		`the nearest is "step"`: &[]struct{ Stop int }{},
		"make the field a *int": &[]struct{ None int }{},
		"no exported field":     &[]struct{}{},
		"Structs(&trials)":      []trial{},
		"slice of structs":      new(3),
	} {
		if err := trials().Derive("none", "NA").Structs(target); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
