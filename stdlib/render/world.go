package render

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/fingerprint"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// version is part of every set's key. It rises whenever the same settings would give other pixels
// or factors, in any world of the libraries.
const version = 1

// MaxSize is the largest width and height of a rendered image, in pixels.
const MaxSize = 8192

// A World is a rule for drawing scenes at random and rendering them.
type World interface {
	// Plan checks the world's settings and describes it.
	Plan() (Plan, error)
	// Draw renders the images of one scene: the same number for every scene. They must depend on
	// nothing but the world and the request. It is called from several goroutines at once.
	Draw(ctx context.Context, request Request) ([]imageset.Item, error)
}

// A Plan describes a [World].
type Plan struct {
	// Name labels the set, and is mixed into its seed, so that two worlds do not share their scenes.
	Name         string
	Scenes, Size int // what [Count] and [Size] default to
	Version      int // rises whenever the world's own code would give other images
}

// A Request asks a [World] for one scene.
type Request struct {
	Scene  int
	Size   int
	Random *rand.Rand // the scene's own, made from the seed and the scene's number
	Passes []img.Pass // what is kept of each frame besides its Image
}

// An Option changes what [Set] renders.
type Option func(*setSettings)

type setSettings struct {
	scenes, size, seed int
	only               []int
	keep               []img.Pass
}

// Count sets the number of scenes. The first n scenes of a larger set are the same as a set of n.
func Count(scenes int) Option { return func(s *setSettings) { s.scenes, s.only = scenes, nil } }

// Only renders just the scenes with these numbers, in place of [Count]. It gives a few scenes of a
// large set again, at another size or with passes.
func Only(scenes ...int) Option {
	return func(s *setSettings) { s.scenes, s.only = len(scenes), slices.Clone(scenes) }
}

// Size sets the width and height of the images. The scenes are the same at every size.
func Size(pixels int) Option { return func(s *setSettings) { s.size = pixels } }

// Seed chooses another draw of the scenes. The default is 0.
func Seed(seed int) Option { return func(s *setSettings) { s.seed = seed } }

// Keep stores passes beside each image. Each takes up to four times the image's space.
func Keep(passes ...img.Pass) Option {
	return func(s *setSettings) { s.keep = append(s.keep, passes...) }
}

// Set renders scenes of a world, on all cores, with a table of their factors.
//
// The set is cached, under a key that covers the world's settings, the content of its probes and
// shapes, and the options; after an interrupt it goes on where it stopped. A world of the user's
// own type is rendered afresh each time, since its code may have changed.
func Set(ctx context.Context, world World, options ...Option) (*imageset.Set, error) {
	if value := reflect.ValueOf(world); world == nil || value.Kind() == reflect.Pointer && value.IsNil() {
		return nil, errors.New("render.Set needs a world, such as storrs.Main()")
	}
	plan, err := world.Plan()
	if err != nil {
		return nil, err
	}
	settings := setSettings{scenes: plan.Scenes, size: plan.Size}
	for _, option := range options {
		if option == nil {
			return nil, errors.New("an option of render.Set is nil")
		}
		option(&settings)
	}
	if err := checkSize(settings.size); err != nil {
		return nil, err
	}
	if settings.scenes < 1 {
		return nil, fmt.Errorf("a set needs at least one scene, not %d", settings.scenes)
	}
	if settings.only != nil && slices.Min(settings.only) < 0 {
		return nil, fmt.Errorf("scenes count from 0, so there is no scene %d", slices.Min(settings.only))
	}
	slices.Sort(settings.keep)
	settings.keep = slices.Compact(settings.keep)
	parts, draw := partsOfScene(world)
	if settings.scenes > imageset.MaxImages/parts {
		return nil, fmt.Errorf("%d scenes are too many, since a set has at most %d images", settings.scenes, imageset.MaxImages)
	}
	set, err := imageset.Make(ctx, imageset.Recipe{
		Name: plan.Name, Key: fingerprint.Of(version, world, plan, settings), Scenes: settings.scenes * parts, Keep: settings.keep,
		Draw: func(ctx context.Context, i int) ([]imageset.Item, error) {
			scene := settings.scene(i / parts)
			return draw(ctx, Request{scene, settings.size, stream(plan.Name, settings.seed, scene), settings.keep}, i%parts)
		},
	})
	if err != nil || settings.only == nil && parts == 1 {
		return set, err
	}
	scenes := make([]int, set.Len())
	for i := range scenes {
		scenes[i] = settings.scene(i / (len(scenes) / settings.scenes))
	}
	return set.WithFactors(table.New(table.Ints("scene", scenes...))), nil
}

// scene gives the number of the scene at a place in the set.
func (s setSettings) scene(place int) int {
	if s.only != nil {
		return s.only[place]
	}
	return place
}

// partsOfScene lets the images of a crossed design, which may be thousands for one scene, be stored
// one by one. A type that only embeds a [SheetWorld] may have its own Draw, and is drawn whole.
func partsOfScene(world World) (int, func(ctx context.Context, request Request, part int) ([]imageset.Item, error)) {
	if pointer, ok := world.(*SheetWorld); ok {
		world = *pointer
	}
	if sheets, ok := world.(SheetWorld); ok {
		return sheets.variants(), func(ctx context.Context, request Request, part int) ([]imageset.Item, error) {
			return sheets.drawVariants(ctx, request, part, part+1)
		}
	}
	return 1, func(ctx context.Context, request Request, _ int) ([]imageset.Item, error) {
		return world.Draw(ctx, request)
	}
}

// A listed is something of which a world has a list.
type listed interface {
	Name() string
	Digest() string
}

// label gives a name for a table of factors. If the list has something different of the same name,
// the place in the list is added.
func label[T listed](chosen T, list []T) string {
	place, shared := -1, false
	for i, other := range list {
		if other.Name() != chosen.Name() {
			continue
		}
		if other.Digest() != chosen.Digest() {
			shared = true
		} else if place < 0 {
			place = i
		}
	}
	if !shared || place < 0 {
		return chosen.Name()
	}
	return fmt.Sprint(chosen.Name(), " #", place)
}

func checkSize(size int) error {
	return inRange("the size in pixels", float64(size), 1, MaxSize)
}

// stream gives random numbers that are unrelated to those of any other name, seed or index.
func stream(name string, seed, index int) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%d %d %s", seed, index, name))))
}

// A Range is an interval from which values are drawn uniformly.
type Range struct{ Low, High float64 }

// Between returns the range from low to high.
func Between(low, high float64) Range { return Range{low, high} }

// Exactly returns the range that holds one value.
func Exactly(value float64) Range { return Range{value, value} }

// Draw returns a value of the range. It always takes one number from random, so that narrowing one
// range of a world leaves the other factors of its scenes as they were.
func (r Range) Draw(random *rand.Rand) float64 { return r.at(random.Float64()) }

func (r Range) at(share float64) float64 {
	if share == 1 { // the sum might round past the end
		return r.High
	}
	return r.Low + (r.High-r.Low)*share
}
