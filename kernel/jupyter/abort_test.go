package jupyter

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// The clock is synctest's, so nothing here depends on the machine's speed.
func TestFailureAbortsRestOfRunAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &Server{queue: make(chan *request, queueLength), serving: context.Background()}
		arrive := func() *request {
			r := &request{kind: "execute_request", arrived: time.Now()}
			s.enqueue(r)
			return r
		}
		arrive()
		reported := make(chan struct{})
		go func() {
			s.abortQueued()
			close(reported)
		}()
		var last *request
		for range 10 {
			time.Sleep(burstGap / 2)
			last = arrive()
		}
		<-reported
		if !last.arrived.Before(s.abortBefore) {
			t.Error("the last cell of the burst would run")
		}
		if arrive().arrived.Before(s.abortBefore) {
			t.Error("a cell sent after the report would be aborted")
		}
	})
}
