package download

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"path/filepath"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/cache"
)

// A File is a file on the web whose size and checksum are known.
type File struct {
	Name     string // may contain slashes
	Size     int64  // in bytes
	Checksum string // "md5:" or "sha256:", and the digest in hexadecimal
	URL      string
}

// Download returns the path of the file in the cache, fetching it first if it is not there.
// A download that was cut or interrupted goes on where it stopped, if the server allows that.
// The file appears only once its size and checksum are right.
func (f File) Download(ctx context.Context) (path string, err error) {
	return f.cached(ctx, func(staging string) error { return f.downloadAlone(ctx, staging) })
}

// downloadAll is Download for many files, under one progress bar.
func downloadAll(ctx context.Context, title string, files []File) ([]string, error) {
	var total int64
	for _, f := range files {
		total += f.Size
	}
	progress := newTally("Downloading "+title, total)
	defer progress.finish()
	paths := make([]string, len(files))
	for i, f := range files {
		var err error
		if paths[i], err = f.cached(ctx, func(staging string) error { return f.download(ctx, staging, progress) }); err != nil {
			return nil, err
		}
		progress.pass(f.Size)
	}
	return paths, nil
}

func (f File) cached(ctx context.Context, build cache.Build) (string, error) {
	entry, err := f.entry()
	if err != nil {
		return "", err
	}
	if err := entry.Use(ctx, build); err != nil {
		return "", fmt.Errorf("downloading %s: %w", f.Name, err)
	}
	return entry.Path, nil
}

func (f File) entry() (cache.Entry, error) {
	digest, err := f.digest()
	if err != nil {
		return cache.Entry{}, err
	}
	name, err := localName(f.Name)
	if err != nil {
		return cache.Entry{}, err
	}
	return cache.At(cache.Label{Kind: "download", Title: f.Name, Name: "downloads/" + digest + "/" + filepath.Base(name)})
}

func (f File) isZip() bool { return strings.EqualFold(filepath.Ext(f.Name), ".zip") }

// hasher returns nil for a kind of checksum that is not known.
func (f File) hasher() hash.Hash {
	switch kind, _, _ := strings.Cut(f.Checksum, ":"); kind {
	case "md5":
		return md5.New()
	case "sha256":
		return sha256.New()
	}
	return nil
}

func (f File) digest() (string, error) {
	_, digits, _ := strings.Cut(f.Checksum, ":")
	sum, err := hex.DecodeString(digits)
	if hasher := f.hasher(); hasher == nil || err != nil || len(sum) != hasher.Size() {
		return "", fmt.Errorf("%s has the checksum %q, which is not an MD5 or SHA-256 that could be checked", f.Name, f.Checksum)
	}
	return hex.EncodeToString(sum), nil
}

// downloadAlone has a progress bar of its own.
func (f File) downloadAlone(ctx context.Context, staging string) error {
	progress := newTally("Downloading "+filepath.Base(f.Name), f.Size)
	defer progress.finish()
	return f.download(ctx, staging, progress)
}

func (f File) download(ctx context.Context, staging string, progress *tally) error {
	if _, err := f.digest(); err != nil {
		return err
	}
	t, err := openTransfer(staging, f, span{0, f.Size}, progress)
	if err != nil {
		return err
	}
	defer t.file.Close()
	for {
		inherited := t.received > 0
		if err := t.complete(ctx); err != nil {
			return err
		}
		damage, err := f.verify(ctx, t.file, t.received)
		if err != nil {
			return err
		}
		if damage == "" {
			return t.file.Sync()
		}
		if err := t.restart(); err != nil {
			return err
		}
		// Bytes left by an earlier process may be the bad ones, so they earn one fresh try.
		if !inherited {
			return fmt.Errorf("%s; the download was discarded, so try again", damage)
		}
	}
}

// verify says what is wrong with a copy of the file, if anything.
func (f File) verify(ctx context.Context, copied io.ReaderAt, size int64) (damage string, err error) {
	digest, err := f.digest()
	if err != nil {
		return "", err
	}
	if size != f.Size {
		return fmt.Sprintf("its size is not the expected %d bytes", f.Size), nil
	}
	hasher := f.hasher()
	if _, err := io.Copy(hasher, interruptible(ctx, io.NewSectionReader(copied, 0, size))); err != nil {
		return "", err
	}
	if sum := hex.EncodeToString(hasher.Sum(nil)); sum != digest {
		kind, _, _ := strings.Cut(f.Checksum, ":")
		return fmt.Sprintf("its %s checksum is %s, not the expected %s", strings.ToUpper(kind), sum, digest), nil
	}
	return "", nil
}
