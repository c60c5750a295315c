package data

import (
	"archive/zip"
	"bytes"
	"crypto/md5"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestFromADOIToATable(t *testing.T) {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for i, name := range []string{"lab/raw/s1.csv", "lab/raw/s2.csv", "__MACOSX/lab/raw/._s1.csv"} {
		member, err := archive.Create(name)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(member, "gloss;rating\nhigh;%d,5\n", i)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/zip" {
			_, _ = w.Write(content.Bytes())
			return
		}
		fmt.Fprintf(w, `{"id": 7, "metadata": {"title": "<b>Gloss"}, "files": [{"key": "Lab.ZIP", "size": %d, "checksum": "md5:%x", "links": {"self": "http://%s/zip"}}]}`,
			content.Len(), md5.Sum(content.Bytes()), r.Host)
	}))
	defer server.Close()
	t.Setenv("SHEEN_ZENODO", server.URL)
	t.Setenv("SHEEN_CACHE", t.TempDir())
	t.Setenv("SHEEN_DATA", "")

	record, err := Zenodo(t.Context(), "https://doi.org/10.5281/zenodo.7")
	if err != nil || record.Files.Row(0).Text("type") != "zip" || record.Files.Value("bytes") != float64(content.Len()) {
		t.Fatal(record, err)
	}
	if shown, err := record.Display(); !strings.Contains(fmt.Sprint(shown.Data["text/html"]), "&lt;b&gt;Gloss") {
		t.Error(shown, err)
	}
	contents, err := record.Contents(t.Context())
	if err != nil || !slices.Equal(contents.Col("name").Texts(), []string{"Lab.ZIP/lab/raw/s1.csv", "Lab.ZIP/lab/raw/s2.csv"}) {
		t.Error(contents, err)
	}
	for name, want := range map[string][]float64{"raw": {0.5, 1.5}, "*.csv": {0.5, 1.5}, "s2.csv": {1.5}, "Lab.ZIP": {0.5, 1.5}} {
		if trials, err := record.Read(t.Context(), name); err != nil || !slices.Equal(trials.Col("rating").Floats(), want) {
			t.Errorf("%s: %v, %v", name, trials, err)
		}
	}
}

func TestANamedSetStandsForItsRecord(t *testing.T) {
	dir := t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "storrs2021", "top", "raw"), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "storrs2021", "top", "raw", "s1.csv"), []byte("rating\n3\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SHEEN_DATA", dir)
	t.Setenv("SHEEN_CACHE", t.TempDir())
	t.Setenv("SHEEN_ZENODO", "nowhere:")
	record, err := Zenodo(t.Context(), "10.5281/zenodo.4495586")
	if err != nil || !strings.Contains(record.String(), "the copy in SHEEN_DATA") {
		t.Fatal(record, err)
	}
	if trials, err := record.Read(t.Context(), "raw"); err != nil || trials.Value("rating") != 3 {
		t.Error(trials, err)
	}
}

func ExampleSets() {
	fmt.Println(Sets().Col("name").Texts())
	// Output: [storrs2021 light-probes lab-files gloss-bumpiness photos cifar10 jspsych resnet18 vgg16 alexnet]
}
