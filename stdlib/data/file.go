package data

import (
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/display"
)

// A File is one file of a [Record].
type File struct {
	Name     string // may contain slashes
	Size     int64  // in bytes
	Checksum string // "md5:" and 32 hexadecimal digits
	URL      string
}

// Download returns the path of the file in the cache, fetching it first if it is not there.
// A download that was cut or interrupted goes on where it stopped, if the server allows that.
// The file appears only once its size and checksum are right.
func (f File) Download(ctx context.Context) (path string, err error) {
	digest, err := f.digest()
	if err != nil {
		return "", err
	}
	name, err := localName(f.Name)
	if err != nil {
		return "", err
	}
	label := cache.Label{Kind: "download", Title: f.Name, Name: "downloads/" + digest + "/" + filepath.Base(name)}
	if path, err = cached(ctx, label, func(staging string) error { return f.download(ctx, staging) }); err != nil {
		return "", fmt.Errorf("downloading %s: %w", f.Name, err)
	}
	return path, nil
}

// Unzip returns a folder in the cache that holds the contents of the file, a zip archive. It
// refuses an archive with a name that leaves the folder, with over a million members, or that
// unpacks to over 50 GB. Symbolic links are left out.
func (f File) Unzip(ctx context.Context) (dir string, err error) {
	digest, err := f.digest()
	if err != nil {
		return "", err
	}
	if !f.isZip() {
		return "", fmt.Errorf("%s is not a .zip file; use Download", f.Name)
	}
	label := cache.Label{Kind: "unzipped", Title: f.Name, Name: "unzipped/" + digest}
	return cached(ctx, label, cache.Afresh(func(staging string) error { return f.placeIn(ctx, staging) }))
}

func (f File) isZip() bool { return strings.EqualFold(filepath.Ext(f.Name), ".zip") }

// placeIn puts the file in dir, or its contents if it is a zip archive.
func (f File) placeIn(ctx context.Context, dir string) error {
	path, err := f.Download(ctx)
	if err != nil {
		return err
	}
	if !f.isZip() {
		return copyInto(ctx, dir, f.Name, path)
	}
	if err := unzip(ctx, path, dir); err != nil {
		return fmt.Errorf("unpacking %s: %w", f.Name, err)
	}
	return nil
}

func (f File) digest() (string, error) {
	digits, isMD5 := strings.CutPrefix(f.Checksum, "md5:")
	sum, err := hex.DecodeString(digits)
	if !isMD5 || err != nil || len(sum) != md5.Size {
		return "", fmt.Errorf("%s has the checksum %q, which is not an MD5 that could be checked", f.Name, f.Checksum)
	}
	return hex.EncodeToString(sum), nil
}

func (f File) download(ctx context.Context, staging string) error {
	digest, err := f.digest()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(staging, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	t := transfer{source: f, file: file, progress: display.NewByteProgress("Downloading "+filepath.Base(f.Name), f.Size)}
	defer t.progress.Finish()
	if t.received, err = file.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	for {
		inherited := t.received > 0
		if err := t.complete(ctx); err != nil {
			return err
		}
		damage, err := t.verify(ctx, digest)
		if err != nil {
			return err
		}
		if damage == "" {
			return file.Sync()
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

// A transfer appends what is missing to a partly downloaded file.
type transfer struct {
	source   File
	file     *os.File
	received int64
	progress *display.Progress
}

// complete keeps trying for as long as each round of retries gets further than the last.
func (t *transfer) complete(ctx context.Context) error {
	t.progress.Set(t.received)
	for t.received < t.source.Size {
		before := t.received
		err := get(ctx, t.source.URL, t.ask, t.receive)
		if err == nil || t.received <= before || !unreachable(err) {
			return err
		}
	}
	return nil
}

func (t *transfer) ask(header http.Header) {
	header.Set("Accept-Encoding", "identity")
	header.Del("Range")
	if t.received > 0 {
		header.Set("Range", fmt.Sprintf("bytes=%d-", t.received))
	}
}

func (t *transfer) receive(response *http.Response) error {
	expected := fmt.Sprintf("bytes %d-%d/%d", t.received, t.source.Size-1, t.source.Size)
	if response.StatusCode != http.StatusPartialContent || response.Header.Get("Content-Range") != expected {
		if err := t.restart(); err != nil {
			return err
		}
		if response.StatusCode != http.StatusOK {
			return errors.New("the server did not send the part that was asked for")
		}
	}
	// One byte too many shows that the file is too long, without filling the disk.
	count, err := io.Copy(io.MultiWriter(t.file, t.progress), io.LimitReader(response.Body, t.source.Size-t.received+1))
	t.received += count
	return err
}

func (t *transfer) restart() error {
	t.received = 0
	t.progress.Set(0)
	return t.file.Truncate(0)
}

// verify says what is wrong with the file, if anything.
func (t *transfer) verify(ctx context.Context, digest string) (damage string, err error) {
	if t.received != t.source.Size {
		return fmt.Sprintf("its size is not the %d bytes that the record gives", t.source.Size), nil
	}
	hash := md5.New()
	if _, err := io.Copy(hash, interruptible(ctx, io.NewSectionReader(t.file, 0, t.received))); err != nil {
		return "", err
	}
	if sum := hex.EncodeToString(hash.Sum(nil)); sum != digest {
		return fmt.Sprintf("its MD5 checksum is %s, but the record gives %s", sum, digest), nil
	}
	return "", nil
}
