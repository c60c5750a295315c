package table

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func randomText(random *rand.Rand, count int, pieces ...string) string {
	var text strings.Builder
	for range count {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func TestScanRowsAgreesWithScan(t *testing.T) {
	random, quick := rand.New(rand.NewPCG(1, 2)), 0
	for range 5000 {
		width, ending := 1+random.IntN(4), randomText(random, 1, "\n", "\r\n", "\r")
		var text string
		for i := range 30 * width {
			text += randomText(random, 1, "a", "12.5", "b c", "", `""`, `"a, b"`, "\"\r\n\"", "é", strings.Repeat("x", 70), `" `+strings.Repeat(",", 130)+`"`)
			text += randomText(random, random.IntN(30)/28*(1+random.IntN(2)), " ", `"`, ",", "\n", "\r", "\t", "\u00a0", `""`)
			text += []string{ending, ","}[min((i+1)%width, 1)]
		}
		slow := scanner{text: text[:len(text)-random.IntN(3)], separator: ','}
		var marks landmarks
		marks.find(slow.text, ',')
		for err := error(nil); err == nil && !slow.done(); _, err = slow.scan(nil) {
			fast, cells := slow, make([]span, random.IntN(50))
			for got := range slices.Chunk(cells[:fast.scanRows(cells, width, &marks)], width) {
				if want, err := slow.scan(nil); err != nil || slow.isBlank(want) || !slices.Equal(got, want) {
					t.Fatalf("%q: got %v, want %v, %v", slow.text, got, want, err)
				}
				quick++
			}
			if fast.at != slow.at {
				t.Fatalf("%q: stopped at %d, want %d", slow.text, fast.at, slow.at)
			}
		}
	}
	if quick < 30_000 {
		t.Errorf("only %d rows were scanned quickly", quick)
	}
}

// batchOf lays cells out with characters between them that must not be taken for theirs.
func batchOf(random *rand.Rand, cells []string) *batch {
	var text strings.Builder
	b := &batch{width: 1, rows: len(cells)}
	for _, cell := range cells {
		b.cells = append(b.cells, span{int32(text.Len()), int32(text.Len() + len(cell))})
		text.WriteString(cell + randomText(random, 1, ",", ".", "-", "7", "\n"))
	}
	b.text = text.String()
	return b
}

func TestPlainRunAgreesWithClassify(t *testing.T) {
	random, cells := rand.New(rand.NewPCG(3, 4)), make([]string, 100_000)
	digits := func(most int) string {
		return randomText(random, random.IntN(most+1), strings.Split([]string{"0123456789", "0", "09"}[random.IntN(5)%3], "")...)
	}
	for i := range cells {
		cells[i] = randomText(random, 1, "", "-") + digits(1+i%10) + randomText(random, 1, ".", ",", "") + digits(i%23) +
			randomText(random, random.IntN(10)/9, "e", ".", "/", ":", "\xb9", "\xff") + digits(i%3)
	}
	b, numbers, quick := batchOf(random, cells), make([]float64, len(cells)), 0
	for _, mark := range []byte{'.', ',', 0} {
		for row := 0; row < len(cells); row++ {
			for end := b.plainRun(numbers, row, 0, mark); row < end; row, quick = row+1, quick+1 {
				want := classify(cells[row])
				exact, _ := parseNumber(strings.Replace(cells[row], ",", ".", 1))
				if want.form != whole && (mark == 0 || want.form != formWith(rune(mark))) || math.Float64bits(numbers[row]) != math.Float64bits(exact) {
					t.Fatalf("with the mark %q, %q gave %v, want %v", mark, cells[row], numbers[row], want)
				}
			}
		}
	}
	if hasAVX2 && quick < len(cells)/4 {
		t.Errorf("only %d cells were read quickly", quick)
	}
}

func TestShortWordsListEveryCell(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var known shortWords
	for _, letters := range [][]string{{"a"}, {"a", "a", "a", "a", "a", "a", "a", "a", ","}, {"a", "7", "é"}} {
		cells, places := make([]string, 20_000), make([]int32, 20_000)
		for i := range cells {
			cells[i] = randomText(random, random.IntN(20), letters...)
		}
		words := known.list(nil, batchOf(random, cells), 0, places)
		if !slices.Equal(gather(words, places, "?"), cells) || len(letters) == 1 && len(words) > len(cells)/4 {
			t.Errorf("words of %q were listed wrongly, as %d", letters, len(words))
		}
	}
}

func TestPlainWordsNeedNoOtherTest(t *testing.T) {
	random, plain := rand.New(rand.NewPCG(7, 8)), 0
	for range 20_000 {
		field := randomText(random, 1+random.IntN(4), "e", "5", "Infinity", "inf", "nan", "undefined", "true", "NA", " ", "'", `"`, ",", ".", "-", "\r", "\t", "\u00a0", "e\u0301")
		if isPlainWord(field) {
			settings := readSettings{decimal: ','}
			if text, guarded := cellText(field); text != field || guarded || settings.classify(text).form != word {
				t.Errorf("%q was taken for a plain word", field)
			}
			plain++
		}
	}
	if plain < 1000 {
		t.Errorf("only %d words were plain", plain)
	}
}
