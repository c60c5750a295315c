package download

import (
	"crypto/md5"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// shipped is the manifest before any test replaces it.
var shipped = manifest

func TestTheManifestMatchesTheRealFiles(t *testing.T) {
	const dir = "../../../shared/data"
	if _, err := os.Stat(dir); err != nil {
		t.Skip("the shared data are absent")
	}
	manifest = shipped
	for set, count := range map[string]int{"light-probes": 20, "lab-files": 83} {
		if len(pinned(set)) != count {
			t.Errorf("%s has %d files", set, len(pinned(set)))
		}
		for _, file := range pinned(set) {
			content, err := os.ReadFile(filepath.Join(dir, set, file.Name))
			if int64(len(content)) != file.Size || fmt.Sprintf("md5:%x", md5.Sum(content)) != file.Checksum {
				t.Errorf("%s differs: %v", file.Name, err)
			}
		}
	}
}

func TestADataFrameOfRBecomesCSV(t *testing.T) {
	dir := t.TempDir()
	if err := saveFrame(t.Context(), dir, "frame.csv", "testdata/frame.rda"); err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(filepath.Join(dir, "frame.csv"))
	if want := "choice,level,block 1,2.5,b 0,1,b 1,-3,a "; strings.ReplaceAll(string(got), "\n", " ") != want {
		t.Errorf("got %q, %v", got, err)
	}
}
