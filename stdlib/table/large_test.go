package table_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestNumbersReadToTheSameBitsAsStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	cells := []string{"0.0", "-0.0", "9007199254740993.0", "4503599627370496.5", "4503599627370497.5", "1.", ".5", "1.e+05", "0.000000000000000000000000000001", "18446744073709551616.5"}
	for range 100_000 {
		v := random.NormFloat64() * math.Pow10(random.IntN(36)-18)
		cells = append(cells, strconv.FormatFloat(v, "efE"[random.IntN(3)], 1+random.IntN(24), 64), strconv.FormatFloat(v, 'e', -1, 64))
	}
	for i, got := range must(read(t, "x\n"+strings.Join(cells, "\n"))).Col("x").Floats() {
		if want := must(strconv.ParseFloat(cells[i], 64)); math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%s was read as %v", cells[i], got)
		}
	}
}

// The file spans several chunks, some of which start inside quotes or between CR and LF.
func TestALargeFileReadsAsEncodingCSVReadsIt(t *testing.T) {
	for seed, ending := range []string{"\n", "\r\n", "\r"} {
		random := rand.New(rand.NewPCG(uint64(seed), 2))
		var text strings.Builder
		text.WriteString("\ufeffn,note,late,id\n")
		for row := range 30_000 {
			note := strings.Repeat(`a,"" 1,2,3`+"\n", random.IntN(6)+50_000*max(0, 1-row%20_000)*min(row, 1)) + strconv.Itoa(random.IntN(3000))
			fmt.Fprintf(&text, "%d,\"x%s\",%0*d,%x_\n", row, note, 1+row/29_990*7, row, random.Uint64())
			text.WriteString(strings.Repeat("\n", random.IntN(100)/98))
		}
		want := must(csv.NewReader(strings.NewReader(text.String())).ReadAll())[1:]
		content := strings.ReplaceAll(text.String(), "\n", ending)
		for rows, got := range map[int]*table.Table{len(want): must(read(t, content)), 29_995: must(read(t, content, table.Rows(29_995)))} {
			for i, c := range got.Columns() {
				if !slices.EqualFunc(c.Texts(), want[:rows], func(cell string, row []string) bool { return cell == row[i] }) {
					t.Errorf("with lines that end in %q, column %s differs in %d rows", ending, c.Name(), rows)
				}
			}
		}
		line := fmt.Sprintf("line %d:", strings.Count(text.String(), "\n")+1)
		for _, fault := range []string{"oops,a,1,b\n", "1,a,1,b,c\n", "1,\"a,1,b\n"} {
			if _, err := read(t, content+fault); err == nil || !strings.Contains(err.Error(), line) {
				t.Errorf("got %v, want an error at %s", err, line)
			}
		}
	}
}

func TestLargeGroupsAndJoinsAgreeWithMapsOnAnyNumberOfCores(t *testing.T) {
	const rows = 200_000
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, levels := range []int{3, 40_000} {
		random := rand.New(rand.NewPCG(3, 4))
		keys, values := make([]float64, rows), make([]float64, rows)
		sums := map[float64]float64{}
		for i := range keys {
			keys[i], values[i] = float64(random.IntN(levels)), random.Float64()
			sums[keys[i]] += values[i]
		}
		data := table.New(table.Numbers("dense", keys...), table.Numbers("v", values...)).Derive("sparse", "dense / 7", "word", `"w" + text(dense)`)
		var first []float64
		for i, by := range [][]string{{"dense"}, {"sparse"}, {"word"}, {"word", "sparse"}} {
			runtime.GOMAXPROCS(1 + i)
			totals := data.GroupBy(by...).Summarise("sum", "sum(v)")
			got := data.Join(totals.Sample(totals.Len()), by[0], by[1:]...).Col("sum").Floats()
			if first == nil {
				first = got
			}
			if !slices.Equal(got, first) || !slices.EqualFunc(got, keys, func(sum, key float64) bool { return math.Abs(sum-sums[key]) < 1e-8 }) {
				t.Errorf("%d levels of %v: the sums differ", levels, by)
			}
			if n := data.Join(table.Stack(totals, totals), by[0], by[1:]...).Len(); n != 2*rows {
				t.Errorf("%d levels of %v: %d pairs", levels, by, n)
			}
		}
	}
}

