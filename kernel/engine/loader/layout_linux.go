package loader

import (
	"debug/elf"
	"errors"
	"slices"
)

func readLayout(path, entryName string) (layout, error) {
	file, err := elf.Open(path)
	if err != nil {
		return layout{}, err
	}
	defer file.Close()
	symbols, err := file.Symbols()
	if err != nil {
		return layout{}, err
	}
	entry := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == entryName })
	itabs := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == "runtime.itablink" })
	if entry < 0 || itabs < 0 {
		return layout{}, errors.New("it has no entry point or no list of method tables")
	}
	image := layout{entry: uintptr(symbols[entry].Value)}
	image.itabs = span{uintptr(symbols[itabs].Value), uintptr(symbols[itabs].Size)}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_W != 0 {
			image.data = append(image.data, span{uintptr(segment.Vaddr), uintptr(segment.Filesz)})
		}
	}
	return image, nil
}
