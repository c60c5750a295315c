package loader

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// The layout of Go's object files, from cmd/internal/goobj.
const (
	objectMagic = "\x00go120ld"
	offsetsAt   = len(objectMagic) + 8 + 4 // past the fingerprint and the flags
	symbolSize  = 21

	blockSymbols    = 3
	blockReferences = 7
	blockRelocIndex = 11
	blockDataIndex  = 13
	blockData       = 16
)

// restoreNames removes the engine's suffixes from the names that reflection reports. The symbols
// keep theirs, so two versions of a type stay distinct though both print as the user wrote them.
func restoreNames(path string) error {
	file, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	start := bytes.Index(file, []byte(objectMagic))
	if start < 0 {
		return errors.New("the compiler wrote an object in an unknown format")
	}
	object := file[start:]
	word := func(at int) int { return int(binary.LittleEndian.Uint32(object[at:])) }
	block := func(n int) int { return word(offsetsAt + 4*n) }
	for i := range (block(blockReferences) - block(blockSymbols)) / symbolSize {
		symbol := block(blockSymbols) + i*symbolSize
		name := object[word(symbol+4):][:word(symbol)]
		relocs, data := block(blockRelocIndex)+4*i, block(blockDataIndex)+4*i
		// A name with a relocation is that of an unexported method, which reflection never shows.
		if bytes.HasPrefix(name, []byte("type:.namedata.")) && word(relocs) == word(relocs+4) {
			restoreName(object[block(blockData):][word(data):word(data+4)])
		}
	}
	return os.WriteFile(path, file, 0o600)
}

// restoreName shortens in place a record of flags, length, name and perhaps a tag.
func restoreName(record []byte) {
	length, size := binary.Uvarint(record[1:])
	name, tag := record[1+size:][:length], record[1+size+int(length):]
	plain := source.StripSuffixes(string(name))
	restored := append(append(binary.AppendUvarint(nil, uint64(len(plain))), plain...), tag...)
	clear(record[1+copy(record[1:], restored):])
}
