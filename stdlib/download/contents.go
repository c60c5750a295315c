package download

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// An Item is a file of a record, or a member of one of its zips under the path "zip/member".
type Item struct {
	Path string
	Size int64
}

// Contents lists the record's files, with the members of each zip in its place.
func (r *Record) Contents(ctx context.Context) (items []Item, err error) {
	for _, file := range r.Files {
		if !file.isZip() {
			items = append(items, Item{file.Name, file.Size})
			continue
		}
		a, err := r.archive(ctx, file)
		if err != nil {
			return nil, err
		}
		items = append(items, a.items()...)
		if err := a.content.Close(); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (r *Record) archive(ctx context.Context, file File) (*archive, error) {
	if r.Folder == "" {
		return reachArchive(ctx, file)
	}
	path, err := r.localPath(file)
	if err != nil {
		return nil, err
	}
	return openArchive(file, path)
}

func (r *Record) localPath(file File) (string, error) {
	name, err := localName(file.Name)
	return filepath.Join(r.Folder, name), err
}

// pathOf gives a member's path in the record.
func (a *archive) pathOf(member string) string {
	return path.Join(a.file.Name, strings.ReplaceAll(member, `\`, "/"))
}

// items leaves out the shadow files that macOS adds to a zip.
func (a *archive) items() (items []Item) {
	for _, member := range a.members {
		if !strings.HasPrefix(member.Name, "__MACOSX/") {
			items = append(items, Item{a.pathOf(member.Name), int64(member.UncompressedSize64)})
		}
	}
	return items
}

// Get returns the path of the file that name stands for, or of a folder with the files of the folder
// or pattern that it stands for. The zips are searched only if none of the record's own files matches.
func (r *Record) Get(ctx context.Context, name string) (string, error) {
	var paths []string
	for _, file := range r.Files {
		paths = append(paths, file.Name)
	}
	found, err := match(name, paths)
	if err != nil {
		return "", err
	}
	if len(found.paths) > 0 {
		return r.getFiles(ctx, name, found)
	}

	zips := slices.DeleteFunc(slices.Clone(r.Files), func(f File) bool { return !f.isZip() })
	if i := slices.IndexFunc(zips, func(f File) bool { return strings.HasPrefix(name, f.Name+"/") }); i >= 0 {
		zips = zips[i : i+1]
	}
	var archives []*archive
	var members []string
	for _, file := range zips {
		a, err := r.archive(ctx, file)
		if err != nil {
			return "", err
		}
		defer a.content.Close()
		archives = append(archives, a)
		for _, item := range a.items() {
			members = append(members, item.Path)
		}
	}
	if found, err = match(name, members); err != nil {
		return "", err
	}
	if len(found.paths) == 0 {
		return "", fmt.Errorf("record %d has nothing named %q%s", r.ID, name, spell.Suggest(path.Base(name), partsOf(append(paths, members...))))
	}
	return r.getMembers(ctx, name, found, archives)
}

// partsOf lists the names of files and folders, each once.
func partsOf(paths []string) (parts []string) {
	for _, p := range paths {
		parts = append(parts, strings.Split(p, "/")...)
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}

func (s selection) set() map[string]bool {
	has := map[string]bool{}
	for _, p := range s.paths {
		has[p] = true
	}
	return has
}

func (r *Record) getFiles(ctx context.Context, name string, found selection) (string, error) {
	has := found.set()
	files := slices.DeleteFunc(slices.Clone(r.Files), func(f File) bool { return !has[f.Name] })
	switch {
	case found.single && r.Folder != "":
		return r.localPath(files[0])
	case found.single:
		return files[0].Download(ctx)
	}
	return r.gather(ctx, name, found, files, func(dir string) error { return r.copyFiles(ctx, files, found.parent, dir) })
}

// copyFiles puts files in dir, under their names without the parent.
func (r *Record) copyFiles(ctx context.Context, files []File, parent, dir string) (err error) {
	paths := make([]string, len(files))
	if r.Folder == "" {
		if paths, err = downloadAll(ctx, spell.Count(len(files), "file"), files); err != nil {
			return err
		}
	}
	for i, file := range files {
		if r.Folder != "" {
			if paths[i], err = r.localPath(file); err != nil {
				return err
			}
		}
		if err := copyInto(ctx, dir, strings.TrimPrefix(file.Name, parent), paths[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *Record) getMembers(ctx context.Context, name string, found selection, archives []*archive) (string, error) {
	var zips []File
	for _, a := range archives {
		zips = append(zips, a.file)
	}
	has := found.set()
	dir, err := r.gather(ctx, name, found, zips, func(dir string) error {
		for _, a := range archives {
			err := a.extract(ctx, dir, func(member string) string {
				if p := a.pathOf(member); has[p] {
					return strings.TrimPrefix(p, found.parent)
				}
				return ""
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || !found.single {
		return dir, err
	}
	return filepath.Join(dir, path.Base(found.paths[0])), nil
}

// gather returns the folder in the cache that holds a selection from some files.
func (r *Record) gather(ctx context.Context, name string, found selection, sources []File, fill func(dir string) error) (string, error) {
	key := sha256.New()
	fmt.Fprintf(key, "%q %q", found.parent, found.paths)
	for _, file := range sources {
		fmt.Fprintf(key, "%q", file.Checksum)
		if r.Folder == "" {
			continue
		}
		// Nothing stops the user from changing a file of theirs.
		info, err := os.Stat(filepath.Join(r.Folder, file.Name))
		if err != nil {
			return "", err
		}
		fmt.Fprintf(key, "%q %d %d", r.Folder, info.Size(), info.ModTime().UnixNano())
	}
	label := cache.Label{Kind: "download", Title: fmt.Sprintf("%s of record %d", name, r.ID), Name: fmt.Sprintf("selections/%x", key.Sum(nil)[:16])}
	return cached(ctx, label, cache.Afresh(fill))
}
