package psy

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"image/png"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	qr "github.com/piglig/go-qr"

	"github.com/sheen-lab/sheen/stdlib/display"
)

func TestTwoHundredObserversOutlastAKilledServer(t *testing.T) {
	const observers, trials, variable = 200, 30, "SHEEN_TEST_FOLDER"
	withoutJSPsych(t)
	if dir := os.Getenv(variable); dir != "" {
		fmt.Println(must(Rating(patches(trials, 1, 8), 9).Run(t.Context(), dir)).URL)
		_, _ = os.Stdin.Read(make([]byte, 1)) // until the parent has gone
		return
	}
	dir := filepath.Join(t.TempDir(), "ratings")
	start := func() (link string, kill func()) {
		server := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		server.Env = append(os.Environ(), variable+"="+dir)
		must(server.StdinPipe())
		output := must(server.StdoutPipe())
		check(t, server.Start())
		kill = sync.OnceFunc(func() { _, _ = server.Process.Kill(), server.Wait() })
		t.Cleanup(kill)
		return strings.TrimSpace(must(bufio.NewReader(output).ReadString('\n'))), kill
	}
	link, kill := start()
	data, _ := pageAt(t, link)
	checkError(t, errorOf(Rating(patches(trials, 1, 8), 9).Run(t.Context(), dir)), "another kernel")

	var acknowledged atomic.Int64
	var group sync.WaitGroup
	rating := func(observer, step int) int { return 1 + (observer*7+step*step)%9 }
	for observer := range observers {
		group.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(observer)))
			for step := 0; step < trials && t.Context().Err() == nil; {
				status, _, _ := send(http.MethodPost, link+"answers", data.report(observer, step, rating(observer, step)))
				if status != http.StatusOK {
					time.Sleep(20 * time.Millisecond)
				} else if random.IntN(10) > 0 { // one acknowledgement in ten is lost
					acknowledged.Add(1)
					step++
				}
			}
		})
	}
	for _, share := range []int64{1, 2} {
		for acknowledged.Load() < share*observers*trials/3 {
			time.Sleep(time.Millisecond)
		}
		told := acknowledged.Load()
		kill()
		if stored := must(Responses(dir)).Len(); int64(stored) < told {
			t.Errorf("%d answers were acknowledged, and %d stored", told, stored)
		}
		journal := must(os.OpenFile(filepath.Join(dir, journalName), os.O_WRONLY|os.O_APPEND, 0))
		must(journal.WriteString(`{"observer":"cut sh`))
		check(t, journal.Close())
		var again string
		if again, kill = start(); again != link {
			t.Fatalf("the link was %s, and is now %s", link, again)
		}
	}
	group.Wait()

	responses := must(Responses(dir))
	if lines := bytes.Count(must(os.ReadFile(filepath.Join(dir, journalName))), []byte("\n")); lines != observers*trials || responses.Len() != lines {
		t.Fatalf("%d lines and %d rows", lines, responses.Len())
	}
	for observer := range observers {
		own := responses.Where("observer", observerOf(keyOf(observer)))
		for step, got := range own.Col("response").Floats() {
			if int(got) != rating(observer, step) || own.Distinct("image").Len() != trials {
				t.Fatal(own)
			}
		}
	}
}

func TestAnObserverLearnsNothingThatTheyShouldNot(t *testing.T) {
	withoutJSPsych(t)
	dir := t.TempDir()
	e := Choice(patches(12, 2, 8), "group").Correct("grey").Catch(patches(2, 2, 8)).Seed(987654321)
	link := closing(t, must(e.Run(t.Context(), dir))).URL
	if !regexp.MustCompile(`^http://127\.0\.0\.1:\d+/[a-z2-7]{26}/$`).MatchString(link) {
		t.Error(link)
	}
	data, page := pageAt(t, link)
	told := regexp.MustCompile(`id="experiment">(.*?)</script>`).FindStringSubmatch(page)[1]
	if secret := regexp.MustCompile(`(?i)group|right|catch|correct|987654321`).FindString(told); secret != "" {
		t.Errorf("the page holds %q: %s", secret, told)
	}
	if receipt := post(t, link, data.report(1, 0, 1), http.StatusOK); strings.Contains(receipt, "correct") {
		t.Error(receipt)
	}
	root := link[:len(link)-27]
	for _, address := range []string{root, root + "stimuli", root + strings.Repeat("a", 26) + "/", link + journalName, link + designName, link + "answers", link + "stimuli/0.png", link + "../" + secretsName} {
		if status, content, err := send(http.MethodGet, address, nil); status != http.StatusNotFound {
			t.Errorf("%s: %d %s %v", address, status, content, err)
		}
	}
	if journal := must(os.ReadFile(filepath.Join(dir, journalName))); regexp.MustCompile(`127\.0|Go-http|` + keyOf(1)).Match(journal) {
		t.Errorf("%s", journal)
	}
}

