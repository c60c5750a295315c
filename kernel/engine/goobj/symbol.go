package goobj

import "encoding/binary"

// A Symbol is a function or datum that a file defines, or refers to by name.
type Symbol struct {
	File  *File
	index int
}

// A Kind says in what sort of memory a symbol belongs.
type Kind uint8

// Kinds of symbol, from cmd/internal/objabi.
const (
	Text            Kind = 1
	ReadOnly        Kind = 3
	DataNoPointers  Kind = 5
	Data            Kind = 7
	Zeros           Kind = 9
	ZerosNoPointers Kind = 10
)

// A Flag is a property of a symbol.
type Flag uint16

// Flags of symbols.
const (
	Duplicable Flag = 1 << 0 // any package that needs it may define it
	Local      Flag = 1 << 1 // other modules cannot see it
	Typelink   Flag = 1 << 2 // an unnamed type that reflection must be able to find
	Type       Flag = 1 << 6
	Itab       Flag = 1 << 9
)

func (s Symbol) at() int { return s.File.block(blockSymbols) + s.index*symbolSize }

// Name returns the symbol's name, which may be empty.
func (s Symbol) Name() string { return s.File.text(s.at()) }

// InternalABI reports whether the symbol is a function that takes its arguments in registers.
func (s Symbol) InternalABI() bool { return binary.LittleEndian.Uint16(s.File.object[s.at()+8:]) == 1 }

// Kind returns the symbol's kind, or 0 if it is not defined.
func (s Symbol) Kind() Kind { return Kind(s.File.object[s.at()+10]) }

// Flags returns all the symbol's flags.
func (s Symbol) Flags() Flag { return Flag(binary.LittleEndian.Uint16(s.File.object[s.at()+11:])) }

// Size returns the symbol's length in memory. What its data do not fill is zero.
func (s Symbol) Size() int { return s.File.word(s.at() + 13) }

// Align returns the alignment that the symbol asks for, or 0.
func (s Symbol) Align() int { return s.File.word(s.at() + 17) }

// Defined reports whether the symbol has data, relocations and auxiliaries in its file.
func (s Symbol) Defined() bool { return s.index < s.File.symbolsBefore(blockReferences) }

// part returns where the symbol's items begin and end in a block, according to that block's index.
func (s Symbol) part(index, block, itemSize int) (start, end int) {
	at := s.File.block(index) + 4*s.index
	return s.File.block(block) + s.File.word(at)*itemSize, s.File.block(block) + s.File.word(at+4)*itemSize
}

// Data returns the symbol's bytes, in the file's own memory.
func (s Symbol) Data() []byte {
	start, end := s.part(blockDataIndex, blockData, 1)
	return s.File.object[start:end]
}

// A Reloc is a place in a symbol's data that depends on where another symbol lies.
type Reloc struct {
	Offset, Size int
	Kind         RelocKind
	// Weak says that it is no reason to link the target.
	Weak   bool
	Addend int64
	Target Ref
}

// A RelocKind says how to compute a relocation.
type RelocKind uint16

// The kinds that the compiler for amd64 uses, from cmd/internal/objabi.
const (
	Address      RelocKind = 1
	Offset       RelocKind = 5 // from the start of the target's section
	Call         RelocKind = 7
	Relative     RelocKind = 14
	ThreadLocal  RelocKind = 16 // relative, to a word that holds the offset of the goroutine's pointer
	MethodOffset RelocKind = 26
	Keep         RelocKind = 27 // no place at all: the target must only be linked
	Indirect     RelocKind = 29 // relative, to a word that holds the target's address

	weak = 1 << 15
)

// Relocs returns the symbol's relocations, without the marks by which Go's linker prunes methods.
func (s Symbol) Relocs() (relocs []Reloc) {
	f := s.File
	for at, end := s.part(blockRelocIndex, blockRelocs, relocSize); at < end; at += relocSize {
		kind := binary.LittleEndian.Uint16(f.object[at+5:])
		if size := int(f.object[at+4]); size > 0 || RelocKind(kind) == Keep {
			relocs = append(relocs, Reloc{
				Offset: f.word(at), Size: size, Kind: RelocKind(kind &^ weak), Weak: kind&weak != 0,
				Addend: int64(binary.LittleEndian.Uint64(f.object[at+7:])), Target: f.ref(at + 15),
			})
		}
	}
	return relocs
}

// A Function is what the runtime must be told of a function.
type Function struct {
	ArgumentSize, StartLine int
	ID, Flags               uint8
	// These are tables of values by program counter.
	StackDepths, Files, Lines, InlineIndexes Ref
	PCData                                   []Ref
	FuncData                                 []Ref
	Inlined                                  []InlinedCall
}

// An InlinedCall is a node of a function's tree of inlined calls.
type InlinedCall struct {
	Callee   Ref
	ParentPC int
}

const (
	auxFuncInfo = 1
	auxFuncData = 2
	auxPCSP     = 7
	auxPCFile   = 8
	auxPCLine   = 9
	auxPCInline = 10
	auxPCData   = 11
)

// Function describes a symbol of kind Text. For one that is not defined it gives the zero value.
func (s Symbol) Function() (function Function) {
	if !s.Defined() {
		return function
	}
	f := s.File
	for at, end := s.part(blockAuxIndex, blockAux, auxSize); at < end; at += auxSize {
		switch ref := f.ref(at + 1); f.object[at] {
		case auxFuncInfo:
			info, _ := f.Follow(ref, nil) // it is always in the function's own file
			function.readInfo(info)
		case auxFuncData:
			function.FuncData = append(function.FuncData, ref)
		case auxPCSP:
			function.StackDepths = ref
		case auxPCFile:
			function.Files = ref
		case auxPCLine:
			function.Lines = ref
		case auxPCInline:
			function.InlineIndexes = ref
		case auxPCData:
			function.PCData = append(function.PCData, ref)
		}
	}
	return function
}

func (function *Function) readInfo(info Symbol) {
	const callSize = 24
	f := info.File
	at, _ := info.part(blockDataIndex, blockData, 1)
	function.ArgumentSize, function.ID, function.Flags, function.StartLine = f.word(at), f.object[at+8], f.object[at+9], f.word(at+12)
	at += 20 + 4*f.word(at+16) // past the list of files
	for i := range f.word(at) {
		call := at + 4 + i*callSize
		function.Inlined = append(function.Inlined, InlinedCall{Callee: f.ref(call + 12), ParentPC: f.word(call + 20)})
	}
}
