package source

import (
	"errors"
	"go/token"
	"slices"
	"strings"
)

// fillers are what an unfinished statement may lack before the next closing bracket, as in
// `if x`, `case x`, `defer f`, `for ; x` and `map[x]`.
var fillers = []string{"{}", ":", "()", ";{}", ";_{}", ";;{}", " int{}", " _(){}"}

// mendingBytes bounds how much text one repair may parse.
const mendingBytes = 1 << 18

// Mend makes a cell that is being written parse, and returns "" if it cannot. It keeps the name
// between two offsets, as much as it can of what leads to it, and all their positions.
func Mend(code string, start, end int) string {
	var before, after strings.Builder
	from, to := 0, len(code)
	for _, phrase := range phrases(code) {
		text := code[phrase[0]:phrase[1]]
		if phrase[0] <= start && start < phrase[1] {
			from, to = phrase[0], phrase[1]
			continue
		}
		if !parses(text) {
			text = Blank(text)
		}
		if phrase[0] < start {
			before.WriteString(text)
		} else {
			after.WriteString(text)
		}
	}
	if parses(code[from:to]) {
		return before.String() + code[from:to] + after.String()
	}
	for _, kept := range slices.Compact([]int{from, max(from, LineStart(code, start)), from + operandStart(code[from:end])}) {
		if finished := finish(withoutFaultyLines(code[kept:end])); finished != "" {
			return before.String() + Blank(code[from:kept]) + finished + Blank(code[end:to]) + after.String()
		}
	}
	return ""
}

func parses(code string) bool {
	_, err := Split(code)
	return err == nil
}

// phrases cuts code after each line that ends a statement outside all brackets.
func phrases(code string) (bounds [][2]int) {
	var open Nesting
	start := 0
	for t := range Tokens([]byte(code), 0) {
		if open.Add(t); t.EndsLine() && len(open) == 0 && t.Start < len(code) {
			bounds, start = append(bounds, [2]int{start, t.Start + 1}), t.Start+1
		}
	}
	return append(bounds, [2]int{start, len(code)})
}

// operandStart returns where the chain of selectors, calls and indices that ends code begins.
func operandStart(code string) int {
	starts := []int{0} // one for each open bracket
	previous := token.ILLEGAL
	for t := range Tokens([]byte(code), 0) {
		continues := previous == token.PERIOD || t.Kind == token.PERIOD ||
			closers[t.Kind] != 0 && (previous == token.IDENT || previous == token.RPAREN || previous == token.RBRACK)
		switch {
		case t.Kind == token.COMMENT || t.Start == len(code):
			continue
		case t.Kind == token.RPAREN || t.Kind == token.RBRACK || t.Kind == token.RBRACE:
			starts = starts[:max(len(starts)-1, 1)]
		case !continues:
			starts[len(starts)-1] = t.Start
		}
		if previous = t.Kind; closers[t.Kind] != 0 {
			starts = append(starts, t.Start+1)
		}
	}
	return starts[len(starts)-1]
}

// closing returns the brackets that code leaves open, innermost first.
func closing(code string) (brackets []string) {
	var open Nesting
	for t := range Tokens([]byte(code), 0) {
		open.Add(t)
	}
	for _, bracket := range slices.Backward(open) {
		brackets = append(brackets, closers[bracket].String())
	}
	return brackets
}

// withoutFaultyLines blanks the lines before the last that are half written too.
func withoutFaultyLines(code string) string {
	lines := strings.Split(code, "\n")
	for range mendingBytes / (len(code) + 1) {
		_, err := Split(code + strings.Join(closing(code), ""))
		faults, ok := errors.AsType[Errors](err)
		if !ok {
			break
		}
		// A line that breaks off is found out only on the next.
		at := faults[0].Position.Line - 1
		if _, unfinished := Unfinished(lines[min(max(at-1, 0), len(lines)-1)]); unfinished && at > 0 && at < len(lines) && len(closing(lines[at-1])) == 0 {
			at--
		}
		if at < 0 || at >= len(lines)-1 || len(closing(lines[at])) > 0 || strings.TrimSpace(lines[at]) == "" {
			break
		}
		lines[at] = Blank(lines[at])
		code = strings.Join(lines, "\n")
	}
	return code
}

// finish closes the brackets of code, with the fewest fillers that make it parse, or returns "".
func finish(code string) string {
	brackets, tries := append(closing(code), ""), 1+mendingBytes/(len(code)+1)
	var try func(text string, brackets []string, fill int) string
	try = func(text string, brackets []string, fill int) string {
		if fill == 0 {
			if tries--; parses(text + strings.Join(brackets, "")) {
				return text + strings.Join(brackets, "")
			}
			return ""
		}
		for i := 0; i < len(brackets) && tries > 0; i++ {
			for _, filler := range fillers {
				if finished := try(text+filler+brackets[i], brackets[i+1:], fill-1); finished != "" {
					return finished
				}
			}
			text += brackets[i]
		}
		return ""
	}
	for fill := range 3 {
		if finished := try(code, brackets, fill); finished != "" {
			return finished
		}
	}
	return ""
}
