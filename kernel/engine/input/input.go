// Package input turns reads of os.Stdin into prompts.
//
// Since os.Stdin is a file and not an interface, it is made a pipe, and a line is asked for
// whenever a goroutine is found waiting on it while it is empty.
package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/engine/abi"
	"golang.org/x/sys/unix"
)

const watchPeriod = 10 * time.Millisecond

// A Stdin is the process's standard input.
type Stdin struct {
	// shown is what cells hold. It stays the same while the pipe behind it is replaced, so that a
	// bufio.Reader serves many cells.
	shown          *os.File
	reader, writer *os.File
}

// Install replaces os.Stdin.
func Install() (*Stdin, error) {
	s := &Stdin{shown: new(os.File)}
	os.Stdin = s.shown
	return s, s.renew()
}

func (s *Stdin) renew() error {
	var ends [2]int
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := syscall.Pipe(ends[:]); err != nil {
		return fmt.Errorf("making standard input: %w", err)
	}
	// Unlike those of os.Pipe, these stay with the runtime's poller whatever is done to them.
	for _, end := range ends {
		syscall.CloseOnExec(end)
		_ = syscall.SetNonblock(end, true) // it is open, so this cannot fail
	}
	_, _ = s.reader.Close(), s.writer.Close() // they may be closed already, or nil
	s.reader, s.writer = os.NewFile(uintptr(ends[0]), "/dev/stdin"), os.NewFile(uintptr(ends[1]), "input")
	abi.Redirect(s.shown, s.reader)
	return nil
}

// state reports whether the pipe is open with nothing in it, and whether a goroutine waits on it.
func (s *Stdin) state() (empty, awaited bool) {
	connection, err := s.reader.SyscallConn()
	if err != nil {
		return false, false
	}
	_ = connection.Control(func(descriptor uintptr) { // it fails if a cell has closed the file
		// In this order, a reader that is only now taking the last bytes does not count.
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(descriptor), Events: unix.POLLIN}}, 0)
		empty = ready == 0 && err == nil
		awaited = empty && abi.ReaderWaits(s.reader)
	})
	return empty, awaited
}

// Serve answers the reads of one cell with ask, which may be nil, until finish is called. When
// stopped is closed, a read gets the end of the input. What an earlier cell left unread is dropped.
func (s *Stdin) Serve(ask cell.Input, stopped <-chan struct{}) (finish func(), err error) {
	if empty, _ := s.state(); !empty {
		if err := s.renew(); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	// Most cells are over before the first look.
	watcher := time.AfterFunc(watchPeriod, func() {
		defer close(done)
		go func() {
			select {
			case <-stopped:
				cancel()
			case <-ctx.Done():
			}
		}()
		s.watch(ctx, ask)
	})
	return func() {
		if cancel(); !watcher.Stop() {
			<-done
		}
	}, nil
}

func (s *Stdin) watch(ctx context.Context, ask cell.Input) {
	writer := s.writer
	defer writer.Close()
	defer context.AfterFunc(ctx, func() { _ = writer.Close() })() // a long line may fill the pipe
	for ticks := time.Tick(watchPeriod); ctx.Err() == nil; {
		if _, awaited := s.state(); awaited {
			if err := s.feed(ctx, ask); err != nil {
				if !errors.Is(err, io.EOF) && ctx.Err() == nil {
					fmt.Fprintf(os.Stderr, "Note: standard input is empty, since %v\n", err)
				}
				return
			}
		}
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}

func (s *Stdin) feed(ctx context.Context, ask cell.Input) error {
	if ask == nil {
		return errors.New("what runs this cell cannot prompt for it")
	}
	line, err := ask(ctx)
	if err == nil {
		_, err = io.WriteString(s.writer, line+"\n")
	}
	return err
}
