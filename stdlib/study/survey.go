package study

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strconv"

	"github.com/sheen-lab/sheen/stdlib/study/internal/slurm"
	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
)

// A status is a job's state, with all that is known of why.
type status struct {
	store.Outcome
	fraction    float64 // of its steps
	reason      string  // for which Slurm lets it wait
	interrupted bool    // it was stopped by the cluster, and not by a person
}

func hasResult(state string) bool { return state == store.Done || state == store.Diverged }

func isActive(state string) bool { return state == store.Waiting || state == store.Running }

// A survey is what is queued at one moment. It holds the study's lock, so that it stays true.
type survey struct {
	folder  store.Folder
	queue   store.Queue
	local   map[store.Key]bool
	hasPool bool
	live    map[store.Key]slurm.Sighting
	release func()
}

// survey asks Slurm only if some task is not known to have ended.
func (s *Study) survey(ctx context.Context, toChange bool) (*survey, error) {
	release, err := s.folder.Lock().Take(ctx)
	if err != nil && (toChange || ctx.Err() != nil) {
		return nil, err
	} else if err != nil { // a study may be read by those who cannot write to it
		release = func() {}
	}
	v := &survey{folder: s.folder, local: map[store.Key]bool{}, live: map[store.Key]slurm.Sighting{}, release: release}
	if v.queue, err = s.folder.ReadQueue(); err == nil {
		err = v.askSlurm(ctx, s.known)
	}
	if err != nil {
		release()
		return nil, err
	}
	if v.hasPool = s.folder.PoolLock().Held(); !v.hasPool {
		v.queue.Local = nil
	}
	for _, key := range v.queue.Local {
		v.local[key] = true
	}
	return v, nil
}

func (v *survey) askSlurm(ctx context.Context, known map[store.Key]status) error {
	open, before := map[slurm.Cluster][]store.Key{}, maps.Clone(v.queue.Slurm)
	for key, task := range v.queue.Slurm {
		if hasResult(known[key].State) || !isActive(known[key].State) && v.hasEnded(key) {
			delete(v.queue.Slurm, key)
		} else if task.Ending == "" {
			open[slurm.Cluster(task.Cluster)] = append(open[slurm.Cluster(task.Cluster)], key)
		}
	}
	for cluster, keys := range open {
		// A study that has been copied from a cluster has nothing running.
		if err := v.askCluster(ctx, cluster, keys); err != nil && !errors.Is(err, exec.ErrNotFound) {
			return err
		}
	}
	if !maps.Equal(before, v.queue.Slurm) {
		_ = v.folder.WriteQueue(v.queue) // it only saves asking again
	}
	return nil
}

func (v *survey) hasEnded(key store.Key) bool {
	_, ended := v.folder.Job(key).Outcome()
	return ended
}

// forgotten is the ending of a task that neither squeue nor sacct knows.
const forgotten = "UNKNOWN"

func (v *survey) askCluster(ctx context.Context, cluster slurm.Cluster, keys []store.Key) error {
	users, ids := map[string]bool{}, map[string]bool{}
	for _, key := range keys {
		users[strconv.Itoa(v.queue.Slurm[key].User)] = true
	}
	queued, err := cluster.Queue(ctx, slices.Sorted(maps.Keys(users)))
	if err != nil {
		return err
	}
	var gone []store.Key
	for _, key := range keys {
		task := v.queue.Slurm[key]
		switch sighting, seen := queued[slurm.Place{Array: task.Array, Index: task.Index}]; {
		case v.hasEnded(key):
			delete(v.queue.Slurm, key)
		case !seen:
			gone, ids[task.ID] = append(gone, key), true
		case sighting.Live() || sighting.State == "COMPLETED": // its files may take a while to cross the network
			v.live[key] = sighting
		default:
			task.Ending = sighting.State
			v.queue.Slurm[key] = task
		}
	}
	var endings map[slurm.Place]string
	if delete(ids, ""); len(ids) > 0 {
		endings = cluster.Accounts(ctx, slices.Sorted(maps.Keys(ids)))
	}
	for _, key := range gone {
		task := v.queue.Slurm[key]
		if task.Ending = endings[slurm.Place{Array: task.Array, Index: task.Index}]; task.Ending == "" {
			task.Ending = forgotten
		}
		v.queue.Slurm[key] = task
	}
	return ctx.Err()
}

func (v *survey) status(key store.Key) status {
	job := v.folder.Job(key)
	if outcome, ended := job.Outcome(); ended {
		return status{Outcome: outcome, fraction: 1}
	}
	progress := job.Progress()
	s := status{Outcome: store.Outcome{State: store.Stopped, Seconds: progress.Seconds}, fraction: float64(progress.Step) / float64(max(progress.Total, 1))}
	switch sighting, live := v.live[key]; {
	case live && sighting.Waits():
		s.State, s.reason = store.Waiting, sighting.Reason
	case live || v.local[key] && job.Phase() != "":
		s.State = store.Running
	case v.local[key]:
		s.State = store.Waiting
	default:
		s.Error, s.interrupted = judge(v.queue.Slurm[key].Ending, job.Phase())
		if s.Error != "" {
			s.State = store.Failed
		}
	}
	return s
}

// judge says what became of a task that left Slurm's queue without an outcome.
func judge(ending, phase string) (failure string, interrupted bool) {
	switch {
	case ending == "PREEMPTED" || ending == "NODE_FAIL" || ending == "BOOT_FAIL" || ending == "TIMEOUT":
		return "", true
	case ending == "OUT_OF_MEMORY":
		return "Slurm ended it as OUT_OF_MEMORY; give it more Memory", false
	case ending == "FAILED" && phase == store.Paused: // it could not requeue itself
		return "", true
	case ending == "FAILED" && phase == "":
		return "Slurm could not start it; the nodes must be able to write to the study's folder", false
	case ending == "FAILED":
		return "Slurm ended it as FAILED: it was killed or crashed, or a line of Setup failed", false
	case ending == forgotten && phase == store.Begun:
		return "it left Slurm's queue without a result, and Slurm no longer knows why", false
	}
	return "", false
}

// withdraw takes jobs out of the queues, so that those which are running save their work and stop.
func (v *survey) withdraw(ctx context.Context, unwanted func(store.Key) bool) (withdrawn []store.Key, err error) {
	tasks := map[slurm.Cluster][]string{}
	for key, task := range v.queue.Slurm {
		if sighting, live := v.live[key]; live && unwanted(key) {
			cluster := slurm.Cluster(task.Cluster)
			withdrawn, tasks[cluster] = append(withdrawn, key), append(tasks[cluster], fmt.Sprintf("%s_%d", sighting.ID, task.Index))
		} else if !live && v.status(key).interrupted && unwanted(key) { // or a waiting kernel would submit it again
			withdrawn = append(withdrawn, key)
		}
	}
	for cluster, some := range tasks {
		if err := cluster.Cancel(ctx, some); err != nil {
			return nil, err
		}
	}
	for key := range v.local {
		if unwanted(key) {
			withdrawn = append(withdrawn, key)
		}
	}
	if len(withdrawn) == 0 {
		return nil, nil
	}
	v.forget(withdrawn)
	return withdrawn, v.folder.WriteQueue(v.queue)
}

// forget changes the queue in memory only.
func (v *survey) forget(keys []store.Key) {
	for _, key := range keys {
		delete(v.queue.Slurm, key)
		delete(v.live, key)
		delete(v.local, key)
	}
	v.queue.Local = slices.DeleteFunc(v.queue.Local, func(key store.Key) bool { return !v.local[key] })
}
