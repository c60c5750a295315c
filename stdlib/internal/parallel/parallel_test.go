package parallel

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
)

func TestNestedLoopsVisitEachIndexOnce(t *testing.T) {
	var visits [40 * 25]atomic.Int32
	err := For(t.Context(), 40, func(i int) error {
		Spans(25, 4, func(from, to int) {
			for j := from; j < to; j++ {
				visits[i*25+j].Add(1)
			}
		})
		return nil
	})
	for i := range visits {
		if n := visits[i].Load(); n != 1 || err != nil {
			t.Fatalf("index %d had %d visits; error %v", i, n, err)
		}
	}
	if n := helpers.Load(); n != 0 {
		t.Errorf("%d helpers are still counted", n)
	}
}

func TestTheFirstErrorWins(t *testing.T) {
	for range 100 {
		err := For(t.Context(), 100, func(i int) error {
			if i >= 7 {
				return fmt.Errorf("index %d", i)
			}
			return nil
		})
		if err == nil || err.Error() != "index 7" {
			t.Fatal(err)
		}
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if err := For(ctx, 1<<40, func(int) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "broken" {
			t.Errorf("recovered %v", cause)
		}
	}()
	Spans(100, 1, func(int, int) { panic("broken") })
}
