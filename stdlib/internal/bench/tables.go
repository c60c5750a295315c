package main

import (
	"bufio"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sheen-lab/sheen/stdlib/table"
)

//go:embed tables.py
var tablesScript string

func init() { suites["analysis"] = append(suites["analysis"], benchTables) }

// tableCaseVariable holds a tableQuestion in the process that times our side of one case.
const tableCaseVariable = "SHEEN_BENCH_TABLE_CASE"

// A tableCase is a verb on a file of generated columns.
type tableCase struct {
	name, verb   string
	keys, values []string
}

var tableCases = []tableCase{
	{"read trials", "read", nil, []string{"observer", "surface", "item", "rating", "rt"}},
	{"read 17-digit numbers", "read", nil, []string{"x", "y", "z"}},
	{"read quoted and unique text", "read", nil, []string{"order", "event", "rt"}},
	{"group by a few numbers", "group", []string{"rating"}, []string{"rt"}},
	{"group by two factors", "group", []string{"observer", "surface"}, []string{"rt"}},
	{"group by many numbers", "group", []string{"item"}, []string{"rt"}},
	{"group by scattered numbers", "group", []string{"seed"}, []string{"rt"}},
	{"group by many words", "group", []string{"stimulus"}, []string{"rt"}},
	{"group for medians", "median", []string{"observer"}, []string{"rt"}},
	{"join on two factors", "join", []string{"observer", "surface"}, []string{"rt"}},
	{"join on many numbers", "join", []string{"item"}, []string{"rt"}},
	{"join on many words", "join", []string{"stimulus"}, []string{"rt"}},
	{"join left on scattered numbers", "left join", []string{"seed"}, []string{"rt"}},
}

type tableQuestion struct {
	Verb, Engine string
	Path, Lookup string
	Keys         []string
}

// A tableAnswer has the peak memory of a process that has read the files and done the verb once.
type tableAnswer struct {
	Seconds float64
	Bytes   int64
	Rows    int
	Sums    map[string]float64 // of each column's numbers or lengths of text, weighted by position
}