func TestFeedbackIsForTheFirstAnswer(t *testing.T) {
	withoutJSPsych(t)
	s := closing(t, must(YesNo(patches(1, 1, 8)).Correct("true").Feedback().Run(t.Context(), t.TempDir())))
	data, _ := pageAt(t, s.URL)
	for _, given := range []int{0, 1} {
		if receipt := post(t, s.URL, data.report(1, 0, given, 0), http.StatusOK); !strings.Contains(receipt, `"correct":false`) {
			t.Error(receipt)
		}
	}
	if responses := must(s.Wait(t.Context(), 1)); responses.Value("response") != 0 {
		t.Error(responses)
	}
}

func TestWrongAndExcessiveReportsAreRefused(t *testing.T) {
	withoutJSPsych(t)
	s := closing(t, must(Rating(patches(3, 1, 8), 5).Run(t.Context(), t.TempDir())))
	data, _ := pageAt(t, s.URL)
	for _, spoil := range []func(*report){
		func(r *report) { r.Answer = []int{6} },
		func(r *report) { r.Answer = nil },
		func(r *report) { r.Step = 3 },
		func(r *report) { r.Schedule = -1 },
		func(r *report) { r.Shown = []int{99} },
		func(r *report) { r.Key = "short" },
		func(r *report) { r.RT = -1 },
		func(r *report) { r.Details = []string{"unasked"} },
		func(r *report) { r.Key = strings.Repeat("a", maxReportBytes) },
	} {
		r := data.report(1, 0, 3)
		spoil(&r)
		post(t, s.URL, r, http.StatusUnprocessableEntity)
	}
	if responses := must(s.Responses()); responses.Len() > 0 {
		t.Error(responses)
	}
	for what, name := range map[string]func(int) string{"answers": func(int) string { return "one" }, "observers": keyOf} {
		limited, admitted := newSite("", nil, nil, nil), 0
		for i := range 10_000 {
			admitted += int(number(limited.admit(name(i))))
		}
		if admitted < 400 || admitted > 2000 {
			t.Errorf("%d %s were admitted at once", admitted, what)
		}
	}
}

func TestAChangedExperimentNeverReplacesAnswers(t *testing.T) {
	withoutJSPsych(t)
	dir, e := t.TempDir(), Rating(patches(3, 1, 8), 5)
	closing(t, must(e.Repeats(2).Run(t.Context(), dir)))
	first := closing(t, must(e.Run(t.Context(), dir)))
	data, _ := pageAt(t, first.URL)
	post(t, first.URL, data.report(0, 0, 3), http.StatusOK)
	checkError(t, errorOf(e.Ask("Shiny?").Run(t.Context(), dir)), "differs in its question, and has responses")
	checkError(t, errorOf(Rating(patches(3, 1, 9), 5).Run(t.Context(), dir)), "differs in its images")
	post(t, first.URL, data.report(0, 1, 3), http.StatusOK)
	if again := closing(t, must(e.Run(t.Context(), dir))); again.URL != first.URL || must(again.Responses()).Len() != 2 {
		t.Error(again)
	}

	exported, other := t.TempDir(), t.TempDir()
	must(e.Export(t.Context(), exported))
	checkError(t, errorOf(e.Seed(1).Export(t.Context(), exported)), "has been given out")
	check(t, os.WriteFile(filepath.Join(other, "thesis.txt"), nil, 0o666))
	checkError(t, errorOf(e.Run(t.Context(), other)), "give a new or empty folder")
}

