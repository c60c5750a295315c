package download

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/cache"
)

// smallArchive is the size up to which a zip is downloaded whole. It is a variable for tests.
var smallArchive int64 = 32 << 20

const (
	// tailBytes covers the longest comment, and so the record that says where the directory begins.
	tailBytes = 1 << 17
	// maxDirectoryBytes holds the entries of maxMembers members with long names.
	maxDirectoryBytes = 512 << 20
	// maxParts keeps well within Zenodo's 60 requests a minute, at two requests a part.
	maxParts = 16
)

// A remoteZip reads a zip from the parts of it that have been downloaded.
type remoteZip struct {
	ctx   context.Context
	file  File
	parts []part
	// onMiss, once the directory has been read, answers for bytes that no part holds.
	onMiss func(offset int64) error
}

type part struct {
	span
	entry   cache.Entry
	content *os.File
}

func (z *remoteZip) ReadAt(into []byte, offset int64) (int, error) {
	if offset < 0 || offset >= z.file.Size {
		return 0, io.EOF
	}
	end := min(offset+int64(len(into)), z.file.Size)
	for _, p := range z.parts {
		if p.start <= offset && end <= p.end {
			return p.content.ReadAt(into, offset-p.start)
		}
	}
	if z.onMiss != nil {
		return 0, z.onMiss(offset)
	}
	// The directory is the end of a zip.
	rest := span{max(0, min(offset, z.file.Size-tailBytes)), z.file.Size}
	if rest.length() > maxDirectoryBytes {
		return 0, errNoRanges
	}
	if _, err := z.fetch("the list of files in ", rest); err != nil {
		return 0, err
	}
	return z.ReadAt(into, offset)
}

// fetchMembers gives errNoRanges if the whole file, which has a stronger checksum, is hardly more.
func (z *remoteZip) fetchMembers(members []*zip.File) ([]part, error) {
	directory := z.parts
	z.parts = nil
	var spans []span
	for _, member := range members {
		// archive/zip keeps the place of a member's header to itself, but asking where the data
		// begin makes it read there.
		z.onMiss = func(header int64) error {
			const fixedHeader, descriptor = 30, 24
			most := fixedHeader + int64(len(member.Name)) + math.MaxUint16 + int64(min(member.CompressedSize64, uint64(z.file.Size))) + descriptor
			spans = append(spans, span{header, min(header+most, z.file.Size)})
			return io.ErrUnexpectedEOF
		}
		_, _ = member.DataOffset()
	}
	z.parts, z.onMiss = directory, func(int64) error { return zip.ErrFormat }
	spans = joinSpans(spans, maxParts)
	if lengthOf(spans) > z.file.Size/2 {
		return nil, errNoRanges
	}
	return z.fetch("part of ", spans...)
}

// joinSpans covers the spans with no more than so many, by closing the smallest gaps.
func joinSpans(spans []span, most int) (joined []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for gap := int64(tailBytes); joined == nil && len(spans) > 0 || len(joined) > most; gap *= 2 {
		joined = []span{spans[0]}
		for _, next := range spans[1:] {
			if last := &joined[len(joined)-1]; next.start-last.end <= gap {
				last.end = max(last.end, next.end)
			} else {
				joined = append(joined, next)
			}
		}
	}
	return joined
}

func lengthOf(spans []span) (length int64) {
	for _, s := range spans {
		length += s.length()
	}
	return length
}

func (z *remoteZip) fetch(what string, spans ...span) ([]part, error) {
	digest, err := z.file.digest()
	if err != nil {
		return nil, err
	}
	progress := newTally("Downloading "+what+filepath.Base(z.file.Name), lengthOf(spans))
	defer progress.finish()
	for _, s := range spans {
		entry, err := cache.At(cache.Label{Kind: "download", Title: what + z.file.Name, Name: fmt.Sprintf("parts/%s-%d-%d", digest, s.start, s.end)})
		if err != nil {
			return nil, err
		}
		if err := entry.Produce(z.ctx, func(staging string) error { return z.download(staging, s, progress) }); err != nil {
			return nil, err
		}
		content, err := os.Open(entry.Path)
		if err != nil {
			return nil, err
		}
		z.parts = append(z.parts, part{s, entry, content})
		progress.pass(s.length())
	}
	return z.parts[len(z.parts)-len(spans):], nil
}

func (z *remoteZip) download(staging string, wanted span, progress *tally) error {
	t, err := openTransfer(staging, z.file, wanted, progress)
	if err != nil {
		return err
	}
	defer t.file.Close()
	if err := t.complete(z.ctx); err != nil {
		return err
	}
	if t.received != wanted.length() {
		return errors.Join(errors.New("the server sent a part of the wrong size; try again"), t.restart())
	}
	return t.file.Sync()
}

func (z *remoteZip) discard(parts []part) {
	for _, p := range parts {
		_ = p.entry.Discard(z.ctx) // pruning the cache removes what is left
	}
}

func (z *remoteZip) Close() (err error) {
	for _, p := range z.parts {
		err = errors.Join(err, p.content.Close())
	}
	return err
}
