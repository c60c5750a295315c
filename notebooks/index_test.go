package notebooks

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/kernel/notebook"
)

var update = flag.Bool("update", false, "write index.ipynb anew")

const opening = `# Where everything is

New here? Take [the tour](tour.ipynb). Below are the course, the guides, and each paper, with a link from every figure
and result to the cell that makes it. The names in the first column are also those cells' tags.`

var sections = []struct{ folder, title string }{
	{"course", "A course in material perception"},
	{"guide", "Guides"},
	{"storrs", "Storrs, Anderson & Fleming (2021)"},
	{"prokott", "Prokott, Tamura & Fleming (2021)"},
	{"fruend", "Fruend & Stalker (2018)"},
}

func read(t *testing.T, name string) *notebook.Notebook {
	t.Helper()
	book, err := notebook.Read(name)
	if err != nil {
		t.Fatal(err)
	}
	return book
}

func shipped(pattern string) []string {
	names, _ := fs.Glob(Files, pattern)
	return names
}

var (
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	resultTag = regexp.MustCompile(`^[A-Z]-(?:(fig|exp|suptab|sup)(\d.*))?`)
	kinds     = []string{"fig", "exp", "sup", "suptab", ""}
	kindNames = map[string]string{"fig": "Fig.", "exp": "Experiment", "sup": "Supplementary Fig.", "suptab": "Supplementary Table"}
)

// section lists a folder's notebooks, and then the results that their cells are tagged with.
func section(t *testing.T, folder, title string) string {
	text, links := "## "+title+"\n\n", map[string][]string{}
	var tags []string
	for _, name := range shipped(folder + "/*.ipynb") {
		book := read(t, name)
		number, _, _ := strings.Cut(path.Base(name), "-")
		text += fmt.Sprintf("- %s [%s](%s)\n", number, strings.TrimLeft(book.Title(), "0123456789. "), name)
		var under string
		for _, cell := range book.Cells {
			if found := heading.FindAllStringSubmatch(cell.Source(), -1); cell.Type() == "markdown" && found != nil {
				under = found[len(found)-1][1]
			}
			for _, tag := range cell.Object.Object("metadata").Strings("tags") {
				label := fmt.Sprintf("[%s: %s]", number, under)
				if folder == "guide" || !resultTag.MatchString(tag) || slices.ContainsFunc(links[tag], func(link string) bool { return strings.HasPrefix(link, label) }) {
					continue
				}
				if links[tag] == nil {
					tags = append(tags, tag)
				}
				links[tag] = append(links[tag], fmt.Sprintf("%s(%s#cell-id=%s)", label, name, cell.Text("id")))
			}
		}
	}
	slices.SortStableFunc(tags, func(a, b string) int {
		x, y := resultTag.FindStringSubmatch(a), resultTag.FindStringSubmatch(b)
		return cmp.Or(slices.Index(kinds, x[1])-slices.Index(kinds, y[1]), strings.Compare(x[2], y[2]))
	})
	if len(tags) > 0 {
		text += "\n| Result | In the paper | Cells |\n| :-- | :-- | :-- |\n"
	}
	for _, tag := range tags {
		parts := resultTag.FindStringSubmatch(tag)
		place := "The text"
		if parts[1] != "" {
			place = kindNames[parts[1]] + " " + regexp.MustCompile(`^\d+([a-z]\b|[a-z]\d)?`).FindString(parts[2])
		}
		text += fmt.Sprintf("| `%s` | %s | %s |\n", tag, place, strings.Join(links[tag], "<br>"))
	}
	return strings.TrimSpace(text)
}

func TestIndexIsCurrent(t *testing.T) {
	texts, ids := []string{opening}, []string{"opening"}
	for _, s := range sections {
		texts, ids = append(texts, section(t, s.folder, s.title)), append(ids, s.folder)
	}
	index := notebook.New(texts...)
	for i := range index.Cells {
		index.Cells[i].Object = notebook.Object{"cell_type": "markdown", "id": ids[i], "metadata": map[string]any{}, "source": texts[i]}
	}
	want, err := index.Encode()
	if err == nil && *update {
		err = notebook.WriteFile("index.ipynb", want)
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile("index.ipynb"); !bytes.Equal(got, want) {
		t.Error("index.ipynb is out of date: run `go test ./notebooks -update`")
	}
}

// Users get the notebooks without the rest of the repository.
func TestLinksStayAmongTheNotebooks(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	for _, name := range append(shipped("*.ipynb"), shipped("*/*.ipynb")...) {
		for _, cell := range read(t, name).Cells {
			for _, found := range link.FindAllStringSubmatch(cell.Source(), -1) {
				if _, err := fs.Stat(Files, path.Join(path.Dir(name), found[1])); cell.Type() == "markdown" && err != nil {
					t.Errorf("%s links to %s", name, found[1])
				}
			}
		}
	}
}
