// Package export turns a notebook into one Go program that prints the same, without running it.
//
// The kernel's own checker says what each name means at each point of the notebook. Every meaning
// gets a placeholder, and the cells are copied with those in place of their names. Only when all
// cells have been seen is it known which variables are global and which functions change; then the
// draft is put together and type-checked, and the placeholders become the user's names again.
package export

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/assist"
	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/kernel/export/order"
	"github.com/sheen-lab/sheen/kernel/magic"
)

// A Prepare makes a package readable by the catalog, and reports whether the kernel always has it.
type Prepare func(path string) (prebound bool, err error)

type exporter struct {
	catalog *scope.Catalog
	prepare Prepare
	world   *scope.World
	// cell is the one being read, and counts has the number of each by its file name.
	cell   order.Cell
	counts map[string]int
	// words holds every identifier of the notebook, which invented names avoid.
	words source.Set

	names     []*name
	packages  map[string]*name
	effects   source.Set // packages imported for what their initialisers do
	helpers   map[string]*name
	constants map[string]*name
	families  map[string]*family
	functions map[string]*function
	slots     map[string]*slot

	// declarations and blocks are the package level and the body of main.
	declarations []func() string
	blocks       []*block
	labels       source.Set
	// ran is what is known of the code that may have run so far.
	ran *facts
	// unspeakable is the first need for a type that has no name outside its library.
	unspeakable error
}

// Program returns the formatted source of a program that does what the cells do.
func Program(cells []order.Cell, catalog *scope.Catalog, prepare Prepare) ([]byte, error) {
	x := &exporter{
		catalog: catalog, prepare: prepare, world: scope.NewWorld(), counts: map[string]int{}, words: source.Set{},
		packages: map[string]*name{}, effects: source.Set{}, helpers: map[string]*name{}, constants: map[string]*name{},
		families: map[string]*family{}, functions: map[string]*function{}, slots: map[string]*slot{},
		labels: source.Set{}, ran: newFacts(),
	}
	for _, x.cell = range cells {
		if err := x.addCell(); err != nil {
			return nil, x.locate(err)
		}
	}
	program, err := x.finish()
	return program, x.locate(err)
}

func (x *exporter) addCell() error {
	code := x.cell.Source
	whole := &block{}
	x.blocks = append(x.blocks, whole)
	if x.cell.Count == 0 {
		whole.say(comment(code))
		return nil
	}
	x.counts[source.FileName(code)] = x.cell.Count
	for word := range source.Tokens([]byte(code), 0) {
		if word.Kind == token.IDENT {
			x.words[word.Text] = true
		}
	}
	if x.cell.MayFail {
		whole.opening, whole.closing = x.helper("attempt")+"(func() {", "})"
	}
	steps, err := magic.Parse(code, assist.Notebook{Catalog: x.catalog, World: x.world}.Known)
	if err == nil {
		err = x.addSteps(whole, steps, newLayout(magic.GoOnly(code, steps)), true)
	} else {
		err = compileError{err}
	}
	if fault, ok := errors.AsType[compileError](err); ok && x.cell.MayFail {
		whole.say(comment("This does not compile (" + x.locate(fault.error).Error() + "):\n\n" + code))
		if len(whole.lines) == 1 {
			whole.opening, whole.closing = "", ""
		}
		return nil
	}
	return err
}

// A compileError is one that the kernel would give too.
type compileError struct{ error }

func (e compileError) Unwrap() error { return e.error }

// refusal says why one program cannot do what the notebook does at a place.
func refusal(at token.Position, format string, args ...any) error {
	return source.Errors{{Position: at, Message: fmt.Sprintf(format, args...)}}
}

func (x *exporter) where(at token.Position) string {
	return fmt.Sprintf("cell %d, line %d", cmp.Or(x.counts[at.Filename], x.cell.Count), at.Line)
}

// compare orders places in the notebook.
func (x *exporter) compare(a, b token.Position) int {
	return cmp.Or(x.counts[a.Filename]-x.counts[b.Filename], a.Line-b.Line)
}

// locate gives an error the numbers of its cells, counted as `sheen run` counts them.
func (x *exporter) locate(err error) error {
	faults, ok := errors.AsType[source.Errors](err)
	if !ok {
		return err
	}
	const maxShown = 10
	var lines []string
	for _, fault := range faults[:min(len(faults), maxShown)] {
		lines = append(lines, x.where(fault.Position)+": "+fault.Message)
	}
	return errors.New(strings.Join(lines, "\n"))
}

// comment makes comments of any text. They are indented, since gofmt rewrites those that are not.
func comment(text string) string {
	text = strings.Map(func(r rune) rune {
		if r == 0 || r == '\r' || r == '\ufeff' {
			return -1
		}
		return r
	}, strings.TrimSpace(text))
	return "\t// " + strings.ReplaceAll(text, "\n", "\n\t// ")
}
