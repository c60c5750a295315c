package imageset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A plan is what all the scenes of a set have in common. It is known once one has been drawn.
type plan struct {
	Items   int // in each scene
	Passes  []layout
	Factors []column
}

func (p *plan) equal(other *plan) bool {
	return p.Items == other.Items && slices.Equal(p.Passes, other.Passes) && sameColumns(p.Factors, other.Factors)
}

func (p *plan) String() string {
	text := spell.Count(p.Items, "item") + " with"
	for _, l := range p.Passes {
		text += fmt.Sprintf(" %s (%v, %v),", l.Pass, l.shape(), l.space())
	}
	var factors []string
	for _, c := range p.Factors {
		factors = append(factors, c.Name+":"+c.Kind)
	}
	return fmt.Sprintf("%s and the factors %v", text, factors)
}

// A builder writes each scene to its place in the files, so the order of drawing leaves no trace.
// It writes with system calls and not through a mapping, so that a full disk is an error.
type builder struct {
	recipe Recipe
	dir    string // "" for temporary files, which have no journal

	mutex     sync.Mutex
	plan      *plan
	failure   error      // of adopting the plan
	files     []*os.File // one for each pass
	journal   *os.File
	done      []bool      // for each scene
	checksums [][]uint64  // for each pass and image
	numbers   [][]float64 // for each factor that is not text, and each image
	texts     [][]string  // for each that is
}

func (b *builder) count() int { return b.recipe.Scenes * b.plan.Items }

func (b *builder) close() {
	for _, file := range append(b.files, b.journal) {
		_ = file.Close() // whatever matters was synced or mapped before
	}
}

func (b *builder) drawMissing(ctx context.Context) error {
	done := slices.Clone(b.done)
	return each(ctx, cmp.Or(b.recipe.Name, "Making images"), b.recipe.Scenes, func(scene int) error {
		if done != nil && done[scene] {
			return nil
		}
		items, err := b.recipe.Draw(ctx, scene)
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err // an interrupted Draw may have returned half a picture
		}
		found, err := b.recipe.planOf(items)
		if err != nil {
			return fmt.Errorf("scene %d: %w", scene, err)
		}
		if err := b.agree(found, scene); err != nil {
			return err
		}
		return b.store(scene, items)
	})
}

func (r Recipe) planOf(items []Item) (*plan, error) {
	var first *plan
	for i, item := range items {
		p := &plan{Items: len(items)}
		var err error
		if p.Passes, err = r.layoutsOf(item.Frame); err != nil {
			return nil, err
		}
		if p.Factors, err = columnsOf(item.Factors); err != nil {
			return nil, err
		}
		if first = cmp.Or(first, p); !p.equal(first) {
			return nil, fmt.Errorf("its items differ: the first calls for %v, but item %d for %v", first, i, p)
		}
	}
	if first == nil {
		return nil, errors.New("it has no items")
	}
	return first, nil
}

func (r Recipe) layoutsOf(frame *img.Frame) ([]layout, error) {
	if frame == nil || frame.Image == nil {
		return nil, errors.New("the image is nil")
	}
	var layouts []layout
	for _, pass := range r.passes() {
		m, err := frame.Get(pass)
		if err != nil {
			return nil, err
		}
		if err := m.Check(); err != nil {
			return nil, fmt.Errorf("the %s pass: %w", pass, err)
		}
		if m.Bounds() != frame.Image.Bounds() || m.Space > img.Data {
			return nil, fmt.Errorf("the %s pass (%v) does not fit the picture (%v)", pass, m, frame.Image)
		}
		l := layout{pass, [3]int{m.Height, m.Width, m.Channels}, spaceNames[m.Space], floatsType}
		if slices.Contains(r.bytes, pass) || r.bytes == nil && pass == img.Picture && m.Space == img.SRGB {
			l.Type = bytesType
		}
		layouts = append(layouts, l)
	}
	return layouts, nil
}

// agree adopts the first plan, and holds later scenes to it.
func (b *builder) agree(p *plan, scene int) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.failure != nil {
		return b.failure
	}
	if b.plan != nil {
		if !p.equal(b.plan) {
			return fmt.Errorf("scene %d gives %v, but another gave %v", scene, p, b.plan)
		}
		return nil
	}
	if p.Items > MaxImages/b.recipe.Scenes {
		return fmt.Errorf("%d scenes of %d images are over the limit of %d images", b.recipe.Scenes, p.Items, MaxImages)
	}
	err := checkRoom(cmp.Or(b.dir, os.TempDir()), p.Passes, p.Items*b.recipe.Scenes)
	if err != nil && b.dir == "" {
		return fmt.Errorf("%w; TMPDIR can name another folder for temporary files", err)
	}
	if err == nil {
		err = b.adopt(p)
	}
	if err == nil {
		err = b.note(p)
	}
	if err != nil {
		b.plan, b.failure = nil, err
	}
	return err
}

