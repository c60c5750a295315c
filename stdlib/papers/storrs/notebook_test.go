package storrs_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func codeCellTags(t *testing.T, path string) []string {
	t.Helper()
	var notebook struct {
		Cells []struct {
			Metadata struct{ Tags []string }
			Type     string `json:"cell_type"`
		}
	}
	if err := json.Unmarshal(must(os.ReadFile(path)), &notebook); err != nil {
		t.Fatal(err)
	}
	var tags []string
	for _, cell := range notebook.Cells {
		if cell.Type == "code" {
			tags = append(tags, cell.Metadata.Tags...)
		}
	}
	return tags
}

func TestNotebooksHaveACellForEveryResult(t *testing.T) {
	paths := must(filepath.Glob("../../../notebooks/storrs/*.ipynb"))
	reanalysis, afresh, rows := codeCellTags(t, paths[0]), []string(nil), 0
	for _, path := range paths[1:] {
		afresh = append(afresh, codeCellTags(t, path)...)
	}
	for line := range strings.Lines(string(must(os.ReadFile(outside(t, "methods/storrs.md"))))) {
		if !strings.HasPrefix(line, "| S-") {
			continue
		}
		// The columns are id, subject and inputs; D stands for the published data.
		cells := strings.Split(line[2:], " | ")
		if rows++; strings.HasPrefix(cells[2], "D") && !slices.Contains(reanalysis, cells[0]) {
			t.Errorf("no code cell of the reanalysis is tagged %s", cells[0])
		}
		if !slices.Contains(afresh, cells[0]) {
			t.Errorf("no code cell of the later notebooks is tagged %s", cells[0])
		}
	}
	if rows != 49 {
		t.Errorf("the inventory has %d rows", rows)
	}
}
