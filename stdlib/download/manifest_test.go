package download

import (
	"bytes"
	"crypto/md5"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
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

func TestAPinnedProgramIsCheckedWhereverItLies(t *testing.T) {
	serve(t, nil)
	dir := t.TempDir()
	if err := FetchInto(t.Context(), dir, "jspsych"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SHEEN_DATA", dir)
	if contents, err := ReadPinned(t.Context(), "jspsych"); len(contents["hall.hdr"]) != len(ratings) {
		t.Error(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "jspsych", "hall.hdr"), make([]byte, len(ratings)), 0o666); err != nil {
		t.Fatal(err)
	}
	_, err := ReadPinned(t.Context(), "jspsych")
	checkError(t, err, "is not the pinned release: its SHA256")
}

func TestWeightsComeByNameOrWithARecipe(t *testing.T) {
	manifest = shipped
	for _, set := range Sets() {
		if files := set.Files(); set.Licence == weightsLicence && set.Recipe == "" {
			if _, err := files[0].digest(); err != nil || files[0].Name != WeightsFile || !strings.HasPrefix(files[0].URL, set.URL+"/resolve/") {
				t.Errorf("%s has %v: %v", set.Name, files, err)
			}
		}
	}
	serve(t, nil)
	dir := t.TempDir()
	if err := FetchInto(t.Context(), dir, "vgg16"); err != nil || !(Set{Name: "vgg16"}).In(dir) {
		t.Error("vgg16 was not fetched:", err)
	}
	checkError(t, FetchInto(t.Context(), dir, "alexnet"), "safetensors.torch.save_file(")
}

func TestABriefDownloadGivesUpAtOnceUnlessItHasBegun(t *testing.T) {
	var requests atomic.Int32
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if earlier := requests.Add(1) - 1; r.URL.Path == "/refused" {
			panic(http.ErrAbortHandler)
		} else if earlier == 0 {
			w = &cutWriter{w, 3, func() {}}
		}
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(ratings))
	})
	download := func(patience time.Duration, path string) error {
		requests.Store(0)
		_, err := File{"a.csv", int64(len(ratings)), fmt.Sprintf("md5:%x", md5.Sum(ratings)), server.URL + path}.Download(Briefly(t.Context(), patience))
		return err
	}
	checkError(t, download(time.Nanosecond, "/"), "timeout")
	if err := download(time.Minute, "/refused"); !unreachable(err) || requests.Load() != 1 {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
	if err := download(time.Minute, "/cut"); err != nil || requests.Load() != 2 {
		t.Errorf("got %v after %d requests", err, requests.Load())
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
