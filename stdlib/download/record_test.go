package download

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sheen-lab/sheen/stdlib/cache"
)

func TestReferences(t *testing.T) {
	t.Setenv("SHEEN_ZENODO", "")
	for host, references := range map[string][]string{
		"zenodo.org": {
			" 42\n", "10.5281/zenodo.42", "doi:10.5281/ZENODO.42", "https://doi.org/10.5281/zenodo.42", "http://dx.doi.org/10.5281%2Fzenodo.42",
			"zenodo.org/doi/10.5281/zenodo.42", "https://zenodo.org/records/42?preview=1", "https://zenodo.org/record/42#.YB",
			"https://zenodo.org/records/42/files/a.zip", "https://zenodo.org/api/records/42",
		},
		"sandbox.zenodo.org": {"10.5072/zenodo.42", "https://sandbox.zenodo.org/records/42"},
	} {
		for _, reference := range references {
			if got, err := parseReference(reference); got.address() != "https://"+host+"/api/records/42" {
				t.Errorf("%q: got %v, %v", reference, got, err)
			}
		}
	}
	for _, reference := range []string{"", "-1", "42x", "10.1038/s41562-021-01097-6", "https://example.org/records/42"} {
		_, err := parseReference(reference)
		checkError(t, err, "names no Zenodo record")
	}
}

func TestRecordedAnswers(t *testing.T) {
	const dir = "../../../shared/data/zenodo-responses/"
	if !cache.Present(dir) {
		t.Skip("no recorded answers in " + dir)
	}
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		name := dir + strings.TrimPrefix(r.URL.Path, "/api/records/")
		body, err := os.ReadFile(strings.Replace(name, "7752775", "7752775.before-2023-migration", 1) + ".json")
		if err != nil {
			t.Error(err)
		}
		var headers map[string][]string
		if recorded, err := os.ReadFile(name + ".headers.json"); err == nil && json.Unmarshal(recorded, &headers) == nil {
			for key, values := range headers {
				if key != "content-length" && key != "transfer-encoding" {
					w.Header()[http.CanonicalHeaderKey(key)] = values
				}
			}
		}
		fmt.Fprint(w, strings.ReplaceAll(string(body), "https://zenodo.org", "http://"+r.Host))
	})
	for _, want := range []struct {
		id, files int
		licence   string
		file      File
	}{
		{3871094, 1, "cc-by-4.0", File{"Open Letter V4.pdf", 130482, "md5:8d686fae168ff94e45e59c076d2fb209", "Open%20Letter%20V4.pdf/content"}},
		{4927605, 1, "cc-by-4.0", File{"21 0608 SPACE rubric_Final.pdf", 231392, "md5:673ab5bbfb15af035c7f5aa6b49c42ef", "Final.pdf/content"}},
		{5244404, 3, "cc-by-nc-nd-4.0", File{"Holmes_et_al_(2021)_Cell_Supplementary.pdf", 197003, "md5:bdb88fc94708d8fd7d87854031faa8ab", "/content"}},
		{7834392, 24, "other-pd", File{"frequent_trigrams.csv", 24991, "md5:b1f7edcfd008053c53659131f654f17d", "trigrams.csv/content"}},
		{7752775, 1, "MIT", File{"front-matter/commonmeta-ruby-v3.0.1.zip", 5061453, "md5:3a1f043dffdd529035b7269449f17448", "v3.0.1.zip"}},
	} {
		record, err := Zenodo(t.Context(), fmt.Sprint(server.URL, "/records/", want.id))
		if err != nil {
			t.Fatal(err)
		}
		file := record.Files[slices.IndexFunc(record.Files, func(f File) bool { return f.Name == want.file.Name })]
		if file.Size != want.file.Size || file.Checksum != want.file.Checksum || !strings.HasSuffix(file.URL, want.file.URL) {
			t.Errorf("got %+v, want %+v", file, want.file)
		}
		sorted := slices.IsSortedFunc(record.Files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
		if record.ID != want.id || len(record.Files) != want.files || record.Licence != want.licence || !sorted {
			t.Errorf("got %v", record)
		}
	}
}

