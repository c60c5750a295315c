// Package papertest holds what the tests of every paper's package share. Paths start from such a package.
package papertest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Outside returns the path of a file in ../shared, and skips the test if it is absent.
func Outside(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join("..", "..", "..", "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the outside data are absent: %v", err)
	}
	return path
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// Text returns the content of a file that is [Outside].
func Text(t *testing.T, name string) string {
	t.Helper()
	return string(read(t, Outside(t, name)))
}

// A Result is a row of the inventory in a paper's methods file.
type Result struct{ ID, Inputs string }

var resultRow = regexp.MustCompile(`(?m)^\| ([A-Z]-\S+) \| .*? \| (.*?) \|`)

// Inventory returns a paper's results, of which there must be so many.
func Inventory(t *testing.T, paper string, count int) []Result {
	t.Helper()
	var results []Result
	for _, row := range resultRow.FindAllStringSubmatch(Text(t, "methods/"+paper+".md"), -1) {
		results = append(results, Result{row[1], row[2]})
	}
	if len(results) != count {
		t.Fatalf("the inventory has %d rows, not %d", len(results), count)
	}
	return results
}

// Notebooks returns the paths of a paper's notebooks, in order.
func Notebooks(t *testing.T, paper string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("..", "..", "..", "notebooks", paper, "*.ipynb"))
	if len(paths) == 0 {
		t.Fatalf("%s has no notebooks: %v", paper, err)
	}
	return paths
}

// WantCells requires that each result's id be a tag of a code cell in one of the notebooks.
func WantCells(t *testing.T, results []Result, notebooks ...string) {
	t.Helper()
	var tags []string
	for _, path := range notebooks {
		var notebook struct {
			Cells []struct {
				Metadata struct{ Tags []string }
				Type     string `json:"cell_type"`
			}
		}
		if err := json.Unmarshal(read(t, path), &notebook); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		for _, cell := range notebook.Cells {
			if cell.Type == "code" {
				tags = append(tags, cell.Metadata.Tags...)
			}
		}
	}
	for _, result := range results {
		if !slices.Contains(tags, result.ID) {
			t.Errorf("no code cell is tagged %s in %s", result.ID, strings.Join(notebooks, ", "))
		}
	}
}
