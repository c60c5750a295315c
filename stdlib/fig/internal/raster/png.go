package raster

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"math"

	"github.com/klauspost/compress/zlib"
)

// PNG encodes an opaque picture, with its resolution. Package image/png records no resolution, and
// spends most of its time trying filters; the difference from the row above suits figures.
//
// Reference: Portable Network Graphics Specification, W3C.
func PNG(picture *image.RGBA, dpi float64) []byte {
	const truecolor, filterUp, perMetre = 2, 2, 1
	width, height := picture.Rect.Dx(), picture.Rect.Dy()
	var packed bytes.Buffer
	// The level is valid, and writing to a buffer cannot fail.
	packer, _ := zlib.NewWriterLevel(&packed, 2)
	row, above := make([]byte, 1+3*width+1), make([]byte, 4*width)
	for y := range height {
		pixels := picture.Pix[y*picture.Stride:][:4*width]
		clear(row)
		row[0] = filterUp
		subtract(row[1:], pixels, above)
		_, _ = packer.Write(row[:len(row)-1])
		above = pixels
	}
	_ = packer.Close()

	number := binary.BigEndian.AppendUint32
	density := uint32(math.Round(dpi / 0.0254))
	file := []byte("\x89PNG\r\n\x1a\n")
	file = appendChunk(file, "IHDR", append(number(number(nil, uint32(width)), uint32(height)), 8, truecolor, 0, 0, 0))
	file = appendChunk(file, "pHYs", append(number(number(nil, density), density), perMetre))
	return appendChunk(appendChunk(file, "IDAT", packed.Bytes()), "IEND", nil)
}

// subtract writes three bytes for each pixel into zeros, which must have one to spare.
func subtract(differences, pixels, above []byte) {
	const block, high = 128, 0x80808080
	for start := 0; start < len(pixels); start += block {
		end := min(start+block, len(pixels))
		if bytes.Equal(pixels[start:end], above[start:end]) {
			continue
		}
		for i := start; i < end; i += 4 {
			a, b := binary.LittleEndian.Uint32(pixels[i:]), binary.LittleEndian.Uint32(above[i:])
			binary.LittleEndian.PutUint32(differences[i/4*3:], (((a|high)-(b&^high))^((a^^b)&high))&0xffffff)
		}
	}
}

func appendChunk(file []byte, kind string, content []byte) []byte {
	file = binary.BigEndian.AppendUint32(file, uint32(len(content)))
	start := len(file)
	file = append(append(file, kind...), content...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}