func checkRoom(dir string, layouts []layout, count int) error {
	var needed int64
	for _, l := range layouts {
		needed += l.offset(count)
	}
	var disk unix.Statfs_t
	if err := unix.Statfs(dir, &disk); err != nil {
		return fmt.Errorf("cannot use the folder %s: %w", dir, err)
	}
	// Some network file systems report no size at all.
	if free := float64(disk.Bavail) * float64(disk.Bsize); disk.Blocks > 0 && float64(needed) > free {
		return fmt.Errorf("%s of %v need %s, but the disk of %s has %s free: %w",
			spell.Count(count, "image"), layouts[0].shape(), display.Bytes(needed), dir, display.Bytes(int64(free)), unix.ENOSPC)
	}
	return nil
}

// adopt opens the files that a plan calls for, keeping whatever images they hold.
func (b *builder) adopt(p *plan) error {
	b.plan, b.done = p, make([]bool, b.recipe.Scenes)
	b.checksums = make([][]uint64, len(p.Passes))
	for i, l := range p.Passes {
		file, err := b.create(l.fileName())
		if err != nil {
			return err
		}
		b.files, b.checksums[i] = append(b.files, file), make([]uint64, b.count())
		if _, err := file.WriteAt(l.header(b.count()), 0); err != nil {
			return err
		}
		if err := file.Truncate(l.offset(b.count())); err != nil {
			return err
		}
	}
	b.numbers, b.texts = make([][]float64, len(p.Factors)), make([][]string, len(p.Factors))
	for i, c := range p.Factors {
		if c.Kind == textKind {
			b.texts[i] = make([]string, b.count())
		} else {
			b.numbers[i] = make([]float64, b.count())
		}
	}
	return nil
}

func (b *builder) create(name string) (*os.File, error) {
	if b.dir != "" {
		return os.OpenFile(filepath.Join(b.dir, name), os.O_RDWR|os.O_CREATE, 0o666)
	}
	file, err := os.CreateTemp("", "sheen-*-"+name)
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

func (b *builder) store(scene int, items []Item) error {
	r := record{Scene: scene}
	for i, item := range items {
		for pass, l := range b.plan.Passes {
			values := (*item.Frame.Field(l.Pass)).Pix
			stored := recast[byte](values)
			if l.Type == bytesType {
				stored = make([]byte, len(values))
				img.ToBytes(stored, values)
			}
			if _, err := b.files[pass].WriteAt(stored, l.offset(scene*len(items)+i)); err != nil {
				return err
			}
			r.Checksums = append(r.Checksums, checksum(stored))
		}
		for _, f := range item.Factors {
			_, number, text, _ := f.split() // planOf has checked it
			r.Numbers, r.Texts = append(r.Numbers, math.Float64bits(number)), append(r.Texts, []byte(text))
		}
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.accept(r)
	return b.note(r)
}

func (b *builder) accept(r record) {
	b.done[r.Scene] = true
	first, passes, factors := r.Scene*b.plan.Items, len(b.plan.Passes), len(b.plan.Factors)
	for i, sum := range r.Checksums {
		b.checksums[i%passes][first+i/passes] = sum
	}
	for i, number := range recast[float64](r.Numbers) {
		if texts := b.texts[i%factors]; texts != nil {
			texts[first+i/factors] = string(r.Texts[i])
		} else {
			b.numbers[i%factors][first+i/factors] = number
		}
	}
}

// described returns the finished set without its files.
func (b *builder) described() (*Set, error) {
	s := &Set{name: b.recipe.Name, count: b.count()}
	for i, l := range b.plan.Passes {
		s.layers = append(s.layers, layer{layout: l, checksums: b.checksums[i]})
	}
	scenes := make([]float64, s.count)
	for i := range scenes {
		scenes[i] = float64(i / b.plan.Items)
	}
	columns := []*table.Column{table.Range(imageColumn, s.count), table.Numbers(sceneColumn, scenes...)}
	for i, c := range b.plan.Factors {
		if c.Kind == textKind {
			columns = append(columns, table.Texts(c.Name, b.texts[i]...))
			continue
		}
		decoded, err := c.decode(b.numbers[i])
		if err != nil {
			return nil, err
		}
		columns = append(columns, decoded)
	}
	b.numbers, b.texts = nil, nil
	s.Factors = table.New(columns...)
	return s, nil
}
