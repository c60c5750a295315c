package imageset

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"math/rand/v2"
	"sync"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Cropping says how [Set.Crops] cuts squares from images.
type Cropping struct {
	Count int
	Size  int // the side of a crop
	// A square's side in its image is drawn evenly from Smallest to Largest pixels, and is then
	// brought to Size by averaging. Smallest is by default Size, and Largest is Smallest.
	Smallest, Largest int
	Mirror            bool // swaps left and right in a random half
	Seed              int
}

// Crops cuts squares at random places, as many from one image as from another, and gives them in random
// order. A crop has its image's factors, and "left", "top" and "side" in that image's pixels, and
// "mirrored". Its "scene" is that image's position in the set. The result is cached.
func (s *Set) Crops(ctx context.Context, c Cropping) (*Set, error) {
	if err := s.checkFilled(); err != nil {
		return nil, err
	}
	c.Smallest = cmp.Or(c.Smallest, c.Size)
	c.Largest = cmp.Or(c.Largest, c.Smallest)
	if err := c.check(s.Shape()); err != nil {
		return nil, err
	}
	sourceOf := func(crop int) int { return crop * s.count / c.Count }
	var held heldImage
	recipe := Recipe{Name: "crops", Key: digestOf("crops", pixelsVersion, s.PixelDigest(), c), Scenes: c.Count}
	recipe.Draw = func(_ context.Context, i int) ([]Item, error) {
		whole, err := held.at(s, sourceOf(i))
		if err != nil {
			return nil, err
		}
		random := rand.New(rand.NewPCG(uint64(c.Seed), uint64(i)+1))
		side := c.Smallest + random.IntN(c.Largest-c.Smallest+1)
		left, top, mirrored := random.IntN(whole.Width-side+1), random.IntN(whole.Height-side+1), c.Mirror && random.IntN(2) == 1
		crop := whole.Crop(image.Rect(left, top, left+side, top+side)).ResizeWith(c.Size, c.Size, img.Area)
		if mirrored {
			crop = crop.FlipX()
		}
		return []Item{{&img.Frame{Image: crop}, []Factor{{"left", left}, {"top", top}, {"side", side}, {"mirrored", mirrored}}}}, nil
	}
	crops, err := Make(ctx, recipe)
	if err != nil {
		return nil, err
	}
	order := rand.New(rand.NewPCG(uint64(c.Seed), 0)).Perm(c.Count)
	crops = crops.Take(order...)
	sources := make([]int, c.Count)
	for i, crop := range order {
		sources[i] = sourceOf(crop)
	}
	crops.Factors = s.Factors.Take(sources...).Put(crops.Factors.Columns()...).Put(table.Range(imageColumn, c.Count), table.Ints(sceneColumn, sources...))
	return crops, nil
}

func (c Cropping) check(shape Shape) error {
	if c.Count < 1 || c.Count > MaxImages {
		return fmt.Errorf("the Count of crops is from 1 to %d, not %d", MaxImages, c.Count)
	}
	if err := checkSize(image.Pt(c.Size, c.Size)); err != nil {
		return err
	}
	if c.Smallest < 1 || c.Smallest > c.Largest || c.Largest > min(shape.Width, shape.Height) {
		return fmt.Errorf("squares of %d to %d pixels cannot be cut from images of %v", c.Smallest, c.Largest, shape)
	}
	return nil
}

// A heldImage is the last that was read, since reading a photograph takes longer than cropping it.
type heldImage struct {
	sync.Mutex
	index int
	image *img.Image
}

func (h *heldImage) at(s *Set, index int) (_ *img.Image, err error) {
	h.Lock()
	defer h.Unlock()
	if h.image == nil || h.index != index {
		h.image, err = s.At(index)
		h.index = index
	}
	return h.image, err
}
