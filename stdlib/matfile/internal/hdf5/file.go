// Package hdf5 reads the part of HDF5 that MATLAB's version 7.3, hdf5storage and h5py write: groups,
// attributes and datasets of numbers, text and references. Names of structures are those of the HDF5
// File Format Specification, version 3.0.
//
// Inside the package a damaged file causes a panic with a failure, which each exported function
// turns into an error. Every read is charged to a budget, which also ends any loop in the file.
package hdf5

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

const (
	signature = "\x89HDF\r\n\x1a\n"
	// undefined is the address of what has not been written.
	undefined = -1
	// A file up to this size is read at once, which spares a system call for each structure in it.
	smallFile = 64 << 20
)

// ErrUnsupported is wrapped by the error for what is valid HDF5 but cannot be read here.
var ErrUnsupported = errors.New("a part of HDF5 that MATLAB does not use")

type failure struct{ error }

func damaged(what string) {
	panic(failure{fmt.Errorf("the file is cut short or damaged (HDF5 %s)", what)})
}

func unsupported(format string, args ...any) {
	panic(failure{fmt.Errorf("it has %s, %w", fmt.Sprintf(format, args...), ErrUnsupported)})
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.error
	default:
		panic(cause)
	}
}

// A File is an open HDF5 file, for one goroutine.
type File struct {
	Root int // the address of the root group

	reader                 io.ReaderAt
	whole                  []byte // of a small file
	size, base             int
	offsetSize, lengthSize int
	budget                 *packed.Budget
	collections            map[int]map[int][]byte // of the global heap, by address
}

// Open reads the superblock, which lies at 0, 512, 1024, 2048 or a later power of two.
func Open(reader io.ReaderAt, size int64, budget *packed.Budget) (f *File, err error) {
	defer catch(&err)
	f = &File{reader: reader, size: int(size), budget: budget, collections: map[int]map[int][]byte{}}
	if size <= smallFile {
		f.whole = f.read(0, f.size)
	}
	for string(f.read(0, len(signature))) != signature {
		f.base = max(512, 2*f.base)
	}
	c := f.upTo(len(signature), 128)
	version := c.number(1)
	if version > 3 {
		unsupported("a superblock of version %d", version)
	} else if version < 2 {
		c.skip(4)
	}
	f.offsetSize, f.lengthSize = c.number(1), c.number(1)
	if min(f.offsetSize, f.lengthSize) < 2 || max(f.offsetSize, f.lengthSize) > 8 {
		damaged("superblock")
	}
	if version < 2 {
		c.skip(9 + 4*version + 5*f.offsetSize)
	} else {
		c.skip(1 + 3*f.offsetSize)
	}
	f.Root = c.address()
	return f, nil
}

// spend charges for an array, and returns the number of its items.
func (f *File) spend(itemSize int, shape ...int) int {
	count, err := f.budget.Spend(itemSize, shape...)
	check(err)
	return count
}

// read returns bytes of the file, which must not be written to. Any goroutine may call it.
func (f *File) read(address, length int) []byte {
	if address < 0 || length < 0 || address > f.size || length > f.size-f.base-address {
		damaged("address")
	}
	f.spend(1, length+64)
	if f.whole != nil {
		return f.whole[f.base+address:][:length:length]
	}
	content := make([]byte, length)
	if n, err := f.reader.ReadAt(content, int64(f.base+address)); n < length {
		check(err)
	}
	return content
}

// upTo starts on a structure whose length is known only to be at most that given.
func (f *File) upTo(address, length int) *cursor {
	return f.over(f.read(address, min(length, f.size-f.base-address)))
}

// structure is upTo for one that starts with a signature.
func (f *File) structure(name string, address, length int) *cursor {
	c := f.upTo(address, length)
	if string(c.bytes(len(name))) != name {
		damaged(name)
	}
	return c
}

func (f *File) over(content []byte) *cursor { return &cursor{f, content} }

// A cursor reads the fields of a structure in turn.
type cursor struct {
	file *File
	rest []byte
}

func (c *cursor) bytes(length int) []byte {
	if length < 0 || length > len(c.rest) {
		damaged("structure")
	}
	taken := c.rest[:length]
	c.rest = c.rest[length:]
	return taken
}

func (c *cursor) skip(length int) *cursor {
	c.bytes(length)
	return c
}

// number reads a little-endian number. One of eight bytes may come out negative.
func (c *cursor) number(size int) int {
	value := 0
	for i, b := range c.bytes(size) {
		value |= int(b) << (8 * i)
	}
	return value
}

// orUndefined reads a number in which all ones mean none.
func (c *cursor) orUndefined(size int) int {
	if value := c.number(size); value != 1<<(8*size)-1 {
		return value
	}
	return undefined
}

func (c *cursor) address() int { return c.orUndefined(c.file.offsetSize) }

func (c *cursor) length() int { return c.number(c.file.lengthSize) }

// name reads text that ends in a zero byte, and is padded to a multiple of alignment.
func (c *cursor) name(alignment int) string {
	length := bytes.IndexByte(c.rest, 0)
	if length < 0 {
		damaged("name")
	}
	return string(c.bytes(roundUp(length+1, alignment))[:length])
}

func roundUp(length, multiple int) int { return (length + multiple - 1) / multiple * multiple }
