// Package timing measures cells for %time, %timeit and %prun.
package timing

import (
	"fmt"
	"syscall"
	"time"
)

// A Usage is an amount of time. CPU time is that of all threads and of finished subprocesses.
type Usage struct{ Wall, User, System time.Duration }

var began = time.Now()

// Now returns the process's usage so far.
func Now() Usage {
	usage := Usage{Wall: time.Since(began)}
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var used syscall.Rusage
		_ = syscall.Getrusage(who, &used) // it fails only for other arguments
		usage.User += time.Duration(used.Utime.Nano())
		usage.System += time.Duration(used.Stime.Nano())
	}
	return usage
}

// Minus returns u less v.
func (u Usage) Minus(v Usage) Usage {
	return Usage{u.Wall - v.Wall, u.User - v.User, u.System - v.System}
}

// Plus returns the sum of u and v.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Wall + v.Wall, u.User + v.User, u.System + v.System}
}

func (u Usage) String() string {
	return fmt.Sprintf("CPU times: user %s, sys %s, total %s\nWall time: %s",
		format(u.User.Seconds()), format(u.System.Seconds()), format((u.User + u.System).Seconds()), format(u.Wall.Seconds()))
}

// format writes a time to three digits.
func format(seconds float64) string {
	if seconds >= 60 {
		return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
	}
	for _, unit := range []string{"s", "ms", "µs"} {
		if seconds >= 0.9995 {
			return fmt.Sprintf("%.3g %s", seconds, unit)
		}
		seconds *= 1000
	}
	return fmt.Sprintf("%.3g ns", seconds)
}
