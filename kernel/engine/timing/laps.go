package timing

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	"gonum.org/v1/gonum/stat"
)

const (
	defaultRuns = 7
	// shortestRun is what a run must last unless the number of loops is given.
	shortestRun = 100 * time.Millisecond
	mostRuns    = 1_000_000
)

// A Stopwatch tells a loop how often to go round, and times it.
type Stopwatch struct {
	loops, runs int
	settled     bool // the number of loops is
	started     time.Time
	perLoop     []float64 // in seconds
}

var option = regexp.MustCompile(`-([nr])\s*(\d+)`)

// newStopwatch reads the options of %timeit.
func newStopwatch(options string) (*Stopwatch, error) {
	s := &Stopwatch{loops: 1, runs: defaultRuns}
	for _, match := range option.FindAllStringSubmatch(options, -1) {
		n, err := strconv.Atoi(match[2])
		switch {
		case err != nil || n < 1 || match[1] == "r" && n > mostRuns:
			return nil, fmt.Errorf("%s is out of range: %%timeit needs at least 1 loop, and 1 to %d runs", match[0], mostRuns)
		case match[1] == "n":
			s.loops, s.settled = n, true
		default:
			s.runs = n
		}
	}
	return s, nil
}

// Planned returns how often the options make the code run, or 1 if that depends on its speed.
func (s *Stopwatch) Planned() int {
	if s.settled {
		return s.loops * s.runs
	}
	return 1
}

// Laps ends a run, if one was under way, and returns the loops of the next, or 0.
func (s *Stopwatch) Laps() int {
	if !s.started.IsZero() {
		s.record(time.Since(s.started))
	}
	if len(s.perLoop) == s.runs {
		return 0
	}
	s.started = time.Now()
	return s.loops
}

// record lengthens the runs in steps of 1, 2, 5, 10 until one is long enough.
func (s *Stopwatch) record(elapsed time.Duration) {
	if s.settled = s.settled || elapsed >= shortestRun; s.settled {
		s.perLoop = append(s.perLoop, elapsed.Seconds()/float64(s.loops))
	} else if strconv.Itoa(s.loops)[0] == '2' {
		s.loops = s.loops / 2 * 5
	} else {
		s.loops *= 2
	}
}

func (s *Stopwatch) String() string {
	if len(s.perLoop) < s.runs {
		return "Nothing was timed, since the code left the loop."
	}
	mean, deviation := stat.PopMeanStdDev(s.perLoop, nil)
	if s.runs == 1 {
		deviation = 0
	}
	return fmt.Sprintf("%s ± %s per loop (mean ± std. dev. of %s, %s each)", format(mean), format(deviation), counted(s.runs, "run"), counted(s.loops, "loop"))
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits + " " + noun + "s"
}
