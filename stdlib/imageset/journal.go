package imageset

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// The journal of an unfinished set has a line for its plan and one for each scene drawn, each after
// its own checksum. Nothing is synced while drawing. After a power cut any part of any file may be
// missing, so a scene counts as done only if its pixels match its line.
const journalFile = "journal"

// A record is a scene's line. Its lists go item by item.
type record struct {
	Scene     int
	Checksums []uint64 // for each pass
	Numbers   []uint64 // for each factor, as bits, since JSON has no NaN
	Texts     [][]byte // for each factor
}

func (b *builder) note(value any) error {
	if b.journal == nil {
		return nil
	}
	line, err := json.Marshal(value)
	if err == nil {
		// The newline comes first to end a line that a crash cut short.
		_, err = fmt.Fprintf(b.journal, "\n%016x %s", checksum(line), line)
	}
	return err
}

// resume takes up what an earlier builder left in the folder, or else empties it.
func (b *builder) resume(ctx context.Context) (err error) {
	path := filepath.Join(b.dir, journalFile)
	if err := b.replay(ctx, path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if b.plan == nil {
		if err := errors.Join(os.RemoveAll(b.dir), os.Mkdir(b.dir, 0o777)); err != nil {
			return err
		}
	}
	b.journal, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	return err
}

func (b *builder) replay(ctx context.Context, path string) error {
	journal, err := os.Open(path)
	if err != nil {
		return err
	}
	defer journal.Close()
	lines := bufio.NewScanner(journal)
	lines.Buffer(nil, 1<<31)
	var buffer []byte
	for lines.Scan() && ctx.Err() == nil {
		sum, line, _ := bytes.Cut(bytes.TrimRight(lines.Bytes(), "\x00"), []byte(" "))
		if string(sum) != fmt.Sprintf("%016x", checksum(line)) {
			continue
		}
		if b.plan == nil {
			var p plan
			if json.Unmarshal(line, &p) != nil || !validLayouts(p.Passes) {
				return nil
			}
			if err := b.adopt(&p); err != nil {
				return err
			}
			continue
		}
		var r record
		if json.Unmarshal(line, &r) == nil && b.holds(r, &buffer) {
			b.accept(r)
		}
	}
	return errors.Join(lines.Err(), ctx.Err())
}

// holds reports whether the files have the pixels that a record describes.
func (b *builder) holds(r record, buffer *[]byte) bool {
	passes := b.plan.Passes
	if r.Scene >= b.recipe.Scenes || len(r.Checksums) != b.plan.Items*len(passes) {
		return false
	}
	for i, sum := range r.Checksums {
		l, row := passes[i%len(passes)], r.Scene*b.plan.Items+i/len(passes)
		size := int(l.offset(row+1) - l.offset(row))
		if len(*buffer) < size {
			*buffer = make([]byte, size)
		}
		stored := (*buffer)[:size]
		if _, err := b.files[i%len(passes)].ReadAt(stored, l.offset(row)); err != nil || checksum(stored) != sum {
			return false
		}
	}
	return true
}
