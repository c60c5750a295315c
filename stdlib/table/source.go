package table

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"unsafe"

	textencoding "golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

const (
	chunkSize     = 256 << 10 // bytes that one core works on at a time, which fit its cache
	maxRecordSize = 16 << 20
	byteOrderMark = "\ufeff"
)

// A source is delimited text in UTF-8. A large file stays on disk and is read a chunk at a time.
type source struct {
	name       string
	text       string // all of it, unless it is on disk
	onDisk     bool
	start, end int
}

func sourceOf(name, text string) source { return source{name: name, text: text, end: len(text)} }

func openSource(path, encodingName string) (source, error) {
	encoding, err := htmlindex.Get(encodingName)
	if err != nil {
		return source{}, fmt.Errorf("no encoding is named %q", encodingName)
	}
	if encoding == unicode.UTF8 {
		// Its decoder gives U+FFFD for every stray byte, which would make one observer of Müller and Möller.
		encoding = textencoding.Nop
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return source{}, err
	case !info.Mode().IsRegular():
		return source{}, fmt.Errorf("%s is not a file; table.ReadAll reads a folder", path)
	case info.Size() > MaxFileSize:
		return source{}, fmt.Errorf("%s has %d bytes, and the limit is %d", path, info.Size(), int64(MaxFileSize))
	case info.Size() > chunkSize && encoding == textencoding.Nop:
		large := source{name: path, onDisk: true, end: int(info.Size())}
		mark, err := large.read(0, len(byteOrderMark), new([]byte))
		if mark == byteOrderMark {
			large.start = len(mark)
		}
		if err != nil || mark[:2] != "\xff\xfe" && mark[:2] != "\xfe\xff" {
			return large, err
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return source{}, err
	}
	defer file.Close()
	var decoded strings.Builder
	decoded.Grow(int(info.Size()))
	_, err = io.Copy(&decoded, transform.NewReader(file, unicode.BOMOverride(encoding.NewDecoder())))
	return sourceOf(path, decoded.String()), err
}

// read returns part of the text, which lasts until the buffer is used again.
func (s source) read(from, to int, buffer *[]byte) (string, error) {
	if !s.onDisk {
		return s.text[from:to], nil
	}
	// A folder may have more files than a process may hold open.
	file, err := os.Open(s.name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	*buffer = slices.Grow((*buffer)[:0], to-from)[:to-from]
	if _, err := file.ReadAt(*buffer, int64(from)); err != nil {
		return "", fmt.Errorf("reading %s: %w", s.name, err)
	}
	return unsafe.String(unsafe.SliceData(*buffer), len(*buffer)), nil
}

// A workspace is what one core needs to work on a chunk.
type workspace struct {
	buffer    []byte
	landmarks landmarks
	cells     []span
	words     []string
	codes     []int32
	short     shortWords
	local     dictionary
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// A chunk is some whole lines of a source.
type chunk struct {
	from, to int
	line     int // the number of the first, from 1
	lines    int // no fewer than the records that end here
	slot     int // the row at which its cells are put, before gaps are closed
	outcome
}

// cut divides the source into chunks.
func (s source) cut() ([]chunk, error) {
	type block struct{ lastLineEnd, lines, linesBeforeZero int }
	blocks := make([]block, (s.end-s.start+chunkSize-1)/chunkSize)
	err := parallel.For(context.Background(), len(blocks), func(i int) error {
		w := workspaces.Get().(*workspace)
		defer workspaces.Put(w)
		from := s.start + i*chunkSize
		text, err := s.read(from, min(from+chunkSize+1, s.end), &w.buffer)
		if len(text) > chunkSize {
			// A CRLF across two blocks belongs to the second.
			text = strings.TrimSuffix(text, "\r\n")
			text = text[:min(len(text), chunkSize)]
		}
		blocks[i] = block{from + strings.LastIndexAny(text, "\r\n") + 1, countLineEnds(text), absent}
		if before, _, found := strings.Cut(text, "\x00"); found {
			blocks[i].linesBeforeZero = countLineEnds(before)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var chunks []chunk
	from, line := s.start, 1
	for i, b := range blocks {
		if b.linesBeforeZero != absent {
			return nil, fmt.Errorf(`line %d has a zero byte, so this is not plain text; save it as CSV, or give table.Encoding("utf-16le")`, line+b.linesBeforeZero)
		}
		if i == len(blocks)-1 && b.lastLineEnd < s.end {
			b.lastLineEnd, b.lines = s.end, b.lines+1
		}
		if b.lastLineEnd-from > maxRecordSize {
			return nil, fmt.Errorf("line %d is longer than the limit of %d bytes", line, maxRecordSize)
		}
		if b.lines > 0 {
			chunks = append(chunks, chunk{from: from, to: b.lastLineEnd, line: line, lines: b.lines})
			from, line = b.lastLineEnd, line+b.lines
		}
	}
	return chunks, nil
}

// countLineEnds counts LF, CRLF and bare CR.
func countLineEnds(text string) int {
	feeds, returns := strings.Count(text, "\n"), strings.Count(text, "\r")
	if feeds == 0 || returns == 0 {
		return feeds + returns
	}
	return feeds + returns - strings.Count(text, "\r\n")
}

// afterLine returns the offset of the second line, or the length of the text if there is none.
func afterLine(text string) int {
	end := strings.IndexAny(text, "\r\n")
	switch {
	case end < 0:
		return len(text)
	case strings.HasPrefix(text[end:], "\r\n"):
		return end + 2
	}
	return end + 1
}
