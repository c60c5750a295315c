package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"

	"github.com/sheen-lab/sheen/stdlib/display"
)

var errNoRanges = errors.New("the server does not send parts of files")

// A span is the bytes of a file from start up to, but not including, end.
type span struct{ start, end int64 }

func (s span) length() int64 { return s.end - s.start }

// A tally is one progress bar over several transfers. It appears with the first of them.
type tally struct {
	label          string
	total, earlier int64
	bar            *display.Progress
}

func newTally(label string, total int64) *tally { return &tally{label: label, total: total} }

// set says how far the present transfer has got.
func (t *tally) set(received int64) {
	if t.bar == nil {
		t.bar = display.NewByteProgress(t.label, t.total)
	}
	t.bar.Set(t.earlier + received)
}

// pass moves on to the next transfer, counting the last one whether or not it was needed.
func (t *tally) pass(size int64) {
	if t.earlier += size; t.bar != nil {
		t.bar.Set(t.earlier)
	}
}

func (t *tally) finish() {
	if t.bar != nil {
		t.bar.Finish()
	}
}

// A transfer appends what is missing to a partly downloaded span of a file.
type transfer struct {
	source   File
	span     span
	file     *os.File
	received int64
	progress *tally
}

func openTransfer(path string, source File, wanted span, progress *tally) (*transfer, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	received, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &transfer{source, wanted, file, received, progress}, nil
}

// complete keeps trying for as long as each round of retries gets further than the last.
func (t *transfer) complete(ctx context.Context) error {
	t.progress.set(t.received)
	for t.received < t.span.length() {
		before, refused := t.received, false
		err := get(ctx, t.source.URL, t.ask, func(response *http.Response) error {
			if t.honours(response) {
				return t.append(response.Body)
			}
			if taken, err := t.tryPage(ctx); taken {
				return err
			}
			if refused = t.span.length() < t.source.Size; refused {
				return nil
			}
			if err := t.restart(); err != nil {
				return err
			}
			if response.StatusCode != http.StatusOK {
				return errors.New("the server did not send the part that was asked for")
			}
			return t.append(response.Body)
		})
		if refused {
			return errNoRanges
		}
		if err == nil || t.received <= before || !unreachable(err) {
			return err
		}
	}
	return nil
}

// wantsPart reports whether anything but the whole file is missing.
func (t *transfer) wantsPart() bool { return t.span.length()-t.received < t.source.Size }

func (t *transfer) ask(header http.Header) {
	header.Set("Accept-Encoding", "identity")
	header.Del("Range")
	if t.wantsPart() {
		header.Set("Range", fmt.Sprintf("bytes=%d-%d", t.span.start+t.received, t.span.end-1))
	}
}

func (t *transfer) honours(response *http.Response) bool {
	expected := fmt.Sprintf("bytes %d-%d/%d", t.span.start+t.received, t.span.end-1, t.source.Size)
	return response.StatusCode == http.StatusPartialContent && response.Header.Get("Content-Range") == expected
}

// tryPage asks for the missing part at the address that the record's web page links to. Zenodo is
// reported to send parts from there, and not from its API (issue 2593 of zenodo/zenodo).
func (t *transfer) tryPage(ctx context.Context) (taken bool, err error) {
	page := regexp.MustCompile(`/api(/records/\d+/files/.+)/content$`).ReplaceAllString(t.source.URL, "$1")
	if page == t.source.URL || !t.wantsPart() {
		return false, nil
	}
	var copyErr error
	_ = get(ctx, page, t.ask, func(response *http.Response) error { // if this fails, the API's answer stands
		if taken = t.honours(response); taken {
			copyErr = t.append(response.Body)
		}
		return nil
	})
	return taken, copyErr
}

func (t *transfer) append(body io.Reader) error {
	// One byte too many shows that the file is too long, without filling the disk.
	_, err := io.Copy(t, io.LimitReader(body, t.span.length()-t.received+1))
	return err
}

func (t *transfer) Write(content []byte) (int, error) {
	count, err := t.file.Write(content)
	t.received += int64(count)
	t.progress.set(t.received)
	return count, err
}

func (t *transfer) restart() error {
	t.received = 0
	t.progress.set(0)
	return t.file.Truncate(0)
}
