package wire

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"time"
)

var errStalled = errors.New("it has stopped reading")

// An outbox queues the bytes for one connection, so that nobody waits on its writes.
type outbox struct {
	conn   net.Conn
	limits Limits

	mu      sync.Mutex
	changed sync.Cond
	queued  []byte
	backlog int // queued, or taken by deliver and not yet written
	closed  bool
}

func newOutbox(conn net.Conn, limits Limits) *outbox {
	o := &outbox{conn: conn, limits: limits}
	o.changed.L = &o.mu
	return o
}

// Write queues p. Nothing is sent before flush, so that a message costs one system call.
func (o *outbox) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return 0, net.ErrClosed
	}
	o.queued = append(o.queued, p...)
	o.backlog += len(p)
	return len(p), nil
}

func (o *outbox) flush() { o.changed.Broadcast() }

// deliver writes what is queued until the outbox closes or the connection fails.
func (o *outbox) deliver() error {
	for {
		o.mu.Lock()
		for len(o.queued) == 0 && !o.closed {
			o.changed.Wait()
		}
		batch, closed := o.queued, o.closed
		o.queued = nil
		o.mu.Unlock()
		if closed {
			return nil
		}
		if err := o.writeAll(batch); err != nil {
			return err
		}
	}
}

// writeAll gives up only on a peer that is both over its backlog and taking nothing.
func (o *outbox) writeAll(batch []byte) error {
	progressed := time.Now()
	for len(batch) > 0 {
		// Short deadlines notice progress too small for the system to wake a writer.
		if err := o.conn.SetWriteDeadline(time.Now().Add(o.limits.Stall / 10)); err != nil {
			return err
		}
		n, err := o.conn.Write(batch)
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return err
		}
		batch = batch[n:]
		o.mu.Lock()
		o.backlog -= n
		full := o.backlog > o.limits.BacklogBytes
		o.mu.Unlock()
		if n > 0 {
			progressed = time.Now()
			o.changed.Broadcast()
		} else if full && time.Since(progressed) > o.limits.Stall {
			return errStalled
		}
	}
	return nil
}

// await returns when at most backlog bytes are unsent, the outbox closes, or ctx ends.
func (o *outbox) await(ctx context.Context, backlog int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.backlog <= backlog {
		return
	}
	stop := context.AfterFunc(ctx, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.changed.Broadcast()
	})
	defer stop()
	for o.backlog > backlog && !o.closed && ctx.Err() == nil {
		o.changed.Wait()
	}
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed, o.queued = true, nil
	o.changed.Broadcast()
	_ = o.conn.Close()
}