func TestRandomTablesSurviveWritingAndReading(t *testing.T) {
	awkward := []string{"1", "2.5", "007", "1,5", "1e5", "-3", "true", "None", "NA", "nan", "Inf", "a", "b c", "s1", "s2", " x", "x ", "\t", "=1+1", "@a", "+", "'", "'1", "'=", "' x", "it's",
		`"`, `a"b`, "a;b", "a|b", "a\tb", "1 2", "a\nb", "a\r\nb", "a\n\nb c", "e\u0301", "a\u00a0b", "\xfc", "#", "# a", "(a", "b)", "Total", "mean", "sep=;", "\ufeffa", "12345678901234567890"}
	numbers := []float64{0, math.Copysign(0, -1), 1, 1.234, -1.0 / 3, 1e15, 1 << 53, 1<<53 + 2, 1e300, 5e-324, math.Inf(1), math.Inf(-1), math.NaN()}
	random, dir := rand.New(rand.NewPCG(5, 6)), t.TempDir()
	failures := 0
	for range 500 {
		rows := 1 + random.IntN(4)
		var columns []*table.Column
		for _, n := range random.Perm(len(awkward))[:1+random.IntN(3)] {
			name, offset := awkward[n], random.IntN(len(awkward))
			if random.IntN(2) == 0 {
				name = "v" + strings.Repeat("w", len(columns))
			}
			texts, values, truths := make([]string, rows), make([]float64, rows), make([]bool, rows)
			for i := range rows {
				if values[i], truths[i] = numbers[random.IntN(len(numbers))], random.IntN(2) == 0; i == 0 || random.IntN(5) > 0 {
					texts[i] = awkward[(offset+random.IntN(3))%len(awkward)]
				}
			}
			columns = append(columns, []*table.Column{table.Texts(name, texts...), table.Numbers(name, values...), table.Bools(name, truths...)}[random.IntN(5)%3*random.IntN(2)])
		}
		original, path := table.New(columns...), filepath.Join(dir, []string{"a.csv", "a.tsv"}[random.IntN(2)])
		if err := original.Write(path); err != nil {
			t.Fatal(err)
		}
		if back, err := table.Read(path); err != nil || compact(back) != compact(original) {
			t.Errorf("%q\nwas written as %q\nand read as %q, %v", compact(original), contents(path), fmt.Sprint(back), err)
			if failures++; failures == 12 {
				return
			}
		}
	}
}

func TestQuotesAloneKeepIDsAsText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	if err := table.New(table.Texts("id", "1", "", "12"), table.Ints("5", 1, 2, 3)).With("n", 0).Write(path); err != nil {
		t.Fatal(err)
	}
	if got, want := contents(path), "\"id\",5,n\n\"1\",1,0\n\"\",2,0\n\"12\",3,0\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"a,b\n1,x\n", "# t\n\"a\";b\r1,5;\"x\"\"\"\r\rnote here", "sep=|\na b\n1 2\n", "\"\"\n", "a\n\"\"\n\"\"\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, options := range [][]table.ReadOption{nil, {table.Skip(0)}, {table.Header("a", "b"), table.Rows(2)}} {
			if got, err := read(t, content, options...); err == nil && got.Len() > len(content) {
				t.Errorf("%d rows came from %q", got.Len(), content)
			}
		}
	})
}

func TestSpreadOfManyValuesFarFromZero(t *testing.T) {
	const n = 300_000
	got := table.New(table.Range("i", n)).Derive("odd", "i % 2").GroupBy("odd").
		Summarise("variance", "variance(1e12 + i)", "flat", "sd(0.1 + 0*i)", "late", "sd(ifelse(i < 200000, NA, 1e9 + odd))")
	// Every second integer: 4 × m(m + 1) / 12 for m of them.
	if want := float64(n/2*(n/2+1)) / 3; math.Abs(got.Row(1).Float("variance")/want-1) > 1e-9 {
		t.Errorf("the variance is %v, want %v", got.Row(1).Float("variance"), want)
	}
	check(t, got.Select("flat", "late"), "flat:0 0 | late:0 0")
}

func TestIDsThatComeAgainAreOneWord(t *testing.T) {
	const rows = 60_000
	random := rand.New(rand.NewPCG(7, 8))
	for name, id := range map[string]func(row int) int{
		"never":       func(row int) int { return row },
		"rarely":      func(row int) int { return row - random.IntN(row+1)*(random.IntN(1000)/999) },
		"in a cycle":  func(row int) int { return row % 25_000 },
		"for a while": func(row int) int { return row - 30_000*(row/1000/40%2)*(1-row/41_000) },
	} {
		text, want, distinct := []byte("id,late\n"), make([]string, rows), map[string]bool{}
		for row := range want {
			if row%100 != 99 {
				want[row] = fmt.Sprint("trial", id(row))
				distinct[want[row]] = true
			}
			text = fmt.Appendf(text, "%s,1\n", want[row])
		}
		// A late id among the numbers has the whole file parsed again.
		for _, last := range []string{"", ",007\n"} {
			ids := must(read(t, string(text)+last)).Head(rows).Col("id")
			if levels, _ := ids.Levels(); !slices.Equal(ids.Texts(), want) || len(levels) != len(distinct) {
				t.Errorf("ids that come again %s were misread, as %d levels for %d", name, len(levels), len(distinct))
			}
		}
	}
}
