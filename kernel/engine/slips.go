package engine

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// A slip is a mistake of those who are new to Go, whose error does not say what to write instead.
type slip struct {
	message *regexp.Regexp
	before  string // how the line must end before the error's place
	cure    string
}

var slips = sync.OnceValue(func() []slip {
	const power = "For a power, write math.Pow(x, 3)."
	match := regexp.MustCompile
	return []slip{
		{match(`^illegal character .*'#'`), "", "A comment starts with //."},
		{match(`^illegal character .*'[÷×−–—]'`), "", "Arithmetic is written with the keyboard's + - * and /."},
		{match(`^illegal rune literal`), "", "Text goes in double quotes."},
		{match(`cannot indirect`), "**", power},
		{match(`operator \^ not defined on .*float`), "", power},
		{match(`^expected statement, found '\.'`), "", "When a chain goes on to another line, the dot ends the line before."},
		{match(`^expected '\{', found in$`), "", "A loop is written: for _, value := range values { … }"},
		{match(`^assignment mismatch: 1 variable but .* returns 2 values`), "", "If the second value is an error, put must(…) around the call."},
		{match(`type \*(decode|stats)\.\w+\) as \*table\.Table value`), "", "A result keeps its table in the field Table."},
		{match(`(?s)^not enough arguments.*want \(context\.Context`), "", "Its first argument is ctx."},
	}
})

// cures says what to do about a cell's errors, each thing once.
func (e *Engine) cures(faults source.Errors) (cures []string) {
	add := func(cure string) {
		if !slices.Contains(cures, cure) {
			cures = append(cures, cure)
		}
	}
	for _, fault := range faults {
		if !fault.Position.IsValid() {
			continue
		}
		_, _, before := e.locate(fault.Position)
		for _, s := range slips() {
			if s.message.MatchString(fault.Message) && strings.HasSuffix(strings.TrimRight(before, " "), s.before) {
				add(s.cure)
			}
		}
		// A notebook that was saved with its outputs looks as if it had been run.
		if unknownOnItsOwn().MatchString(fault.Message) && len(e.world.Variables)+len(e.world.Decls) == 0 {
			add("This kernel has no names of yours yet. If cells above this one make them, run those first.")
		}
	}
	return cures
}

var unknownOnItsOwn = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^undefined: [^.;]+$`) })

// pathCures says where a file that was not found has been looked for.
func pathCures(message string) []string {
	if !strings.Contains(message, syscall.ENOENT.Error()) {
		return nil
	}
	if home, err := os.UserHomeDir(); err == nil && strings.Contains(message, " ~/") {
		return []string{"Only a shell knows ~. In its place write " + home}
	}
	if folder, err := os.Getwd(); err == nil && !strings.Contains(message, " /") {
		return []string{"Paths start from " + folder}
	}
	return nil
}
