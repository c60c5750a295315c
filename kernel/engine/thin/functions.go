//go:build linux && amd64 && cgo

package thin

import (
	"encoding/binary"
	"slices"

	"github.com/sheen-lab/sheen/kernel/engine/goobj"
)

// From internal/abi and runtime/symtab.go.
const (
	pcDataInlineIndex = 2
	funcDataInlined   = 3
	bucketSize        = 4096
	noFuncData        = ^uint32(0)
)

// A function is an own function, with the symbols that describe it.
type function struct {
	goobj.Function
	// stackDepths, files, lines and pcData are the encoded tables.
	stackDepths, files, lines []byte
	pcData                    [][]byte
	funcData                  []*node
	callees                   []goobj.Symbol
}

func (u *unit) readFunction(n *node) *function {
	f := &function{Function: n.Function()}
	table := func(ref goobj.Ref) []byte {
		if symbol, ok := u.follow(ref); ok {
			return symbol.Data()
		}
		return nil
	}
	f.stackDepths, f.files, f.lines = table(f.StackDepths), table(f.Files), table(f.Lines)
	for _, ref := range f.PCData {
		f.pcData = append(f.pcData, table(ref))
	}
	for _, ref := range f.FuncData {
		data := u.target(ref)
		if data != nil && !data.own {
			u.decline("%s is described by %s", n.name, data.name)
		}
		f.funcData = append(f.funcData, data)
	}
	for _, call := range f.Inlined {
		callee, _ := u.follow(call.Callee)
		f.callees = append(f.callees, callee)
	}
	if len(f.Inlined) > 0 {
		f.pcData = withElement(f.pcData, pcDataInlineIndex, table(f.InlineIndexes))
	}
	return f
}

func withElement[T any](list []T, index int, value T) []T {
	list = append(list, make([]T, max(0, index+1-len(list)))...)
	list[index] = value
	return list
}

// functionTables builds what Go's linker calls the pclntab.
type functionTables struct {
	*module
	names map[string]uint32
}

// describeFunctions does what needs no addresses. It adds the trees of inlined calls to the unit.
func (u *unit) describeFunctions() *functionTables {
	t := &functionTables{module: &module{}, names: map[string]uint32{}}
	t.funcnametab, t.pctab = []byte{0}, []byte{0} // in both, the offset 0 means none
	for _, name := range u.file.SourceFiles() {
		t.cutab = append(t.cutab, uint32(len(t.filetab)))
		t.filetab = append(append(t.filetab, name...), 0)
	}
	for _, n := range slices.Clone(u.order) {
		if f := n.function; f != nil && len(f.Inlined) > 0 {
			tree := &node{own: true, kind: goobj.ReadOnly, data: t.inlinedCalls(f)}
			tree.size = len(tree.data)
			f.funcData, u.order = withElement(f.funcData, funcDataInlined, tree), append(u.order, tree)
		}
	}
	return t
}

func appendWords(data []byte, words ...uint32) []byte {
	for _, word := range words {
		data = binary.LittleEndian.AppendUint32(data, word)
	}
	return data
}

// inlinedCalls returns an array of runtime.inlinedCall.
func (t *functionTables) inlinedCalls(f *function) (data []byte) {
	for i, callee := range f.callees {
		about := callee.Function()
		data = appendWords(data, uint32(about.ID), t.name(callee.Name()), uint32(f.Inlined[i].ParentPC), uint32(about.StartLine))
	}
	return data
}

func (t *functionTables) name(name string) uint32 {
	if t.names[name] == 0 {
		t.names[name] = uint32(len(t.funcnametab))
		t.funcnametab = append(append(t.funcnametab, name...), 0)
	}
	return t.names[name]
}

func (t *functionTables) table(encoded []byte) uint32 {
	if len(encoded) == 0 {
		return 0
	}
	t.pctab = append(t.pctab, encoded...)
	return uint32(len(t.pctab) - len(encoded))
}

// finish returns a module that has its tables of functions, and nothing else.
func (t *functionTables) finish(m *image) *module {
	for _, n := range m.nodes {
		if n.function != nil {
			t.ftab = append(t.ftab, functionEntry{uint32(n.offset), uint32(len(t.pclntable))})
			t.describe(n)
		}
	}
	t.ftab = append(t.ftab, functionEntry{start: uint32(m.textEnd)})
	t.findfunctab = &t.buckets(m.textEnd)[0]
	return t.module
}

// describe adds a runtime._func.
func (t *functionTables) describe(n *node) {
	const compilationUnit = 0
	f := n.function
	record := appendWords(t.pclntable, uint32(n.offset), t.name(n.name), uint32(f.ArgumentSize), deferReturn(n),
		t.table(f.stackDepths), t.table(f.files), t.table(f.lines), uint32(len(f.pcData)), compilationUnit, uint32(f.StartLine))
	record = append(record, f.ID, f.Flags, 0, uint8(len(f.funcData)))
	for _, encoded := range f.pcData {
		record = appendWords(record, t.table(encoded))
	}
	for _, data := range f.funcData {
		if data == nil {
			record = appendWords(record, noFuncData)
		} else {
			record = appendWords(record, uint32(data.offset))
		}
	}
	t.pclntable = record
}

// deferReturn returns the offset at which a function resumes after it has recovered, or 0.
func deferReturn(n *node) uint32 {
	for _, r := range n.relocs {
		if r.Kind == goobj.Call && r.to.name == "runtime.deferreturn" {
			return uint32(r.Offset - 1) // the opcode comes before the address
		}
	}
	return 0
}

// buckets returns the index by which the runtime finds the function at an address.
func (t *functionTables) buckets(textSize int) []bucket {
	buckets, index := make([]bucket, textSize/bucketSize+1), 0
	for i := range buckets {
		b := &buckets[i]
		for j := range b.steps {
			start := uint32(i*bucketSize + j*bucketSize/len(b.steps))
			for index+2 < len(t.ftab) && t.ftab[index+1].start <= start {
				index++
			}
			if j == 0 {
				b.first = uint32(index)
			}
			b.steps[j] = uint8(uint32(index) - b.first) // a bucket has room for only 128 functions
		}
	}
	return buckets
}
