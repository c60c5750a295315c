package study

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/data"
	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
)

const maxNotebookBytes = 256 << 20 // as for `sheen run`

// A notebookCode is what a notebook does, which its prose and outputs are no part of.
type notebookCode struct {
	home    string // its real folder
	content []byte
	digest  string
	calls   []call
	strings map[string]string // the names that are given a literal
}

// A call keeps those of its arguments that are one string literal or one name, as written.
type call struct {
	function  string
	count     int
	arguments []string
}

func readCode(path string) (*notebookCode, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxNotebookBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MB for a notebook", path, maxNotebookBytes>>20)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var book struct {
		Cells []struct {
			Type     string `json:"cell_type"`
			Source   any    // a string, or a list of them
			Metadata struct{ Tags []string }
		}
	}
	if err := json.Unmarshal(content, &book); err != nil {
		return nil, fmt.Errorf("%s is not a notebook: %w", path, err)
	}
	code, hash := &notebookCode{content: content, strings: map[string]string{}}, sha256.New()
	for _, cell := range book.Cells {
		source, _ := cell.Source.(string)
		lines, _ := cell.Source.([]any)
		if source += fmt.Sprint(lines...); cell.Type != "code" || strings.TrimSpace(source) == "" {
			continue
		}
		fmt.Fprintf(hash, "%q %q\n", source, cell.Metadata.Tags)
		if !slices.Contains(cell.Metadata.Tags, "skip-execution") {
			code.scan(source)
		}
	}
	code.digest = hex.EncodeToString(hash.Sum(nil)[:16])
	code.home, err = filepath.EvalSymlinks(filepath.Dir(path))
	return code, err
}

type word struct {
	token.Token
	text string
}

// scan works on tokens, since a cell need not parse as a file or as a function.
func (c *notebookCode) scan(source string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, 0)
	var open []*call // one for each bracket
	var past [3]word // the latest first
	for {
		_, kind, text := s.Scan()
		alone := (past[0].Token == token.STRING || past[0].Token == token.IDENT) && (past[1].Token == token.LPAREN || past[1].Token == token.COMMA)
		if inner := len(open) - 1; inner >= 0 && (kind == token.COMMA || kind == token.RPAREN) && past[0].Token != token.COMMA {
			if open[inner].count++; alone {
				open[inner].arguments = append(open[inner].arguments, past[0].text)
			}
		}
		switch kind {
		case token.EOF:
			return
		case token.LPAREN, token.LBRACE, token.LBRACK:
			opened := &call{}
			if kind == token.LPAREN && past[1].Token == token.PERIOD {
				opened.function = past[2].text + "." + past[0].text
			}
			open = append(open, opened)
		case token.RPAREN, token.RBRACE, token.RBRACK:
			if inner := len(open) - 1; inner >= 0 {
				c.calls, open = append(c.calls, *open[inner]), open[:inner]
			}
		case token.SEMICOLON:
			if past[0].Token == token.STRING && (past[1].Token == token.DEFINE || past[1].Token == token.ASSIGN) {
				c.strings[past[2].text], _ = strconv.Unquote(past[0].text) // a broken one names nothing
			}
		}
		past = [3]word{{kind, text}, past[0], past[1]}
	}
}

// needs are what a notebook takes from outside itself.
type needs struct{ paths, dataSets, probes, records, members []string }

// reading matches the functions whose first string is a path that they read.
var reading = regexp.MustCompile(`\.(Read(All|File|Dir|Frame|Header|Archive)?|Open|Load\w*|FactorsFrom|Download)$`)

// needs returns those that are named by a literal, by a name that is given one, or by a parameter.
func (c *notebookCode) needs(parameters map[string]string) (n needs) {
	for _, call := range c.calls {
		var values []string
		for _, argument := range call.arguments {
			if literal, err := strconv.Unquote(argument); err == nil {
				values = append(values, literal)
			} else if value, ok := parameters[argument]; ok {
				values = append(values, value)
			} else if value, ok := c.strings[argument]; ok {
				values = append(values, value)
			}
		}
		switch {
		case call.function == "render.FetchProbes" && call.count == 1:
			n.probes = append(n.probes, data.ProbeNames()...)
		case len(values) == 0 || values[0] == "":
		case call.function == "data.Fetch":
			n.dataSets = append(n.dataSets, values...)
		case call.function == "models.Pretrained":
			n.dataSets = append(n.dataSets, strings.ToLower(values[0]))
		case call.function == "models.Import":
			n.paths = append(n.paths, c.existing(values[len(values)-1])...)
		case call.function == "data.FetchProbe" || call.function == "render.FetchProbes":
			n.probes = append(n.probes, values...)
		case call.function == "data.Zenodo":
			n.records = append(n.records, values...)
		case reading.MatchString(call.function):
			n.members, n.paths = append(n.members, values[0]), append(n.paths, c.existing(values[0])...)
		}
	}
	return n
}

// existing returns the files and folders that a path or pattern names, from the notebook's folder.
func (c *notebookCode) existing(pattern string) (paths []string) {
	if info, err := os.Stat(store.Within(c.home, pattern)); err == nil && (info.IsDir() || info.Mode().IsRegular()) {
		return []string{pattern}
	} else if err == nil {
		return nil
	}
	matches, _ := filepath.Glob(store.Within(unpatterned.Replace(c.home), pattern)) // a bad pattern names nothing
	for _, match := range matches {
		if !filepath.IsAbs(pattern) {
			match, _ = filepath.Rel(c.home, match) // both are absolute
		}
		paths = append(paths, match)
	}
	return paths
}

var unpatterned = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)
