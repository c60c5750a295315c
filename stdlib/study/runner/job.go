package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/study/internal/slurm"
	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
)

// MaxRestarts bounds how often a job is queued again by itself without being seen to get further.
const MaxRestarts = 10

var (
	errTimeLimit = errors.New("the time limit is near")
	errStopped   = errors.New("it was told to stop")
)

// An attempt is one start of a job.
type attempt struct {
	folder store.Folder
	job    store.Job
	spec   store.Spec

	began    time.Time
	earlier  store.Progress // of the attempts before
	progress store.Progress
}

func runJob(folder store.Folder, key store.Key, onSlurm bool) int {
	ctx := listen(onSlurm)
	a := &attempt{folder: folder, job: folder.Job(key)}
	// An earlier attempt may still be saving its checkpoint.
	if release, err := a.job.Lock().Take(ctx); err == nil {
		defer release()
	} else if ctx.Err() != nil {
		return exitPaused
	} else if !store.HasNoLocks(err) {
		log.Print(err)
		return 1
	}
	if _, ended := a.job.Outcome(); ended {
		return exitFinished
	}
	host, _ := os.Hostname() // it is only for the log
	log.Printf("starting on %s, as process %d with %d threads", host, os.Getpid(), runtime.GOMAXPROCS(0))
	if cards := os.Getenv(visibleCards); cards != "" {
		log.Printf("on card %s", cards)
	}
	a.began, a.earlier = time.Now(), a.job.Progress()
	a.progress = a.earlier
	err := a.run(ctx)
	a.tell()
	if err == nil || ctx.Err() == nil {
		return a.end(err)
	}
	return a.pause(context.Cause(ctx))
}

// listen returns a context that ends when the job is to save its work and leave.
func listen(onSlurm bool) context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1)
	go func() {
		if <-signals == syscall.SIGUSR1 && onSlurm {
			cancel(errTimeLimit)
		}
		cancel(errStopped)
	}()
	if !onSlurm {
		go func() { // the pool closes this to stop the job, or by dying
			_, _ = io.Copy(io.Discard, os.Stdin)
			cancel(errStopped)
		}()
	}
	return ctx
}

func (a *attempt) run(ctx context.Context) (err error) {
	if err := a.job.SetPhase(store.Begun); err != nil {
		return err
	}
	if a.spec, err = a.job.Spec(); err != nil {
		return err
	}
	if a.spec.Train != nil {
		return a.train(ctx, a.spec.Train)
	}
	return a.runNotebook(ctx, a.spec.Notebook)
}

func (a *attempt) tell() {
	a.progress.Seconds = a.earlier.Seconds + time.Since(a.began).Seconds()
	_ = a.job.Tell(a.progress) // a disk that is full will fail the checkpoint
}

func (a *attempt) end(failure error) int {
	outcome, status := store.Outcome{State: store.Done, Seconds: a.progress.Seconds}, exitFinished
	if errors.Is(failure, nn.ErrNotFinite) {
		outcome.State, outcome.Error = store.Diverged, failure.Error()
	} else if failure != nil {
		outcome.State, outcome.Error, status = store.Failed, failure.Error(), exitFailed
	}
	log.Printf("%s after %.1f s. %s", outcome.State, outcome.Seconds, outcome.Error)
	if err := a.job.End(outcome); err != nil {
		log.Print(err)
		return 1
	}
	return status
}

func (a *attempt) pause(cause error) int {
	outOfTime := errors.Is(cause, errTimeLimit)
	restarts, _ := strconv.Atoi(os.Getenv("SLURM_RESTART_COUNT")) // unset at first
	if outOfTime && a.progress.Step <= a.earlier.Step && restarts >= MaxRestarts {
		return a.end(fmt.Errorf("it has been started %d times, and its time ran out again; give it a longer Time", restarts+1))
	}
	log.Printf("pausing, since %v", cause)
	if err := a.job.SetPhase(store.Paused); err != nil {
		log.Print(err)
	}
	if outOfTime {
		if err := slurm.Requeue(context.Background()); err != nil {
			log.Print(err) // a kernel that waits for the study submits it again
		}
	}
	return exitPaused
}
