package jupyter

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/stdlib/display"
)

func TestADayOfOutputIsThinnedAndEndsRight(t *testing.T) {
	padding := strings.Repeat("x", 200<<10)
	for name, kind := range map[string]cell.OutputKind{"text": cell.Stdout, "displays": cell.Display, "updates": cell.Update} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				total, last := 0, cell.Output{}
				f := flow{freeBytes: DefaultFreeBytes, send: func(output cell.Output) { total, last = total+sizeOf(output), output }}
				write := func(text string) {
					output := cell.Output{Kind: kind, Text: text}
					if kind != cell.Stdout {
						output = cell.Output{Kind: kind, Content: display.Text(text), DisplayID: map[cell.OutputKind]string{cell.Update: "plot"}[kind]}
					}
					f.write(output)
				}
				for began := time.Now(); time.Since(began) < 24*time.Hour; time.Sleep(50*time.Millisecond + time.Since(began)/1000) {
					write(padding)
				}
				write("the end")
				f.flush()
				if total < DefaultFreeBytes || total > 3*DefaultFreeBytes || !strings.HasSuffix(last.Text+last.Content.Text(), "the end") {
					t.Errorf("%d MB were sent", total>>20)
				}
				f.renew()
				if write("at once"); last.Text+last.Content.Text() != "at once" {
					t.Error("output is still held after word from a client")
				}
			})
		})
	}
}

func TestJournalIsBoundedAndKeepsTheLatest(t *testing.T) {
	var j journal
	line := strings.Repeat("é", 500) + "\n"
	for count := 1; count <= 100; count++ {
		j.begin(count, fmt.Sprint(count), "code")
		j.add(cell.Output{Kind: cell.Display, Content: display.Text("figure")})
		for range 3000 {
			j.add(cell.Output{Kind: cell.Stdout, Text: line})
		}
		j.add(cell.Output{Kind: cell.Stdout, Text: "last"})
	}
	j.begin(101, "", "%replay")
	total := 0
	for _, output := range j.replay(0, 101) {
		total += len(output.Text)
	}
	if total > journalBytes || total < journalBytes/2 {
		t.Errorf("%d MB are kept", total>>20)
	}
	got := j.replay(100, 100)
	if len(got) != 4 || !strings.Contains(got[1].Text, "MB of output left out") || got[2].Content.Text() != "figure" || !strings.HasSuffix(got[3].Text, line+"last") {
		t.Errorf("the last cell has %d outputs, or the wrong ones", len(got))
	}
}
