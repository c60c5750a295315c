package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// A soak sends a kernel cells of many kinds, and works out beside it what each must print.
type soak struct {
	*notebook
	random *rand.Rand

	counters []int // the variables n0, n1, …
	offset   int   // that step adds, as last defined
	factor   int   // that Gauge.Read multiplies by
	gauge    int
	history  []int
}

func newSoak(t testing.TB) *soak {
	s := &soak{notebook: open(t), random: rand.New(rand.NewPCG(12, 5000)), counters: []int{0}, factor: 1}
	s.run(`n0 := 0
var history []int
func step(n int) int { return n % 9973 }
func twice(n int) int { return step(step(n)) }
type Gauge struct{ level int }
func (g Gauge) Read() int { return g.level }
var gauge interface{ Read() int } = Gauge{}`)
	return s
}

func (s *soak) step(n int) int { return (n + s.offset) % 9973 }

// next runs one random cell, and returns its kind.
func (s *soak) next() (kind string) {
	i, k := s.random.IntN(len(s.counters)), 1+s.random.IntN(500)
	n, line := &s.counters[i], fmt.Sprintln
	switch choice := s.random.IntN(100); {
	case choice < 25:
		*n = (*n + k) % 9973
		s.prints(fmt.Sprintf("n%[1]d = (n%[1]d + %[2]d) %% 9973\nfmt.Println(n%[1]d)", i, k), line(*n))
		return "interpreted"
	case choice < 33:
		s.prints(fmt.Sprintf("n%[1]d := n%[2]d + 1\nfmt.Println(n%[1]d)", len(s.counters), i), line(*n+1))
		s.counters = append(s.counters, *n+1)
	case choice < 41:
		s.prints(fmt.Sprintf(`rows := table.New(table.Range("x", %d)).Derive("y", "2*x + 1")
fmt.Println(rows.Summarise("sum", "sum(y)").Value("sum"))`, k), line(k*k))
	case choice < 53:
		for range k {
			*n = s.step(s.step(*n))
		}
		s.history = append(s.history, *n)
		s.prints(fmt.Sprintf("for range %[2]d { n%[1]d = twice(n%[1]d) }\nhistory = append(history, n%[1]d)\nfmt.Println(n%[1]d, len(history))", i, k), line(*n, len(s.history)))
		return "compiled"
	case choice < 63:
		s.offset = k
		s.prints(fmt.Sprintf("func step(n int) int { return (n + %d) %% 9973 }\nfmt.Println(twice(1))", k), line(s.step(s.step(1))))
	case choice < 69:
		s.factor = k
		s.prints(fmt.Sprintf("func (g Gauge) Read() int { return %d * g.level }\nfmt.Println(gauge.Read())", k), line(k*s.gauge))
	case choice < 73:
		s.gauge = *n
		s.prints(fmt.Sprintf("gauge = Gauge{n%d}\nfmt.Println(gauge.Read())", i), line(s.factor*s.gauge))
	case choice < 78:
		s.prints(fmt.Sprintf("type Trial struct{ Field%[1]d int }\ntrial := Trial{n%[2]d}\nfmt.Printf(\"%%+v\", trial)", k, i), fmt.Sprintf("{Field%d:%d}", k, *n))
	case choice < 82:
		s.prints(fmt.Sprintf("sent := make(chan int)\ngo func() { sent <- step(%d) }()\nfmt.Println(<-sent)", k), line(s.step(k)))
	case choice < 88: // a cell that does not compile changes nothing
		s.fails(fmt.Sprintf("n%d = -1\nfunc step(n int) int { return 0 }\nmissing%d()", i, k), "CompileError", "undefined")
	case choice < 93:
		*n = k
		s.fails(fmt.Sprintf("n%[1]d = %[2]d\n_ = history[len(history)+%[2]d]\nn%[1]d = -1", i, k), "Panic", "out of range")
	case choice < 96:
		*n = k
		s.fails(fmt.Sprintf("n%[1]d = %[2]d\nn%[1]d = must(strconv.Atoi(\"x\"))", i, k), "Error", "invalid syntax")
	default:
		*n = k
		wait := []string{"for {}", "select {}", "time.Sleep(time.Hour)"}[k%3]
		s.interrupts(fmt.Sprintf("n%d = %d\nfmt.Println(\"ready\")\n%s", i, k, wait))
	}
	return "other"
}

// soak returns the milliseconds of each cell by kind, and then checks every variable.
func (s *soak) soak(cells int) map[string][]float64 {
	times := map[string][]float64{}
	for range cells {
		began := time.Now()
		kind := s.next()
		times[kind] = append(times[kind], time.Since(began).Seconds()*1000)
	}
	code := "fmt.Print(history, []int{"
	for i := range s.counters {
		code += fmt.Sprintf("n%d,", i)
	}
	s.prints(code+"})", fmt.Sprint(s.history, s.counters))
	return times
}

func TestMixedCells(t *testing.T) { newSoak(t).soak(100) }

// BenchmarkSoak holds 5,000 cells in one kernel to the limits in docs/cells.md.
func BenchmarkSoak(b *testing.B) {
	const sample = 101
	s := newSoak(b)
	times := s.soak(5000)
	b.ReportMetric(0, "ns/op")
	for kind, limit := range map[string]float64{"interpreted": 10, "compiled": 100} {
		all := times[kind]
		last := slices.Sorted(slices.Values(all[len(all)-sample:]))[sample/2]
		b.ReportMetric(slices.Sorted(slices.Values(all[:sample]))[sample/2], kind+"-first-ms")
		b.ReportMetric(last, kind+"-last-ms")
		if last > limit {
			b.Errorf("the last %s cells take %.1f ms", kind, last)
		}
	}
	memory := s.residentMB()
	b.ReportMetric(memory, "MB")
	if memory > 250 {
		b.Errorf("the worker holds %.0f MB", memory)
	}
}
