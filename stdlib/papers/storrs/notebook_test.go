package storrs_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/papers/internal/papertest"
)

func TestNotebooksHaveACellForEveryResult(t *testing.T) {
	results, notebooks := papertest.Inventory(t, "storrs", 49), papertest.Notebooks(t, "storrs")
	papertest.WantCells(t, results, notebooks[1:]...)

	published := slices.DeleteFunc(results, func(r papertest.Result) bool { return !strings.HasPrefix(r.Inputs, "D") })
	if len(published) == 0 {
		t.Error("no result comes from the published data")
	}
	papertest.WantCells(t, published, notebooks[0])
}
