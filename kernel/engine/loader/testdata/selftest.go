// This unit uses each table that the thin linker makes for the runtime.
package main

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	_ "unsafe"
)

type shape interface{ area() float64 }

type square struct{ Side float64 }

func (s square) area() float64  { return s.Side * s.Side }
func (s square) String() string { return fmt.Sprint("side ", s.Side) }

type link struct {
	value *int
	next  *link
}

// sum keeps the only pointers to its values in objects on a stack, which grows and is scanned.
//
//go:noinline
func sum(depth int, above *link) (total int) {
	if depth > 0 {
		return sum(depth-1, &link{boxed(depth), above})
	}
	runtime.GC()
	for range 10000 {
		boxed(0) // would take the place of any value that was freed
	}
	for ; above != nil; above = above.next {
		total += *above.value
	}
	return total
}

//go:noinline
func boxed(n int) *int {
	block := &[8]int{n}
	return &block[0]
}

func recovered(s *square) (message string) {
	defer func() { message = fmt.Sprint(recover()) }()
	return s.String()
}

func callers() string {
	counters := make([]uintptr, 2)
	runtime.Callers(1, counters)
	return describe(counters)
}

//go:noinline
func describe(counters []uintptr) string {
	frames := runtime.CallersFrames(counters)
	inner, _ := frames.Next()
	outer, _ := frames.Next()
	return fmt.Sprintln(inner.Function, outer.Function, outer.File, outer.Line)
}

//go:noinline
func traced() string {
//line traced.go:7
	return func() string { return callers() }()
}

//go:noinline
func asserted(values []any) (total float64) {
	for i := range 20000 { // often enough for the runtime to cache the answers
		if s, ok := values[0].(shape); ok {
			total += s.area()
		}
		switch s := values[0].(type) {
		case error:
		case shape:
			total += s.area()
		}
		if i == 10000 {
			runtime.GC()
		}
	}
	return total
}

func check(values []any) string {
	shapes, _ := values[1].([]shape)
	_, isSquare := shapes[0].(square)
	for _, c := range []struct {
		name      string
		got, want any
	}{
		{"the collector", sum(3000, nil), 3000 * 3001 / 2},
		{"recover", strings.Contains(recovered(nil), "nil pointer"), true},
		{"callers", traced(), "main.callers main.traced.func1 traced.go 7\n"},
		{"assertions", asserted(values), 160000.0},
		{"method tables", isSquare && shapes[0] == shape(square{3}), true},
		{"methods", fmt.Sprintf("%v %T", values[0], values[0]), "side 2 main.square"},
		{"reflection", reflect.ValueOf(values[0]).Method(0).Type(), reflect.TypeFor[func() string]()},
		{"unnamed types", reflect.SliceOf(reflect.TypeFor[shape]()), reflect.TypeOf(values[1])},
		{"generics", slices.Max([]float32{1, 3, 2}), float32(3)},
		{"assembly", math.Floor(math.Exp(values[0].(square).Side)), 7.0},
	} {
		if c.got != c.want {
			return fmt.Sprintf("%s gave %v instead of %v", c.name, c.got, c.want)
		}
	}
	return ""
}

func Entry() []any { return []any{check, square{2}, []shape{square{3}}} }
