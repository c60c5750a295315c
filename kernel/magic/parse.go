package magic

import (
	"fmt"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/stdlib/symbols"
)

// maxSteps bounds the work of parsing, which passes over the cell for each stretch of Go.
const maxSteps = 1000

// Parse splits a cell, checks its magics' names, and parses its Go. Its error is of type
// [source.Errors].
func Parse(code string, known Known) ([]Step, error) {
	if len(code) > source.MaxSize {
		_, err := source.Split(code)
		return nil, err
	}
	steps := Split(code, known)
	return steps, parse(code, steps)
}

func parse(code string, steps []Step) (err error) {
	for i := range steps {
		step := &steps[i]
		complaint := ""
		switch magic, known := Find(step.Name); {
		case len(steps) > maxSteps:
			complaint = fmt.Sprintf("a cell can have %d commands, magics and stretches of Go; put a long script under %%%%sh", maxSteps)
		case step.Name == Go:
			step.Go, err = source.SplitPart(code, step.Start, step.End)
		case !known:
			complaint = unknown(code[step.Start:step.TextStart], step.Name)
		case step.Whole && magic.Takes == Words:
			complaint = fmt.Sprintf("%%%s takes one line, so it is written with one %%", step.Name)
		case magic.Takes == Code && len(step.Body) == 0 && !step.Whole:
			complaint = fmt.Sprintf("%%%s needs a statement on its line; %%%%%[1]s takes the rest of the cell", step.Name)
		case magic.Takes == Words && magic.Usage == "" && step.Text != "":
			complaint = fmt.Sprintf("%%%s takes no arguments", step.Name)
		default:
			err = parse(code, step.Body)
		}
		if complaint != "" {
			return source.Errors{{Position: source.PositionOf(code, step.Start), Message: complaint}}
		} else if err != nil {
			return err
		}
	}
	return nil
}

func unknown(written, name string) string {
	if strings.HasPrefix(name, "%") {
		return name + " needs a name, such as time; %help lists them all. A cell of Go needs no marker"
	}
	var names []string
	for _, magic := range All {
		names = append(names, magic.Name)
	}
	nearest, probable := symbols.Nearest(name, names)
	written = strings.TrimSpace(written)
	nearest = strings.TrimSuffix(written, name) + nearest
	if probable {
		return fmt.Sprintf("there is no magic %s; did you mean %s?", written, nearest)
	}
	return fmt.Sprintf("there is no magic %s; the nearest is %s, and %%help lists them all", written, nearest)
}

// Unfinished reports whether a console should read another line before it runs code, and how
// many brackets are open. A %% magic goes on until an empty line.
func Unfinished(code string) (depth int, unfinished bool) {
	lastLine := strings.TrimSpace(code[source.LineStart(code, len(code)):])
	for steps := Split(code, nil); len(steps) > 0; {
		last := steps[len(steps)-1]
		magic, known := Find(last.Name)
		if last.Name == Go {
			depth, more := source.Unfinished(code[last.Start:last.End])
			return depth, unfinished || more
		}
		unfinished = unfinished || known && last.Whole && lastLine != "" || magic.Takes == Script && strings.HasSuffix(lastLine, `\`)
		steps = last.Body
	}
	return 0, unfinished
}

// Leaves returns the steps, with the code that a magic takes in the place of that magic.
func Leaves(steps []Step) (leaves []Step) {
	for _, step := range steps {
		if magic, _ := Find(step.Name); magic.Takes == Code {
			leaves = append(leaves, Leaves(step.Body)...)
		} else {
			leaves = append(leaves, step)
		}
	}
	return leaves
}

// GoOnly returns a cell with spaces in place of all but its Go and its comments.
func GoOnly(code string, steps []Step) string {
	text := []byte(code)
	var blank func([]Step)
	blank = func(steps []Step) {
		for _, step := range steps {
			if magic, _ := Find(step.Name); magic.Takes == Code {
				copy(text[step.Start:], source.Blank(code[step.Start:step.TextStart+len(step.Text)]))
				blank(step.Body)
			} else if step.Name != Go {
				copy(text[step.Start:], source.Blank(code[step.Start:step.End]))
			}
		}
	}
	blank(steps)
	return string(text)
}
