package fruend

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/sheen-lab/sheen/stdlib/download"
	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/measure"
	"github.com/sheen-lab/sheen/stdlib/papers/internal/spare"
	"github.com/sheen-lab/sheen/stdlib/papers/storrs"
	"github.com/sheen-lab/sheen/stdlib/render"
)

const imageSide = 32

// fetch is a variable so that tests need no network.
var fetch = download.Fetch

// Pictures says what the networks learn from.
type Pictures struct {
	Training, Validation int        // how many images
	Grey                 [3]float64 // the weights of red, green and blue; all 0 to keep the colour (ours)
	Download             bool       // whether "auto" may

	// The rest are ours, and concern the crops that stand in for CIFAR-10.
	Side              int     // to which each photograph's central square is brought
	Smallest, Largest int     // a crop's side in that square
	Kept              float64 // the share of crops that is kept, those of most contrast; many show only sky
	Scenes            int     // how many renders stand in for photographs
}

// Images are what [Pictures.Open] found.
type Images struct {
	Training, Validation *imageset.Set
	Origin               string // for a caption
}

// Open returns images of 32 × 32 pixels. The source is "cifar10", "photos" for crops of that data set,
// "renders" for crops of rendered scenes, or the path of a folder of your own photographs to crop.
//
// "auto" takes the first of those three that can be had. If SHEEN_DATA is set, or Download is not, it asks no
// server, and otherwise it waits three seconds for each. Crops for validation are other draws from the same
// photographs as those for training, and may overlap them.
func (p Pictures) Open(ctx context.Context, source string) (*Images, error) {
	images, err := p.open(ctx, source)
	if err != nil {
		return nil, fmt.Errorf("fruend: %w", err)
	}
	return images, nil
}

func (p Pictures) open(ctx context.Context, source string) (_ *Images, err error) {
	if p.Training < 1 || p.Validation < 1 || !(p.Kept >= 0.01 && p.Kept <= 1) {
		return nil, fmt.Errorf("the Pictures need images for Training and Validation, and a share Kept from 0.01 to 1: %+v", p)
	}
	dir, origin := source, "crops of your %d photographs"
	switch source {
	case "auto":
		source, dir, err = p.firstAtHand(ctx)
	case "cifar10", "photos":
		dir, err = fetch(ctx, source)
	}
	if err != nil {
		return nil, err
	}
	var scenes *imageset.Set
	switch source {
	case "cifar10":
		return p.ofCIFAR(ctx, dir)
	case "renders":
		origin = "crops of %d rendered scenes"
		scenes, err = render.Set(ctx, storrs.Main(), render.Count(p.Scenes), render.Size(p.Side))
	case "photos":
		origin = "crops of %d photographs by Gianni Rosato (CC0)"
		fallthrough
	default:
		scenes, err = imageset.Open(ctx, dir, imageset.Size(p.Side), imageset.NoFactors())
	}
	if err != nil {
		return nil, err
	}
	images := &Images{Origin: fmt.Sprintf(origin, scenes.Len()) + ", in place of CIFAR-10"}
	if scenes, err = p.inGrey(ctx, scenes); err != nil {
		return nil, err
	}
	if images.Training, err = p.crop(ctx, scenes, p.Training, 0); err != nil {
		return nil, err
	}
	images.Validation, err = p.crop(ctx, scenes, p.Validation, 1)
	return images, err
}

func (p Pictures) firstAtHand(ctx context.Context) (source, dir string, err error) {
	for _, source := range []string{"cifar10", "photos"} {
		brief, err := spare.Seek(ctx, source, p.Download)
		if errors.Is(err, spare.ErrAbsent) {
			continue
		} else if err != nil {
			return "", "", err
		}
		dir, err := fetch(brief, source)
		if err == nil || ctx.Err() != nil {
			return source, dir, err
		}
		fmt.Fprintf(os.Stderr, "Going on without the data set %s: %v\n", source, err)
	}
	return "renders", "", nil
}

func (p Pictures) ofCIFAR(ctx context.Context, dir string) (*Images, error) {
	all, err := imageset.OpenCIFAR10(ctx, dir)
	if err != nil {
		return nil, err
	}
	images := &Images{Origin: "CIFAR-10"}
	if images.Training, err = p.inGrey(ctx, all.Where("part", "train").Head(p.Training)); err != nil {
		return nil, err
	}
	images.Validation, err = p.inGrey(ctx, all.Where("part", "test").Head(p.Validation))
	return images, err
}

func (p Pictures) inGrey(ctx context.Context, set *imageset.Set) (*imageset.Set, error) {
	if p.Grey == [3]float64{} || set.Shape().Channels == 1 {
		return set, nil
	}
	return set.Map(ctx, func(m *img.Image) *img.Image {
		return m.Channel(0).Scale(p.Grey[0]).Add(m.Channel(1).Scale(p.Grey[1])).Add(m.Channel(2).Scale(p.Grey[2]))
	})
}

func (p Pictures) crop(ctx context.Context, scenes *imageset.Set, count int, seed int) (*imageset.Set, error) {
	crops, err := scenes.Crops(ctx, imageset.Cropping{
		Count: int(math.Ceil(float64(count) / p.Kept)), Size: imageSide, Smallest: p.Smallest, Largest: p.Largest, Mirror: true, Seed: seed,
	})
	if err != nil {
		return nil, err
	}
	contrasts, err := measure.Table(ctx, crops, measure.RMSContrast())
	if err != nil {
		return nil, err
	}
	var kept []int
	for _, image := range contrasts.Sort("-rms_contrast").Head(count).Sort("image").Col("image").Floats() {
		kept = append(kept, int(image))
	}
	return crops.Take(kept...), nil
}
