package imageset

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/table"
)

const (
	exportTable    = "factors.csv"
	exportNoteFile = ".sheen-export.json"
	passesFolder   = "passes"
)

// An exportNote has what PNG and CSV files cannot hold. Each part counts only while the files that
// it goes with are as they were written, so a user's edits always show.
type exportNote struct {
	Pixels string // the set's PixelDigest
	Images string // that of the PNG files
	Passes bool   // whether the exact pixels are in passesFolder
	Table  string // the digest of exportTable
	// Columns and Values are the factors. A CSV file cannot tell the text "1" or "NA" from a number.
	Columns []column
	Values  []byte
}

var errExported = errors.New("it has been exported already")

// Export writes a new folder for other programs: a PNG file for each image, numbered from 0, and
// factors.csv, whose "file" column names them. If there are passes, or values that 8 bits cannot
// hold, the subfolder "passes" has them all exactly, as NumPy arrays. [Open] gives back the same
// pixels and factors.
//
// The folder appears whole or not at all. It must be new or empty, unless it already holds just
// this export, so that a notebook can be run again. For the same reason it cannot lie inside the
// folder that the set was opened from.
func (s *Set) Export(ctx context.Context, dir string) error {
	err := s.publish(ctx, dir, func(target, staging string) error {
		if s.cameFromAbove(target) {
			return errors.New("it is inside the folder that the images came from, which would then hold each of them twice; choose one outside")
		}
		f := &folder{dir: staging, names: make([]string, s.count), hashes: make([][sha256.Size]byte, s.count)}
		for i := range f.names {
			f.names[i] = fmt.Sprintf("%0*d.png", max(len(strconv.Itoa(s.count-1)), 5), i)
		}
		note, err := s.exportFactors(f)
		if err != nil {
			return err
		}
		if err := note.checkVacant(ctx, target); err != nil {
			return err
		}
		if err := s.exportPixels(ctx, f, &note); err != nil {
			return err
		}
		return note.checkVacant(ctx, target) // exporting may have taken minutes
	})
	if err != nil && !errors.Is(err, errExported) {
		return fmt.Errorf("cannot export the image set to %s: %w", dir, err)
	}
	return nil
}

// cameFromAbove reports whether opening the set's folder again would take in the images of dir.
func (s *Set) cameFromAbove(dir string) bool {
	for ; s.source != nil && dir != filepath.Dir(dir) && !isHidden(filepath.Base(dir)); dir = filepath.Dir(dir) {
		if parent, err := os.Stat(filepath.Dir(dir)); err == nil && os.SameFile(parent, s.source) {
			return true
		}
	}
	return false
}

func (s *Set) exportFactors(f *folder) (note exportNote, err error) {
	factors := s.Factors
	if factors.Has(fileColumn) {
		factors = factors.Rename(fileColumn, unusedName(factors, "source"))
	}
	factors = table.New(table.Texts(fileColumn, f.names...)).Put(factors.Columns()...)
	path := filepath.Join(f.dir, exportTable)
	if err := factors.Write(path); err != nil {
		return note, err
	}
	var values []float64
	note.Columns, values = encodeFactors(factors.Drop(fileColumn))
	note.Pixels, note.Values = s.PixelDigest(), recast[byte](values)
	note.Passes = len(s.layers) > 1 || s.layers[0].Type != bytesType || s.Space() != img.SRGB
	note.Table, err = tableDigest(f)
	return note, err
}

// tableDigest covers the files' names too, since the table's rows stand for them.
func tableDigest(f *folder) (string, error) {
	hash, err := hashFile(filepath.Join(f.dir, exportTable))
	return digestOf(hash, f.names), err
}

func (s *Set) exportPixels(ctx context.Context, f *folder, note *exportNote) error {
	err := each(ctx, "Exporting", s.count, func(i int) error {
		m, err := s.At(i)
		if err != nil {
			return err
		}
		var encoded bytes.Buffer
		if err := m.WritePNG(&encoded); err != nil {
			return err
		}
		f.hashes[i] = sha256.Sum256(encoded.Bytes())
		return os.WriteFile(f.path(i), encoded.Bytes(), 0o666)
	})
	if err != nil {
		return err
	}
	if passes := filepath.Join(f.dir, passesFolder); note.Passes {
		if err := os.Mkdir(passes, 0o777); err != nil {
			return err
		}
		if err := s.store(ctx, passes); err != nil {
			return err
		}
	}
	note.Images = f.digest()
	return writeJSON(filepath.Join(f.dir, exportNoteFile), note)
}

// checkVacant returns errExported if dir holds, unchanged, the export that the note describes.
func (n exportNote) checkVacant(ctx context.Context, dir string) error {
	entries, err := contents(dir)
	if err != nil || len(entries) == 0 {
		return err
	}
	earlier, _ := readExportNote(dir) // an unreadable note matches nothing
	if earlier.Pixels == n.Pixels && earlier.Table == n.Table && (!n.Passes || isStored(filepath.Join(dir, passesFolder))) {
		if f, err := scanFolder(ctx, dir); err == nil && f.digest() == earlier.Images && earlier.factorsOf(f) != nil {
			return errExported
		}
	}
	return errors.Join(ctx.Err(), errors.New("the folder holds other files, and an export replaces none; choose a new folder, or remove this one"))
}

// readExportNote returns an empty note for a folder that is no export.
func readExportNote(dir string) (note exportNote, err error) {
	path := filepath.Join(dir, exportNoteFile)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return note, nil
	}
	if err == nil {
		err = json.Unmarshal(content, &note)
	}
	if err != nil {
		return exportNote{}, fmt.Errorf("%s is damaged (%w); without it the PNG and CSV files are read alone", path, err)
	}
	return note, nil
}

// factorsOf returns the exported factors, or nil if the table or the names have changed.
func (n exportNote) factorsOf(f *folder) (factors *table.Table) {
	if n.Table == "" || len(n.Values) != 8*len(n.Columns)*len(f.names) {
		return nil
	}
	if digest, err := tableDigest(f); err != nil || digest != n.Table {
		return nil
	}
	if factors, err := decodeFactors(n.Columns, recast[float64](n.Values)); err == nil {
		return f.factors().Put(factors.Columns()...)
	}
	return nil
}

func (n exportNote) openPasses(ctx context.Context, dir string, size *image.Point) (*Set, error) {
	set, err := openStored(filepath.Join(dir, passesFolder))
	switch {
	case err != nil:
		return nil, err
	case set.PixelDigest() != n.Pixels:
		return nil, fmt.Errorf("its folder %q holds another set", passesFolder)
	case size != nil:
		return set.Resize(ctx, size.X, size.Y)
	}
	return set, nil
}
