// Package notebook reads, runs and writes Jupyter notebooks without Jupyter.
//
// A notebook is kept as the JSON that it was read from, so whatever this package does not know
// about is written back unchanged.
package notebook

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/jupyter"
)

const (
	// MaxBytes is the size of the largest notebook that is read.
	MaxBytes = 256 << 20
	// MaxOutputBytes bounds the outputs that a run keeps, so that its result can be read again.
	MaxOutputBytes = MaxBytes / 2
)

// An Object is a JSON object. Its methods give a zero value for a field of another type.
type Object map[string]any

// Object returns a field that is an object.
func (o Object) Object(field string) Object {
	value, _ := o[field].(map[string]any)
	return value
}

// Text returns a field that is a string or, as notebooks store long ones, a list of lines.
func (o Object) Text(field string) string {
	if text, ok := o[field].(string); ok {
		return text
	}
	return strings.Join(o.Strings(field), "")
}

// Strings returns a field that is a list of strings.
func (o Object) Strings(field string) []string {
	if list, ok := o[field].([]string); ok {
		return list
	}
	return listOf[string](o[field])
}

func listOf[T any](value any) []T {
	items, _ := value.([]any)
	var list []T
	for _, item := range items {
		if typed, ok := item.(T); ok {
			list = append(list, typed)
		}
	}
	return list
}

// A Cell is one cell of a notebook.
type Cell struct{ Object }

// Type returns "code", "markdown" or "raw".
func (c Cell) Type() string { return c.Text("cell_type") }

// Source returns what the author wrote.
func (c Cell) Source() string { return c.Text("source") }

// HasTag reports whether the cell carries a tag.
func (c Cell) HasTag(tag string) bool {
	return slices.Contains(c.Object.Object("metadata").Strings("tags"), tag)
}

// Outputs returns the outputs of a code cell.
func (c Cell) Outputs() []Object {
	var outputs []Object
	for _, output := range listOf[map[string]any](c.Object["outputs"]) {
		outputs = append(outputs, output)
	}
	return outputs
}

// A Notebook is a notebook of Go cells in version 4 of the format.
type Notebook struct {
	Cells  []Cell
	fields Object
	// hasIDs says whether cells have ids: required from version 4.5, and forbidden before.
	hasIDs bool
}

// New returns a notebook with a code cell for each source.
func New(sources ...string) *Notebook {
	notebook := &Notebook{fields: Object{"nbformat": 4, "nbformat_minor": 5, "metadata": map[string]any{}}, hasIDs: true}
	for _, source := range sources {
		notebook.Cells = append(notebook.Cells, codeCell(source, map[string]any{}))
	}
	notebook.nameKernel()
	return notebook
}

func (n *Notebook) nameKernel() {
	metadata := n.fields.Object("metadata")
	ensure(metadata, "kernelspec", map[string]any{})
	spec := metadata.Object("kernelspec")
	spec["name"], spec["display_name"], spec["language"] = jupyter.KernelName, jupyter.DisplayName, jupyter.Language
	metadata["language_info"] = jupyter.LanguageInfo()
}

// Title returns the heading with which the notebook begins, if it has one.
func (n *Notebook) Title() string {
	if len(n.Cells) == 0 || n.Cells[0].Type() != "markdown" {
		return ""
	}
	line, _, _ := strings.Cut(n.Cells[0].Source(), "\n")
	if title, ok := strings.CutPrefix(line, "# "); ok {
		return strings.TrimSpace(title)
	}
	return ""
}

func codeCell(source string, metadata map[string]any) Cell {
	return Cell{Object{
		"cell_type":       "code",
		"metadata":        metadata,
		"source":          splitLines(source),
		"outputs":         []any{},
		"execution_count": nil,
	}}
}

// Read reads a notebook file.
func Read(path string) (*Notebook, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MB", path, MaxBytes>>20)
	}
	notebook, err := Decode(io.LimitReader(file, MaxBytes))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return notebook, nil
}

// Decode reads a notebook's JSON.
func Decode(r io.Reader) (*Notebook, error) {
	decoder := json.NewDecoder(r)
	decoder.UseNumber() // float64 would round large integers in metadata
	var fields Object
	if err := decoder.Decode(&fields); err != nil {
		return nil, fmt.Errorf("not a notebook: %w", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("not a notebook: there is more after its JSON")
	}
	cells, ok := fields["cells"].([]any)
	if !ok || fields["nbformat"] != json.Number("4") {
		return nil, errors.New(`not a notebook in format 4: want "nbformat": 4 and a list of "cells"`)
	}
	language := fields.Object("metadata").Object("kernelspec").Text("language")
	if language != "" && !strings.EqualFold(language, jupyter.Language) {
		return nil, fmt.Errorf("its cells are in %s, and sheen runs only Go", language)
	}
	ensure(fields, "nbformat_minor", json.Number("5"))
	ensure(fields, "metadata", map[string]any{})
	minor, _ := fields["nbformat_minor"].(json.Number).Int64()
	notebook := &Notebook{fields: fields, hasIDs: minor >= 5}
	for i, item := range cells {
		cell, err := decodeCell(item)
		if err != nil {
			return nil, fmt.Errorf("cell %d: %w", i+1, err)
		}
		notebook.Cells = append(notebook.Cells, cell)
	}
	return notebook, nil
}

// ensure gives a required field a default if it is missing or of the wrong type.
func ensure[T any](o Object, field string, initial T) {
	if _, ok := o[field].(T); !ok {
		o[field] = initial
	}
}

func decodeCell(item any) (Cell, error) {
	fields, _ := item.(map[string]any)
	cell := Cell{fields}
	if cell.Type() == "" {
		return Cell{}, errors.New(`it has no "cell_type"`)
	}
	_, isText := fields["source"].(string)
	lines, isList := fields["source"].([]any)
	if !isText && (!isList || len(lines) != len(cell.Strings("source"))) {
		return Cell{}, errors.New(`its "source" is neither a string nor a list of strings`)
	}
	ensure(fields, "metadata", map[string]any{})
	return cell, nil
}

// Encode returns the notebook's JSON, laid out as Jupyter does so that differences stay small.
func (n *Notebook) Encode() ([]byte, error) {
	cells, taken := make([]Object, len(n.Cells)), map[string]bool{"": true}
	for i, cell := range n.Cells {
		if n.hasIDs && taken[cell.Text("id")] {
			cell.Object["id"] = strings.ToLower(rand.Text()[:12])
		}
		taken[cell.Text("id")] = true
		cells[i] = cell.Object
	}
	n.fields["cells"] = cells
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err := encoder.Encode(n.fields)
	return out.Bytes(), err
}

// splitLines is the form in which notebooks store text.
func splitLines(text string) []string {
	return slices.AppendSeq([]string{}, strings.Lines(text))
}
