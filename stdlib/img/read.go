package img

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"io/fs"
	"os"
)

// Read reads a PNG or JPEG file as an [SRGB] image, or a Radiance .hdr file as a [Linear] one. The
// file's content tells which it is, and not its name.
//
// A grey file gives one channel, and 16 bits keep their precision. A photograph is turned upright
// as its EXIF data say. Colour profiles are ignored. Whatever is transparent is laid over black, as
// a rendered object is; [ReadFrame] also gives the transparency.
//
// A Radiance value is its mantissa × 2^(exponent − 136), divided by the header's EXPOSURE and
// COLORCORR.
func Read(path string) (*Image, error) {
	frame, err := ReadFrame(path)
	if err != nil {
		return nil, err
	}
	return frame.Image, nil
}

// ReadFrame is like [Read], and gives the opacity of a PNG file that can hold any as the Alpha pass.
func ReadFrame(path string) (frame *Frame, err error) {
	err = withFile(path, func(file imageFile) (err error) {
		frame, err = file.pixels()
		return err
	})
	return frame, err
}

// A Header is what can be told of an image file without decoding it.
type Header struct {
	Width, Height, Channels int // as [Read] gives them
	Space                   Space
	Bits                    int  // that hold a value exactly: 8, 16, or 32 for floating point
	Alpha                   bool // whether [ReadFrame] gives that pass
}

// ReadHeader describes the image in a file.
func ReadHeader(path string) (header Header, err error) {
	err = withFile(path, func(file imageFile) error {
		header = file.Header
		if file.orientation.transposed {
			header.Width, header.Height = header.Height, header.Width
		}
		return nil
	})
	return header, err
}

// An imageFile has a header that is within the limits. Its width and height are as stored.
type imageFile struct {
	Header
	orientation orientation
	pixels      func() (*Frame, error) // upright
}

func withFile(path string, use func(imageFile) error) (err error) {
	defer func() {
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			err = failure.Err
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errTruncated
		}
		if err != nil {
			err = fmt.Errorf("cannot read the image %s: %w", path, err)
		}
	}()
	info, err := os.Stat(path) // opening a pipe would wait for ever
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is not a file (imageset.Open reads a folder)")
	}
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := openImage(io.NewSectionReader(content, 0, info.Size()))
	if err != nil {
		return err
	}
	return use(file)
}

var errTruncated = errors.New("the file is truncated")

func openImage(content *io.SectionReader) (imageFile, error) {
	start, err := io.ReadAll(io.NewSectionReader(content, 0, 1024))
	switch {
	case err != nil:
		return imageFile{}, err
	case len(start) == 0:
		return imageFile{}, errors.New("the file is empty")
	case bytes.HasPrefix(start, []byte("\x89PNG")):
		return openPNG(content)
	case bytes.HasPrefix(start, []byte("\xff\xd8")):
		return openJPEG(content)
	case bytes.HasPrefix(start, []byte("#?")), bytes.Contains(start, []byte(radianceFormat)):
		return openRadiance(content)
	}
	return imageFile{}, fmt.Errorf("it is not a PNG, JPEG or Radiance .hdr file; it begins with %.12q", start)
}

func fromStart(content *io.SectionReader) *bufio.Reader {
	return bufio.NewReader(io.NewSectionReader(content, 0, content.Size()))
}

// checkClaim refuses a size that is over the limit, or more than the file could hold at its
// format's best compression. Go's decoders allocate whatever a header claims.
func checkClaim(config image.Config, fileSize, pixelsPerByte int64) error {
	if err := checkShape(config.Width, config.Height, 1); err != nil {
		return err
	}
	if int64(config.Width*config.Height) > fileSize*pixelsPerByte {
		return fmt.Errorf("%w: %d bytes cannot hold %d × %d pixels", errTruncated, fileSize, config.Width, config.Height)
	}
	return nil
}

// explainFailure blames a missing end marker first, since decoders name only its symptoms.
func explainFailure(err error, content *io.SectionReader, ending string) error {
	last := make([]byte, len(ending))
	if _, failure := content.ReadAt(last, content.Size()-int64(len(last))); failure != nil || string(last) != ending {
		return fmt.Errorf("%w or damaged (%s)", errTruncated, err.Error())
	}
	return err
}

func openPNG(content *io.SectionReader) (imageFile, error) {
	const (
		ending             = "IEND\xae\x42\x60\x82"
		deflateRatio       = 1032
		hasColor, hasAlpha = 2, 4 // bits of the colour type
	)
	config, err := png.DecodeConfig(fromStart(content))
	if err != nil {
		return imageFile{}, explainFailure(err, content, ending)
	}
	var fields [2]byte
	if _, err := content.ReadAt(fields[:], 24); err != nil {
		return imageFile{}, err
	}
	depth, colorType := int(fields[0]), fields[1]
	samples := map[byte]int{2: 3, 4: 2, 6: 4}[colorType]
	if err := checkClaim(config, content.Size(), int64(deflateRatio*8/max(depth*max(samples, 1), 1)+1)); err != nil {
		return imageFile{}, err
	}
	header := Header{Width: config.Width, Height: config.Height, Channels: 1, Bits: max(depth, 8)}
	header.Alpha = colorType&hasAlpha != 0 || hasTransparencyChunk(content)
	if colorType&hasColor != 0 {
		header.Channels = 3
	}
	return imageFile{Header: header, pixels: func() (*Frame, error) {
		decoded, err := png.Decode(fromStart(content))
		if err != nil {
			return nil, explainFailure(err, content, ending)
		}
		frame := &Frame{Image: From(decoded)}
		if header.Channels != frame.Image.Channels { // Go decodes grey with alpha as colour
			frame.Image = frame.Image.Grey()
		}
		if header.Alpha {
			frame.Alpha = opacity(decoded)
		}
		return frame, nil
	}}, nil
}

func hasTransparencyChunk(content *io.SectionReader) bool {
	var chunk [8]byte // its length and type
	for at := int64(8); ; at += int64(binary.BigEndian.Uint32(chunk[:])) + 12 {
		if _, err := content.ReadAt(chunk[:], at); err != nil || string(chunk[4:]) == "IDAT" {
			return false
		}
		if string(chunk[4:]) == "tRNS" {
			return true
		}
	}
}

func openJPEG(content *io.SectionReader) (imageFile, error) {
	const ending = "\xff\xd9"
	config, err := jpeg.DecodeConfig(fromStart(content))
	if err != nil {
		return imageFile{}, explainFailure(err, content, ending)
	}
	if err := checkClaim(config, content.Size(), 8*64); err != nil { // a block of 64 pixels takes at least a bit
		return imageFile{}, err
	}
	header := Header{Width: config.Width, Height: config.Height, Channels: 3, Bits: 8}
	if config.ColorModel == color.GrayModel {
		header.Channels = 1
	}
	orientation := exifOrientation(content)
	return imageFile{header, orientation, func() (*Frame, error) {
		decoded, err := jpeg.Decode(fromStart(content))
		if err != nil {
			return nil, explainFailure(err, content, ending)
		}
		return &Frame{Image: orientation.convert(decoded)}, nil
	}}, nil
}
