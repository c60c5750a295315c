package download

import (
	"archive/zip"
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sheen-lab/sheen/stdlib/cache"
)

const releaseKey = "lab/gloss-v1.1.zip"

func TestMain(m *testing.M) {
	firstWait = time.Millisecond
	m.Run()
}

// serve makes handler the only Zenodo and Poly Haven that the test can reach, pins one file of each set on
// another local server, and empties the cache.
func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	probes := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(ratings) }))
	t.Cleanup(probes.Close)
	polyHaven = server.URL
	manifest = ""
	for _, set := range Sets()[1:] {
		manifest += fmt.Sprintf("%s hall.hdr %d sha256:%x %s\n", set.Name, len(ratings), sha256.Sum256(ratings), probes.URL)
	}
	t.Setenv("SHEEN_ZENODO", server.URL)
	t.Setenv("SHEEN_CACHE", t.TempDir())
	t.Setenv("SHEEN_DATA", "")
	t.Setenv("SHEEN_ZENODO_TOKEN", "")
	return server
}

// A release is a record of one zip, behind a concept id, as Zenodo stores a GitHub release.
type release struct {
	*httptest.Server
	downloads atomic.Int32
}

// serveRelease answers requests for the zip with send, which is told how many came before.
func serveRelease(t *testing.T, content []byte, send func(w http.ResponseWriter, r *http.Request, earlier int)) *release {
	t.Helper()
	s := &release{}
	s.Server = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if agent := r.UserAgent(); !strings.HasPrefix(agent, "sheen/") || !strings.Contains(agent, "https://") {
			t.Errorf("User-Agent is %q", agent)
		}
		switch link := "/api/records/4495590/files/" + releaseKey + "/content"; r.URL.Path {
		case "/api/records/4495586":
			http.Redirect(w, r, "/api/records/4495590", http.StatusFound)
		case "/api/records/4495590":
			w.Header().Set("Retry-After", "59")
			fmt.Fprintf(w, `{"id": 4495590, "doi": "10.5281/zenodo.4495590", "metadata": {"title": "Gloss", "access_right": "open"},
				"files": [{"key": %q, "size": %d, "checksum": "md5:%x", "links": {"self": "http://%s%s"}}]}`,
				releaseKey, len(content), md5.Sum(content), r.Host, link)
		case link:
			send(w, r, int(s.downloads.Add(1))-1)
		default:
			http.NotFound(w, r)
		}
	})
	return s
}

func withRanges(content []byte) func(http.ResponseWriter, *http.Request, int) {
	return func(w http.ResponseWriter, r *http.Request, _ int) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
}

// A cutWriter calls stop once it has sent what was left.
type cutWriter struct {
	http.ResponseWriter
	left int
	stop func()
}

func (w *cutWriter) Write(content []byte) (int, error) {
	count, err := w.ResponseWriter.Write(content[:min(len(content), w.left)])
	if w.left -= count; count < len(content) {
		w.ResponseWriter.(http.Flusher).Flush()
		w.stop()
		panic(http.ErrAbortHandler)
	}
	return count, err
}

func zipOf(t *testing.T, write func(*zip.Writer) error) []byte {
	t.Helper()
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	if err := write(archive); err != nil {
		t.Fatal(err)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return content.Bytes()
}

// ratings does not compress, so that a download can be cut in many places.
var ratings = func() []byte {
	content := make([]byte, 100_000)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(content)
	return content
}()

// releaseZip holds a top folder, macOS's litter, a link and any further names.
func releaseZip(t *testing.T, further ...string) []byte {
	return zipOf(t, func(archive *zip.Writer) error {
		link := &zip.FileHeader{Name: "lab-gloss-aa9cb55/link"}
		link.SetMode(fs.ModeSymlink | 0o777)
		if _, err := archive.CreateHeader(link); err != nil {
			return err
		}
		names := []string{"lab-gloss-aa9cb55/", "__MACOSX/analysis_data/._x", "lab-gloss-aa9cb55/analysis_data/ratings.csv"}
		for _, name := range append(names, further...) {
			member, err := archive.Create(name)
			if err == nil && strings.HasSuffix(name, ".csv") {
				_, err = member.Write(ratings)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func checkRelease(t *testing.T, dir string, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
		return
	}
	if got, err := os.ReadFile(filepath.Join(dir, "lab-gloss-aa9cb55/analysis_data/ratings.csv")); err != nil || !bytes.Equal(got, ratings) {
		t.Errorf("ratings.csv has %d bytes, not those sent: %v", len(got), err)
	}
}

func checkNotCached(t *testing.T, name string) {
	t.Helper()
	_ = filepath.WalkDir(os.Getenv("SHEEN_CACHE"), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Base(path) == name {
			t.Errorf("wrote %s", path)
		}
		return err
	})
}

func checkFetch(t *testing.T) {
	t.Helper()
	dir, err := Fetch(t.Context(), "storrs2021")
	checkRelease(t, dir, err)
}

func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func checkFetchFails(t *testing.T, want string) {
	t.Helper()
	_, err := Fetch(t.Context(), "storrs2021")
	checkError(t, err, want)
	if dir := filepath.Join(os.Getenv("SHEEN_CACHE"), "data", "storrs2021"); cache.Present(dir) {
		t.Errorf("a failed fetch left %s", dir)
	}
}
