package img

import (
	"bufio"
	"errors"
	"fmt"
	"image/jpeg"
	"image/png"
	"io"
	"path/filepath"
	"strings"
	"sync"

	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// Write saves the image in the format that the name's ending asks for. The file is replaced whole
// or not at all.
//
//   - .png holds what a screen is sent, as [Image.At] gives it: 8 bits, clipped to 0..1.
//   - .jpg or .jpeg holds the same, compressed with some loss (quality 95).
//   - .hdr holds [Linear] colour, to within 0.4% of each pixel's brightest channel. It cannot
//     hold negative values, and they are an error.
func (m *Image) Write(path string) error {
	encode := (*Image).WritePNG
	switch strings.ToLower(filepath.Ext(path)) {
	case ".png":
	case ".jpg", ".jpeg":
		encode = (*Image).writeJPEG
	case ".hdr":
		encode = (*Image).writeRadiance
	default:
		return fmt.Errorf("cannot write the image %s: the name must end in .png, .jpg or .hdr", path)
	}
	if err := wholefile.Stream(path, func(w io.Writer) error { return encode(m, w) }); err != nil {
		return fmt.Errorf("cannot write the image %s: %w", path, err)
	}
	return nil
}

// WritePNG writes what [Image.Write] puts in a .png file.
func (m *Image) WritePNG(w io.Writer) error {
	if err := m.Check(); err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(w, 1<<16)
	encoder := png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: &pngBuffers}
	return errors.Join(encoder.Encode(buffered, m.screen()), buffered.Flush())
}

func (m *Image) writeJPEG(w io.Writer) error {
	if err := m.Check(); err != nil {
		return err
	}
	return jpeg.Encode(w, m.screen(), &jpeg.Options{Quality: 95})
}

// pngBuffers saves making a compressor, which takes longer than compressing a small image.
var pngBuffers pngPool

type pngPool struct{ pool sync.Pool }

func (p *pngPool) Get() *png.EncoderBuffer {
	buffer, _ := p.pool.Get().(*png.EncoderBuffer)
	return buffer
}

func (p *pngPool) Put(buffer *png.EncoderBuffer) { p.pool.Put(buffer) }
