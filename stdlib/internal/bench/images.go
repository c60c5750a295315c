package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/sheen-lab/sheen/stdlib/img"
)

const photoSide = 576

// A workload is so many square photos.
type workload struct{ count, side int }

func (w workload) String() string {
	if w.count > 1 {
		return fmt.Sprintf("set of %d at %d px", w.count, w.side)
	}
	return fmt.Sprintf("%d px", w.side)
}

// photos returns count square colour images with the 8-bit values of photographs. They are made
// from the PNG files in $SHEEN_DATA/photos if there are any, and from generated pictures if not:
// reduced for a smaller side, and tiled for a larger one. Each time the sources run out, they are
// taken again, shifted.
func photos(count, side int) ([]*img.Image, error) {
	tiles := (side + photoSide - 1) / photoSide
	sources, err := sourcePhotos(count * tiles * tiles)
	if err != nil {
		return nil, err
	}
	for i, source := range sources {
		sources[i] = source.Resize(min(side, photoSide), min(side, photoSide))
	}
	images, used := make([]*img.Image, count), 0
	for i := range images {
		images[i] = img.New(side, side, 3, img.SRGB)
		for tile := range tiles * tiles {
			source := sources[used%len(sources)].ShiftWith(used/len(sources), 0, img.Mirror)
			used++
			left, top := tile%tiles*photoSide, tile/tiles*photoSide
			for y := top; y < min(top+photoSide, side); y++ {
				copy(images[i].Row(y)[3*left:], source.Row(y-top))
			}
		}
		for k, v := range images[i].Pix {
			images[i].Pix[k] = float32(img.Byte(v)) / 255
		}
	}
	return images, nil
}

func sourcePhotos(most int) ([]*img.Image, error) {
	var paths []string
	if folder := os.Getenv("SHEEN_DATA"); folder != "" {
		var err error
		if paths, err = filepath.Glob(filepath.Join(folder, "photos", "*.png")); err != nil {
			return nil, err
		}
	}
	var sources []*img.Image
	if len(paths) == 0 {
		for seed := range min(most, 18) {
			sources = append(sources, deadLeaves(uint64(seed)))
		}
	}
	// The first of the photos is mostly flat, so a single image is taken from further on.
	for i := range min(most, len(paths)) {
		photo, err := img.Read(paths[(i+2)%len(paths)])
		if err != nil {
			return nil, err
		}
		if photo.Channels == 1 {
			photo = img.RGB(photo, photo, photo)
		}
		sources = append(sources, photo)
	}
	return sources, nil
}

// deadLeaves piles up discs of all sizes, which gives the edges and the spectrum of a photograph.
func deadLeaves(seed uint64) *img.Image {
	random := rand.New(rand.NewPCG(seed, 1))
	picture := img.New(photoSide, photoSide, 3, img.SRGB)
	for range 20_000 {
		radius := int(min(3/math.Sqrt(random.Float64()), 100))
		centerX, centerY, grey := random.IntN(photoSide), random.IntN(photoSide), 0.7*random.Float32()
		color := []float32{grey + 0.3*random.Float32(), grey + 0.3*random.Float32(), grey + 0.3*random.Float32()}
		for y := max(centerY-radius, 0); y < min(centerY+radius+1, photoSide); y++ {
			reach := int(math.Sqrt(float64(radius*radius - (y-centerY)*(y-centerY))))
			for x := max(centerX-reach, 0); x < min(centerX+reach+1, photoSide); x++ {
				copy(picture.Pixel(x, y), color)
			}
		}
	}
	for i := range picture.Pix {
		picture.Pix[i] += 0.03 * float32(random.NormFloat64())
	}
	return picture.Blur(0.8).Clip()
}

// savedImages tells a peer where images lie. It reads them with
//
//	np.fromfile(saved["path"], np.float32).reshape(saved["shape"])
type savedImages struct {
	Path  string `json:"path"`
	Shape []int  `json:"shape"` // images, rows, columns and, for colour, 3
}

// saveImages writes images of one shape for a peer.
func (r *run) saveImages(images ...*img.Image) (savedImages, error) {
	file, err := os.CreateTemp(r.scratch, "images")
	if err != nil {
		return savedImages{}, err
	}
	defer file.Close()
	for _, m := range images {
		if err := binary.Write(file, binary.NativeEndian, m.Pix); err != nil {
			return savedImages{}, fmt.Errorf("saving images for a peer: %w", err)
		}
	}
	shape := []int{len(images), images[0].Height, images[0].Width}
	if images[0].Channels == 3 {
		shape = append(shape, 3)
	}
	return savedImages{file.Name(), shape}, file.Close()
}
