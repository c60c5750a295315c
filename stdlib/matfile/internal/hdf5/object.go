package hdf5

import "slices"

// Types of message in an object's header.
const (
	dataspaceMessage     = 0x01
	linkInfoMessage      = 0x02
	datatypeMessage      = 0x03
	fillMessage          = 0x05
	linkMessage          = 0x06
	externalMessage      = 0x07
	layoutMessage        = 0x08
	filtersMessage       = 0x0b
	attributeMessage     = 0x0c
	continuationMessage  = 0x10
	symbolTableMessage   = 0x11
	attributeInfoMessage = 0x15
)

type message struct {
	kind   int
	shared bool // its body says where the true one is
	body   []byte
}

// An Object is a group or a dataset.
type Object struct {
	file     *File
	messages []message
}

// A Link names a member of a group.
type Link struct {
	Name    string
	Address int
}

// Object reads the header at an address.
func (f *File) Object(address int) (o *Object, err error) {
	defer catch(&err)
	return f.object(address), nil
}

func (f *File) object(address int) *Object {
	const longestPrefix = 34
	prefix := f.upTo(address, longestPrefix)
	available, flags := len(prefix.rest), 0
	start := prefix.bytes(4)
	modern := string(start) == "OHDR"
	var length int
	switch {
	case modern:
		flags = prefix.skip(1).number(1)
		length = prefix.skip(16*(flags>>5&1) + 4*(flags>>4&1)).number(1 << (flags & 3))
	case start[0] == 1:
		length = prefix.skip(4).number(4)
		prefix.skip(4)
	default:
		damaged("object header")
	}
	o := &Object{file: f, messages: make([]message, 0, 8)}
	blocks := [][]byte{f.read(address+available-len(prefix.rest), length)}
	continued := map[int]bool{}
	for i := 0; i < len(blocks); i++ {
		for _, m := range f.messagesIn(blocks[i], modern, flags) {
			if m.kind != continuationMessage {
				o.messages = append(o.messages, m)
				continue
			}
			c := f.over(m.body)
			next, length := c.address(), c.length()
			if continued[next] {
				damaged("object header")
			}
			if continued[next] = true; modern {
				blocks = append(blocks, f.structure("OCHK", next, length).bytes(length-8))
			} else {
				blocks = append(blocks, f.read(next, length))
			}
		}
	}
	return o
}

func (f *File) messagesIn(block []byte, modern bool, headerFlags int) []message {
	typeSize, extra := 2, 3
	if modern {
		typeSize, extra = 1, 2*(headerFlags>>2&1)
	}
	messages := make([]message, 0, 8)
	for c := f.over(block); len(c.rest) >= typeSize+3+extra; {
		kind, length, flags := c.number(typeSize), c.number(2), c.number(1)
		if body := c.skip(extra).bytes(length); kind != 0 {
			messages = append(messages, message{kind, flags&2 != 0, body})
		}
	}
	return messages
}

// find returns the first message of a type, or nil.
func (o *Object) find(kind int) *cursor {
	i := slices.IndexFunc(o.messages, func(m message) bool { return m.kind == kind })
	if i < 0 {
		return nil
	}
	return o.file.bodyOf(o.messages[i])
}

func (o *Object) need(kind int) *cursor {
	c := o.find(kind)
	if c == nil {
		damaged("dataset")
	}
	return c
}

// bodyOf follows a shared message to the object that has it, such as a named datatype.
func (f *File) bodyOf(m message) *cursor {
	c := f.over(m.body)
	if !m.shared {
		return c
	}
	if version, place := c.number(1), c.number(1); version == 1 || version == 3 && place != 2 {
		unsupported("a table of shared messages")
	}
	for _, original := range f.object(c.address()).messages {
		if original.kind == m.kind && !original.shared {
			return f.over(original.body)
		}
	}
	damaged("shared message")
	return nil
}

// IsDataset reports whether the object holds data. Otherwise it has links.
func (o *Object) IsDataset() bool {
	return slices.ContainsFunc(o.messages, func(m message) bool { return m.kind == layoutMessage })
}

// all returns the links or attributes, whether they are in the header or, being many, in a heap.
func (o *Object) all(kind, infoKind, orderSize int) []*cursor {
	var bodies []*cursor
	for _, m := range o.messages {
		if m.kind == kind {
			bodies = append(bodies, o.file.bodyOf(m))
		}
	}
	info := o.find(infoKind)
	if info == nil {
		return bodies
	}
	info.skip(orderSize * (info.skip(1).number(1) & 1))
	heapAddress, index := info.address(), info.address()
	if heapAddress == undefined {
		return bodies
	}
	heap := o.file.fractalHeap(heapAddress)
	o.file.walkTree2(index, func(record *cursor) {
		if kind == linkMessage {
			record.skip(4) // the name's hash
		}
		bodies = append(bodies, o.file.over(heap.get(record)))
	})
	return bodies
}

// Links returns the members of a group. A link to another path or file is never followed, and has
// a negative address.
func (o *Object) Links() (links []Link, err error) {
	defer catch(&err)
	if table := o.find(symbolTableMessage); table != nil {
		return o.file.symbolTable(table.address(), table.address()), nil
	}
	for _, c := range o.all(linkMessage, linkInfoMessage, 8) {
		flags := c.skip(1).number(1)
		hard := c.number(flags>>3&1) == 0
		c.skip(8*(flags>>2&1) + flags>>4&1)
		link := Link{string(c.bytes(c.number(1 << (flags & 3)))), undefined}
		if hard {
			link.Address = c.address()
		}
		links = append(links, link)
	}
	return links, nil
}

func (f *File) symbolTable(tree, heapAddress int) (links []Link) {
	heap := f.structure("HEAP", heapAddress, 32).skip(4)
	length := heap.length()
	names := f.read(heap.skip(f.lengthSize).address(), length)
	entrySize := f.lengthSize + f.offsetSize + 24
	f.walkTree1(tree, f.lengthSize, anyLevel, func(_ *cursor, node int) {
		count := f.structure("SNOD", node, 8).skip(2).number(2)
		for entries := f.over(f.read(node+8, count*entrySize)); len(entries.rest) > 0; entries.skip(24) {
			link := Link{f.over(names).skip(entries.length()).name(1), entries.address()}
			f.spend(1, len(link.Name))
			links = append(links, link)
		}
	})
	return links
}

// Attributes returns those attributes whose names are wanted.
func (o *Object) Attributes(wanted func(name string) bool) (attributes map[string]*Data, err error) {
	defer catch(&err)
	f := o.file
	attributes = map[string]*Data{}
	for _, c := range o.all(attributeMessage, attributeInfoMessage, 2) {
		version, flags := c.number(1), c.number(1)
		nameSize, typeSize, spaceSize := c.number(2), c.number(2), c.number(2)
		alignment := 1
		switch version {
		case 1:
			alignment, flags = 8, 0
		case 3:
			c.skip(1)
		}
		name := f.over(c.bytes(roundUp(nameSize, alignment))).name(1)
		if !wanted(name) {
			continue
		}
		d := &Data{file: f, Type: f.bodyOf(message{datatypeMessage, flags&1 != 0, c.bytes(roundUp(typeSize, alignment))}).datatype(0)}
		d.Shape, _ = f.bodyOf(message{dataspaceMessage, flags&2 != 0, c.bytes(roundUp(spaceSize, alignment))}).dataspace()
		d.bytes = c.bytes(f.spend(d.Type.size, d.Shape...) * d.Type.size)
		attributes[name] = d
	}
	return attributes, nil
}
