package psy

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Responses reads all the answers to the experiment in a folder, however it was run, and those in any
// further CSV files, or folders of them, that its exported page saved. An answer counts once, however
// often it was sent or saved.
//
// There is a row for each trial, with the observer, any details, the trial's number from 1, the
// stimuli's factors and the response, as each task describes it. Then come correct, if there are right
// answers; catch; rt in seconds; dropped_frames; refresh_hz; width_px, in the screen's own pixels;
// degrees, if calibrated; fits, which is false if the stimuli reached beyond the window; schedule;
// time; and simulated.
func Responses(folder string, returned ...string) (responses *table.Table, err error) {
	defer prefix(&err)
	f, err := openFolder(folder)
	if err != nil {
		return nil, err
	}
	answers, _, err := f.readJournal()
	if err != nil {
		return nil, err
	}
	p := newPlan(f.design)
	collected, err := newCollector(f, p).collect()
	if err != nil {
		return nil, err
	}
	saved, err := f.returnedAnswers(p, returned)
	if err != nil {
		return nil, err
	}
	return f.tabulate(slices.Concat(answers, collected, saved), false), nil
}

func (f *folder) returnedAnswers(p *plan, places []string) (answers []answer, err error) {
	if cache.Present(f.file(returnedName)) {
		places = append([]string{f.file(returnedName)}, places...)
	}
	for _, place := range places {
		if place, err = filepath.EvalSymlinks(place); err != nil {
			return nil, err
		}
		err := filepath.WalkDir(place, func(path string, entry fs.DirEntry, err error) error {
			switch hidden := path != place && isHidden(filepath.Base(path)); {
			case err != nil:
				return err
			case entry.IsDir() && hidden:
				return fs.SkipDir
			case entry.IsDir() || hidden:
				return nil
			}
			// Any other file is read or refused, since one that is passed over is an observer lost.
			saved, err := f.readReturned(p, path)
			answers = append(answers, saved...)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// isHidden tells the files that a system makes for itself, or Excel while it has a file open.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || strings.EqualFold(name, "thumbs.db") || strings.EqualFold(name, "desktop.ini")
}
