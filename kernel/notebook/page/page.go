// Package page turns a notebook into one HTML file that needs no other file, no network and no
// JavaScript, and a folder of notebooks into a site of such pages.
package page

import (
	"cmp"
	_ "embed" // for the style sheet
	"encoding/base64"
	"fmt"
	"html"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/sheen-lab/sheen/kernel/notebook"
)

//go:embed page.css
var styleSheet string

// The policy keeps the HTML that cells display from running scripts or loading anything.
const head = `<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
` + generator + `
<title>%s</title>
<style>
%s</style>
</head>
<body>
<main>
`

// imageTypes are the kinds of picture that are embedded, best first.
var imageTypes = []string{"image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp"}

type page struct {
	strings.Builder
	files fs.FS
	home  string // the address of the front page, for a page of a site
}

// Render returns the page for the notebook at a path. Pictures that its text links to are taken from files.
func Render(book *notebook.Notebook, path string, files fs.FS) ([]byte, error) {
	return (&page{files: files}).render(book, path)
}

func (p *page) render(book *notebook.Notebook, path string) ([]byte, error) {
	p.begin(cmp.Or(book.Title(), strings.TrimSuffix(filepath.Base(path), ".ipynb")))
	if p.home != "" {
		p.printf("<nav><a href=\"%s\">All notebooks</a></nav>\n", p.home)
	}
	for i, cell := range book.Cells {
		if id := cell.Text("id"); id != "" {
			p.printf("<a id=\"cell-id=%s\"></a>\n", html.EscapeString(id)) // as JupyterLab names it
		}
		if err := p.cell(cell); err != nil {
			return nil, fmt.Errorf("cell %d: %w", i+1, err)
		}
	}
	return p.end(), nil
}

func (p *page) begin(title string) { p.printf(head, html.EscapeString(title), styleSheet) }

func (p *page) end() []byte { return []byte(p.String() + "</main>\n</body>\n</html>\n") }

func (p *page) printf(format string, args ...any) { _, _ = fmt.Fprintf(p, format, args...) }

func (p *page) cell(cell notebook.Cell) error {
	switch cell.Type() {
	case "markdown":
		return p.markdown(cell.Source(), cell.Object.Object("attachments"))
	case "code":
		count := ""
		if value := cell.Object["execution_count"]; value != nil {
			count = fmt.Sprint(value)
		}
		p.printf("<pre class=\"code\" data-count=\"%s\"><code>%s</code></pre>\n", html.EscapeString(count), highlight(cell.Source()))
		for _, output := range cell.Outputs() {
			p.WriteString(`<div class="output">`)
			if err := p.output(output); err != nil {
				return err
			}
			p.WriteString("</div>\n")
		}
	default:
		p.text("raw", cell.Source())
	}
	return nil
}

func (p *page) output(output notebook.Object) error {
	switch output.Text("output_type") {
	case "stream":
		p.text(output.Text("name"), output.Text("text"))
		return nil
	case "error":
		p.text("error", strings.Join(output.Strings("traceback"), "\n"))
		return nil
	}
	data := output.Object("data")
	switch mime, address := embedded(data); {
	case data.Text("text/html") != "":
		p.WriteString(data.Text("text/html"))
	case data.Text("text/markdown") != "":
		return p.markdown(data.Text("text/markdown"), nil)
	case address != "":
		p.printf(`<img src="%s" alt="%s"`, html.EscapeString(address), html.EscapeString(data.Text("text/plain")))
		if width := output.Object("metadata").Object(mime)["width"]; width != nil {
			p.printf(` width="%s"`, html.EscapeString(fmt.Sprint(width)))
		}
		p.WriteString(">")
	default:
		p.text("plain", data.Text("text/plain"))
	}
	return nil
}

// embedded returns the type and data URL of the best picture in a MIME bundle, if it has one.
func embedded(bundle notebook.Object) (mime, address string) {
	for _, mime := range imageTypes {
		switch content := bundle.Text(mime); {
		case content == "":
		case mime == "image/svg+xml":
			return mime, dataURL(mime, []byte(content))
		default:
			return mime, "data:" + mime + ";base64," + content
		}
	}
	return "", ""
}

func dataURL(mime string, content []byte) string {
	return "data:" + mime + ";base64," + base64.StdEncoding.EncodeToString(content)
}

// terminalEffects matches colour codes, and text that a carriage return writes over.
var terminalEffects = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)\x1b\[[0-9;]*[A-Za-z]|^.*\r([^\r\n\x1b])`)
})

func (p *page) text(class, text string) {
	if strings.ContainsAny(text, "\x1b\r") {
		text = terminalEffects().ReplaceAllString(text, "$1")
	}
	// A browser drops one newline after the opening tag.
	p.printf("<pre class=\"%s\">\n%s</pre>", html.EscapeString(class), html.EscapeString(text))
}
