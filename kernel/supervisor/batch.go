package supervisor

import (
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/kernel/cell"
)

// Jupyter's server drops output beyond 1,000 messages a second, so text is sent in batches.
const (
	batchPeriod = 50 * time.Millisecond
	batchSize   = 1 << 20
	maxStretch  = 8 // changes between stdout and stderr that a batch keeps apart
)

// A stretch is text from one stream.
type stretch struct {
	kind cell.OutputKind
	text []byte
}

// A batcher gathers the text of a worker.
type batcher struct {
	output    func(cell.Output)
	stretches []stretch
	size      int
	since     time.Time
	// partial holds, for each stream, the first bytes of a character that is not yet whole.
	partial [2][]byte
	// dying is standard error from the first line that reads like a crash.
	dying []byte
	// doomed says that the runtime has confirmed a crash.
	doomed bool
}

var crashLine = regexp.MustCompile(`(?m)^(panic: |fatal error: |runtime: (goroutine stack exceeds|out of memory|program exceeds)|runtime/cgo: |SIG[A-Z]+: |unexpected fault address)`)

func (b *batcher) add(from int, text []byte) {
	if from == fromDying {
		b.doomed = b.doomed || len(text) > 0
		return
	}
	if from == fromStderr && len(text) > 0 {
		at := len(text)
		if b.dying != nil {
			at = 0
		} else if found := crashLine.FindIndex(text); found != nil {
			at = found[0]
		}
		if len(b.dying) < batchSize {
			b.dying = append(b.dying, text[at:]...)
		}
		text = text[:at]
	}
	b.keep(from, text)
}

func (b *batcher) keep(from int, text []byte) {
	if len(text) == 0 {
		return
	}
	kind := cell.Stderr
	if from == fromStdout {
		kind = cell.Stdout
	}
	if b.size == 0 {
		b.since = time.Now()
	}
	b.size += len(text)
	last := len(b.stretches) - 1
	switch {
	case last >= 0 && b.stretches[last].kind == kind:
	case last+1 >= maxStretch:
		last--
	default:
		b.stretches, last = append(b.stretches, stretch{kind: kind}), last+1
	}
	b.stretches[last].text = append(b.stretches[last].text, text...)
}

// patience returns the milliseconds until the batch is due, or -1 if there is none.
func (b *batcher) patience() int {
	if b.size == 0 {
		return -1
	}
	return int(max(batchPeriod-time.Since(b.since), 0).Milliseconds()) + 1
}

// suspect reports whether text is held back for a crash that has yet to be confirmed.
func (b *batcher) suspect() bool { return b.dying != nil && !b.doomed }

// falseAlarm releases text that read like a crash, since the worker lives.
func (b *batcher) falseAlarm() {
	b.keep(fromStderr, b.dying)
	b.dying = nil
}

// flush sends the batch if it is due or urgent.
func (b *batcher) flush(urgent bool) {
	if urgent || b.size >= batchSize || time.Since(b.since) >= batchPeriod {
		b.send()
	}
}

func (b *batcher) send() {
	for _, s := range b.stretches {
		text := append(b.partial[s.kind], s.text...) //nolint:gocritic // partial is replaced below
		end := len(text)
		for start := end - 1; start >= 0 && start > end-utf8.UTFMax; start-- {
			if utf8.RuneStart(text[start]) {
				if !utf8.FullRune(text[start:]) {
					end = start
				}
				break
			}
		}
		b.partial[s.kind] = append([]byte(nil), text[end:]...)
		if end > 0 {
			b.output(cell.Output{Kind: s.kind, Text: strings.ToValidUTF8(string(text[:end]), "\uFFFD")})
		}
	}
	b.stretches, b.size = nil, 0
}

// finish sends what is left, but for the report of a crash, which it returns.
func (b *batcher) finish() string {
	b.send()
	return string(b.dying)
}
