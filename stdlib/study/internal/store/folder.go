// Package store is the folder of a study, through which kernels and jobs tell each other everything.
//
//	study.json       the format, the list of jobs, and where they were last sent
//	queue.json       the jobs that have been handed to this machine's pool, or to Slurm
//	data/DIGEST/     an image set that jobs learn from
//	jobs/KEY/        a job, its log, its checkpoint and its results
//	slurm/           the batch script of each array, and a link from each task to its job's log
//	programs/DIGEST  a copy of the plain Go program that started jobs
//
// The first two change only under the study's lock. Files are replaced whole.
package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

const (
	format = "sheen study"
	// Version is that of the folder's format.
	Version = 1
)

// A Folder is the absolute path of a study.
type Folder string

// Path returns that of something in the folder.
func (f Folder) Path(names ...string) string {
	return filepath.Join(string(f), filepath.Join(names...))
}

// Data returns the folder of the image set with a digest.
func (f Folder) Data(digest string) string { return f.Path("data", digest) }

// A Factor describes a job. Its value is a string, a bool or a float64.
type Factor struct {
	Name  string `json:"name"`
	Value any    `json:"value"`
}

// An Entry is a job in the list. Entries with one key share their work.
type Entry struct {
	Key     Key      `json:"key"`
	Factors []Factor `json:"factors,omitempty"`
}

// A List is study.json.
type List struct {
	Format  string          `json:"format"`
	Version int             `json:"version"`
	Local   json.RawMessage `json:"local,omitempty"`
	Slurm   json.RawMessage `json:"slurm,omitempty"`
	Jobs    []Entry         `json:"jobs"`
}

const listName, queueName = "study.json", "queue.json"

// Create makes the folder, unless it is there. It refuses one that holds other things than a study.
func (f Folder) Create() error {
	if err := os.MkdirAll(string(f), 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(string(f))
	if err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == listName }) {
		return err
	}
	for _, entry := range entries {
		if entry.Name()[0] != '.' {
			return fmt.Errorf("%s holds %s and is not a study's folder; choose another name", f, entry.Name())
		}
	}
	return nil
}

// ReadList gives an error with [fs.ErrNotExist] in it if there is no study.
func (f Folder) ReadList() (List, error) {
	var list List
	err := wholefile.ReadJSON(f.Path(listName), &list)
	switch {
	case list.Version > Version:
		return list, fmt.Errorf("the study %s is in format %d, which needs a newer sheen", f, list.Version)
	case errors.Is(err, fs.ErrNotExist):
		return list, fmt.Errorf("there is no study in %s: %w", f, fs.ErrNotExist)
	case err == nil && list.Format != format:
		return list, fmt.Errorf("%s is not the list of a sheen study", f.Path(listName))
	}
	return list, err
}

// WriteList needs the study's lock.
func (f Folder) WriteList(list List) error {
	list.Format, list.Version = format, Version
	return wholefile.WriteJSON(f.Path(listName), list)
}

// A Queue is queue.json.
type Queue struct {
	Local  []Key        `json:"local,omitempty"` // in order; they count only while the pool lives
	Cores  int          `json:"cores,omitempty"`
	AtOnce int          `json:"at_once,omitempty"`
	PerGPU int          `json:"per_gpu,omitempty"`
	Slurm  map[Key]Task `json:"slurm,omitempty"`
}

// A Task is a job's place in an array of Slurm's.
type Task struct {
	Array   string `json:"array"` // its name, which no other has
	Index   int    `json:"index"`
	User    int    `json:"user"`
	Cluster string `json:"cluster,omitempty"`
	ID      string `json:"id,omitempty"`     // of the array, once sbatch has told it
	Ending  string `json:"ending,omitempty"` // Slurm's last word, if the job left without an outcome
}

// QueuePath returns the file's path, for watching it.
func (f Folder) QueuePath() string { return f.Path(queueName) }

// ReadQueue returns an empty queue if there is none.
func (f Folder) ReadQueue() (Queue, error) {
	queue := Queue{Slurm: map[Key]Task{}}
	if err := wholefile.ReadJSON(f.QueuePath(), &queue); !errors.Is(err, fs.ErrNotExist) {
		return queue, err
	}
	return queue, nil
}

// WriteQueue needs the study's lock.
func (f Folder) WriteQueue(queue Queue) error { return wholefile.WriteJSON(f.QueuePath(), queue) }
