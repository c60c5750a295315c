package lab

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/cache"
)

func TestPrivateJupyterIsPrunedOnlyWithEverythingAndWhenIdle(t *testing.T) {
	for _, c := range []struct{ all, running, stays bool }{{false, false, true}, {true, true, true}, {true, false, false}} {
		onPath(t, map[string]string{"conda": conda})
		made, err := Ensure(t.Context(), io.Discard)
		check(t, err)
		if c.running {
			check(t, made.Hold())
		}
		_, _, err = cache.Prune(t.Context(), cache.Policy{All: c.all})
		check(t, err)
		if _, found := Find(); found != c.stays {
			t.Errorf("%+v: found is %v", c, found)
		}
	}
}

func TestAUsersFolderNamedJupyterIsKept(t *testing.T) {
	onPath(t, map[string]string{"conda": conda})
	own := filepath.Join(os.Getenv("SHEEN_CACHE"), "jupyter", "thesis")
	check(t, os.MkdirAll(own, 0o777))
	if _, err := Ensure(t.Context(), io.Discard); err == nil || !strings.Contains(err.Error(), "is not sheen's") || !exists(own) {
		t.Errorf("got %v, and the folder exists: %v", err, exists(own))
	}
}
