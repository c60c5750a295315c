package imageset

import (
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// view returns a copy of the set for a verb to change.
func (s *Set) view() *Set {
	if err := s.Check(); err != nil {
		panic(err)
	}
	view := *s
	return &view
}

// Take returns the given images, counted from 0, in the order given. An image may repeat.
func (s *Set) Take(images ...int) *Set {
	view := s.view()
	view.count, view.rows = len(images), make([]int, len(images))
	for i, image := range images {
		var err error
		if view.rows[i], err = s.row(image); err != nil {
			panic(err)
		}
	}
	view.Factors = s.Factors.Take(images...)
	return view
}

// Head returns the first n images, or all of them if there are fewer.
func (s *Set) Head(n int) *Set {
	if n < 0 {
		panic(fmt.Errorf("cannot take the first %d images", n))
	}
	images := make([]int, min(n, s.Len()))
	for i := range images {
		images[i] = i
	}
	return s.Take(images...)
}

// Filter keeps the images whose factors make an expression true, as [table.Table.Filter] does.
//
//	set.Filter(`gloss == "high" && relief > 0.5`)
func (s *Set) Filter(condition string) *Set {
	return s.follow(func(factors *table.Table) *table.Table { return factors.Filter(condition) })
}

// Where keeps the images whose named factor has one of the values, as [table.Table.Where] does.
func (s *Set) Where(name string, values ...any) *Set {
	return s.follow(func(factors *table.Table) *table.Table { return factors.Where(name, values...) })
}

// Sort orders the images by the named factors, falling where a name has "-" before it.
func (s *Set) Sort(names ...string) *Set {
	return s.follow(func(factors *table.Table) *table.Table { return factors.Sort(names...) })
}

// Derive adds or replaces factors, worked out from the others as [table.Table.Derive] does.
//
//	set.Derive("material", `lower(col("Material type"))`)
func (s *Set) Derive(name, expression string, more ...string) *Set {
	view := s.view()
	view.Factors = s.Factors.Derive(name, expression, more...)
	return view
}

// follow returns the images of the rows that a verb leaves of the factors.
func (s *Set) follow(verb func(*table.Table) *table.Table) *Set {
	factors := s.view().Factors
	position := unusedName(factors, "row")
	kept := verb(factors.Put(table.Range(position, s.count))).Col(position)
	images := make([]int, kept.Len())
	for i := range images {
		images[i] = int(kept.Float(i))
	}
	return s.Take(images...)
}

func unusedName(t *table.Table, name string) string {
	for t.Has(name) {
		name += "_"
	}
	return name
}

// Pass returns a set whose images are one pass of this one, and which has no other passes.
// Pass(img.Picture) thus drops the passes.
func (s *Set) Pass(pass img.Pass) *Set {
	view := s.view()
	index := slices.Index(s.Passes(), pass)
	if index < 0 {
		_, err := new(img.Frame).Get(pass)
		panic(fmt.Errorf("the set has the passes %v: %w", s.Passes(), err))
	}
	view.layers = []layer{s.layers[index]}
	view.layers[0].Pass = img.Picture
	return view
}

// Named returns the same set under another name, which titles its sheets.
func (s *Set) Named(name string) *Set {
	view := s.view()
	view.name = name
	return view
}

// WithFactors adds the columns of a table that has a row for each image, in order. One that has
// the name of a factor takes its place. It is a mistake for both to have an "image" or "file"
// column that differs, since the rows are then in another order: use [Set.Join].
func (s *Set) WithFactors(factors *table.Table) *Set {
	view := s.view()
	if factors == nil || factors.Len() != s.count {
		panic(fmt.Errorf("the table must have a row for each of the %d images; Join matches rows by a column", s.count))
	}
	for _, key := range []string{imageColumn, fileColumn} {
		if s.Factors.Has(key) && factors.Has(key) && !slices.Equal(s.Factors.Col(key).Texts(), factors.Col(key).Texts()) {
			panic(fmt.Errorf("the table's %[1]q column differs from the set's; to match rows by it, use Join(table, %[1]q)", key))
		}
	}
	view.Factors = s.Factors.Put(factors.Columns()...)
	return view
}

// Join adds the columns of a table, matching its rows to the images by key columns. An image
// without a row gets missing values. It is a mistake for an image to have two rows, or for none
// to have any.
func (s *Set) Join(other *table.Table, key string, moreKeys ...string) *Set {
	view := s.view()
	view.Factors = s.Factors.LeftJoin(other, key, moreKeys...)
	if view.Factors.Len() != s.count {
		panic(fmt.Errorf("the table has several rows for one image; summarise it first, with GroupBy(%q)", key))
	}
	if s.count > 0 && s.Factors.Join(other, key, moreKeys...).Len() == 0 {
		panic(fmt.Errorf("no row of the table matches an image by %q", append([]string{key}, moreKeys...)))
	}
	return view
}
