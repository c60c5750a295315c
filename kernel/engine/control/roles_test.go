package control

import (
	"runtime"
	"testing"
	"time"
)

func countRoles() (count int) {
	for range roles.Range {
		count++
	}
	return count
}

func TestARunLastsOnlyAsLongAsItsGoroutines(t *testing.T) {
	const runs = 200
	before, ask, answer := countRoles(), make(chan struct{}), make(chan any)
	for i := range runs {
		r := NewRun(nil)
		r.Value = i
		r.Do(func() {
			if i != 7 {
				return
			}
			go func() { // as a library would, unknown to the run
				<-ask
				var value any
				if run := Current(); run != nil {
					value = run.Value
				}
				answer <- value
			}()
		})
		r.Finish()
	}
	for began := time.Now(); countRoles() > before+runs/10; time.Sleep(time.Millisecond) {
		if runtime.GC(); time.Since(began) > 10*time.Second {
			t.Fatalf("%d of %d finished runs are kept", countRoles()-before, runs)
		}
	}
	close(ask)
	if value := <-answer; value != 7 {
		t.Errorf("a goroutine that outlived its cell finds %v", value)
	}
}
