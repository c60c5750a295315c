package page

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/sheen-lab/sheen/kernel/notebook"
)

// A Site is a folder of notebooks, each with its page beside it.
type Site string

const (
	frontPage = "index.html"
	generator = `<meta name="generator" content="sheen">`
)

// Name returns the path of the page for a notebook.
func Name(notebookPath string) string { return strings.TrimSuffix(notebookPath, ".ipynb") + ".html" }

// Add writes the page of the notebook that was saved at a path in the site, and renews the front page.
func (s Site) Add(book *notebook.Notebook, saved string, files fs.FS) error {
	top, err := filepath.Rel(filepath.Dir(saved), string(s))
	if err != nil {
		return err
	}
	p := &page{files: files}
	if top != "." || filepath.Base(Name(saved)) != frontPage {
		p.home = path.Join(filepath.ToSlash(top), frontPage)
	}
	content, err := p.render(book, saved)
	if err != nil {
		return err
	}
	if err := notebook.WriteFile(Name(saved), content); err != nil {
		return err
	}
	return s.listPages()
}

// listPages makes the front page a list of the others, unless it is a notebook's or somebody else's.
func (s Site) listPages() error {
	files := os.DirFS(string(s))
	if _, err := fs.Stat(files, "index.ipynb"); err == nil {
		return nil
	}
	if present, err := fs.ReadFile(files, frontPage); !errors.Is(err, fs.ErrNotExist) && !bytes.Contains(present, []byte(generator)) {
		return nil
	}
	list := &page{}
	list.begin("Notebooks")
	list.WriteString("<h1>Notebooks</h1>\n<table>\n")
	err := fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error { // what cannot be read is not listed
		if path.Ext(name) != ".ipynb" {
			return nil
		}
		if content, err := fs.ReadFile(files, Name(name)); err == nil && bytes.Contains(content, []byte(generator)) {
			address := url.URL{Path: Name(name)}
			list.printf("<tr><td>%s</td><td><a href=\"%s\">%s</a></td></tr>\n", html.EscapeString(name), html.EscapeString(address.String()), titleOf(content))
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("listing %s: %w", s, err)
	}
	list.WriteString("</table>\n")
	return notebook.WriteFile(filepath.Join(string(s), frontPage), list.end())
}

var titleElement = regexp.MustCompile(`<title>([^<]*)</title>`)

func titleOf(page []byte) []byte {
	if found := titleElement.FindSubmatch(page); found != nil {
		return found[1]
	}
	return nil
}

// linksToPages leads the links between notebooks to their pages.
type linksToPages struct{}

func (linksToPages) Transform(document *ast.Document, _ text.Reader, _ parser.Context) {
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if link, ok := node.(*ast.Link); ok && entering {
			if address, err := url.Parse(string(link.Destination)); err == nil && address.Scheme+address.Host == "" && path.Ext(address.Path) == ".ipynb" {
				address.Path = Name(address.Path)
				link.Destination = []byte(address.String())
			}
		}
		return ast.WalkContinue, nil
	})
}
