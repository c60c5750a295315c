// Package goobj reads the object files of Go's compiler. The format is described in Go's
// cmd/internal/goobj, which cannot be imported.
package goobj

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"syscall"
)

const (
	magic      = "\x00go120ld"
	headerEnd  = "\n!\n"            // of the text that comes before the magic
	offsetsAt  = len(magic) + 8 + 4 // past the fingerprint and the flags
	stringSize = 8
	symbolSize = 21
	relocSize  = 23
	auxSize    = 9
)

const (
	blockPackages    = 1
	blockFiles       = 2
	blockSymbols     = 3
	blockShortHashed = 4
	blockHashed      = 5
	blockNamed       = 6
	blockReferences  = 7
	blockRelocIndex  = 11
	blockAuxIndex    = 12
	blockDataIndex   = 13
	blockRelocs      = 14
	blockAux         = 15
	blockData        = 16
)

// What a reference has in place of a package's number, if the symbol is in the same file.
const (
	packageNamed = 1<<31 - 1 - iota
	packageShortHashed
	packageHashed
	_ // the runtime's functions, to which an object compiled with -linkshared refers by name
	packageSelf
)

// A File is the compiler's object in an archive. Nothing is decoded until it is asked for.
type File struct{ mapping, object []byte }

// Open maps an archive for reading.
func Open(path string) (*File, error) { return open(path, os.O_RDONLY, syscall.PROT_READ) }

// Edit maps an archive so that what is written to a symbol's data is written to the file.
func Edit(path string) (*File, error) {
	return open(path, os.O_RDWR, syscall.PROT_READ|syscall.PROT_WRITE)
}

func open(path string, mode, protection int) (*File, error) {
	file, err := os.OpenFile(path, mode, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	mapping, err := syscall.Mmap(int(file.Fd()), 0, int(info.Size()), protection, syscall.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	f := &File{mapping: mapping}
	if f.object = findObject(mapping); f.object == nil {
		f.Close()
		return nil, fmt.Errorf("%s is not in the format that this version of sheen knows", path)
	}
	return f, nil
}

// findObject skips the archive's first member, the export data, whose strings could hold anything.
func findObject(archive []byte) []byte {
	const sizeAt, membersAt = 8 + 48, 8 + 60
	var size int
	if len(archive) < membersAt {
		return nil
	}
	if _, err := fmt.Sscan(string(archive[sizeAt:][:10]), &size); err != nil || size < 0 || membersAt+size > len(archive) {
		return nil
	}
	rest := archive[membersAt+size:]
	start := bytes.Index(rest, []byte(headerEnd+magic))
	if start < 0 {
		return nil
	}
	return rest[start+len(headerEnd):]
}

// Close ends the life of the file's symbols and of their data, but not of any string.
func (f *File) Close() { _ = syscall.Munmap(f.mapping) } // it fails only for what is not mapped

func (f *File) word(at int) int { return int(binary.LittleEndian.Uint32(f.object[at:])) }

func (f *File) block(n int) int { return f.word(offsetsAt + 4*n) }

func (f *File) text(at int) string { return string(f.object[f.word(at+4):][:f.word(at)]) }

// symbolsBefore counts the symbols in the blocks before one.
func (f *File) symbolsBefore(block int) int {
	return (f.block(block) - f.block(blockSymbols)) / symbolSize
}

// SourceFiles lists the files to which the functions' tables of positions refer by number.
func (f *File) SourceFiles() (names []string) {
	for at := f.block(blockFiles); at < f.block(blockFiles+1); at += stringSize {
		names = append(names, f.text(at))
	}
	return names
}

// Definitions lists the symbols that the file defines.
func (f *File) Definitions() []Symbol {
	symbols := make([]Symbol, f.symbolsBefore(blockReferences))
	for i := range symbols {
		symbols[i] = Symbol{f, i}
	}
	return symbols
}

// A Ref points to a symbol of this or another file. The zero Ref points to none.
type Ref struct{ pkg, index int }

func (f *File) ref(at int) Ref { return Ref{f.word(at), f.word(at + 4)} }

// Follow returns the symbol for a reference in f, using imported to open another package's file.
func (f *File) Follow(ref Ref, imported func(path string) (*File, error)) (Symbol, error) {
	switch ref.pkg {
	case packageSelf:
		return Symbol{f, ref.index}, nil
	case packageShortHashed:
		return Symbol{f, f.symbolsBefore(blockShortHashed) + ref.index}, nil
	case packageHashed:
		return Symbol{f, f.symbolsBefore(blockHashed) + ref.index}, nil
	case packageNamed:
		return Symbol{f, f.symbolsBefore(blockNamed) + ref.index}, nil
	}
	at := f.block(blockPackages) + ref.pkg*stringSize
	if ref.pkg == 0 || at >= f.block(blockPackages+1) {
		return Symbol{}, fmt.Errorf("a reference to the unknown package %d", ref.pkg)
	}
	other, err := imported(f.text(at))
	return Symbol{other, ref.index}, err
}
