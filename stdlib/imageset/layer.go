package imageset

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sheen-lab/sheen/stdlib/img"
)

// A layer is one pass of all the images of a set.
type layer struct {
	layout
	file      *mapping
	checksums []uint64
}

func (l layer) image(row int) (*img.Image, error) {
	shape := l.shape()
	m := img.New(shape.Width, shape.Height, shape.Channels, l.space())
	if err := l.copyFloats(m.Pix, row); err != nil {
		return nil, err
	}
	return m, nil
}

func (l layer) copyFloats(values []float32, row int) error {
	return l.scan(values, row, func(int, []float32) {})
}

func (l layer) scan(buffer []float32, row int, use func(offset int, values []float32)) error {
	return l.read(row, func(stored []byte) {
		for offset, length := 0, l.shape().Len(); offset < length; offset += len(buffer) {
			values := buffer[:min(len(buffer), length-offset)]
			if l.Type == bytesType {
				img.FromBytes(values, stored[offset:])
			} else {
				copy(values, recast[float32](stored)[offset:])
			}
			use(offset, values)
		}
	})
}

func (l layer) copyBytes(bytes []byte, row int) error {
	return l.read(row, func(stored []byte) {
		if l.Type == bytesType {
			copy(bytes, stored)
		} else {
			img.ToBytes(bytes, recast[float32](stored))
		}
	})
}

// read lends the bytes of an image to use, and returns an error if they are not as they were written.
// An image is checked the first time, and after that only if its file has changed.
func (l layer) read(row int, use func(stored []byte)) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if _, isFault := cause.(interface{ Addr() uintptr }); isFault {
			err = damaged(l.file.path, fmt.Sprintf("it has been cut short, or its disk has failed, at image %d", row))
		} else if cause != nil {
			panic(cause)
		}
	}()
	stored := l.file.data[l.offset(row):l.offset(row+1)]
	use(stored)
	word, bit := &l.file.checked[row/32], uint32(1)<<(row%32)
	if word.Load()&bit == 0 || l.file.changed() {
		if checksum(stored) == l.checksums[row] {
			word.Or(bit)
		} else {
			err = damaged(l.file.path, fmt.Sprintf("image %d does not match its checksum", row))
		}
	}
	l.file.release(len(stored))
	return err
}

var errDamaged = errors.New("damaged")

func damaged(path, cause string) error {
	return fmt.Errorf("%s is %w: %s (if it is in the cache, remove its folder and the set will be made again)", path, errDamaged, cause)
}

// checksum joins two CRCs that processors compute at the speed of memory. Their polynomials share
// no factor, so together they are as good as one of 64 bits.
func checksum(bytes []byte) uint64 {
	return uint64(crc32.Checksum(bytes, crc32.MakeTable(crc32.Castagnoli)))<<32 | uint64(crc32.ChecksumIEEE(bytes))
}

// recast views numbers as another type. Sheen runs only on little-endian machines.
func recast[To, From byte | float32 | float64 | uint64](values []From) []To {
	size := len(values) * int(unsafe.Sizeof(From(0)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), size/int(unsafe.Sizeof(To(0))))
}

// A mapping is a file in memory. It is unmapped once it is unreachable, so whoever reads data
// must call release afterwards, which also keeps it alive until then.
type mapping struct {
	path    string
	data    []byte
	touched atomic.Int64
	checked []atomic.Uint32 // a bit for each image that has matched its checksum

	descriptor int // or −1 for a file with no name, which nothing can change
	opened     unix.Stat_t
}

// mapFile maps the count images of a file, which the caller may then close.
func mapFile(file *os.File, l layout, count int) (*mapping, error) {
	m := &mapping{path: file.Name(), checked: make([]atomic.Uint32, count/32+1), descriptor: -1}
	err := unix.Fstat(int(file.Fd()), &m.opened)
	if err == nil {
		m.data, err = unix.Mmap(int(file.Fd()), 0, int(l.offset(count)), unix.PROT_READ, unix.MAP_SHARED)
	}
	if err == nil {
		runtime.AddCleanup(m, func(data []byte) { _ = unix.Munmap(data) }, m.data)
	}
	if err == nil && m.opened.Nlink > 0 {
		if m.descriptor, err = unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0); err == nil {
			runtime.AddCleanup(m, func(descriptor int) { _ = unix.Close(descriptor) }, m.descriptor)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot map %s into memory: %w", file.Name(), err)
	}
	return m, nil
}

// changed reports whether the file may have been written to since it was mapped.
func (m *mapping) changed() bool {
	var now unix.Stat_t
	return m.descriptor >= 0 && (unix.Fstat(m.descriptor, &now) != nil || now.Size != m.opened.Size || now.Mtim != m.opened.Mtim)
}

// release counts bytes as read, and now and then hands the pages back, so that reading a set does
// not grow the process. They stay in the system's file cache.
func (m *mapping) release(bytes int) {
	const (
		resident    = 32 << 20
		mappedAhead = 64 << 10 // around each page that is touched
	)
	if len(m.data) > resident && m.touched.Add(int64(bytes+mappedAhead)) > resident {
		m.touched.Store(0)
		_ = unix.Madvise(m.data, unix.MADV_DONTNEED) // only advice
	}
	runtime.KeepAlive(m)
}
