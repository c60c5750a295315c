package packed

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/zlib"
)

// A file may unpack to freeBytes and growth times its own size, but never to more than mostBytes.
const (
	freeBytes = 512 << 20
	growth    = 200
	mostBytes = 16 << 30
)

// A Budget is the memory that the contents of one file may take. Readers spend from it before they
// allocate, so a false or huge size is refused at once.
type Budget struct {
	limit int64
	spent atomic.Int64
}

// NewBudget returns the budget of a file of the given size.
func NewBudget(fileSize int64) *Budget {
	return &Budget{limit: min(mostBytes, freeBytes+growth*min(fileSize, mostBytes))}
}

// Spend takes room for an array of the given shape, and returns the number of its items.
func (b *Budget) Spend(itemSize int, shape ...int) (count int, err error) {
	count, ok := Count(shape, int(b.limit)/max(itemSize, 1))
	if !ok || b.spent.Add(int64(count*itemSize)) > b.limit {
		return 0, fmt.Errorf("the contents would take more than %d MiB, the limit for a file of this size", b.limit>>20)
	}
	return count, nil
}

// Open opens a regular file, and returns its size.
func Open(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, errors.Unwrap(err)
	}
	if !info.Mode().IsRegular() {
		return nil, 0, errors.New("this is not a file")
	}
	file, err := os.Open(path)
	return file, info.Size(), errors.Unwrap(err)
}

// An inflater has large tables, which a folder of small files should not make anew for each.
var inflaters sync.Pool

// Inflate unpacks a zlib stream into room, and returns the part that it filled. If the stream ends
// there its checksum is checked; otherwise more is true.
func Inflate(room, stream []byte) (filled []byte, more bool, err error) {
	return InflateGrowing(room, stream, nil)
}

// InflateGrowing is [Inflate] for a stream that starts with its own length. Once head is full,
// grow returns the room for it all, with head at its start.
func InflateGrowing(head, stream []byte, grow func(head []byte) ([]byte, error)) (filled []byte, more bool, err error) {
	room := head
	reader, ok := inflaters.Get().(io.Reader)
	if ok {
		err = reader.(zlib.Resetter).Reset(bytes.NewReader(stream), nil)
	} else {
		reader, err = zlib.NewReader(bytes.NewReader(stream))
	}
	length := 0
	for err == nil && length < len(room) {
		var n int
		n, err = reader.Read(room[length:])
		if length += n; length == len(room) && grow != nil {
			var refusal error
			if room, refusal = grow(room); refusal != nil {
				return nil, false, refusal
			}
			grow = nil
		}
	}
	if err == nil {
		_, err = io.ReadFull(reader, make([]byte, 1))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, false, fmt.Errorf("the compressed data are damaged: %w", err)
	}
	inflaters.Put(reader)
	return room[:length], err == nil, nil
}
