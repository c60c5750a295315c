package imageset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/progress"
)

// The columns with which the factors of a made set begin.
const imageColumn, sceneColumn = "image", "scene"

// An Item is one image of a scene.
type Item struct {
	Frame   *img.Frame
	Factors []Factor
}

// A Recipe says how to draw a set.
type Recipe struct {
	Name string // for the progress bar and `sheen cache list`
	// Key is a hexadecimal digest of all that decides the content. Without one the set is not
	// cached, and its files vanish with it.
	Key    string
	Scenes int
	Keep   []img.Pass // stored beside the picture
	// Draw is called for each scene from 0 to Scenes − 1, from several goroutines. Every scene must
	// give the same number of items, of the same size and with the same factors in the same order.
	Draw func(ctx context.Context, scene int) ([]Item, error)

	// bytes lists the passes to store in 8 bits, if it is not nil.
	bytes []img.Pass
}

// Make returns the set that a recipe describes, from the cache if it is there. Otherwise it draws
// the scenes on all cores, and after an interrupt or a crash only those that are missing. Its
// Factors begin with the columns "image", the index, and "scene".
//
// An [img.SRGB] picture is stored in 8 bits, as a screen shows it. Any other, and each pass, keeps
// its values exactly.
func Make(ctx context.Context, recipe Recipe) (*Set, error) {
	set, err := recipe.make(ctx)
	if err != nil && recipe.Name != "" && ctx.Err() == nil {
		return nil, fmt.Errorf("making the image set %q: %w", recipe.Name, err)
	}
	return set, err
}

func (r Recipe) make(ctx context.Context) (*Set, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	if r.Key == "" {
		return makeTemporary(ctx, r)
	}
	set, err := makeCached(ctx, r)
	if err != nil {
		return nil, err
	}
	return set.Named(r.Name), nil
}

func (r Recipe) check() error {
	for _, pass := range r.Keep {
		if !slices.Contains(img.Passes(), pass) {
			return fmt.Errorf("there is no pass named %q; the passes are %v", pass, img.Passes())
		}
	}
	switch {
	case r.Draw == nil:
		return errors.New("the recipe has no Draw")
	case r.Scenes < 1 || r.Scenes > MaxImages:
		return fmt.Errorf("a set has from 1 to %d images, not %d", MaxImages, r.Scenes)
	case !regexp.MustCompile(`^[0-9a-fA-F]{0,128}$`).MatchString(r.Key):
		return fmt.Errorf("the key %.80q is not a hexadecimal digest", r.Key)
	}
	return nil
}

// passes lists what is stored, in one order whatever that of Keep.
func (r Recipe) passes() []img.Pass {
	return slices.DeleteFunc(img.Passes(), func(pass img.Pass) bool { return pass != img.Picture && !slices.Contains(r.Keep, pass) })
}

func makeTemporary(ctx context.Context, recipe Recipe) (*Set, error) {
	b := &builder{recipe: recipe}
	defer b.close()
	if err := b.drawMissing(ctx); err != nil {
		return nil, err
	}
	set, err := b.described()
	if err != nil {
		return nil, err
	}
	for i, l := range set.layers {
		if set.layers[i].file, err = mapFile(b.files[i], l.layout, set.count); err != nil {
			return nil, err
		}
	}
	return set, nil
}

func makeCached(ctx context.Context, recipe Recipe) (*Set, error) {
	// What Make can see for itself is part of the name, so that a key that forgets it does no harm.
	variant := uint32(checksum(fmt.Append(nil, formatVersion, recipe.Scenes, recipe.passes())))
	entry, err := cache.At(cache.Label{Kind: "image set", Title: recipe.Name, Name: fmt.Sprintf("imagesets/%s-%08x", recipe.Key, variant)})
	if err != nil {
		return nil, err
	}
	entry.Waiting = func() { fmt.Fprintf(os.Stderr, "Waiting for another kernel that is making %q.\n", recipe.Name) }
	for retried := false; ; retried = true {
		if err := entry.Produce(ctx, func(staging string) error { return makeIn(ctx, staging, recipe) }); err != nil {
			return nil, err
		}
		set, err := openStored(entry.Path)
		if retried || !errors.Is(err, errDamaged) && !errors.Is(err, fs.ErrNotExist) {
			return set, err
		}
		if failure := entry.Discard(ctx); failure != nil {
			return nil, errors.Join(err, failure)
		}
	}
}

func makeIn(ctx context.Context, dir string, recipe Recipe) error {
	b := &builder{recipe: recipe, dir: dir}
	defer b.close()
	if err := b.resume(ctx); err != nil {
		return err
	}
	if err := b.drawMissing(ctx); err != nil {
		if b.plan == nil {
			_ = os.RemoveAll(dir) // there is nothing to go on from, and the next attempt starts by removing it
		}
		return err
	}
	set, err := b.described()
	if err != nil {
		return err
	}
	if err := finish(dir, set, b.files); err != nil {
		return err
	}
	return os.Remove(filepath.Join(dir, journalFile))
}

// each calls do for each index below n on all cores, with a progress bar once that proves slow.
func each(ctx context.Context, label string, n int, do func(index int) error) error {
	bar := progress.New(label, n)
	defer bar.Finish()
	return parallel.For(ctx, n, func(index int) error {
		err := do(index)
		if err == nil {
			bar.Add(1)
		}
		return err
	})
}
