package study

import (
	"os"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
)

func TestVersion1Opens(t *testing.T) {
	name := t.TempDir()
	check(os.CopyFS(name, os.DirFS("testdata/version1")))
	s := must(Open(name))
	wantStates(t, s, "done", "failed", "done")
	rows := s.Table()
	if rows.Row(0).Float("width") != 2 || rows.Row(0).Float("step") != 3 || rows.Row(2).Float("ratio") != 2 ||
		rows.Row(1).Text("error") != "runtime error: integer divide by zero" || s.place != (Local{AtOnce: 2}) {
		t.Errorf("it opens as\n%v", rows)
	}
	if !slices.Equal(must(s.Model(0)).Classes(), []string{"glossy", "matte"}) || must(s.Histories()).Len() != 1 {
		t.Error("the model or its history is lost")
	}
	for _, entry := range s.entries {
		must(s.folder.Job(entry.Key).Spec()) // which checks that it still has its key
	}
	if got := keys(t, small(3))[0]; got != s.entries[0].Key {
		t.Errorf("the same job now has the key %s, so users' finished jobs would be run again", got)
	}

	asInput := must(store.DigestOf(t.Context(), name))
	writeFile(must(s.Path(0, "rows.parquet")), "damaged")
	writeFile(must(s.Path(1, "outcome.json")), "{}")
	if must(store.DigestOf(t.Context(), name)) != asInput {
		t.Error("a study that a notebook reads is known by more than its jobs' ends")
	}
	s = must(Open(name))
	if rows := s.Table(); rows.Row(2).Float("ratio") != 2 || rows.Row(0).IsMissing("error") || rows.Row(1).Text("state") != "failed" {
		t.Errorf("with damaged files it opens as\n%v", rows)
	}
	if check(s.folder.Job(s.entries[1].Key).Reopen()); must(store.DigestOf(t.Context(), name)) == asInput {
		t.Error("a study that a notebook reads has changed unnoticed")
	}
}
