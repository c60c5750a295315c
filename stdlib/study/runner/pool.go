package runner

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
)

// StartPool starts the process that runs a study's local queue, and ends when that is empty. The
// caller has the study's lock, and has found no pool.
func StartPool(ctx context.Context, folder store.Folder) error {
	start, err := Command(ctx, folder)
	if err != nil {
		return err
	}
	complaints, err := os.Create(folder.Path("pool.log"))
	if err != nil {
		return err
	}
	defer complaints.Close()
	command := exec.Command(start[0], start[1], asPool, string(folder))
	command.Dir, command.Env, command.Stdout, command.Stderr = string(folder), store.Environment(), complaints, complaints
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // a kernel ends its whole group, and a terminal its session
	if err := command.Start(); err != nil {
		return fmt.Errorf("cannot start the jobs: %w", err)
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for !folder.PoolLock().Held() {
		select {
		case err := <-ended:
			said, _ := os.ReadFile(complaints.Name()) // it may have said nothing
			return fmt.Errorf("cannot start the jobs: %w: %s", err, said)
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

// A pool keeps a process running for each of the first jobs in the queue.
type pool struct {
	folder  store.Folder
	machine machine
	gauge   gauge
	queue   store.Queue
	seen    os.FileInfo // the queue's file when it was read
	changed time.Time   // when a job last came or went
	running map[store.Key]*child
	exits   chan *child
}

type child struct {
	share
	key       store.Key
	leash     io.Closer
	withdrawn bool
	exit      error
}

// withdraw tells the job to save its work and leave.
func (c *child) withdraw() { c.withdrawn, _ = true, c.leash.Close() }

func runPool(folder store.Folder) error {
	leave, err := folder.PoolLock().Take(context.Background())
	if err != nil {
		return err
	}
	m := thisMachine()
	p := &pool{folder: folder, machine: m, gauge: gauge{m.cardBytes, map[string]float64{}}, running: map[store.Key]*child{}, exits: make(chan *child)}
	var exited []*child
	for {
		if len(exited) > 0 || p.queueHasChanged() {
			release, err := folder.Lock().Take(context.Background())
			if err != nil {
				return err
			}
			if err := p.follow(exited); err != nil || len(p.running) == 0 {
				leave() // before anybody can queue a job that we would not see
				release()
				return err
			}
			release()
		}
		p.widen()
		exited = p.awaitExits(200 * time.Millisecond)
	}
}

// awaitExits lingers after one, since jobs that are alike end together and their cores are best shared out at once.
func (p *pool) awaitExits(patience time.Duration) (exited []*child) {
	for ; len(exited) == 0 || len(exited) < len(p.running); patience = 20 * time.Millisecond {
		select {
		case c := <-p.exits:
			exited = append(exited, c)
		case <-time.After(patience):
			return exited
		}
	}
	return exited
}

func (p *pool) queueHasChanged() bool {
	now, err := os.Stat(p.folder.QueuePath())
	return err != nil || p.seen == nil || !os.SameFile(now, p.seen) || !now.ModTime().Equal(p.seen.ModTime()) || now.Size() != p.seen.Size()
}

// follow makes the processes agree with the queue.
func (p *pool) follow(exited []*child) (err error) {
	if p.queue, err = p.folder.ReadQueue(); err != nil {
		return err
	}
	for _, c := range exited {
		if delete(p.running, c.key); p.settle(c) {
			p.queue.Local = slices.DeleteFunc(p.queue.Local, func(key store.Key) bool { return key == c.key })
		}
	}
	if len(exited) > 0 {
		if err := p.folder.WriteQueue(p.queue); err != nil {
			return err
		}
	}
	p.seen, _ = os.Stat(p.folder.QueuePath()) // without it the queue is read again
	p.changed = time.Now()
	var taken []share
	for key, c := range p.running {
		if taken = append(taken, c.share); !slices.Contains(p.queue.Local, key) {
			c.withdraw()
		}
	}
	waiting := slices.DeleteFunc(slices.Clone(p.queue.Local), func(key store.Key) bool { return p.running[key] != nil })
	need := func(i int) float64 { return p.gauge.need(p.folder, waiting[i]) }
	for i, s := range p.machine.admit(p.queue, taken, len(waiting), need) {
		p.start(&child{share: s, key: waiting[i]})
	}
	return nil
}

// settle records a crash, and reports whether a job that has exited is to leave the queue.
func (p *pool) settle(c *child) bool {
	job, status := p.folder.Job(c.key), exitFinished
	if _, ended := job.Outcome(); ended {
		return true
	}
	if exit, ok := c.exit.(*exec.ExitError); ok { //nolint:errorlint // it is Wait's own
		status = exit.ExitCode()
	} else if c.exit != nil {
		status = 1
	}
	switch {
	case c.withdrawn || status == exitFinished || status == exitFailed: // if it is in the queue, it has been put back since
		return false
	case status != exitPaused:
		cause := fmt.Sprint("its process ended with ", c.exit)
		if status < 0 {
			cause += "; if memory ran out, run fewer jobs at once"
		}
		_ = job.End(store.Outcome{State: store.Failed, Error: cause, Seconds: job.Progress().Seconds}) // or it shows as stopped
	}
	return true
}

func (p *pool) start(c *child) {
	p.running[c.key], c.leash = c, io.NopCloser(nil)
	command, err := p.spawn(c)
	go func() {
		if c.exit = err; err == nil {
			c.exit = command.Wait()
			_ = syscall.Kill(-command.Process.Pid, syscall.SIGTERM) // the notebook of a job that was killed
		}
		p.exits <- c
	}()
}

func (p *pool) spawn(c *child) (*exec.Cmd, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	output, err := os.OpenFile(p.folder.Job(c.key).Path(store.LogName), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	command := exec.Command(program, os.Args[1], asLocalJob, string(p.folder), string(c.key))
	command.Stdout, command.Stderr, command.SysProcAttr = output, output, &syscall.SysProcAttr{Setpgid: true}
	command.Env = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(c.cores))
	if c.card != "" {
		command.Env = append(command.Env, visibleCards+"="+c.card)
	}
	leash, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	c.leash = leash
	return command, command.Start()
}