func benchTables(r *run) error {
	if asked := os.Getenv(tableCaseVariable); asked != "" {
		return answerTableCase(asked)
	}
	for _, millions := range []int{1, 10} {
		for _, c := range tableCases {
			if name := fmt.Sprintf("table %dM rows: %s", millions, c.name); r.wants(name) {
				if err := c.compare(r, name, millions*1_000_000); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
	}
	return nil
}

func (c tableCase) compare(r *run, name string, rows int) error {
	q := tableQuestion{Verb: c.verb, Keys: c.keys, Path: filepath.Join(r.scratch, "rows.csv")}
	random := rand.New(rand.NewPCG(1, uint64(rows)))
	// Keys are drawn from a tenth as many items as there are rows, and a lookup table lacks a tenth of them.
	items := rows / 10
	if slices.Contains(c.keys, "observer") {
		items = benchObservers * len(benchSurfaces)
	}
	err := writeRows(q.Path, slices.Concat(c.keys, c.values), rows, random, func(int) int { return random.IntN(items) })
	if err == nil && strings.HasSuffix(c.verb, "join") {
		q.Lookup = filepath.Join(r.scratch, "lookup.csv")
		shuffled := random.Perm(items)
		err = writeRows(q.Lookup, slices.Concat(c.keys, []string{"x", "rating"}), items*9/10, random, func(row int) int { return shuffled[row] })
	}
	if err != nil {
		return err
	}
	var ours tableAnswer
	if err := askSelf(&run{ctx: r.ctx, suite: r.suite + "/" + name}, tableCaseVariable, q, &ours); err != nil {
		return err
	}
	peers := []result{{Peer: "pandas", Target: 2}}
	if c.verb == "read" {
		peers = append(peers, result{Peer: "pandas, pyarrow engine"})
	}
	for i, timed := range peers {
		var theirs tableAnswer
		q.Engine = []string{"c", "pyarrow"}[i]
		if err := r.askPython(tablesScript, q, &theirs); err != nil {
			return err
		}
		if !ours.agrees(theirs) {
			return fmt.Errorf("we got %d rows with sums %v, and %s %d with %v", ours.Rows, ours.Sums, timed.Peer, theirs.Rows, theirs.Sums)
		}
		timed.Case, timed.Seconds, timed.Bytes, timed.PeerSeconds, timed.PeerBytes = name, ours.Seconds, ours.Bytes, theirs.Seconds, theirs.Bytes
		if err := r.report(timed); err != nil {
			return err
		}
	}
	return nil
}

func (a tableAnswer) agrees(b tableAnswer) bool {
	for name, sum := range a.Sums {
		if math.Abs(sum-b.Sums[name]) > 1e-10*math.Abs(sum) {
			return false
		}
	}
	return a.Rows == b.Rows && len(a.Sums) == len(b.Sums)
}

const benchObservers = 200

var benchSurfaces = []string{"matte", "satin", "glossy", "mirror", "velvet", "translucent"}

func writeRows(path string, columns []string, rows int, random *rand.Rand, itemOf func(row int) int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, 1<<20)
	line := []byte(strings.Join(columns, ",") + "\n")
	number := func(prefix string, n int) { line = strconv.AppendInt(append(line, prefix...), int64(n), 10) }
	for row := range rows {
		item := itemOf(row)
		for _, column := range columns {
			switch column {
			case "observer":
				number("s", item%benchObservers)
			case "surface":
				line = append(line, benchSurfaces[item/benchObservers%len(benchSurfaces)]...)
			case "item":
				number("", item)
			case "seed":
				number("", item*2654435761%1_000_000_000_039)
			case "stimulus":
				number("stimuli/scene", item)
			case "event":
				number("e", row*7919%rows)
			case "order":
				number(`"[`, random.IntN(5))
				number(", ", random.IntN(5))
				number(", ", random.IntN(5))
				line = append(line, `]"`...)
			case "rating":
				number("", 1+random.IntN(7))
			case "rt":
				if random.IntN(100) > 0 {
					line = strconv.AppendFloat(line, 0.2+random.ExpFloat64(), 'f', 4, 64)
				}
			default:
				line = strconv.AppendFloat(line, 1+random.NormFloat64(), 'g', -1, 64)
			}
			line = append(line, ',')
		}
		line[len(line)-1] = '\n'
		_, _ = w.Write(line) // Flush reports any error
		line = line[:0]
	}
	return errors.Join(w.Flush(), file.Close())
}

func (q tableQuestion) work() (func() (*table.Table, error), error) {
	if q.Verb == "read" {
		return func() (*table.Table, error) { return table.Read(q.Path) }, nil
	}
	rows, err := table.Read(q.Path)
	var lookup *table.Table
	if err == nil && q.Lookup != "" {
		lookup, err = table.Read(q.Lookup)
	}
	return func() (*table.Table, error) {
		switch q.Verb {
		case "group":
			return rows.GroupBy(q.Keys...).Summarise("mean", "mean(rt)", "std", "sd(rt)", "count", "count(rt)"), nil
		case "median":
			return rows.GroupBy(q.Keys...).Summarise("median", "median(rt)"), nil
		case "join":
			return rows.Join(lookup, q.Keys[0], q.Keys[1:]...), nil
		}
		return rows.LeftJoin(lookup, q.Keys[0], q.Keys[1:]...), nil
	}, err
}

func answerTableCase(asked string) error {
	var q tableQuestion
	if err := json.Unmarshal([]byte(asked), &q); err != nil {
		return err
	}
	do, err := q.work()
	if err != nil {
		return err
	}
	var answer tableAnswer
	var times []float64
	for range 5 {
		start := time.Now()
		result, err := do()
		if err != nil {
			return err
		}
		if times = append(times, time.Since(start).Seconds()); len(times) == 1 {
			answer = tableAnswer{Bytes: peakBytes(), Rows: result.Len(), Sums: weightedSums(result)}
		}
		debug.FreeOSMemory() // so that every run pays for fresh memory, as a user's one run does
	}
	answer.Seconds = slices.Sorted(slices.Values(times))[len(times)/2]
	return json.NewEncoder(os.Stdout).Encode(answer)
}

func weightedSums(t *table.Table) map[string]float64 {
	sums := map[string]float64{}
	for _, c := range t.Columns() {
		sum := 0.0
		for row := range c.Len() {
			if weight := float64(row%7 + 1); c.Kind() == table.Text {
				sum += weight * float64(len(c.Text(row)))
			} else if !c.IsMissing(row) {
				sum += weight * c.Float(row)
			}
		}
		sums[c.Name()] = sum
	}
	return sums
}
