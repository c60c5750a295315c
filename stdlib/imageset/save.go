package imageset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/cache"
)

// Save stores the set in a folder of your own, from which [Open] gives it back exactly. The folder
// appears whole or not at all. One that holds an earlier saved set is replaced, and one that holds
// anything else is left alone, with an error.
func (s *Set) Save(ctx context.Context, dir string) error {
	err := s.publish(ctx, dir, func(target, staging string) error {
		if err := checkOnlyASet(target); err != nil {
			return err
		}
		if err := s.store(ctx, staging); err != nil {
			return err
		}
		return checkOnlyASet(target) // storing may have taken minutes
	})
	if err != nil {
		return fmt.Errorf("cannot save the image set in %s: %w", dir, err)
	}
	return nil
}

// publish replaces dir, or what it is a link to, with the folder that fill makes.
func (s *Set) publish(ctx context.Context, dir string, fill func(target, staging string) error) error {
	if err := s.checkFilled(); err != nil {
		return err
	}
	if dir == "" {
		return errors.New("the folder has no name")
	}
	target, err := filepath.EvalSymlinks(dir)
	if _, linkErr := os.Lstat(dir); errors.Is(linkErr, fs.ErrNotExist) {
		target, err = dir, nil
	}
	if err == nil {
		target, err = filepath.Abs(target)
	}
	if err != nil {
		return err
	}
	return cache.Replace(ctx, target, cache.Afresh(func(staging string) error { return fill(target, staging) }))
}

// contents lists a folder that need not exist, without what a file browser leaves behind.
func contents(dir string) ([]os.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == ".DS_Store" }), err
}

func checkOnlyASet(dir string) error {
	entries, err := contents(dir)
	if err != nil {
		return err
	}
	var own []string
	if m, err := readManifest(dir); err == nil {
		own = []string{manifestFile, factorsFile, checksumsFile}
		for _, l := range m.Passes {
			own = append(own, l.fileName())
		}
	}
	for _, entry := range entries {
		if entry.IsDir() || !slices.Contains(own, entry.Name()) {
			return fmt.Errorf("it holds %s, which is no part of a saved set; choose a new folder", entry.Name())
		}
	}
	return nil
}

// store writes the set into an empty folder.
func (s *Set) store(ctx context.Context, dir string) error {
	var layouts []layout
	for _, l := range s.layers {
		layouts = append(layouts, l.layout)
	}
	if err := checkRoom(dir, layouts, s.count); err != nil {
		return err
	}
	var files []*os.File
	for _, l := range s.layers {
		file, err := os.Create(filepath.Join(dir, l.fileName()))
		if err != nil {
			return err
		}
		defer file.Close()
		if _, err := file.Write(l.header(s.count)); err != nil {
			return err
		}
		files = append(files, file)
	}
	err := each(ctx, "Saving", s.count, func(i int) error {
		for pass, l := range s.layers {
			var writeErr error
			readErr := l.read(s.storedRow(i), func(stored []byte) { _, writeErr = files[pass].WriteAt(stored, l.offset(i)) })
			if err := errors.Join(readErr, writeErr); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return finish(dir, s, files)
}

// finish puts a set's pixels on disk, and then its description.
func finish(dir string, s *Set, files []*os.File) error {
	for _, file := range files {
		if err := file.Sync(); err != nil {
			return err
		}
	}
	return writeDescription(dir, s)
}
