package img

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// This file reads and writes Radiance pictures: Ward (1991), "Real pixels", Graphics Gems II.

const (
	radianceFormat    = "FORMAT=32-bit_rle_"
	maxRadianceHeader = 1 << 20
	// maxRadianceSide stops a few bytes of runs from standing for gigabytes.
	maxRadianceSide = 1 << 16
	// exponentBias is the format's excess of 128, and 8 for the bits of a mantissa.
	exponentBias = 136
)

func openRadiance(content *io.SectionReader) (imageFile, error) {
	lines := headerLines{reader: bufio.NewReader(io.NewSectionReader(content, 0, maxRadianceHeader))}
	gain := [3]float64{1, 1, 1}
	for {
		line, err := lines.next()
		if err != nil {
			return imageFile{}, err
		}
		if line == "" {
			break
		}
		if err := readSetting(line, &gain); err != nil {
			return imageFile{}, err
		}
	}
	line, err := lines.next()
	if err != nil {
		return imageFile{}, err
	}
	file, err := readResolution(line)
	if err != nil {
		return imageFile{}, err
	}
	file.pixels = func() (*Frame, error) {
		// At its longest a scanline has a marker, and a count before every byte.
		body := make([]byte, min(content.Size()-lines.read, int64(file.Height*(4+8*file.Width))))
		if _, err := content.ReadAt(body, lines.read); err != nil {
			return nil, err
		}
		m, err := decodeScanlines(body, file.Width, file.Height, gain)
		if err != nil {
			return nil, err
		}
		return &Frame{Image: file.orientation.upright(m)}, nil
	}
	return file, nil
}

type headerLines struct {
	reader *bufio.Reader
	read   int64
}

func (h *headerLines) next() (string, error) {
	line, err := h.reader.ReadString('\n')
	if h.read += int64(len(line)); h.read >= maxRadianceHeader {
		return "", errors.New("its header does not end within a megabyte")
	}
	return strings.TrimRight(line, "\r\n"), err
}

// readSetting divides gain by whatever a line says that the pixels were multiplied by. Indented
// lines are the history of other files, and do not count.
func readSetting(line string, gain *[3]float64) error {
	name, value, _ := strings.Cut(line, "=")
	words := strings.Fields(value)
	switch name {
	case "FORMAT":
		switch format := strings.TrimSpace(value); format {
		case "32-bit_rle_rgbe":
		case "32-bit_rle_xyze":
			return errors.New("it holds XYZ and not RGB; convert it with Radiance's ra_xyze -r")
		default:
			return fmt.Errorf("its format is %.40q; only 32-bit_rle_rgbe can be read", format)
		}
	case "EXPOSURE", "COLORCORR":
		if name == "EXPOSURE" && len(words) > 0 {
			words = []string{words[0], words[0], words[0]}
		}
		if len(words) != len(gain) {
			return fmt.Errorf("the header's line %.60q has the wrong number of values", line)
		}
		for c, word := range words {
			factor, err := strconv.ParseFloat(word, 64)
			if gain[c] /= factor; err != nil || !(gain[c] > 0) || math.IsInf(gain[c], 0) {
				return fmt.Errorf("the header's line %.60q must give a positive, finite factor", line)
			}
		}
	}
	return nil
}

// readResolution reads a line such as "-Y 512 +X 1024". Its first axis counts scanlines, and Y points up.
func readResolution(line string) (imageFile, error) {
	malformed := fmt.Errorf(`its size should read like "-Y 512 +X 1024", but is %.40q`, line)
	words := strings.Fields(line)
	if len(words) != 4 {
		return imageFile{}, malformed
	}
	axisX, axisY := words[2], words[0]
	transposed := strings.HasSuffix(axisY, "X")
	if transposed {
		axisX, axisY = axisY, axisX
	}
	height, heightErr := strconv.Atoi(words[1])
	width, widthErr := strconv.Atoi(words[3])
	if errors.Join(heightErr, widthErr) != nil || axisX != "+X" && axisX != "-X" || axisY != "+Y" && axisY != "-Y" {
		return imageFile{}, malformed
	}
	if err := checkRadianceShape(width, height); err != nil {
		return imageFile{}, err
	}
	return imageFile{
		Header:      Header{Width: width, Height: height, Channels: 3, Space: Linear, Bits: 32},
		orientation: orientation{transposed, axisX == "-X", axisY == "+Y"},
	}, nil
}

