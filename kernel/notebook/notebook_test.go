package notebook_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/kernel/notebook"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want one with %q", err, want)
	}
}

func decode(t *testing.T, text string) *notebook.Notebook {
	t.Helper()
	book, err := notebook.Decode(strings.NewReader(text))
	check(t, err)
	return book
}

func encode(t *testing.T, book *notebook.Notebook) string {
	t.Helper()
	text, err := book.Encode()
	check(t, err)
	return string(text)
}

// tag gives cell i of a notebook a tag.
func tag(book *notebook.Notebook, i int, tag string) *notebook.Notebook {
	book.Cells[i].Object.Object("metadata")["tags"] = []string{tag}
	return book
}

func TestKeepsWhatItDoesNotKnow(t *testing.T) {
	// Laid out as nbformat writes.
	const text = `{
 "cells": [
  {
   "attachments": {
    "a.png": {
     "image/png": "AAAA"
    }
   },
   "cell_type": "markdown",
   "id": "first",
   "metadata": {
    "jp-MarkdownHeadingCollapsed": true
   },
   "novel": [],
   "source": [
    "a < b & σ\n",
    "end"
   ]
  }
 ],
 "metadata": {
  "seed": 18446744073709551615
 },
 "nbformat": 4,
 "nbformat_minor": 5
}
`
	if got := encode(t, decode(t, text)); got != text {
		t.Errorf("got\n%s", got)
	}
}

func TestIDsFollowFormatVersion(t *testing.T) {
	const raw = `{"cell_type": "raw", "source": ""`
	old := decode(t, `{"nbformat": 4, "nbformat_minor": 4, "cells": [`+raw+`}]}`)
	if text := encode(t, old); strings.Contains(text, `"id"`) {
		t.Errorf("version 4.4 got ids:\n%s", text)
	}
	book := decode(t, `{"nbformat": 4, "nbformat_minor": 5, "cells": [`+raw+`, "id": "a"}, `+raw+`, "id": "a"}, `+raw+`}]}`)
	seen := map[string]bool{"": true}
	for i, cell := range decode(t, encode(t, book)).Cells {
		id := cell.Text("id")
		if seen[id] || (i == 0) != (id == "a") {
			t.Errorf("cell %d has the id %q", i, id)
		}
		seen[id] = true
	}
}

func TestRefusesWhatIsNotAGoNotebook(t *testing.T) {
	for text, want := range map[string]string{
		``:                                  "not a notebook",
		`[]`:                                "not a notebook",
		`null`:                              "format 4",
		`{"nbformat": 3, "worksheets": []}`: "format 4",
		`{"nbformat": 4, "cells": []} {}`:   "more after",
		`{"nbformat": 4, "cells": [7]}`:     "cell 1",
		`{"nbformat": 4, "cells": [{"cell_type": "code", "source": [1]}]}`:                 `"source"`,
		`{"nbformat": 4, "cells": [], "metadata": {"kernelspec": {"language": "python"}}}`: "in python",
	} {
		_, err := notebook.Decode(strings.NewReader(text))
		wantError(t, err, want)
	}
}

func TestRefusesHugeFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.ipynb")
	check(t, os.WriteFile(path, nil, 0o600))
	check(t, os.Truncate(path, notebook.MaxBytes+1))
	_, err := notebook.Read(path)
	wantError(t, err, "limit of 256 MB")
}

func TestDestinations(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.Mkdir("v1.0", 0o700))
	check(t, os.WriteFile("a.ipynb", nil, 0o600))
	check(t, os.Symlink(".", "here"))
	for _, c := range []struct{ inputs, out, want, refusal string }{
		{inputs: "a.ipynb", out: "a.ipynb", want: "a.ipynb"},
		{inputs: "a.ipynb", out: "new/a.html", want: "new/a.html"},
		{inputs: "a.ipynb x/b.ipynb", out: "new", want: "new/a.ipynb new/x/b.ipynb"},
		{inputs: "x/y/a.ipynb x/yz/a.ipynb", out: "new", want: "new/y/a.ipynb new/yz/a.ipynb"},
		{inputs: "../x/a.ipynb ../x/b.ipynb", out: "new", want: "new/a.ipynb new/b.ipynb"},
		{inputs: "a.ipynb", out: "v1.0", want: "v1.0/a.ipynb"},
		{inputs: "a.ipynb", out: "v2.0/", want: "v2.0/a.ipynb"},
		{inputs: "a.ipynb", out: "a.pdf", refusal: ".ipynb or .html"},
		{inputs: "a.ipynb b.ipynb", out: "c.html", refusal: "name a folder"},
		{inputs: "x/a.ipynb x/../x/a.ipynb", out: "new", refusal: "both"},
		{inputs: "a.ipynb", out: ".", refusal: "overwrite an input"},
		{inputs: "a.ipynb", out: "here", refusal: "overwrite an input"},
	} {
		got, err := notebook.Destinations(strings.Fields(c.inputs), c.out)
		if c.refusal != "" {
			wantError(t, err, c.refusal)
		} else if !reflect.DeepEqual(got, strings.Fields(c.want)) {
			t.Errorf("%+v gives %q, %v", c, got, err)
		}
	}
}

func TestWriteFileKeepsLinkAndMode(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("real.ipynb", []byte("old"), 0o600))
	check(t, os.Symlink("real.ipynb", "link.ipynb"))
	check(t, notebook.CheckWritable("link.ipynb"))
	check(t, notebook.WriteFile("link.ipynb", []byte("new")))
	content, _ := os.ReadFile("real.ipynb")
	info, err := os.Stat("real.ipynb")
	check(t, err)
	if entries, _ := os.ReadDir("."); string(content) != "new" || info.Mode() != 0o600 || len(entries) != 2 {
		t.Errorf("the file holds %q with mode %v, among %v", content, info.Mode(), entries)
	}
	wantError(t, notebook.CheckWritable("real.ipynb/below.html"), "cannot write")
}
