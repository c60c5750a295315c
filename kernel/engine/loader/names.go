package loader

import (
	"encoding/binary"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/goobj"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// restoreNames removes the engine's suffixes from the names that reflection reports. The symbols
// keep theirs, so two versions of a type stay distinct though both print as the user wrote them.
func restoreNames(path string) error {
	file, err := goobj.Edit(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, symbol := range file.Definitions() {
		// A name with a relocation is that of an unexported method, which reflection never shows.
		if strings.HasPrefix(symbol.Name(), "type:.namedata.") && len(symbol.Relocs()) == 0 {
			restoreName(symbol.Data())
		}
	}
	return nil
}

// restoreName shortens in place a record of flags, length, name and perhaps a tag.
func restoreName(record []byte) {
	length, size := binary.Uvarint(record[1:])
	name, tag := record[1+size:][:length], record[1+size+int(length):]
	plain := source.StripSuffixes(string(name))
	restored := append(append(binary.AppendUvarint(nil, uint64(len(plain))), plain...), tag...)
	clear(record[1+copy(record[1:], restored):])
}
