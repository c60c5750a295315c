package loader

import (
	"debug/macho"
	"errors"
	"slices"
	"strings"
)

func readLayout(path, entryName string) (layout, error) {
	file, err := macho.Open(path)
	if err != nil {
		return layout{}, err
	}
	defer file.Close()
	symbols := file.Symtab.Syms
	entry := slices.IndexFunc(symbols, func(s macho.Symbol) bool { return strings.TrimPrefix(s.Name, "_") == entryName })
	itabs := file.Section("__itablink")
	if entry < 0 || itabs == nil {
		return layout{}, errors.New("it has no entry point or no list of method tables")
	}
	image := layout{entry: uintptr(symbols[entry].Value), itabs: span{uintptr(itabs.Addr), uintptr(itabs.Size)}}
	for _, load := range file.Loads {
		if segment, ok := load.(*macho.Segment); ok && strings.HasPrefix(segment.Name, "__DATA") {
			image.data = append(image.data, span{uintptr(segment.Addr), uintptr(segment.Filesz)})
		}
	}
	return image, nil
}