func TestRefusalsAreExplained(t *testing.T) {
	for _, c := range []struct {
		status, requests int
		body, want       string
	}{
		{403, 1, "<html>unusual traffic</html>", "blocked"},
		{403, 1, `{"status": 403, "message": "Permission denied."}`, "restricted"},
		{404, 1, `{"status": 404, "message": "Not registered."}`, "no such record"},
		{410, 1, `{"status": 410, "tombstone": {"note": "duplicate"}}`, `deleted (410 Gone: "duplicate")`},
		{429, 5, "", "too many requests"},
		{502, 5, "<html>Bad gateway</html>", "try again later"},
		{200, 1, "<html>Sign in</html>", "login page"},
		{200, 1, `{}`, "no id"},
		{200, 1, `{"id": 1, "files": [], "metadata": {"access_right": "restricted"}}`, "is restricted"},
		{200, 1, `{"id": 1, "files": [], "metadata": {"access_right": "embargoed", "embargo_date": "2031-01-01"}}`, "until 2031-01-01"},
		{200, 1, `{"id": 1, "files": [], "metadata": {"access_right": "open"}}`, "has no files"},
		{200, 1, `{"id": 1, "files": [{"key": "a", "checksum": "md5:../x"}]}`, "not an MD5"},
		{200, 1, `{"id": 1, "files": [{"key": "../a", "checksum": "md5:d41d8cd98f00b204e9800998ecf8427e"}]}`, "tries to leave"},
	} {
		var requests atomic.Int32
		serve(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		checkFetchFails(t, c.want)
		if int(requests.Load()) != c.requests {
			t.Errorf("%d %s: %d requests, want %d", c.status, c.body, requests.Load(), c.requests)
		}
	}
}

func TestRateLimitsAreObeyed(t *testing.T) {
	content := releaseZip(t)
	limited := func(header, value string) {
		serveRelease(t, content, func(w http.ResponseWriter, r *http.Request, earlier int) {
			if earlier == 0 {
				w.Header().Set(header, value)
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			withRanges(content)(w, r, earlier)
		})
	}
	limited("Retry-After", "1")
	start := time.Now()
	checkFetch(t)
	if waited := time.Since(start); waited < time.Second || waited > 30*time.Second {
		t.Errorf("waited %v", waited)
	}
	limited("X-RateLimit-Reset", fmt.Sprint(time.Now().Add(time.Hour).Unix()))
	checkFetchFails(t, "too many requests")
}

func TestTheTokenGoesOnlyToZenodo(t *testing.T) {
	content := releaseZip(t)
	tokens := make(chan string, 2)
	serveRelease(t, content, func(w http.ResponseWriter, r *http.Request, earlier int) {
		tokens <- r.Header.Get("Authorization")
		withRanges(content)(w, r, earlier)
	})
	t.Setenv("SHEEN_ZENODO_TOKEN", "made-up")
	record, err := Zenodo(t.Context(), "4495586")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"Bearer made-up", ""} {
		dir, err := record.Get(t.Context(), releaseKey+"/")
		checkRelease(t, dir, err)
		if got := <-tokens; got != want {
			t.Errorf("sent %q, want %q", got, want)
		}
		serve(t, http.NotFound) // the file's host is no longer Zenodo
		t.Setenv("SHEEN_ZENODO_TOKEN", "made-up")
	}
}

func TestTheTokenDoesNotFollowARedirectElsewhere(t *testing.T) {
	tokens := make(chan string, 1)
	elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
		tokens <- r.Header.Get("Authorization")
		http.NotFound(w, r)
	})
	serve(t, http.RedirectHandler(elsewhere.URL, http.StatusFound).ServeHTTP)
	t.Setenv("SHEEN_ZENODO_TOKEN", "made-up")
	_, err := Zenodo(t.Context(), "4495586")
	checkError(t, err, "no such record")
	if got := <-tokens; got != "" {
		t.Errorf("another server was sent %q", got)
	}
}
