package supervisor

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/internal/pipe"
	"golang.org/x/sys/unix"
)

// The pipes from a worker, in the order in which they are read.
const (
	fromStdout = iota
	fromStderr
	fromDying
	fromEvents
	pipeCount
)

// A process is a running worker.
type process struct {
	command, warden *exec.Cmd
	from            [pipeCount]*os.File
	to              *os.File
	done            chan struct{}

	mutex sync.Mutex
	// sent is closed when the last order has been written.
	sent   chan struct{}
	reaped bool
}

func spawn(program, dir, tempDir string) (*process, error) {
	p := &process{command: exec.Command(program), done: make(chan struct{}), sent: make(chan struct{})}
	close(p.sent)
	var theirs [pipeCount]*os.File
	orders, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer orders.Close()
	p.to = to
	for i := 0; i < pipeCount && err == nil; i++ {
		p.from[i], theirs[i], err = os.Pipe()
		defer theirs[i].Close()
	}
	if err == nil {
		p.command.Dir, p.command.Stdout, p.command.Stderr = dir, theirs[fromStdout], theirs[fromStderr]
		p.command.ExtraFiles = []*os.File{pipe.Orders - 3: orders, pipe.Events - 3: theirs[fromEvents], pipe.Dying - 3: theirs[fromDying]}
		// In a group of its own it gets no signal meant for us, and can be ended with its children.
		p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		err = p.command.Start()
	}
	if err == nil {
		if p.warden, err = startWarden(p.command.Process.Pid, tempDir); err != nil {
			p.kill()
			_ = p.command.Wait() // it was killed
		}
	}
	if err != nil {
		p.closePipes()
		return nil, fmt.Errorf("starting the process that runs cells: %w", err)
	}
	return p, nil
}

func (p *process) closePipes() {
	for _, file := range append(p.from[:], p.to) {
		_ = file.Close()
	}
}

// order sends orders in turn, without ever waiting for the worker to read them. An order for a
// worker that has died is lost, and listen reports the death.
func (p *process) order(order pipe.Order) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	earlier, sent := p.sent, make(chan struct{})
	p.sent = sent
	go func() {
		defer close(sent)
		<-earlier
		_ = json.NewEncoder(p.to).Encode(order)
	}()
}

func (p *process) kill() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.reaped { // after that its id may be another's
		_ = syscall.Kill(-p.command.Process.Pid, syscall.SIGKILL)
	}
}

// reap ends what is left of a worker, and returns how it exited.
func (p *process) reap() *os.ProcessState {
	p.kill()
	p.mutex.Lock()
	p.reaped = true
	p.mutex.Unlock()
	_, _ = p.warden.Process.Kill(), p.warden.Wait()
	_ = p.command.Wait() // the state says more than the error
	p.closePipes()
	return p.command.ProcessState
}

// listen delivers text and events, in the order in which they were written, until the worker
// dies. It returns what the runtime printed last.
func (p *process) listen(output func(cell.Output), handle func(pipe.Event)) (lastWords string) {
	var polls [pipeCount]unix.PollFd
	for i, file := range p.from {
		polls[i] = unix.PollFd{Fd: int32(file.Fd()), Events: unix.POLLIN}
		_ = unix.SetNonblock(int(polls[i].Fd), true) // it is open, so this cannot fail
	}
	buffer := make([]byte, 1<<20) // no pipe holds more, so one read empties it
	read := func(i int) []byte {
		n, err := unix.Read(int(polls[i].Fd), buffer)
		if n == 0 || err != nil && !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) {
			polls[i].Fd = -1
		}
		return buffer[:max(n, 0)]
	}
	text := &batcher{output: output}
	var events []byte
	for polls[fromEvents].Fd >= 0 {
		_, _ = unix.Poll(polls[:], text.patience()) // a signal only makes us look early
		// Events are read first, so that all the text written before them is in its pipes by then.
		fresh := read(fromEvents)
		events = append(events, fresh...)
		whole := bytes.IndexByte(fresh, '\n') >= 0
		amount := 0
		for i := range fromEvents {
			data := read(i)
			text.add(i, data)
			amount += len(data)
		}
		if text.suspect() && polls[fromDying].Fd >= 0 && !stirs(polls[fromDying].Fd) {
			text.falseAlarm()
		}
		text.flush(whole)
		if whole {
			events = dispatch(events, handle)
		} else if 0 < amount && amount < 16<<10 { // waking for each line would slow the printer
			_, _ = unix.Poll(polls[fromEvents:], 1)
		}
	}
	return text.finish()
}

// stirs waits a little, and reports whether a pipe has been written to or closed.
func stirs(descriptor int32) bool {
	polls := []unix.PollFd{{Fd: descriptor, Events: unix.POLLIN}}
	for {
		if n, err := unix.Poll(polls, 250); !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}

// dispatch handles the whole lines of events, and returns the rest.
func dispatch(events []byte, handle func(pipe.Event)) []byte {
	for {
		line, rest, whole := bytes.Cut(events, []byte("\n"))
		if !whole {
			return bytes.Clone(events)
		}
		var event pipe.Event
		if json.Unmarshal(line, &event) == nil {
			handle(event)
		}
		events = rest
	}
}
