package img

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/draw"
	"image/gif"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func saved(t *testing.T, a *Animation, name string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := a.Save(path); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// playPNG follows the APNG specification, with image/png to decode each frame's part.
func playPNG(t *testing.T, file []byte) (frames []*Image, seconds float64) {
	t.Helper()
	number := binary.BigEndian.Uint32
	wrap := func(body []byte) []byte {
		return binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32(nil, uint32(len(body)-4)), body...), crc32.ChecksumIEEE(body))
	}
	canvas := image.NewRGBA(image.Rect(0, 0, int(number(file[16:])), int(number(file[20:]))))
	var control, pixels []byte
	var sequence, promised uint32
	show := func() {
		if control == nil {
			return
		}
		part, err := png.Decode(bytes.NewReader(slices.Concat(file[:8], wrap(slices.Concat([]byte("IHDR"), control[4:12], file[24:29])),
			wrap(append([]byte("IDAT"), pixels...)), wrap([]byte("IEND")))))
		if err != nil {
			t.Fatal(err)
		}
		draw.Draw(canvas, part.Bounds().Add(image.Pt(int(number(control[12:])), int(number(control[16:])))), part, image.Point{}, draw.Src)
		frames, seconds = append(frames, From(canvas)), seconds+float64(number(control[20:])>>16)/float64(number(control[20:])&0xffff)
	}
	for rest := file[8:]; len(rest) > 0; rest = rest[12+number(rest):] {
		kind, content := string(rest[4:8]), rest[8:8+number(rest)]
		if !bytes.HasPrefix(rest, wrap(rest[4:8+len(content)])) {
			t.Errorf("%s has a wrong checksum", kind)
		}
		if kind[0] == 'f' {
			if sequence++; number(content) != sequence-1 {
				t.Errorf("%s is out of sequence", kind)
			}
		}
		switch kind {
		case "acTL":
			promised = number(content)
		case "fcTL", "IEND":
			show()
			control, pixels = content, nil
		case "IDAT":
			pixels = append(pixels, content...)
		case "fdAT":
			pixels = append(pixels, content[4:]...)
		}
	}
	if int(promised) != len(frames) {
		t.Errorf("%d frames were promised, and there are %d", promised, len(frames))
	}
	return frames, seconds
}

func sameGreys(a, b *Image) bool {
	least, greatest := a.Grey().Sub(b.Grey()).Range()
	return max(-least, greatest) < 1e-5
}

// movingDot has a frame that repeats the one before.
func movingDot(count, channels int) (frames []*Image) {
	for i := range count {
		frame := New(70, 9, channels, SRGB).Offset(0.2)
		frame.Pixel(max(i, 1), 4)[0] = 1
		frames = append(frames, frame)
	}
	return frames
}

func TestAnAnimatedPNGHoldsEveryFrame(t *testing.T) {
	for _, want := range [][]*Image{movingDot(60, 1), append(movingDot(30, 1), movingDot(30, 3)...)} {
		animation := Animate(want...).Pause(1.5)
		file := saved(t, animation, "dot.PNG")
		got, seconds := playPNG(t, file)
		if len(got) != len(want) || math.Abs(seconds-2.5) > 1e-3 {
			t.Fatalf("%d frames take %v s", len(got), seconds)
		}
		for i := range want {
			if !sameGreys(got[i], want[i]) {
				t.Fatalf("frame %d differs", i)
			}
		}
		if content, err := animation.Display(); err != nil || content.Data["image/png"] != base64.StdEncoding.EncodeToString(file) {
			t.Error("the notebook is shown something else:", err)
		}
	}
}

func TestAGIFKeepsItsGreysAndItsLength(t *testing.T) {
	frames := movingDot(60, 1)
	for rate, kept := range map[float64]int{20: 60, 60: 40} {
		movie, err := gif.DecodeAll(bytes.NewReader(saved(t, Animate(frames...).FrameRate(rate), "dot.gif")))
		if err != nil {
			t.Fatal(err)
		}
		hundredths := 0
		for _, delay := range movie.Delay {
			hundredths += delay
		}
		if len(movie.Image) != kept || hundredths != int(6000/rate) || slices.Min(movie.Delay) < 2 {
			t.Errorf("at %v a second the delays are %v", rate, movie.Delay)
		}
		if !sameGreys(From(movie.Image[kept-1]), frames[59]) {
			t.Error("the last frame differs")
		}
	}
	if movie, err := gif.DecodeAll(bytes.NewReader(saved(t, Animate(movingDot(3, 3)...).FrameRate(5), "red.gif"))); err != nil || From(movie.Image[2]).colorless() {
		t.Error("the colour is lost:", err)
	}
}

func TestAnAnimationRefusesWhatItCannotPlay(t *testing.T) {
	dir, frame := t.TempDir(), New(2, 2, 1, SRGB)
	for want, err := range map[string]error{
		"at least one frame": Animate().Save(filepath.Join(dir, "a.gif")),
		"one size":           Animate(frame, New(3, 2, 1, SRGB)).Save(filepath.Join(dir, "a.png")),
		"frame 1":            Animate(frame, nil).Save(filepath.Join(dir, "a.png")),
		".png or .gif":       Animate(frame).Save(filepath.Join(dir, "a.mp4")),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v was left", left)
	}
}