func TestAFolderIsFreeOnceItsJournalIsClosed(t *testing.T) {
	f := must(YesNo(patches(1, 1, 8)).prepare(t.Context(), t.TempDir()))
	var writers sync.WaitGroup
	defer writers.Wait()
	for round := range 20 {
		j, busy := must(openJournal(f)), make(chan struct{})
		writers.Go(func() {
			for step := 0; ; step++ {
				_, err := j.store(answer{keyOf(round), 0, []int{0}, reply{Step: step, Answer: []int{0, 0}}})
				if step == 0 {
					close(busy)
				}
				if err != nil {
					return
				}
			}
		})
		<-busy
		j.close()
	}
}

func TestAClassGetsAQRCode(t *testing.T) {
	withoutJSPsych(t)
	s := closing(t, must(YesNo(patches(1, 1, 8)).Class(t.Context(), t.TempDir(), Address("127.0.0.1"))))
	picture := regexp.MustCompile(`base64,([^"]*)`).FindStringSubmatch(must(s.Display()).Data["text/html"].(string))[1]
	if link := must(qr.Decode(must(png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(picture)))))); link != s.URL {
		t.Errorf("the code says %s, not %s", link, s.URL)
	}
	pageAt(t, strings.TrimSuffix(s.URL, "/"))
}

func TestASharedFolderKeepsAnswersSealed(t *testing.T) {
	withoutJSPsych(t)
	t.Setenv("SHEEN_CACHE", t.TempDir())
	dir, shared := t.TempDir(), t.TempDir()
	must(Rating(patches(3, 1, 8), 5).Details("name").Share(t.Context(), dir, shared)).Close()
	for _, name := range []string{designName, stimuliName, secretsName, journalName, collectedName} {
		if mode := must(os.Stat(filepath.Join(dir, name))).Mode(); mode&0o077 != 0 {
			t.Errorf("%s has the mode %v", name, mode)
		}
	}
	for step := range 3 { // the student's kernel restarts, and the page sends the last answer again
		student := must(Join(t.Context(), shared))
		data, _ := pageAt(t, student.URL)
		for again := range step + 1 {
			r := data.report(5, again, 1+again)
			r.Details = []string{"Ada"}
			post(t, student.URL, r, http.StatusOK)
		}
		checkError(t, errorOf(student.Responses()), "only the experimenter")
		student.Close()
	}
	for _, path := range must(filepath.Glob(filepath.Join(shared, inboxName, "*"))) {
		for line := range bytes.Lines(must(os.ReadFile(path))) {
			if bytes.Contains(must(base64.StdEncoding.AppendDecode(nil, line)), []byte(`"Ada"`)) {
				t.Errorf("%s can be read", path)
			}
		}
	}
	for _, name := range []string{"homework", strings.Repeat("A", 255)} {
		check(t, os.WriteFile(filepath.Join(shared, inboxName, name), []byte("not sealed\n"), 0o644))
	}
	for range 2 {
		if responses := must(Responses(dir)); responses.Len() != 3 || responses.Filter(`response == trial && name == "Ada"`).Len() != 3 {
			t.Error(responses)
		}
		check(t, os.RemoveAll(shared))
	}
}

type lastShown struct {
	sync.Mutex
	texts map[string]string
}

func (l *lastShown) Show(content display.Content, id string) { l.Update(content, id) }

func (l *lastShown) Update(content display.Content, id string) {
	l.Lock()
	defer l.Unlock()
	l.texts[id] = fmt.Sprint(content.Data)
}

func (l *lastShown) has(pattern string) bool {
	l.Lock()
	defer l.Unlock()
	return regexp.MustCompile(pattern).MatchString(fmt.Sprint(l.texts))
}

func TestTheNotebookFollowsTheAnswers(t *testing.T) {
	withoutJSPsych(t)
	shown := &lastShown{texts: map[string]string{}}
	defer display.SetSink(display.SetSink(shown))
	s := closing(t, must(Rating(patches(3, 1, 8), 5).Run(t.Context(), t.TempDir())))
	checkError(t, s.Watch("gray"), `nearest is "grey"`)
	check(t, s.Watch("grey"))
	data, _ := pageAt(t, s.URL)
	for observer := range 2 {
		for step := range 3 {
			post(t, s.URL, data.report(observer, step, 1+step), http.StatusOK)
		}
		for began := time.Now(); !shown.has(observerOf(keyOf(observer))+` +3 +true`) || !shown.has(fmt.Sprint("Observers: ", observer+1)); time.Sleep(50 * time.Millisecond) {
			if time.Since(began) > time.Minute {
				t.Fatal(shown.texts)
			}
		}
	}
}
