package download

import (
	"archive/zip"
	"bytes"
	"crypto/md5"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const observers = 120

func observerFile(i int) []byte {
	content := make([]byte, 150_000)
	_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(content)
	return content
}

// A deposit is record 7, of a large zip and two small files.
type deposit struct {
	zip            []byte
	sent, requests atomic.Int64
	rangesAt       string // the start of the paths at which the server sends parts
	cutAfter       int
	stop           func()
}

func serveDeposit(t *testing.T, rangesAt string, further ...string) (*deposit, *Record) {
	t.Helper()
	d := &deposit{rangesAt: rangesAt, cutAfter: 1 << 30}
	d.zip = zipOf(t, func(archive *zip.Writer) error {
		var names []string
		for i := range observers {
			names = append(names, fmt.Sprintf("study/group%d/s%03d.dat", i/40, i))
		}
		for i, name := range append(names, further...) {
			member, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
			if err == nil {
				_, err = member.Write(observerFile(i))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	var list []string
	for name, content := range map[string][]byte{"all.zip": d.zip, "a.csv": []byte("a"), "b.csv": []byte("b")} {
		list = append(list, fmt.Sprintf(`{"key": %[1]q, "size": %d, "checksum": "md5:%x", "links": {"self": "http://HOST/api/records/7/files/%[1]s/content"}}`,
			name, len(content), md5.Sum(content)))
	}
	d.stop = serve(t, func(w http.ResponseWriter, r *http.Request) {
		d.requests.Add(1)
		switch {
		case r.URL.Path == "/api/records/7":
			fmt.Fprintf(w, `{"id": 7, "files": [%s]}`, strings.ReplaceAll(strings.Join(list, ","), "HOST", r.Host))
		case strings.Contains(r.URL.Path, ".csv"):
			fmt.Fprint(w, filepath.Base(filepath.Dir(r.URL.Path))[:1])
		case strings.HasPrefix(r.URL.Path, d.rangesAt):
			cut := &cutWriter{w, d.cutAfter, func() {}}
			defer func() { d.sent.Add(int64(d.cutAfter - cut.left)) }()
			http.ServeContent(cut, r, "", time.Time{}, bytes.NewReader(d.zip))
		default:
			_, _ = (&cutWriter{w, d.cutAfter, func() {}}).Write(d.zip)
		}
	}).Close
	limit := smallArchive
	smallArchive = 1 << 20
	t.Cleanup(func() { smallArchive = limit })
	record, err := Zenodo(t.Context(), "7")
	if err != nil {
		t.Fatal(err)
	}
	return d, record
}

func checkMember(t *testing.T, record *Record, name, below string, observer int) {
	t.Helper()
	path, err := record.Get(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(filepath.Join(path, below)); !bytes.Equal(got, observerFile(observer)) {
		t.Errorf("%s: %d bytes, not those of observer %d: %v", name, len(got), observer, err)
	}
}

func TestAMemberComesWithoutTheRestOfItsZip(t *testing.T) {
	for _, rangesAt := range []string{"/", "/records/"} {
		d, record := serveDeposit(t, rangesAt)
		d.cutAfter = 70_000
		items, err := record.Contents(t.Context())
		if len(items) != observers+2 || items[1] != (Item{"all.zip/study/group0/s000.dat", 150_000}) {
			t.Fatalf("got %d items, %v", len(items), err)
		}
		checkMember(t, record, "s017.dat", "", 17)
		d.stop()
		if sent := d.sent.Load(); sent > int64(len(d.zip)/20) {
			t.Errorf("%d of %d bytes were sent", sent, len(d.zip))
		}
		if record, err = Zenodo(t.Context(), "7"); err != nil {
			t.Fatal(err)
		}
		checkMember(t, record, "group0/s017.dat", "", 17)
	}
}

func TestManyMembersTakeFewRequests(t *testing.T) {
	d, record := serveDeposit(t, "/")
	checkMember(t, record, "group1", "s079.dat", 79)
	if count := d.requests.Load(); count != 3 {
		t.Errorf("%d requests for the record, the directory and a folder", count)
	}
	checkMember(t, record, "s??[05].dat", "group2/s115.dat", 115)
	if count := d.requests.Load(); count > 3+maxParts {
		t.Errorf("%d requests", count)
	}
	checkMember(t, record, "all.zip/", "study/group0/s000.dat", 0)
}

func TestAServerWithoutRangesSendsTheWholeZip(t *testing.T) {
	_, record := serveDeposit(t, "nowhere")
	checkMember(t, record, "s119.dat", "", 119)
}

func TestAWholeFileResumesFromTheRecordsPage(t *testing.T) {
	d, record := serveDeposit(t, "/records/")
	d.cutAfter = len(d.zip) / 3
	path, err := record.Get(t.Context(), "all.zip")
	if got, _ := os.ReadFile(path); !bytes.Equal(got, d.zip) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestADamagedMemberIsNeverKept(t *testing.T) {
	d, record := serveDeposit(t, "/")
	d.zip[1000]++
	_, err := record.Get(t.Context(), "s000.dat")
	checkError(t, err, "checksum")
	d.zip[1000]--
	checkMember(t, record, "s000.dat", "", 0)
}

func TestAMemberThatLeavesItsFolderStopsAll(t *testing.T) {
	_, record := serveDeposit(t, "/", "../../escaped")
	for _, name := range []string{"escaped", "s001.dat"} {
		_, err := record.Get(t.Context(), name)
		checkError(t, err, "tries to leave")
	}
	checkNotCached(t, "escaped")
}

func TestARecordWorksFromTheDataFolder(t *testing.T) {
	d, remote := serveDeposit(t, "/")
	classroom := t.TempDir()
	if err := FetchInto(t.Context(), classroom, "10.5281/zenodo.7"); err != nil {
		t.Fatal(err)
	}
	d.stop()
	t.Setenv("SHEEN_CACHE", t.TempDir())
	t.Setenv("SHEEN_DATA", classroom)
	record, err := Zenodo(t.Context(), "https://zenodo.org/records/7")
	if err != nil || !slices.Equal(record.Files, remote.Files) {
		t.Fatal(record, err)
	}
	checkMember(t, record, "s005.dat", "", 5)
	for _, want := range []string{"b", "edited"} {
		if err := os.WriteFile(filepath.Join(record.Folder, "b.csv"), []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
		dir, err := record.Get(t.Context(), "*.csv")
		if got, _ := os.ReadFile(filepath.Join(dir, "b.csv")); string(got) != want {
			t.Errorf("got %q, %v", got, err)
		}
	}
	_, err = record.Get(t.Context(), "s05.dat")
	checkError(t, err, `the nearest is "s005.dat"`)
}

func TestJoinedSpansCoverAll(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		spans := make([]span, random.IntN(100))
		for i := range spans {
			start := random.Int64N(1 << 32)
			spans[i] = span{start, start + 1 + random.Int64N(1<<24)}
		}
		joined := joinSpans(spans, 5)
		for _, s := range spans {
			if len(joined) > 5 || !slices.ContainsFunc(joined, func(j span) bool { return j.start <= s.start && s.end <= j.end }) {
				t.Fatalf("%v does not cover %v", joined, s)
			}
		}
	}
}

func TestZipsOfOtherPrograms(t *testing.T) {
	content := zipOf(t, func(archive *zip.Writer) (err error) {
		for _, header := range []zip.FileHeader{{Name: "/"}, {Name: "M\x81ller.csv"}, {Name: "locked.csv", Flags: 1}, {Name: "deflate64.csv", Method: 9}} {
			if _, err = archive.CreateRaw(&header); err != nil {
				break
			}
		}
		return err
	})
	serveRelease(t, content, withRanges(content))
	record, err := Zenodo(t.Context(), "4495590")
	if err != nil {
		t.Fatal(err)
	}
	if path, err := record.Get(t.Context(), "Müller.csv"); err != nil || filepath.Base(path) != "Müller.csv" {
		t.Error(path, err)
	}
	for _, name := range []string{"locked.csv", "deflate64.csv"} {
		_, err := record.Get(t.Context(), name)
		checkError(t, err, "has a password, or a compression other than Deflate")
	}
}
