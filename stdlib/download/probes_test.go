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
)

func checkProbe(t *testing.T, name string) string {
	t.Helper()
	path, err := Probe(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(path); !bytes.Equal(got, ratings) {
		t.Errorf("%s has %d bytes, not those sent: %v", path, len(got), err)
	}
	return path
}

// servePolyHaven offers the panorama "attic", and the texture "bricks".
func servePolyHaven(t *testing.T, send func(w http.ResponseWriter, r *http.Request, earlier int)) (stop func()) {
	var downloads atomic.Int32
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || !strings.HasPrefix(r.UserAgent(), "sheen/") {
			t.Errorf("the request has the headers %v", r.Header)
		}
		switch r.URL.Path {
		case "/files/attic":
			fmt.Fprintf(w, `{"tonemapped": {"size": 1}, "hdri": {"2k": {"hdr": {"url": "http://%[1]s/2k", "size": 9}},
				"1k": {"exr": {"url": "http://%[1]s/exr", "size": 9}, "hdr": {"url": "http://%[1]s/1k", "md5": "%x", "size": %d}}}}`,
				r.Host, md5.Sum(ratings), len(ratings))
		case "/files/bricks":
			fmt.Fprint(w, `{"Diffuse": {}}`)
		case "/files/blocked":
			w.WriteHeader(http.StatusForbidden)
		case "/1k":
			send(w, r, int(downloads.Add(1))-1)
		default:
			http.NotFound(w, r)
		}
	})
	t.Setenv("SHEEN_ZENODO", server.URL+"/zenodo")
	t.Setenv("SHEEN_ZENODO_TOKEN", "for Zenodo alone")
	return server.Close
}

func TestAProbeIsResumedAndThenWorksOffline(t *testing.T) {
	stop := servePolyHaven(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		withRanges(ratings)(&cutWriter{w, 40_000, func() {}}, r, 0)
	})
	checkProbe(t, "attic")
	stop()
	checkProbe(t, "attic")
	_, err := Probe(t.Context(), "cellar")
	checkError(t, err, "$SHEEN_DATA/light-probes/cellar.hdr")
}

func TestWrongProbes(t *testing.T) {
	servePolyHaven(t, func(w http.ResponseWriter, _ *http.Request, _ int) { _, _ = w.Write(make([]byte, len(ratings))) })
	for name, want := range map[string]string{
		"attic": "MD5", "bricks": "no panorama of that name", "cellar": "or one of hall", "blocked": "the server or a proxy",
		"../attic": "not the name", "": "not the name",
	} {
		_, err := Probe(t.Context(), name)
		checkError(t, err, want)
	}
}

func TestProbesComeFromTheDataFolderFirst(t *testing.T) {
	serve(t, func(http.ResponseWriter, *http.Request) { t.Error("Poly Haven was asked for a pinned probe") })
	dir := t.TempDir()
	if err := FetchInto(t.Context(), dir, "light-probes"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SHEEN_DATA", dir)
	if path := checkProbe(t, "hall"); path != filepath.Join(dir, "light-probes", "hall.hdr") {
		t.Errorf("got %s", path)
	}
}