func checkRadianceShape(width, height int) error {
	if max(width, height) > maxRadianceSide {
		return fmt.Errorf("a Radiance image of %d × %d pixels is over the limit of %d a side", width, height, maxRadianceSide)
	}
	return checkShape(width, height, 3)
}

func decodeScanlines(body []byte, width, height int, gain [3]float64) (*Image, error) {
	planes := make([]byte, 4*width)
	eachScanline := func(use func(y int)) (err error) {
		rest := body
		for y := range height {
			if rest, err = unpackScanline(planes, rest); err != nil {
				return fmt.Errorf("%w, in scanline %d of %d", err, y+1, height)
			}
			use(y)
		}
		return nil
	}
	// The file must prove that it holds an image before it is given the memory for one.
	if err := eachScanline(func(int) {}); err != nil {
		return nil, err
	}
	var scales [256][3]float64
	for exponent := 1; exponent < len(scales); exponent++ {
		for c := range gain {
			scales[exponent][c] = math.Ldexp(gain[c], exponent-exponentBias)
		}
	}
	m := New(width, height, 3, Linear)
	err := eachScanline(func(y int) {
		row, red, green, blue := m.Row(y), planes[:width], planes[width:2*width], planes[2*width:3*width]
		for x, exponent := range planes[3*width:] {
			pixel, scale := row[3*x:3*x+3], &scales[exponent]
			pixel[0] = float32(float64(red[x]) * scale[0])
			pixel[1] = float32(float64(green[x]) * scale[1])
			pixel[2] = float32(float64(blue[x]) * scale[2])
		}
	})
	if err == nil && max(gain[0], gain[1], gain[2]) > 1 {
		if err := m.Check(); err != nil {
			return nil, fmt.Errorf("its values are not finite once divided by its EXPOSURE and COLORCORR: %w", err)
		}
	}
	return m, err
}

var errRun = errors.New("the file is damaged: a run does not fit")

func codedByPlane(width int) bool { return width >= 8 && width < 1<<15 }

// unpackScanline fills planes with the red, green and blue mantissas and then the exponents.
func unpackScanline(planes, coded []byte) (rest []byte, err error) {
	width := len(planes) / 4
	if len(coded) < 4 || !codedByPlane(width) || coded[0] != 2 || coded[1] != 2 || coded[2] >= 128 {
		return unpackPixels(planes, coded)
	}
	if stated := int(coded[2])<<8 | int(coded[3]); stated != width {
		return nil, fmt.Errorf("the file is damaged: it has %d pixels where its header says %d", stated, width)
	}
	coded = coded[4:]
	for c := range 4 {
		for plane := planes[c*width : (c+1)*width]; len(plane) > 0; {
			if len(coded) < 2 {
				return nil, errTruncated
			}
			count, repeated := int(coded[0]), coded[0] > 128
			if repeated {
				count -= 128
			}
			switch {
			case count == 0 || count > len(plane):
				return nil, errRun
			case repeated:
				fillBytes(plane[:count], coded[1])
				coded = coded[2:]
			case count >= len(coded):
				return nil, errTruncated
			default:
				coded = coded[1+copy(plane[:count], coded[1:]):]
			}
			plane = plane[count:]
		}
	}
	return coded, nil
}

