package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// A Key is the digest of a [Spec], and the name of its job's folder.
type Key string

const keyBytes = 12

// UnmarshalText lets nothing else into a path or a batch script.
func (k *Key) UnmarshalText(text []byte) error {
	if decoded, err := hex.DecodeString(string(text)); err != nil || len(decoded) != keyBytes {
		return fmt.Errorf("%.40q is not the key of a job", text)
	}
	*k = Key(text)
	return nil
}

// A Spec is all that decides a job's result. One of its fields is set.
type Spec struct {
	Train    *Training `json:"train,omitempty"`
	Notebook *Notebook `json:"notebook,omitempty"`
}

// A Training names its image sets by their digests.
type Training struct {
	models.Plan
	Images     string `json:"images"`
	Validation string `json:"validation,omitempty"`
}

// A Notebook is run from a copy, in the folder of the original.
type Notebook struct {
	Code       string            `json:"code"`   // the digest of its code cells
	Folder     string            `json:"folder"` // from the study's
	Parameters map[string]string `json:"parameters,omitempty"`
	Inputs     map[string]string `json:"inputs,omitempty"` // the digest of each path, which is from Folder
}

// Key changes with any part of the spec.
func (s Spec) Key() Key {
	content, _ := json.Marshal(s) // it holds only text, and JSON that has been checked
	digest := sha256.Sum256(content)
	return Key(hex.EncodeToString(digest[:keyBytes]))
}

// Notebook returns the path of the copy of a notebook.
func (f Folder) Notebook(code string) string { return f.Path("data", code+".ipynb") }

// What a job's folder may hold.
const (
	LogName      = "log.txt"
	ModelName    = "model.safetensors"
	HistoryName  = "history.parquet"
	RowsName     = "rows.parquet"
	NotebookName = "output.ipynb"
	ReportsName  = "reports"
	PhaseName    = "phase"

	specName, outcomeName, progressName = "job.json", "outcome.json", "progress.json"
)

// A Job is the folder of one.
type Job string

// JobVariable tells the cells of a notebook which [Job] they are.
const JobVariable = "SHEEN_STUDY_JOB"

// Job returns the folder of the job with a key.
func (f Folder) Job(key Key) Job { return Job(f.Path("jobs", string(key))) }

// Path returns that of a file of the job.
func (j Job) Path(name string) string { return filepath.Join(string(j), name) }

// Exists reports whether [Job.Create] has been done.
func (j Job) Exists() bool {
	_, err := os.Stat(j.Path(specName))
	return err == nil
}

// Create makes the folder.
func (j Job) Create(spec Spec) error {
	if err := os.MkdirAll(string(j), 0o777); err != nil {
		return err
	}
	return wholefile.WriteJSON(j.Path(specName), spec)
}

// Spec refuses one that is not what the folder is named for.
func (j Job) Spec() (spec Spec, err error) {
	if err = wholefile.ReadJSON(j.Path(specName), &spec); err == nil && string(spec.Key()) != filepath.Base(string(j)) {
		err = fmt.Errorf("%s has been edited, or is from another version of sheen; remove its folder and start the study again", j.Path(specName))
	}
	return spec, err
}

// The states of a job. Only the first three are ever stored.
const (
	Done     = "done"
	Diverged = "diverged"
	Failed   = "failed"
	Waiting  = "waiting"
	Running  = "running"
	Stopped  = "stopped"
)

// An Outcome is written last, when a job has come to an end.
type Outcome struct {
	State   string  `json:"state"`
	Error   string  `json:"error,omitempty"`
	Seconds float64 `json:"seconds"`
}

// Outcome reports false if there is none yet. One that cannot be read is a failure.
func (j Job) Outcome() (outcome Outcome, ended bool) {
	err := wholefile.ReadJSON(j.Path(outcomeName), &outcome)
	if errors.Is(err, fs.ErrNotExist) {
		return outcome, false
	} else if err == nil && outcome.State != Done && outcome.State != Diverged && outcome.State != Failed {
		err = fmt.Errorf("%s is damaged: it has the state %q", j.Path(outcomeName), outcome.State)
	}
	if err != nil {
		return Outcome{State: Failed, Error: err.Error()}, true
	}
	return outcome, true
}

// End records the outcome.
func (j Job) End(outcome Outcome) error { return wholefile.WriteJSON(j.Path(outcomeName), outcome) }

// Reopen forgets the outcome and the phase, and keeps the checkpoint and the log.
func (j Job) Reopen() error {
	return errors.Join(os.RemoveAll(j.Path(outcomeName)), os.RemoveAll(j.Path(PhaseName)))
}

// Progress is how far a job has come, over all its starts.
type Progress struct {
	Step    int     `json:"step"`
	Total   int     `json:"total"`
	Seconds float64 `json:"seconds"`
}

// Progress is zero if the job has told none.
func (j Job) Progress() (progress Progress) {
	_ = wholefile.ReadJSON(j.Path(progressName), &progress) // it is only for show
	return progress
}

// Tell records progress.
func (j Job) Tell(progress Progress) error {
	return wholefile.WriteJSON(j.Path(progressName), progress)
}

// The phases of a job without an outcome. One that is still Begun when its process is gone has crashed.
const (
	Begun  = "begun"
	Paused = "paused"
)

// Phase is "" if the job has not started since it was queued.
func (j Job) Phase() string {
	content, _ := os.ReadFile(j.Path(PhaseName)) // no file, no phase
	return string(content)
}

// SetPhase records it.
func (j Job) SetPhase(phase string) error {
	return os.WriteFile(j.Path(PhaseName), []byte(phase), 0o666)
}
