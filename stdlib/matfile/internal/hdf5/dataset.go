package hdf5

import (
	"bytes"

	"github.com/sheen-lab/sheen/stdlib/internal/pages"
)

// Layouts of a dataset.
const (
	compactLayout = iota
	contiguousLayout
	chunkedLayout
)

// Read returns the content of a dataset.
func (o *Object) Read() (d *Data, err error) {
	defer catch(&err)
	f := o.file
	d = &Data{file: f, Type: o.need(datatypeMessage).datatype(0)}
	var limits []int
	d.Shape, limits = o.need(dataspaceMessage).dataspace()
	count := f.spend(d.Type.size, d.Shape...)
	if count == 0 {
		return d, nil
	} else if o.find(externalMessage) != nil {
		unsupported("data in other files")
	}
	c := o.need(layoutMessage)
	version, rank := c.number(1), 0
	if version < 3 {
		rank = c.number(1)
	}
	layout := c.number(1)
	if version < 3 {
		c.skip(5)
	}
	switch layout {
	case compactLayout:
		if version < 3 {
			c.skip(4*rank + 2)
		}
		d.bytes = c.skip(2).bytes(count * d.Type.size)
	case contiguousLayout:
		if address := c.address(); address != undefined {
			d.bytes = f.read(address, count*d.Type.size)
		} else {
			d.bytes = o.filled(count, d.Type.size)
		}
	case chunkedLayout:
		grid := chunkGrid{Data: d, limits: limits, filters: o.filters()}
		grid.list(c, version, rank)
		d.bytes = o.filled(count, d.Type.size)
		grid.unpack()
	default:
		unsupported("a virtual dataset")
	}
	return d, nil
}

// filled returns elements with the value that stands wherever nothing was written.
func (o *Object) filled(count, size int) []byte {
	if c := o.find(fillMessage); c != nil {
		var defined bool
		if c.number(1) < 3 {
			defined = c.skip(2).number(1) != 0
		} else {
			defined = c.number(1)&0x20 != 0
		}
		if defined && c.number(4) == size {
			return bytes.Repeat(c.bytes(size), count)
		}
	}
	return pages.Make[byte](count * size)
}
