package supervisor

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/kernel/cell"
)

func TestTextSurvivesAnyCutting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	whole := strings.Repeat("a é € 😀\n", 200)
	for range 200 {
		var got [2]string
		b := &batcher{output: func(output cell.Output) {
			if !utf8.ValidString(output.Text) {
				t.Fatalf("not UTF-8: %q", output.Text)
			}
			got[output.Kind] += output.Text
		}}
		for rest := [2]string{whole, whole}; rest != [2]string{}; {
			from := random.IntN(2)
			n := min(random.IntN(9), len(rest[from]))
			b.add(from, []byte(rest[from][:n]))
			rest[from] = rest[from][n:]
			if len(b.stretches) > maxStretch {
				t.Fatalf("%d stretches in a batch", len(b.stretches))
			}
			b.flush(random.IntN(30) == 0)
		}
		if b.finish(); got != [2]string{whole, whole} {
			t.Fatalf("got %q", got)
		}
	}
}

func TestCrashTextIsHeldBack(t *testing.T) {
	got := ""
	b := &batcher{output: func(output cell.Output) { got += output.Text }}
	b.add(fromStderr, []byte("from C\npanic: only a word\n"))
	b.flush(true)
	if got != "from C\n" {
		t.Errorf("got %q before the alarm was settled", got)
	}
	b.falseAlarm()
	b.add(fromStderr, []byte("fatal error: "))
	b.add(fromStderr, []byte("concurrent map writes\n"))
	if last := b.finish(); got != "from C\npanic: only a word\n" || last != "fatal error: concurrent map writes\n" {
		t.Errorf("got %q, then %q", got, last)
	}
}
