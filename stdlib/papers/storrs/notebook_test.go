package storrs_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
)

// reanalysisTags names each result of the paper that its published data alone can give.
var reanalysisTags = []string{
	"S-exp1", "S-fig4a1", "S-fig4a2", "S-exp2", "S-fig4b", "S-exp3a", "S-exp3b", "S-fig5b", "S-fig5c",
	"S-exp4", "S-fig5e", "S-exp4fit", "S-fig6a", "S-fig6b", "S-fig7c",
	"S-sup1b", "S-sup3", "S-sup4a", "S-sup4b", "S-sup5",
}

func codeCellTags(t *testing.T) []string {
	t.Helper()
	var notebook struct {
		Cells []struct {
			Metadata struct{ Tags []string }
			Type     string `json:"cell_type"`
		}
	}
	if err := json.Unmarshal(must(os.ReadFile("../../../notebooks/storrs/01-reanalysis.ipynb")), &notebook); err != nil {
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

func TestNotebookHasACellForEveryResult(t *testing.T) {
	tags := codeCellTags(t)
	for _, tag := range append([]string{"parameters"}, reanalysisTags...) {
		if !slices.Contains(tags, tag) {
			t.Errorf("no code cell is tagged %s", tag)
		}
	}
}

func TestTagsAreThoseOfTheInventory(t *testing.T) {
	var want []string
	for line := range strings.Lines(string(must(os.ReadFile(outside(t, "methods/storrs.md"))))) {
		// The columns are id, subject and inputs; D stands for the published data.
		if cells := strings.Split(line, " | "); strings.HasPrefix(line, "| S-") && strings.HasPrefix(cells[2], "D") {
			want = append(want, strings.TrimPrefix(cells[0], "| "))
		}
	}
	if !slices.Equal(reanalysisTags, want) {
		t.Errorf("got %v, want %v", reanalysisTags, want)
	}
}
