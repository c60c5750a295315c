package loader

import (
	"debug/elf"
	"errors"
	"slices"
	"strings"
)

func readLayout(path, entryName string) (layout, error) {
	file, err := elf.Open(path)
	if err != nil {
		return layout{}, err
	}
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return layout{}, err
	}
	entry := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == entryName })
	itabs := slices.IndexFunc(file.Sections, func(s *elf.Section) bool { return strings.HasSuffix(s.Name, ".itablink") })
	if entry < 0 || itabs < 0 {
		return layout{}, errors.New("it has no entry point or no list of method tables")
	}
	image := layout{entry: uintptr(symbols[entry].Value)}
	image.itabs = span{uintptr(file.Sections[itabs].Addr), uintptr(file.Sections[itabs].Size)}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_W != 0 {
			image.data = append(image.data, span{uintptr(segment.Vaddr), uintptr(segment.Filesz)})
		}
	}
	return image, nil
}
