package assist

import (
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/engine/shell"
	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/kernel/magic"
)

// maxMatches is more than anyone scrolls through, and less than a folder of stimuli may hold.
const maxMatches = 1000

var magicName = regexp.MustCompile(`^\s*(?:\?+|%help\s+|%\w+\s+)?(%%?\w*)$`)

// Complete offers replacements for what ends at a byte offset in code.
func (n Notebook) Complete(code string, offset int) cell.Completion {
	q := n.ask(code, offset)
	var typed string
	var matches []cell.Match
	line := code[source.LineStart(code, q.offset):q.offset]
	switch name := magicName.FindStringSubmatch(line); {
	case name != nil && (q.special != nil || !strings.Contains(q.code[q.offset-len(line):q.offset], "%")):
		typed, matches = name[1], magics(name[1])
	case q.special != nil:
		typed, matches = arguments(*q.special, code[max(min(q.special.TextStart, q.offset), q.offset-len(line)):q.offset])
	case q.cursor.Kind == token.STRING:
		typed, matches = q.inString()
	case q.cursor.Kind == token.IDENT:
		typed = q.code[q.cursor.Start:q.offset]
		matches = q.names(typed)
	}
	return cell.Completion{Matches: matches[:min(len(matches), maxMatches)], Start: q.offset - len(typed), End: q.offset}
}

// starting returns the items whose text begins with typed, or else those that do in another case.
func starting[T any](items []T, typed string, text func(T) string) []T {
	kept := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !strings.HasPrefix(text(item), typed) })
	if len(kept) > 0 {
		return kept
	}
	typed = strings.ToLower(typed)
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !strings.HasPrefix(strings.ToLower(text(item)), typed) })
}

func offer(kind, typed string, texts []string) (matches []cell.Match) {
	for _, text := range starting(texts, typed, func(text string) string { return text }) {
		matches = append(matches, cell.Match{Text: text, Kind: kind})
	}
	return matches
}

func (q *question) names(typed string) []cell.Match {
	site := q.site(hole)
	if site == nil {
		return nil
	}
	var matches []cell.Match
	objects := map[string]types.Object{}
	for _, choice := range site.Choices() {
		matches, objects[choice.Name] = append(matches, cell.Match{Text: choice.Name, Kind: choice.Kind}), choice.Object
	}
	if selector, ok := site.Stack[len(site.Stack)-1].(*ast.SelectorExpr); !ok || selector.Sel != site.Name {
		for word := token.BREAK; word.IsKeyword(); word++ {
			matches = append(matches, cell.Match{Text: word.String(), Kind: "keyword"})
		}
	}
	matches = starting(matches, typed, func(match cell.Match) string { return match.Text })
	for i, match := range matches {
		if function, ok := objects[match.Text].(*types.Func); ok {
			matches[i].Signature = strings.TrimPrefix(q.Catalog.Readable(types.TypeString(function.Type(), qualifier(site))), "func")
		}
	}
	return matches
}

func magics(typed string) []cell.Match {
	var names []string
	for _, m := range magic.All {
		if !strings.HasPrefix(typed, "%%") {
			names = append(names, "%"+m.Name)
		} else if m.Takes != magic.Words {
			names = append(names, "%%"+m.Name)
		}
	}
	return offer("magic", typed, names)
}

// arguments completes the text that follows a magic's name.
func arguments(step magic.Step, text string) (typed string, matches []cell.Match) {
	switch step.Name {
	case "env":
		var names []string
		for _, setting := range slices.Sorted(slices.Values(os.Environ())) {
			name, _, _ := strings.Cut(setting, "=")
			names = append(names, name)
		}
		return text, offer("variable", text, names)
	case "cd":
		typed, matches = files(strings.TrimLeft(text, `"'`))
		return typed, slices.DeleteFunc(matches, func(match cell.Match) bool { return !strings.HasSuffix(match.Text, "/") })
	case magic.Shell, "bash":
		typed, matches = files(text[strings.LastIndexAny(text, " \t=<>|;&(")+1:])
		for i, match := range matches {
			matches[i].Text = shellSyntax.ReplaceAllString(match.Text, `\$0`)
		}
	}
	return typed, matches
}

var shellSyntax = regexp.MustCompile(`[^\pL\pM\d_./+,:@%=-]`)

// files completes the last element of a path.
func files(path string) (typed string, matches []cell.Match) {
	folder, typed := filepath.Split(path)
	folder = shell.Expand(folder)
	entries, _ := os.ReadDir(folder + ".") // most strings are not paths
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
		return strings.HasPrefix(entry.Name(), ".") && typed == "" || !utf8.ValidString(entry.Name())
	})
	for _, entry := range starting(entries, typed, os.DirEntry.Name) {
		name := entry.Name()
		if info, err := os.Stat(folder + name); err == nil && info.IsDir() {
			name += "/"
		}
		if matches = append(matches, cell.Match{Text: name, Kind: "path"}); len(matches) == maxMatches {
			break
		}
	}
	return typed, matches
}

// labFolders returns the import paths in the user's own module that add one element to what is typed.
func (q *question) labFolders(typed string) (paths []string) {
	module, dir := q.Lab()
	if module == "" {
		return nil
	}
	below, inside := strings.CutPrefix(typed, module+"/")
	if !inside {
		return []string{module}
	}
	last, entries := files(dir + "/" + below)
	for _, entry := range entries {
		if name, isFolder := strings.CutSuffix(entry.Text, "/"); isFolder {
			paths = append(paths, strings.TrimSuffix(typed, last)+name)
		}
	}
	return paths
}

func (q *question) inString() (typed string, matches []cell.Match) {
	text, raw := q.code[q.cursor.Start+1:q.offset], q.code[q.cursor.Start] == '`'
	if q.cursor.Importing {
		return text, offer("package", text, append(q.labFolders(text), q.Catalog.Paths()...))
	}
	if site := q.site(hole); site != nil {
		typed, matches = q.columns(site, text)
	}
	if len(matches) == 0 && !strings.HasPrefix(text, "~") { // Go does not expand it
		typed, matches = files(text)
	}
	for i, match := range matches {
		if quoted := strconv.Quote(match.Text); !raw {
			matches[i].Text = quoted[1 : len(quoted)-1]
		}
	}
	return typed, matches
}
