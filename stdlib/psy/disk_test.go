package psy

import (
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAFailedFlushIsMadeGood(t *testing.T) {
	file := must(os.Create(filepath.Join(t.TempDir(), "lines")))
	l := &log{file: file}
	defer l.close()
	check(t, l.add([]byte("first")))
	check(t, l.flush())

	// Like a full network disk, this takes a write, drops it, and fails to flush.
	l.file = must(os.OpenFile(os.DevNull, os.O_WRONLY, 0))
	check(t, l.add([]byte("second")))
	for range 2 {
		if l.flush() == nil {
			t.Fatal("a line that was dropped counts as stored")
		}
	}
	check(t, l.file.Close())

	l.file = file
	check(t, l.add([]byte("third")))
	check(t, l.flush())
	if got := string(must(os.ReadFile(file.Name()))); got != "first\nsecond\nthird\n" {
		t.Errorf("the file has %q", got)
	}
}

func TestNoAnswerIsAcknowledgedIntoAFileThatIsGone(t *testing.T) {
	withoutJSPsych(t)
	t.Setenv("SHEEN_CACHE", t.TempDir())
	rating := Rating(patches(3, 1, 8), 5)
	// start must give a new session after harm, with which the page's second attempt succeeds.
	try := func(dir string, start func() *Session, harm func()) {
		t.Helper()
		link := closing(t, start()).URL
		data, _ := pageAt(t, link)
		post(t, link, data.report(0, 0, 1), http.StatusOK)
		must(Responses(dir))
		harm()
		for range 2 {
			post(t, link, data.report(0, 1, 2), http.StatusServiceUnavailable)
		}
		http.DefaultClient.CloseIdleConnections()
		post(t, closing(t, start()).URL, data.report(0, 1, 2), http.StatusOK)
		if responses := must(Responses(dir)); responses.Len() != 2 || responses.Filter("response == trial").Len() != 2 {
			t.Error(responses)
		}
	}

	served := t.TempDir()
	try(served, func() *Session { return must(rating.Run(t.Context(), served)) }, func() {
		path := filepath.Join(served, journalName)
		check(t, os.WriteFile(path+".new", must(os.ReadFile(path)), 0o600))
		check(t, os.Rename(path+".new", path))
	})

	own, shared := t.TempDir(), t.TempDir()
	try(own, func() *Session {
		must(rating.Share(t.Context(), own, shared)).Close()
		return must(Join(t.Context(), shared))
	}, func() { check(t, os.RemoveAll(shared)) })
}

func TestASharedFolderCanBeReachedWhateverTheUmask(t *testing.T) {
	withoutJSPsych(t)
	home := t.TempDir()
	check(t, os.Chmod(home, 0o700))
	defer syscall.Umask(syscall.Umask(0o077))
	shared := filepath.Join(home, "course", "week 1")
	must(Rating(patches(3, 1, 8), 5).Share(t.Context(), t.TempDir(), shared)).Close()
	for name, want := range map[string]os.FileMode{"../..": 0o700, "..": 0o755, ".": 0o755, inboxName: 0o733, noticeName: 0o644, pageName: 0o644, packName: 0o644} {
		if got := must(os.Stat(filepath.Join(shared, name))).Mode().Perm(); got != want {
			t.Errorf("%s has the mode %v, want %v", name, got, want)
		}
	}
	if got := privateParent(shared); got != home {
		t.Errorf("the folder in the way is %q, want %q", got, home)
	}
}
