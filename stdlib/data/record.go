package data

import (
	"context"
	"fmt"
	"html"
	"os"
	"path"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/download"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Record is one version of a deposit on Zenodo.
type Record struct {
	ID      int
	DOI     string
	Title   string
	Licence string       // Zenodo's id for it, such as "cc-by-4.0"; empty if none is declared
	Files   *table.Table // name, type, size and bytes, in order of name

	source *download.Record
}

// Zenodo returns the record that an id, a DOI or the address of a record's page names. A concept
// id or DOI, which stands for all versions, gives the latest. A record that `sheen data fetch` has
// put in $SHEEN_DATA is taken from there.
//
// SHEEN_ZENODO replaces the address https://zenodo.org. SHEEN_ZENODO_TOKEN is an access token for
// restricted records.
func Zenodo(ctx context.Context, reference string) (*Record, error) {
	source, err := download.Zenodo(ctx, reference)
	if err != nil {
		return nil, err
	}
	var items []download.Item
	for _, file := range source.Files {
		items = append(items, download.Item{Path: file.Name, Size: file.Size})
	}
	return &Record{source.ID, source.DOI, source.Title, source.Licence, tableOf(items), source}, nil
}

func tableOf(items []download.Item) *table.Table {
	var names, types, sizes []string
	var bytes []float64
	for _, item := range items {
		names, types = append(names, item.Path), append(types, strings.ToLower(strings.TrimPrefix(path.Ext(item.Path), ".")))
		sizes, bytes = append(sizes, display.Bytes(item.Size)), append(bytes, float64(item.Size))
	}
	return table.New(table.Texts("name", names...), table.Texts("type", types...), table.Texts("size", sizes...), table.Numbers("bytes", bytes...))
}

// Contents is like Files, but with the members of each zip in its place, named "zip/member".
// Of a large zip it downloads only the list of members, if the server allows that.
func (r *Record) Contents(ctx context.Context) (*table.Table, error) {
	items, err := r.source.Contents(ctx)
	if err != nil {
		return nil, err
	}
	return tableOf(items), nil
}

// Download returns the path of a file of the record, or of a folder of its files, fetching them
// first if they are not in the cache. Treat them as read-only. The name is the end of a path in
// [Record.Contents], or a pattern for that:
//
//	"ratings.csv"  that file, wherever it lies
//	"exp1/raw"     that folder
//	"sub-*.mat"    a folder of all such files, in any letter case
//	"data.zip"     the zip itself
//	"data.zip/"    all that it holds
//
// The zips are searched only if none of the record's own files matches. A name that fits two files
// or folders is an error. A download that was cut or interrupted goes on where it stopped.
func (r *Record) Download(ctx context.Context, name string) (path string, err error) {
	return r.source.Get(ctx, name)
}

// Read downloads a file as [Record.Download] does, and reads it with [table.Read]. A folder, a zip or a
// pattern gives one table of all its files, as [table.ReadAll] does.
func (r *Record) Read(ctx context.Context, name string, options ...table.ReadOption) (*table.Table, error) {
	if strings.EqualFold(path.Ext(name), ".zip") {
		name += "/"
	}
	path, err := r.Download(ctx, name)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return table.ReadAll(path, options...)
	}
	return table.Read(path, options...)
}

func (r *Record) details() string {
	details := fmt.Sprintf("record %d, doi:%s", r.ID, r.DOI)
	if r.Licence != "" {
		details += ", licence: " + r.Licence
	}
	if r.source.Folder != "" {
		details += " (the copy in SHEEN_DATA)"
	}
	return details
}

// String describes the record and lists its files.
func (r *Record) String() string {
	return fmt.Sprintf("%s\n%s\n%v", r.Title, r.details(), r.Files.Select("name", "size"))
}

// Display shows what [Record.String] does, as HTML and as text.
func (r *Record) Display() (display.Content, error) {
	content, err := r.Files.Select("name", "size").Display()
	if err != nil {
		return content, err
	}
	content.Data["text/html"] = fmt.Sprintf(`<p class="tex2jax_ignore mathjax_ignore"><b>%s</b><br>%s</p>%s`,
		html.EscapeString(r.Title), html.EscapeString(r.details()), content.Data["text/html"])
	content.Data["text/plain"] = r.String()
	return content, nil
}
