package magic

import (
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// A Step is a stretch of Go, or one thing to do that is not Go.
type Step struct {
	// Name is that of a magic, which may be unknown, or [Go].
	Name string
	// Start and End are the step's offsets in the cell.
	Start, End int
	// Whole says that it was written with %%, and Detail with ??.
	Whole, Detail bool
	// Text is the words or the script that follow the name, or the options of a magic that takes
	// code. TextStart is its offset.
	Text      string
	TextStart int
	// Body is the code that a magic takes.
	Body []Step
	// Go is the parsed form of a stretch of Go, once [Parse] has made it.
	Go *source.Cell
}

// Known reports whether earlier cells have declared a name. If boolean is set, it also has to be
// something that ! could apply to. A nil Known knows no names.
type Known func(name string, boolean bool) bool

// maxNesting bounds lines such as `%time %time …`.
const maxNesting = 8

type splitter struct {
	code  string
	bytes []byte
	known Known
	seen  source.Set // the names in the Go so far that may be of variables
}

// Split cuts a cell into steps, however faulty it is.
func Split(code string, known Known) []Step {
	if !strings.ContainsAny(code, "!%?") {
		return []Step{{End: len(code)}}
	}
	s := &splitter{code: code, bytes: []byte(code), known: known, seen: source.Set{"true": true, "false": true}}
	return s.steps(0, len(code), 0)
}

func (s *splitter) steps(from, to, nesting int) (steps []Step) {
	for from < to {
		start, hasGo := to, true
		if nesting < maxNesting {
			start, hasGo = s.nextSpecial(from, to)
		}
		if hasGo {
			steps = append(steps, Step{Start: from, End: start})
		}
		if start == to {
			break
		}
		steps = append(steps, s.special(start, to, nesting))
		from = steps[len(steps)-1].End
	}
	return steps
}

// A progress follows tokens, and knows whether a statement could begin after them.
type progress struct {
	open           source.Nesting
	inside, header bool // a statement, and the header of an if, for or switch
}

func (p *progress) add(t source.Token) {
	if t.Kind == token.COMMENT {
		return
	}
	if len(p.open) == 0 {
		p.header = t.Kind == token.IF || t.Kind == token.FOR || t.Kind == token.SWITCH || p.header && t.Kind != token.LBRACE
	}
	p.open.Add(t)
	p.inside = t.Kind != token.SEMICOLON || len(p.open) > 0 || p.header
}

// nextSpecial returns the offset of the next line that is not Go, or to, and whether Go comes first.
func (s *splitter) nextSpecial(from, to int) (start int, hasGo bool) {
	var statement progress
	var previous, beforeThat source.Token
	lineEnd := -1
	for t := range source.Tokens(s.bytes[:to], from) {
		if t.Start > lineEnd { // the first on its line
			lineEnd = source.LineEnd(s.code[:to], t.Start)
			if !statement.inside && t.Kind != token.COMMENT && s.isSpecial(s.code[t.Start:lineEnd]) {
				return t.Start, hasGo
			}
		}
		if previous.Kind == token.IDENT && beforeThat.Kind != token.PERIOD && t.Kind != token.PERIOD && t.Kind != token.LPAREN {
			s.seen[previous.Text] = true
		}
		statement.add(t)
		beforeThat, previous, hasGo = previous, t, hasGo || t.Kind != token.COMMENT
	}
	return to, hasGo
}

func (s *splitter) isSpecial(line string) bool {
	line = strings.TrimSpace(line)
	switch {
	case strings.HasPrefix(line, "!"):
		return !s.negates(line)
	case strings.HasPrefix(line, "%"), strings.HasPrefix(line, "?"):
		return true
	case strings.HasSuffix(line, "?"):
		return slices.ContainsFunc(slices.Collect(source.Tokens([]byte(line), 0)), func(t source.Token) bool {
			return t.Kind == token.ILLEGAL && t.Start == len(line)-1
		})
	}
	return false
}

var (
	// No command begins with a call, a receive or a composite literal.
	onlyGo       = regexp.MustCompile(`^![!(\s]*(<-|[\pL_][\pL\d_.]*(\[[^\]\s]*\])?[\pL\d_.]*[({]|\([-\d"'` + "`" + `\[])`)
	firstOperand = regexp.MustCompile(`^![!\s]*([(*\s]*)([\pL_][\pL\d_]*)([.\[]?)`)
)

// negates reports whether a line that begins with ! is Go, as it is if it could be an expression
// and starts from something that the notebook has declared.
func (s *splitter) negates(line string) bool {
	if _, err := parser.ParseExpr(strings.TrimSuffix(line, ";")); err != nil {
		if _, unfinished := source.Unfinished(line); !unfinished || strings.HasSuffix(line, ".") || strings.HasSuffix(line, "/") {
			return false
		}
	}
	if onlyGo.MatchString(line) {
		return true
	}
	match := firstOperand.FindStringSubmatch(line)
	return match != nil && (s.seen[match[2]] || s.known != nil && s.known(match[2], match[1]+match[3] == ""))
}

var (
	magicHead     = regexp.MustCompile(`^(%%?)(\w*)[ \t]*`)
	timeitOptions = regexp.MustCompile(`^(-[nr][ \t]*\d+[ \t]*)*`)
)

// special reads the step that begins at start.
func (s *splitter) special(start, to, nesting int) Step {
	step := Step{Start: start, End: source.LineEnd(s.code[:to], start)}
	line := strings.TrimSpace(s.code[start:step.End])
	head := magicHead.FindStringSubmatch(s.code[start:step.End])
	switch {
	case line[0] == '!':
		step.Name, step.TextStart = Shell, start+1
	case head == nil || strings.Trim(line[min(len(head[0]), len(line)):], "?") == "" && strings.HasSuffix(line, "?"):
		step.Name, step.Detail = Help, strings.HasPrefix(line, "??") || strings.HasSuffix(line, "??")
		step.Text = strings.Trim(line, "? \t")
		step.TextStart = start + len(line) - len(strings.TrimLeft(line, "? \t"))
		return step
	default:
		step.Name, step.Whole, step.TextStart = head[2], head[1] == "%%", start+len(head[0])
		if step.Name == Go {
			step.Name = head[1]
		}
	}
	if step.Whole {
		step.End = to
	}
	magic, _ := Find(step.Name)
	if magic.Takes == Code {
		if step.Name == "timeit" {
			step.Text = timeitOptions.FindString(s.code[step.TextStart:step.End])
		}
		bodyStart := step.TextStart + len(step.Text)
		if rest := s.code[bodyStart:step.End]; !step.Whole && !s.isSpecial(rest) {
			step.End = max(step.End, s.statementEnd(bodyStart, step.End, to))
		}
		step.Body = s.steps(bodyStart, step.End, nesting+1)
		return step
	}
	for magic.Takes == Script && step.End < to && strings.HasSuffix(strings.TrimSuffix(s.code[start:step.End], "\r"), `\`) {
		step.End = source.LineEnd(s.code[:to], step.End+1)
	}
	step.Text = strings.TrimSpace(strings.ReplaceAll(s.code[step.TextStart:step.End], "\r\n", "\n"))
	return step
}

// statementEnd returns the end of the line on which the Go that begins on one line is complete.
func (s *splitter) statementEnd(from, lineEnd, to int) int {
	var statement progress
	for t := range source.Tokens(s.bytes[:to], from) {
		if t.Start > lineEnd {
			if !statement.inside {
				return lineEnd
			}
			lineEnd = source.LineEnd(s.code[:to], t.Start)
		}
		statement.add(t)
	}
	return to
}
