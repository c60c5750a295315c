package fingerprint

import (
	"math"
	"testing"
	"time"
)

type settings struct {
	Name   string
	values []float64
	pixels []float32
	part   any
	next   *settings
}

type other settings

type opaque struct {
	content string
	lazy    func()
}

func (o *opaque) Digest() string { return o.content }

func TestEveryDifferenceShows(t *testing.T) {
	values := func() []any {
		return []any{
			nil, settings{}, other{}, &settings{}, settings{Name: "a"}, settings{Name: "a;"},
			settings{values: []float64{1}}, settings{values: []float64{math.Nextafter(1, 2)}}, settings{values: []float64{1, 0}},
			settings{pixels: []float32{1}}, settings{pixels: []float32{math.Nextafter32(1, 2)}},
			settings{part: 1}, settings{part: 1.0}, settings{part: "1"}, settings{next: &settings{}},
			settings{part: &opaque{"a", func() {}}}, settings{part: &opaque{"b", func() {}}},
			[][]int{{1}, {2}}, [][]int{{1, 2}, {}},
		}
	}
	seen, again := map[string]int{}, values()
	for i, value := range values() {
		key := Of(value)
		if first, repeated := seen[key]; repeated || key == "" {
			t.Errorf("values %d and %d have the key %q", first, i, key)
		}
		if seen[key] = i; Of(again[i]) != key {
			t.Errorf("value %d has two keys", i)
		}
	}
}

func TestBehaviourIsNotHashed(t *testing.T) {
	loop := &settings{}
	loop.next = loop
	for i, value := range []any{func() {}, settings{part: func() {}}, settings{part: time.Second}, &time.Time{}, (*time.Time)(nil), map[int]int{}, loop} {
		if key := Of(1, value); key != "" {
			t.Errorf("value %d has the key %s", i, key)
		}
	}
}