// unpackPixels reads whole pixels, flat or in the old coding. There 1, 1, 1, n repeats the last
// pixel n times, and each further such pixel gives a higher byte of the count.
func unpackPixels(planes, coded []byte) (rest []byte, err error) {
	width := len(planes) / 4
	for x, shift := 0, 0; x < width; coded = coded[4:] {
		if len(coded) < 4 {
			return nil, errTruncated
		}
		if coded[0] != 1 || coded[1] != 1 || coded[2] != 1 {
			planes[x], planes[width+x], planes[2*width+x], planes[3*width+x] = coded[0], coded[1], coded[2], coded[3]
			x, shift = x+1, 0
			continue
		}
		count := int(coded[3]) << shift
		if x == 0 || shift > 16 || count > width-x {
			return nil, errRun
		}
		for at := x; at < len(planes); at += width {
			fillBytes(planes[at:at+count], planes[at-1])
		}
		x, shift = x+count, shift+8
	}
	return coded, nil
}

func fillBytes(bytes []byte, value byte) {
	for i := range bytes {
		bytes[i] = value
	}
}

func (m *Image) writeRadiance(w io.Writer) error {
	if err := m.Check(); err != nil {
		return err
	}
	if err := checkRadianceShape(m.Width, m.Height); err != nil {
		return err
	}
	if m.Space == SRGB {
		m = m.To(Linear)
	}
	coded := fmt.Appendf(nil, "#?RADIANCE\n%srgbe\n\n-Y %d +X %d\n", radianceFormat, m.Height, m.Width)
	planes := make([]byte, 4*m.Width)
	for y := range m.Height {
		for x := range m.Width {
			pixel, ok := shareExponent(m.Pixel(x, y))
			if !ok {
				return fmt.Errorf("the pixel at x = %d, y = %d is %v, but a Radiance file holds values from 0 to 1.7e38", x, y, m.Pixel(x, y))
			}
			if !codedByPlane(m.Width) {
				coded = append(coded, pixel[:]...)
			}
			planes[x], planes[m.Width+x], planes[2*m.Width+x], planes[3*m.Width+x] = pixel[0], pixel[1], pixel[2], pixel[3]
		}
		if codedByPlane(m.Width) {
			coded = append(coded, 2, 2, byte(m.Width>>8), byte(m.Width))
			for c := range 4 {
				coded = appendRuns(coded, planes[c*m.Width:(c+1)*m.Width])
			}
		}
		if _, err := w.Write(coded); err != nil {
			return err
		}
		coded = coded[:0]
	}
	return nil
}

// shareExponent returns the three mantissas and the exponent that come nearest to a pixel.
func shareExponent(pixel []float32) (coded [4]byte, ok bool) {
	values := [3]float64{float64(pixel[0]), float64(pixel[1%len(pixel)]), float64(pixel[2%len(pixel)])}
	fraction, exponent := math.Frexp(max(values[0], values[1], values[2]))
	if fraction*256 >= 255.5 {
		exponent++
	}
	if min(values[0], values[1], values[2]) < 0 || exponent > 127 {
		return coded, false
	}
	if fraction == 0 || exponent < -127 {
		return coded, true
	}
	scale := math.Ldexp(1, 8-exponent)
	return [4]byte{byte(values[0]*scale + 0.5), byte(values[1]*scale + 0.5), byte(values[2]*scale + 0.5), byte(exponent + 128)}, true
}

func appendRuns(coded, plane []byte) []byte {
	const shortestRun, longestRun, longestCopy = 4, 127, 128
	runAt := func(x int) int {
		length := 1
		for length < longestRun && x+length < len(plane) && plane[x+length] == plane[x] {
			length++
		}
		return length
	}
	for len(plane) > 0 {
		count := runAt(0)
		if count >= shortestRun {
			coded = append(coded, byte(128+count), plane[0])
		} else {
			for count < min(longestCopy, len(plane)) && runAt(count) < shortestRun {
				count++
			}
			coded = append(append(coded, byte(count)), plane[:count]...)
		}
		plane = plane[count:]
	}
	return coded
}
