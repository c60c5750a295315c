package img

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/gif"
	"image/png"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// An Animation is a video that plays over and over. Its methods return a changed copy.
//
//	img.Animate(photo, photo.Blur(2), photo.Blur(4)).FrameRate(2)
type Animation struct {
	frames      []*Image
	rate, pause float64
}

// Animate plays images of one size in turn, 60 a second. They are clipped to what a screen can show.
func Animate(frames ...*Image) *Animation { return &Animation{frames: slices.Clone(frames), rate: 60} }

// FrameRate sets the frames that show each second. Browsers do not play more than about 90.
func (a *Animation) FrameRate(perSecond float64) *Animation {
	if !(perSecond >= 0.1 && perSecond <= 90) {
		panic(fmt.Errorf("the frame rate must be from 0.1 to 90, not %v", perSecond))
	}
	return &Animation{a.frames, perSecond, a.pause}
}

// Pause holds the last frame for so many more seconds before the video begins again.
func (a *Animation) Pause(seconds float64) *Animation {
	if !(seconds >= 0 && seconds <= 50) {
		panic(fmt.Errorf("the pause must be from 0 to 50 seconds, not %v", seconds))
	}
	return &Animation{a.frames, a.rate, seconds}
}

// String describes the animation.
func (a *Animation) String() string {
	return fmt.Sprintf("animation of %d frames, %v a second", len(a.frames), a.rate)
}

// Display shows an animated PNG, which plays without JavaScript. A viewer that cannot play it shows the first frame.
func (a *Animation) Display() (display.Content, error) {
	const largest = 32 << 20
	var encoded bytes.Buffer
	if err := a.writePNG(&encoded); err != nil {
		return display.Content{}, err
	}
	if encoded.Len() > largest {
		return display.Content{}, fmt.Errorf("an animation of %s is too large for a notebook; Save it instead", display.Bytes(int64(encoded.Len())))
	}
	content := display.Text(a.String())
	content.Data["image/png"] = base64.StdEncoding.EncodeToString(encoded.Bytes())
	return content, nil
}

// Save writes the format that the name's ending asks for. The file is replaced whole or not at all.
//
//   - .png holds every frame, in 8 bits.
//   - .gif holds greys exactly, and colours dithered to 256. It cannot play over 50 frames a second,
//     so a quicker video loses some frames and keeps its length.
func (a *Animation) Save(path string) error {
	write := a.writePNG
	switch strings.ToLower(filepath.Ext(path)) {
	case ".png":
	case ".gif":
		write = a.writeGIF
	default:
		return fmt.Errorf("cannot write the animation %s: the name must end in .png or .gif", path)
	}
	if err := wholefile.Stream(path, write); err != nil {
		return fmt.Errorf("cannot write the animation %s: %w", path, err)
	}
	return nil
}

// screens gives the frames in 8 bits: all grey if none has any colour, and otherwise all in colour.
func (a *Animation) screens() (screens []draw.Image, grey bool, err error) {
	if len(a.frames) == 0 {
		return nil, false, errors.New("an animation needs at least one frame")
	}
	grey = true
	for i, frame := range a.frames {
		if err := frame.Check(); err != nil {
			return nil, false, fmt.Errorf("frame %d: %w", i, err)
		}
		if frame.Bounds() != a.frames[0].Bounds() {
			return nil, false, fmt.Errorf("the frames have one size, but frame 0 is a %v and frame %d a %v", a.frames[0], i, frame)
		}
		grey = grey && frame.colorless()
	}
	for _, frame := range a.frames {
		if grey {
			frame = frame.Channel(0)
		} else if frame.Channels == 1 {
			frame = RGB(frame, frame, frame)
		}
		screens = append(screens, frame.screen().(draw.Image))
	}
	return screens, grey, nil
}

func (m *Image) colorless() bool {
	for pixel := range slices.Chunk(m.Pix, m.Channels) {
		if pixel[0] != pixel[m.Channels/2] || pixel[0] != pixel[m.Channels-1] {
			return false
		}
	}
	return true
}

