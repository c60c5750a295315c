package download

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/cache"
)

// A record in a folder of data sets is a description beside a folder of its files.
const (
	descriptionName = "record.json"
	filesName       = "files"
)

func saveRecord(ctx context.Context, id recordID, dir string) error {
	record, err := remoteRecord(ctx, id)
	if err != nil {
		return err
	}
	if err := record.copyFiles(ctx, record.Files, "", filepath.Join(dir, filesName)); err != nil {
		return err
	}
	description, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, descriptionName), description, 0o666)
}

// IsLocal reports whether $SHEEN_DATA holds a data set or a record on Zenodo, which then needs no network.
func IsLocal(name string) (bool, error) {
	if id, err := parseReference(name); err == nil {
		record, err := localRecord(id)
		return record != nil, err
	}
	local, err := LocalDir()
	return local != "" && Set{Name: name}.In(local), err
}

// localRecord returns nil if $SHEEN_DATA holds the record neither by its id nor as a named data set.
func localRecord(id recordID) (*Record, error) {
	local, err := LocalDir()
	if local == "" {
		return nil, err
	}
	if path := filepath.Join(local, id.folder(), descriptionName); cache.Present(path) {
		record := &Record{Folder: filepath.Join(local, id.folder(), filesName)}
		description, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(description, record)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", path, err)
		}
		return record, nil
	}
	for _, set := range Sets() {
		if source, err := parseReference(set.URL); err == nil && source == id && set.In(local) {
			return set.asRecord(id, filepath.Join(local, set.Name))
		}
	}
	return nil, nil
}

// asRecord describes a data set's folder, in which the record's zips are already unpacked.
func (s Set) asRecord(id recordID, dir string) (*Record, error) {
	number, _ := strconv.Atoi(id.number) // a reference has only digits there
	record := &Record{ID: number, DOI: strings.TrimPrefix(s.URL, "https://doi.org/"), Title: s.Description, Licence: s.Licence, Folder: dir}
	return record, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := os.Stat(filepath.Join(dir, name))
		if err == nil {
			record.Files = append(record.Files, File{Name: name, Size: info.Size()})
		}
		return err
	})
}
