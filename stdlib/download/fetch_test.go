package download

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

func TestFetchDownloadsOnceAndThenWorksOffline(t *testing.T) {
	content := releaseZip(t)
	server := serveRelease(t, content, withRanges(content))
	checkFetch(t)
	server.Close()
	checkFetch(t)
	checkNotCached(t, "link")

	classroom := t.TempDir()
	if err := FetchInto(t.Context(), classroom); err != nil {
		t.Fatal(err)
	}
	if entries, _ := os.ReadDir(classroom); len(entries) != len(slices.DeleteFunc(Sets(), func(s Set) bool { return s.OnRequest })) {
		t.Errorf("the folder holds %v", entries)
	}
	t.Setenv("SHEEN_CACHE", t.TempDir())
	checkFetchFails(t, "sheen data fetch DIR storrs2021")
	t.Setenv("SHEEN_DATA", classroom)
	checkFetch(t)
}

func TestAMisspeltDataFolderStartsNoDownload(t *testing.T) {
	serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was made") })
	for _, wrong := range []string{filepath.Join(t.TempDir(), "absent"), "fetch_test.go"} {
		t.Setenv("SHEEN_DATA", wrong)
		checkFetchFails(t, "SHEEN_DATA must name a folder: open "+wrong)
	}
}

func TestTheDataFolderCanBeFilledBeforeItExists(t *testing.T) {
	content := releaseZip(t)
	serveRelease(t, content, withRanges(content))
	dir := filepath.Join(t.TempDir(), "new")
	t.Setenv("SHEEN_DATA", dir)
	checkRelease(t, filepath.Join(dir, "storrs2021"), FetchInto(t.Context(), dir))
}

func TestUnknownNamesAreRefusedBeforeAnyRequest(t *testing.T) {
	serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was made") })
	_, err := Fetch(t.Context(), "../storrs")
	checkError(t, err, "the data sets are: storrs2021")
	checkError(t, FetchInto(t.Context(), t.TempDir(), "storrs2021", "storrs"), `"storrs"`)
}

func TestProcessesShareOneDownload(t *testing.T) {
	if os.Getenv("SHEEN_TEST_CHILD") != "" {
		checkFetch(t)
		return
	}
	content := releaseZip(t)
	server := serveRelease(t, content, func(w http.ResponseWriter, r *http.Request, earlier int) {
		time.Sleep(200 * time.Millisecond)
		withRanges(content)(w, r, earlier)
	})
	t.Setenv("SHEEN_TEST_CHILD", "1")
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() { checkFetch(t) })
		group.Go(func() {
			if output, err := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, output)
			}
		})
	}
	group.Wait()
	if count := server.downloads.Load(); count != 1 {
		t.Errorf("%d downloads", count)
	}
}

func TestRandomCutsAreResumed(t *testing.T) {
	content := releaseZip(t)
	for seed := range uint64(5) {
		serveRelease(t, content, func(w http.ResponseWriter, r *http.Request, earlier int) {
			left := 1 + rand.New(rand.NewPCG(seed, uint64(earlier))).IntN(15_000)
			withRanges(content)(&cutWriter{w, left, func() {}}, r, earlier)
		})
		checkFetch(t)
	}
}

func TestAResumeThatGoesWrongStartsAgain(t *testing.T) {
	content := releaseZip(t)
	for name, answer := range map[string]func(http.ResponseWriter){
		"range ignored": func(w http.ResponseWriter) { _, _ = w.Write(content) },
		"range refused": func(w http.ResponseWriter) { w.WriteHeader(http.StatusRequestedRangeNotSatisfiable) },
		"another range": func(w http.ResponseWriter) {
			w.Header().Set("Content-Range", fmt.Sprintf("bytes 7-%d/%d", len(content)-1, len(content)))
			w.WriteHeader(http.StatusPartialContent)
			_, _ = w.Write(content[7:])
		},
	} {
		t.Run(name, func(t *testing.T) {
			serveRelease(t, content, func(w http.ResponseWriter, r *http.Request, earlier int) {
				switch {
				case earlier == 0:
					withRanges(content)(&cutWriter{w, 5000, func() {}}, r, earlier)
				case r.Header.Get("Range") != "":
					answer(w)
				default:
					_, _ = w.Write(content)
				}
			})
			checkFetch(t)
		})
	}
}

func TestAStalledDownloadIsRetried(t *testing.T) {
	defer func(limit time.Duration) { stallLimit = limit }(stallLimit)
	stallLimit = 300 * time.Millisecond
	content := releaseZip(t)
	serveRelease(t, content, func(w http.ResponseWriter, r *http.Request, earlier int) {
		withRanges(content)(&cutWriter{w, 60_000, func() { <-r.Context().Done() }}, r, earlier)
	})
	checkFetch(t)
}

func TestAnInterruptedDownloadGoesOnLater(t *testing.T) {
	content := releaseZip(t)
	for _, damaged := range []bool{false, true} {
		ctx, interrupt := context.WithCancel(t.Context())
		ranges := make(chan string, 10)
		serveRelease(t, content, func(w http.ResponseWriter, r *http.Request, earlier int) {
			ranges <- r.Header.Get("Range")
			if earlier > 0 {
				withRanges(content)(w, r, earlier)
				return
			}
			first := slices.Clone(content)
			if damaged {
				first[100]++
			}
			withRanges(first)(&cutWriter{w, 5000, func() { awaitPartial(5000); interrupt(); <-r.Context().Done() }}, r, earlier)
		})
		if _, err := Fetch(ctx, "storrs2021"); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		checkFetch(t)
		if _, second := <-ranges, <-ranges; second != fmt.Sprint("bytes=5000-", len(content)-1) || (len(ranges) == 1) != damaged {
			t.Errorf("damaged %v: asked for %q, and %d more times", damaged, second, len(ranges))
		}
	}
}

func awaitPartial(size int64) {
	for range 5000 {
		paths, _ := filepath.Glob(filepath.Join(os.Getenv("SHEEN_CACHE"), "downloads", "*", ".*.partial"))
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.Size() == size {
				return
			}
		}
		time.Sleep(time.Millisecond)
	}
}

func TestWrongContentIsNeverKept(t *testing.T) {
	content := releaseZip(t)
	flipped := slices.Clone(content)
	flipped[500]++
	for _, c := range []struct {
		sent []byte
		want string
	}{{flipped, "MD5"}, {content[:900], "size"}, {append(slices.Clone(content), 0, 0), "size"}} {
		serveRelease(t, content, func(w http.ResponseWriter, r *http.Request, earlier int) {
			withRanges([][]byte{c.sent, content}[earlier])(w, r, earlier)
		})
		checkFetchFails(t, c.want)
		checkFetch(t)
	}
}

func TestUnsafeArchivesAreRefused(t *testing.T) {
	huge := zipOf(t, func(archive *zip.Writer) error {
		_, err := archive.CreateRaw(&zip.FileHeader{Name: "huge", UncompressedSize64: 1 << 63})
		return err
	})
	for _, c := range []struct {
		content []byte
		want    string
	}{
		{releaseZip(t, "../escaped"), "tries to leave"},
		{releaseZip(t, `a\..\..\escaped`), "tries to leave"},
		{releaseZip(t, filepath.Join(t.TempDir(), "escaped")), "tries to leave"},
		{releaseZip(t, "twice", "twice"), `member "twice"`},
		{huge, "limit of 50.0 GB"},
		{[]byte("not a zip"), "not a valid zip"},
	} {
		serveRelease(t, c.content, withRanges(c.content))
		checkFetchFails(t, c.want)
		checkNotCached(t, "escaped")
	}
}