// changedPart is the least part of a frame that holds all its differences from the one before, or one pixel.
func changedPart(before, frame image.Image) image.Image {
	var changed image.Rectangle
	compare := func(a, b []byte, stride, depth int) {
		for i := range a {
			if a[i] != b[i] {
				x, y := i%stride/depth, i/stride
				changed = changed.Union(image.Rect(x, y, x+1, y+1))
			}
		}
		if changed.Empty() {
			changed = image.Rect(0, 0, 1, 1)
		}
	}
	if grey, ok := frame.(*image.Gray); ok {
		compare(before.(*image.Gray).Pix, grey.Pix, grey.Stride, 1)
		return grey.SubImage(changed)
	}
	colored := frame.(*image.RGBA)
	compare(before.(*image.RGBA).Pix, colored.Pix, colored.Stride, 4)
	return colored.SubImage(changed)
}

// writePNG encodes each frame as a PNG of its own, and moves its data into the chunks of an APNG.
func (a *Animation) writePNG(w io.Writer) error {
	screens, _, err := a.screens()
	if err != nil {
		return err
	}
	const signature, header = 8, 25 // the lengths of what begins every PNG
	var file []byte
	chunk := func(kind string, parts ...any) {
		body := []byte(kind)
		for _, part := range parts {
			body, _ = binary.Append(body, binary.BigEndian, part) // all are of fixed size
		}
		file = binary.BigEndian.AppendUint32(file, uint32(len(body)-len(kind)))
		file = binary.BigEndian.AppendUint32(append(file, body...), crc32.ChecksumIEEE(body))
	}
	encoder, sequence := png.Encoder{BufferPool: new(pngPool)}, uint32(0)
	next := func() uint32 { sequence++; return sequence - 1 }
	for i, screen := range screens {
		var part image.Image = screen
		if i > 0 {
			part = changedPart(screens[i-1], screen)
		}
		var still bytes.Buffer
		if err := encoder.Encode(&still, part); err != nil {
			return err
		}
		if start := still.Next(signature + header); i == 0 {
			file = append(file, start...)
			chunk("acTL", uint32(len(screens)), uint32(0)) // for ever
		}
		seconds := 1 / a.rate
		if i == len(screens)-1 {
			seconds += a.pause
		}
		box, ticks := part.Bounds(), math.Floor(60_000/math.Ceil(seconds)) // a second's; both numbers have 16 bits
		chunk("fcTL", []uint32{next(), uint32(box.Dx()), uint32(box.Dy()), uint32(box.Min.X), uint32(box.Min.Y)},
			[]uint16{uint16(math.Round(seconds * ticks)), uint16(ticks), 0}) // drawn over the last frame, and left there
		for still.Len() > 0 {
			length := int(binary.BigEndian.Uint32(still.Next(4)))
			kind, content, _ := string(still.Next(4)), still.Next(length), still.Next(4)
			if kind == "IDAT" && i == 0 {
				chunk(kind, content)
			} else if kind == "IDAT" {
				chunk("fdAT", next(), content)
			}
		}
	}
	chunk("IEND")
	_, err = w.Write(file)
	return err
}

func (a *Animation) writeGIF(w io.Writer) error {
	const shortest = 2 // hundredths of a second; browsers slow anything shorter to a tenth
	screens, grey, err := a.screens()
	if err != nil {
		return err
	}
	greys := make(color.Palette, 256)
	for level := range greys {
		greys[level] = color.Gray{Y: uint8(level)}
	}
	var movie gif.GIF
	elapsed := 0
	for i, screen := range screens {
		delay := int(math.Round(100*float64(i+1)/a.rate)) - elapsed
		if i == len(screens)-1 {
			delay = max(delay+int(math.Round(100*a.pause)), shortest)
		}
		if delay < shortest {
			continue
		}
		frame := image.NewPaletted(screen.Bounds(), palette.Plan9)
		if grey {
			frame.Palette, frame.Pix = greys, screen.(*image.Gray).Pix
		} else {
			draw.FloydSteinberg.Draw(frame, frame.Rect, screen, image.Point{})
		}
		movie.Image, movie.Delay, elapsed = append(movie.Image, frame), append(movie.Delay, delay), elapsed+delay
	}
	return gif.EncodeAll(w, &movie)
}
