package compiler

import (
	"cmp"
	"container/heap"
	"slices"
)

// ordering is a task's state while the order is found.
type ordering struct {
	id      int
	level   int // the most products on a path to it
	waiting int // for how many tasks
	group   *group
	listed  bool
	queued  bool
}

// A group is a product, or the tasks that share one loop.
type group struct {
	tasks  []*task
	length int
}

const (
	// tiny arrays take no memory worth saving.
	tiny = 4096
	// longestLoop bounds the terms in a loop, to keep its temporaries in the nearest cache.
	longestLoop = 1000
	// soon is for how many products a value may wait, if that lets it share an earlier loop.
	soon = 2
)

// A scheduler works towards each result in turn, deepest first, so nothing is made long before its use.
// Tasks that shrink or free memory jump that queue as soon as they can run.
type scheduler struct {
	groups  []*group
	stage   stage
	level   int // the highest so far
	urgent  queue
	readers map[*Array][]*task
	pending map[*Array]int // readers yet to run
}

func order(tasks []*task) []*group {
	s := &scheduler{readers: map[*Array][]*task{}, pending: map[*Array]int{}}
	for _, t := range tasks {
		t.waiting = len(t.needs)
		for _, need := range t.needs {
			t.level = max(t.level, need.level)
		}
		if t.isProduct() {
			t.level++
		}
		for _, array := range t.arrays() {
			s.readers[array] = append(s.readers[array], t)
			s.pending[array]++
		}
	}
	wanted := depthFirst(nil, slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return t.value != nil }))
	for s.stage = frozenStage; s.stage <= lastStage; s.stage++ {
		for _, t := range wanted {
			s.consider(t)
		}
		for _, t := range wanted {
			for len(s.urgent) > 0 {
				s.start(heap.Pop(&s.urgent).(*task))
			}
			s.start(t)
		}
	}
	return s.groups
}

func depthFirst(list, tasks []*task) []*task {
	slices.SortStableFunc(tasks, func(a, b *task) int { return b.level - a.level })
	for _, t := range tasks {
		if !t.listed {
			t.listed = true
			list = append(depthFirst(list, t.needs), t)
		}
	}
	return list
}

// arrays lists what a task reads, each once.
func (t *task) arrays() []*Array {
	var arrays []*Array
	for _, load := range t.reads {
		if !slices.Contains(arrays, load.Array) {
			arrays = append(arrays, load.Array)
		}
	}
	return arrays
}

func (s *scheduler) ready(t *task) bool {
	return t.group == nil && t.waiting == 0 && t.stage == s.stage && t.listed
}

// memory returns the working memory that a task reads, and how much of that it is the last to read.
func (s *scheduler) memory(t *task) (read, freed int) {
	for _, array := range t.arrays() {
		if array.Buffer == nil {
			read += array.Len
			if s.pending[array] == 1 {
				freed += array.Len
			}
		}
	}
	return read, freed
}

func (s *scheduler) consider(t *task) {
	if t.queued || !s.ready(t) {
		return
	}
	read, freed := s.memory(t)
	made := t.output.Array.Len
	if made <= freed || !t.isElementwise() && made <= read || made <= tiny && (read > 0 || t.shape.Len() <= tiny) {
		t.queued = true
		heap.Push(&s.urgent, t)
	}
}

// start runs a task, with all others that gain by sharing its loop.
func (s *scheduler) start(first *task) {
	if !s.ready(first) {
		return
	}
	g := &group{}
	s.groups = append(s.groups, g)
	s.join(g, first)
	for i := 0; i < len(g.tasks) && !first.isProduct(); i++ {
		t := g.tasks[i]
		related := []*Array{t.output.Array}
		for _, load := range t.reads {
			if load.covers(t.shape) && !slices.Contains(related, load.Array) {
				related = append(related, load.Array)
			}
		}
		for _, array := range related {
			for _, other := range s.readers[array] {
				if s.ready(other) && g.admits(other) && s.timely(other) {
					s.join(g, other)
				}
			}
		}
	}
}

func (s *scheduler) join(g *group, t *task) {
	g.tasks, g.length, t.group = append(g.tasks, t), g.length+t.length, g
	s.level = max(s.level, t.level)
	for _, user := range t.users {
		user.waiting--
	}
	for _, array := range t.arrays() {
		if s.pending[array]--; s.pending[array] == 1 {
			for _, last := range s.readers[array] {
				s.consider(last)
			}
		}
	}
	for _, user := range t.users {
		s.consider(user)
	}
}

func (g *group) admits(t *task) bool {
	if t.isProduct() || !slices.Equal(t.shape, g.tasks[0].shape) || g.length+t.length > longestLoop {
		return false
	}
	for _, member := range g.tasks {
		if a, b := t.reduced(), member.reduced(); a&b != a && a&b != b {
			return false
		}
	}
	for _, load := range t.reads {
		for _, producer := range load.source.tasks {
			if producer.group == g && (producer.self != load || load.source.seeds) {
				return false
			}
		}
	}
	return true
}

// timely says whether doing a task now holds no memory for long, as work of the backward pass would.
func (s *scheduler) timely(t *task) bool {
	read, freed := s.memory(t)
	made := t.output.Array.Len
	return s.stage != mainStage || !t.isElementwise() || made <= max(freed, read/2, tiny) ||
		slices.ContainsFunc(t.users, func(user *task) bool { return user.level <= max(s.level, t.level)+soon })
}

// A queue gives first the tasks that others may be waiting to share a loop, and then the smallest result.
type queue []*task

func (q queue) Less(i, j int) bool {
	size := func(t *task) int { return t.output.Array.Len + min(t.shape.Len()/(tiny+1), 1)*tiny }
	return cmp.Or(size(q[i])-size(q[j]), q[i].id-q[j].id) < 0
}

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(t any)   { *q = append(*q, t.(*task)) }

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
