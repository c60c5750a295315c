package psy

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// What an experiment's folder holds.
const (
	designName    = "experiment.json"
	stimuliName   = "stimuli"
	journalName   = "responses.jsonl"
	secretsName   = "secrets.json"
	exportName    = "experiment.html"
	returnedName  = "returned"
	collectedName = "collected"
)

// A folder is the user's record of one experiment.
type folder struct {
	path string
	// ID tells this folder's pages and returned files from those of any other.
	ID string `json:"id"`
	*design
}

func openFolder(path string) (*folder, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	f := &folder{path: path, design: &design{}}
	err = wholefile.ReadJSON(f.file(designName), f)
	switch {
	case f.Version > formatVersion:
		return nil, fmt.Errorf("%s is in format %d, which needs a newer sheen", path, f.Version)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is not an experiment's folder: %w", path, err)
	case err == nil && (len(f.Trials) == 0 || len(f.Clips) == 0):
		return nil, fmt.Errorf("%s is damaged: it has no trials", f.file(designName))
	}
	return f, err
}

func (f *folder) file(name string) string { return filepath.Join(f.path, name) }

// prepare returns the folder of an experiment, making it if need be. It takes the place of another
// experiment's only if nobody can have answered that one.
func (e *Experiment) prepare(ctx context.Context, path string) (*folder, error) {
	d, err := e.design()
	if err != nil {
		return nil, err
	}
	if path == "" {
		return nil, errors.New("name a folder for the stimuli and the responses")
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if cache.Present(path) {
		earlier, err := openFolder(path)
		if err != nil {
			return nil, fmt.Errorf("%w; give a new or empty folder", err)
		}
		difference := differenceOf(earlier.design, d)
		if difference == "" {
			return earlier, nil
		}
		if err := earlier.giveUp(); err != nil {
			return nil, fmt.Errorf("%s holds an experiment that differs in its %s, and %w; give another folder", path, difference, err)
		}
	}
	f := &folder{path, rand.Text(), d}
	return f, cache.Replace(ctx, path, cache.Afresh(func(staging string) error {
		if err := d.writeStimuli(ctx, staging); err != nil {
			return err
		}
		content, err := json.Marshal(f)
		if err != nil {
			return err
		}
		return wholefile.Write(filepath.Join(staging, designName), content)
	}))
}

// giveUp ends any session of a folder that may be replaced, or else says why it may not be.
func (f *folder) giveUp() error {
	entries, err := os.ReadDir(f.path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		switch name := entry.Name(); {
		case err != nil:
			return err
		case name == journalName && info.Size() > 0:
			return errors.New("has responses")
		case name == exportName || name == returnedName || name == collectedName:
			return errors.New("has been given out")
		case !slices.Contains([]string{designName, stimuliName, journalName, secretsName}, name):
			return fmt.Errorf("has %s in it", name)
		}
	}
	closeSessionAt(f.path)
	j, err := openJournal(f)
	if err != nil {
		return err
	}
	defer j.close()
	if len(j.answers) > 0 { // one came in meanwhile
		return errors.New("has responses")
	}
	return nil
}

// differenceOf names a part in which two designs differ, if there is one.
func differenceOf(a, b *design) string {
	if !slices.Equal(a.Sets, b.Sets) {
		return "images or their factors"
	}
	for _, pair := range [][2]any{{a.Settings, b.Settings}, {b.Settings, a.Settings}, {a, b}} {
		var parts [2]map[string]json.RawMessage
		for i, value := range pair {
			encoded, _ := json.Marshal(value) // a design is plain data
			_ = json.Unmarshal(encoded, &parts[i])
		}
		for _, name := range slices.Sorted(maps.Keys(parts[0])) {
			if !bytes.Equal(parts[0][name], parts[1][name]) {
				return name
			}
		}
	}
	return ""
}
