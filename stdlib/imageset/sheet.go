package imageset

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Sheet is a contact sheet: the first images of a set, labelled with their factors. Its methods
// return a changed copy.
//
//	set.Sort("relief").Sheet().Columns(7).Labels("relief").Size(128)
type Sheet struct {
	set                  *Set
	labels               []string // nil for the default
	title                *string  // nil for the default
	count, columns, size int
	compact              bool
}

// Sheet returns a contact sheet of up to 100 images, 8 to a row. They are 96 pixels on their longer
// side, or if they were smaller, enlarged by the whole factor that reaches that.
func (s *Set) Sheet() *Sheet {
	const usual = 96
	view := s.view()
	side := min(max(s.Shape().Width, s.Shape().Height), usual)
	return &Sheet{set: view, count: 100, columns: 8, size: (usual + side - 1) / side * side}
}

// Display shows a contact sheet of a small set, or of the first 16 images of a larger one.
func (s *Set) Display() (display.Content, error) {
	if s.Len() == 0 || s.Check() != nil {
		return display.Text(s.String()), nil
	}
	if s.count <= 24 {
		return s.Sheet().Display()
	}
	return s.Sheet().Count(16).Display()
}

func (s *Sheet) with(change func(*Sheet)) *Sheet {
	changed := *s
	change(&changed)
	return &changed
}

func within(what string, value, most int) int {
	if value < 1 || value > most {
		panic(fmt.Errorf("a sheet's %s must be from 1 to %d, not %d", what, most, value))
	}
	return value
}

// Count sets the most images that are shown.
func (s *Sheet) Count(images int) *Sheet {
	return s.with(func(s *Sheet) { s.count = within("count", images, MaxImages) })
}

// Columns sets the number of images in a row.
func (s *Sheet) Columns(columns int) *Sheet {
	return s.with(func(s *Sheet) { s.columns = within("columns", columns, MaxImages) })
}

// Size sets the longer side of each image, in pixels.
func (s *Sheet) Size(pixels int) *Sheet {
	return s.with(func(s *Sheet) { s.size = within("size", pixels, 4096) })
}

// Title replaces the set's description above the images.
func (s *Sheet) Title(title string) *Sheet { return s.with(func(s *Sheet) { s.title = &title }) }

// Compact makes the sheet display as [img.Montage.Compact] says.
func (s *Sheet) Compact() *Sheet { return s.with(func(s *Sheet) { s.compact = true }) }

// Labels names the factors that are written under each image, which may be none. By default they
// are the first three that differ among the images shown.
func (s *Sheet) Labels(names ...string) *Sheet {
	for _, name := range names {
		s.set.Factors.Col(name) // panics, with the nearest name, if there is none
	}
	return s.with(func(s *Sheet) { s.labels = append([]string{}, names...) })
}

// Image draws the sheet.
func (s *Sheet) Image() (*img.Image, error) {
	montage, err := s.montage()
	if err != nil {
		return nil, err
	}
	return montage.Image()
}

// Save writes the sheet to a .png or .jpg file.
func (s *Sheet) Save(path string) error {
	drawn, err := s.Image()
	if err != nil {
		return err
	}
	return drawn.Write(path)
}

// Display shows the sheet as one picture. As text it is the title and the factors.
func (s *Sheet) Display() (display.Content, error) {
	montage, err := s.montage()
	if err != nil {
		return display.Content{}, err
	}
	if s.compact {
		montage = montage.Compact()
	}
	content, err := montage.Display()
	if err == nil {
		content.Data["text/plain"] = s.set.String() + "\n" + s.set.Factors.Head(min(s.count, 16)).String()
	}
	return content, err
}

func (s *Sheet) montage() (*img.Montage, error) {
	if err := s.set.checkFilled(); err != nil {
		return nil, err
	}
	shown := s.set.Head(s.count)
	if shown.count > img.MaxPixels/4/(s.size*s.size) {
		return nil, fmt.Errorf("%d images of %d pixels are too many for one sheet; lower its Count or Size", shown.count, s.size)
	}
	tiles := make([]*img.Image, shown.count)
	err := parallel.For(context.Background(), shown.count, func(i int) error {
		m, err := shown.At(i)
		if err == nil {
			tiles[i] = m.Thumbnail(s.size)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	names := s.labels
	if names == nil {
		names = tellingFactors(shown.Factors)
	}
	captions, named := captionsOf(shown.Factors, names, s.size/6)
	title := s.set.String()
	if shown.count < s.set.count {
		title += fmt.Sprintf(". The first %d", shown.count)
	}
	if title = *cmp.Or(s.title, &title); !named {
		title = strings.TrimPrefix(title+"\nLabels: "+strings.Join(names, ", "), "\n")
	}
	return img.Row(tiles...).Captions(captions...).Title(title).Columns(s.columns).Size(s.size), nil
}

func tellingFactors(factors *table.Table) []string {
	names := slices.DeleteFunc(factors.Names(), func(name string) bool {
		levels, _ := factors.Col(name).Levels()
		return name == imageColumn || name == sceneColumn || len(levels) < min(2, factors.Len())
	})
	if len(names) == 0 {
		return factors.Names()[:1]
	}
	return names[:min(len(names), 3)]
}

// captionsOf gives each factor a line. A factor's name is left out of all captions if it would make
// any too long, so that lines stay level; named reports that the reader can do without a key.
func captionsOf(factors *table.Table, names []string, letters int) (captions []string, named bool) {
	captions, named = make([]string, factors.Len()), true
	for _, name := range names {
		values := brief(factors.Col(name))
		prefix := name + " "
		if name == fileColumn {
			prefix = ""
		} else if slices.ContainsFunc(values, func(value string) bool { return utf8.RuneCountInString(prefix+value) > letters }) {
			prefix, named = "", false
		}
		for i, value := range values {
			captions[i] += prefix + value + "\n"
		}
	}
	return captions, named
}

// brief writes each value on one line: files without folder or ending, and fractions to three significant digits.
func brief(c *table.Column) []string {
	values := c.Texts()
	for i, value := range values {
		switch {
		case c.IsMissing(i):
			values[i] = "NA"
		case c.Name() == fileColumn && isImageName(value):
			values[i] = strings.TrimSuffix(path.Base(value), path.Ext(value))
		case c.Kind() != table.Number:
			values[i] = strings.Join(strings.Fields(value), " ")
		case math.Abs(c.Float(i)) >= 100 && math.Abs(c.Float(i)) < 1e12:
			values[i] = strconv.FormatFloat(c.Float(i), 'f', 0, 64)
		default:
			values[i] = strconv.FormatFloat(c.Float(i), 'g', 3, 64)
		}
	}
	return values
}
