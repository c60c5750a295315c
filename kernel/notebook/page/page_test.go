package page

import (
	"encoding/json"
	"html"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/sheen-lab/sheen/kernel/notebook"
)

func render(t *testing.T, cell string) string {
	t.Helper()
	book, err := notebook.Decode(strings.NewReader(`{"nbformat": 4, "cells": [` + cell + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	files := fstest.MapFS{"fig/a b.png": {Data: []byte("png")}, "key.txt": {Data: []byte("secret")}}
	page, err := Render(book, "<script>", files)
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(page), "<script") || strings.Contains(string(page), `="javascript:`) {
		t.Errorf("%s gives a script:\n%s", cell, page)
	}
	_, body, _ := strings.Cut(string(page), "<main>")
	return body
}

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"# Gloss":                           `<h1 id="gloss">Gloss</h1>`,
		"a | b\n-|-\n1 | 2":                 "<td>2</td>",
		"η<sub>p</sub> <script>x</script>":  "η<sub>p</sub> &lt;script&gt;x&lt;/script&gt;",
		"<script>\nx\n</script>":            "&lt;script&gt;\nx\n&lt;/script&gt;",
		`<b onclick="x">`:                   "&lt;b onclick",
		`$a*b*c \, <d$ *e*`:                 `<code>a*b*c \, &lt;d</code> <em>e</em>`,
		"$$\na*b*c\n$$":                     "<code> a*b*c </code>",
		"$5 or *$6*, $$":                    "$5 or <em>$6</em>, $$",
		"[a](javascript:x)":                 ">a</a>",
		"![a](javascript&#58;x)":            "<p>a</p>",
		`![a "*b*"](attachment:s.png)`:      `<img src="data:image/png;base64,AAAA" alt="a &#34;b&#34;">`,
		"![](./fig/a%20b.png)":              `<img src="data:image/png;base64,cG5n"`,
		"![k](key.txt)":                     `<a href="key.txt">k</a>`,
		"![far](https://example.org/a.png)": `<a href="https://example.org/a.png">far</a>`,
	} {
		quoted, _ := json.Marshal(source)
		got := render(t, `{"cell_type": "markdown", "attachments": {"s.png": {"image/png": "AAAA"}}, "source": `+string(quoted)+`}`)
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", source, got, want)
		}
	}
}

func TestOutputs(t *testing.T) {
	for output, want := range map[string]string{
		`"output_type": "stream", "name": "stdout", "text": ["1%\r2%\r\n", "\u001b[1m<script>"]`: "\n2%\r\n&lt;script&gt;</pre>",
		`"output_type": "error", "traceback": ["a", "<script>"]`:                                 "a\n&lt;script&gt;",
		`"data": {"text/plain": "<script>"}`:                                                     "&lt;script&gt;",
		`"data": {"text/plain": "t", "text/html": ["<table>", "</table>"]}`:                      "<table></table>",
		`"data": {"text/markdown": "*a*"}`:                                                       "<em>a</em>",
		`"data": {"text/plain": "\"", "image/svg+xml": "<svg>"}`:                                 `<img src="data:image/svg+xml;base64,PHN2Zz4=" alt="&#34;">`,
		`"data": {"image/png": "AAAA"}, "metadata": {"image/png": {"width": 320}}`:               `base64,AAAA" alt="" width="320">`,
	} {
		if got := render(t, `{"cell_type": "code", "source": "", "outputs": [{`+output+`}]}`); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", output, got, want)
		}
	}
}

func TestHighlight(t *testing.T) {
	want := `<span class="keyword">if</span> a &lt; <span class="number">1</span> { f(<span class="string">&#34;&lt;&#34;</span>) } <span class="comment">// c</span>`
	if got := highlight(`if a < 1 { f("<") } // c`); got != want {
		t.Errorf("got %s", got)
	}
}

func FuzzHighlightKeepsText(f *testing.F) {
	for _, seed := range []string{"x := `a\r\nb` /* c", "'", "\"<\\", "a // b\nc", "\ufeff\xff\x00 1e"} {
		f.Add(seed)
	}
	tags := regexp.MustCompile(`</?span[^>]*>`)
	f.Fuzz(func(t *testing.T, code string) {
		if got := html.UnescapeString(tags.ReplaceAllString(highlight(code), "")); got != strings.ReplaceAll(code, "\r", "") {
			t.Errorf("%q is shown as %q", code, got)
		}
	})
}
