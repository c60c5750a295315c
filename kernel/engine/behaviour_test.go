package engine_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/kernel/cell"
)

// bothWays runs a test with the interpreter and without it.
func bothWays(t *testing.T, test func(*testing.T, *notebook)) {
	for _, engine := range []string{"interpreted", "compiled"} {
		t.Run(engine, func(t *testing.T) {
			t.Setenv("SHEEN_ENGINE", engine)
			test(t, open(t))
		})
	}
}

func TestLastValueIsShown(t *testing.T) {
	bothWays(t, func(_ *testing.T, n *notebook) {
		for _, c := range [][2]string{
			{"1 + 2", "3"}, {`x := "a"; x`, `"a"`}, {"x;", ""}, {"y := 1", ""}, {"(y) // a comment", "1"},
			{`fmt.Println("a")`, ""}, {`io.WriteString(os.Stdout, "a")`, ""}, {"copy([]int{1}, []int{2})", ""},
			{`strconv.Atoi("42")`, "42"}, {`strings.Cut("a=b", "=")`, `("a", "b", true)`}, {`os.Setenv("A", "b")`, ""},
			{`err := errors.New("kept"); err`, "kept"}, {"ctx.Err()", ""}, {"len(x)", "1"},
		} {
			n.shows(c[0], c[1])
		}
	})
}

func TestErrorsStopTheCell(t *testing.T) {
	bothWays(t, func(_ *testing.T, n *notebook) {
		n.fails("a := 1\nb := must(strconv.Atoi(\"x\"))\nc := 3", "Error", "invalid syntax", "cell #, line 2")
		n.prints("fmt.Println(a)", "1\n")
		n.fails("b", "CompileError", "undefined: b")
		n.fails("\nos.Remove(\"missing\")\na = 2", "Error", "no such file", "cell #, line 2")
		n.fails("must(os.Remove(\"missing\"))", "Error", "no such file")
		n.fails(`host, port := must(net.SplitHostPort("nonsense"))`, "Error", "missing port")
		n.fails("for range 2 {\n\tos.Remove(\"missing\")\n}", "Error", "cell #, line 2")
		n.prints("_ = os.Remove(\"missing\")\nfunc quiet() { os.Remove(\"missing\") }\nquiet()\nfmt.Println(a)", "1\n")
		n.fails("func load() { table.Read(\"missing.csv\") }\nload()", "Error", "missing.csv", "cell #, line 1", "cell #, line 2")
		n.fails("xs := []int{1}\nxs[a]", "Panic", "index out of range [1] with length 1", "cell #, line 2")
		n.fails("var p *image.Point\np.X = 1", "Panic", "nil pointer dereference", "cell #, line 2")
	})
}

func TestCompileErrorsChangeNothing(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.run("x := 1\nfunc f() int { return x }\ntype T struct{ A int }\nold := T{1}")
	for _, c := range [][2]string{
		{"x := \"new\"\nfunc f() int { return 2 }\nfmt.Println(\"é\", nope)", "cell #, line 3, column 18: undefined: nope"},
		{"x = 5\nfunc g() int {\n\treturn math.Sqrt(2)\n}", "cell #, line 3, column 9: cannot use math.Sqrt(2)"},
		{"x = 5\nif x > 1 {", "cell #, line 2, column 10: this { is never closed"},
		{"x = 5 +", "cell #, line 1"},
		{"import \"internal/abi\"", "cell #, line 1, column 8: package \"internal/abi\" is internal"},
		{"mat.Det(nil)", `import "gonum.org/v1/gonum/mat"`},
		{"y := must(3)", "must"},
		{"ctx = nil", "cannot assign to ctx"},
		{"type T struct{ B int }\nvar t T = old", "T (an earlier definition)"},
		{"func f() {}\nfunc f() {}", "f is declared twice"},
		{"x\nx", "cell #, line 1, column 1: x (variable of type int) is not used"},
		{"1 << 70", "as int value (overflows)"},
		{"slices.Max(nil)", "cannot infer"},
		{strings.Repeat(" ", 5<<20), "the limit is"},
	} {
		n.fails(c[0], "CompileError", c[1])
	}
	n.prints("fmt.Println(x, f(), old == T{1})", "1 1 true\n")
}

func TestFailedCellKeepsEarlierVariables(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.run("x := 1\nconst k = 2\nfunc show() { fmt.Println(x, k) }")
	n.fails("y := 3\nif y > 0 { panic(\"no\") }\nx := \"new\"\nk := 5", "Panic", "no")
	n.prints("show(); fmt.Println(x + y)", "1 2\n4\n")
}

func TestBrokenFunctionSaysSoUntilMended(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.run("func base(a int) int { return a }\nfunc twice() int { return 2 * base(1) }")
	n.run("func base(a, b int) int { return a + b }")
	if note := n.text(cell.Stderr); !strings.Contains(note, "cell 1, line 2: twice cannot be called") {
		t.Errorf("the note is %q", note)
	}
	n.fails("twice()", "Error", "twice does not compile", "not enough arguments")
	n.run("func base(a int) int { return 5 * a }")
	n.shows("twice()", "10")
}

func TestFatalLookingCellsAreErrors(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.run("kept := 42")
	n.fails("panic(fmt.Errorf(\"bad %d\", 1))", "Panic", "bad 1")
	n.fails("done := make(chan int)\ngo func() {\n\tpanic(\"inside\")\n}()\n<-done", "Panic", "inside (in a goroutine)", "cell #, line 3")
	n.fails("var wg sync.WaitGroup\nwg.Go(func() { panic(\"group\") })\nwg.Wait()", "Panic", "group")
	n.fails("wg.Add(1)\ngo func() { defer wg.Done(); panic(\"released\") }()\nwg.Wait()", "Panic", "released")
	n.fails("os.Exit(3)", "Exit", "os.Exit(3)")
	n.fails("func() { defer func() { recover() }(); quit := os.Exit; quit(4) }()\nkept = 0", "Exit", "os.Exit(4)")
	n.fails("log.Fatalf(\"gone %d\", 1)", "Exit", "log.Fatal")
	n.fails("log.Default().Fatalln(1)", "Exit", "log.Fatal")
	n.run("import \"gonum.org/v1/gonum/optimize\"\nfunc loss(x []float64) float64 { return x[1] }")
	n.fails("optimize.Minimize(optimize.Problem{Func: loss}, []float64{0}, nil, nil)", "Panic", "index out of range", "line 2")
	n.fails("runtime.Goexit()", "Exit", "Goexit")
	n.fails("func down(n int) int { var pad [64]int; pad[n%64] = n; return down(n+1) + pad[1] }\ndown(0)", "StackOverflow", "cell #, line 1")
	n.fails("type Loop int\nfunc (l Loop) String() string { return fmt.Sprint(l) }\nfmt.Println(Loop(1))", "StackOverflow")
	n.prints("func depth(n int) int { if n == 0 { return 0 }; return 1 + depth(n-1) }\nfmt.Println(depth(5e6), kept)", "5000000 42\n")
}

func TestLateGoroutines(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.run("start := make(chan int)\ngo func() {\n\t<-start\n\tfmt.Println(\"late\", ctx.Err())\n\tpanic(\"later\")\n}()")
	n.run("close(start)")
	n.await(cell.Stdout, "late <nil>")
	n.await(cell.Stderr, "later (in a goroutine)\n  at cell 1, line 5")
}

func TestInterruptKeepsVariables(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.run("count, stored := 0, 0\nc := make(chan int)\nvar ticks atomic.Int64\ngo func() { for { ticks.Add(1); time.Sleep(time.Millisecond) } }()")
	const ready = "fmt.Println(\"ready\")\n"
	for _, endless := range []string{
		"for { count++ }", "again: goto again", "for { func() { defer func() { recover() }(); for {} }() }",
		"stored = <-c", "c <- 1", "for range c {}", "select {}", "time.Sleep(time.Hour); stored = 1",
		"func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }\nstored = fib(200)",
		"var wg sync.WaitGroup\nfor range 3 { wg.Go(func() { for {} }) }\nwg.Wait(); stored = 1",
		"defer func() { for {} }(); for {}",
		"text := \"\"\nfor range make([]bool, 1e8) { text += \"x\"; count++ }",
		"feed := make(chan int)\ngo func() { defer close(feed); for {} }()\nfor range feed {}\nstored = 1",
		"xs := make([]int, 1e6)\nfor range xs { for _, x := range xs { count += x } }",
	} {
		n.interrupts(ready + endless)
	}
	n.prints("go func() { c <- 7 }()\nbefore := ticks.Load()\nfor ticks.Load() == before {}\nfmt.Println(count > 0, stored, <-c)", "true 0 7\n")
	n.interrupts("noticed := false\ndone := ctx.Done()\n" + ready + "<-done\nnoticed = true")
	n.shows("noticed", "true")
}

func TestAbandonedCellNeverStores(t *testing.T) {
	bothWays(t, func(_ *testing.T, n *notebook) {
		n.run("r, w := io.Pipe()\ngot := []byte(\"kept\")\nvar mu sync.Mutex\nmu.Lock()")
		n.interrupts("fmt.Println(\"ready\")\ngot = must(io.ReadAll(r))", "goes on in the background")
		n.interrupts("fmt.Println(\"ready\")\nmu.Lock()\ngot = nil")
		n.run("io.WriteString(w, \"new\"); w.Close(); mu.Unlock(); time.Sleep(200 * time.Millisecond)")
		n.prints("mu.Lock(); fmt.Printf(\"%s\", got)", "kept")
	})
}

func TestCrashIsReportedAndDeclarationsReturn(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.run("import m \"math\"\ntype Deg float64\nconst half = 180\nfunc (d Deg) Rad() float64 { return float64(d) * m.Pi / half }")
	n.run("gain, other := 2.0, 1\nfunc amplify(x float64) float64 { return gain * x }")
	n.fails("var mu sync.Mutex\nfor range 1 {\n\tmu.Unlock()\n}", "Crash", "unlock of unlocked mutex", "cell #, line 3", "lost", "gain, mu, other")
	if text := n.text(cell.Stderr); text != "" {
		t.Errorf("the runtime's report reached the cell: %s", text)
	}
	n.prints("fmt.Println(Deg(half).Rad() == m.Pi)", "true\n")
	n.fails("amplify(1)", "Error", "undefined: gain", "cell 2, line 2")
	n.shows("gain := 3.0\namplify(2)", "6")
	n.fails("syscall.Kill(os.Getpid(), syscall.SIGKILL); time.Sleep(time.Minute)", "Crash", "too much memory", "gain")
	n.run("go func() { time.Sleep(100 * time.Millisecond); new(sync.Mutex).Unlock() }()")
	n.await(cell.Stderr, "unlock of unlocked mutex")
	n.shows("Deg(0).Rad()", "0")
}

func TestOutputKeepsItsOrder(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.run(`for i := range 200 { fmt.Print(i); display.Show(i) }
		os.Stdout.Write([]byte("é")[:1]); time.Sleep(120 * time.Millisecond); os.Stdout.Write([]byte("é")[1:])`)
	if len(n.outputs) != 401 || n.outputs[400].Text != "é" {
		t.Fatalf("%d outputs, ending %v", len(n.outputs), n.outputs[len(n.outputs)-1])
	}
	for pair := range slices.Chunk(n.outputs[:400], 2) {
		if pair[0].Kind != cell.Stdout || pair[1].Kind != cell.Display || pair[0].Text != pair[1].Content.Text() {
			t.Fatalf("out of order: %v", pair)
		}
	}
	if got := strings.Count(n.run("for i := range 100000 { fmt.Println(i) }"), "\n"); got != 100000 || len(n.outputs) > 1000 {
		t.Errorf("%d lines in %d outputs", got, len(n.outputs))
	}
}

func TestReplacedValuesAreCollected(t *testing.T) {
	bothWays(t, func(_ *testing.T, n *notebook) {
		for _, element := range []string{"float64", "float64", "int", "float64", "uint64"} {
			n.run("big := make([]" + element + ", 1e7)\nlen(big)")
		}
		n.shows("runtime.GC()\nvar memory runtime.MemStats\nruntime.ReadMemStats(&memory)\nint(memory.HeapAlloc / 8e7)", "1")
	})
}

func TestDeletedMethodGoesWithItsTypesCell(t *testing.T) {
	t.Parallel()
	n := open(t)
	const stringer = "\nfunc (T) String() string { return \"custom\" }"
	for _, step := range []struct{ id, code, want string }{
		{"a", "type T struct{ X int }" + stringer, "custom"},
		{"b", "type T struct{ X int }", "custom"},
		{"a", "type T struct{ X int }", "{1}"},
		{"c", stringer, "custom"},
		{"c", "scratch := 1", "custom"},
	} {
		if failure := n.Execute(cell.Request{ID: step.id, Code: step.code}); failure != nil {
			t.Fatal(failure)
		}
		n.prints("fmt.Print(T{1})", step.want)
	}
}

func TestCodeLeftBehindIsPointedOut(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.run("const k, size = 1, 2")
	n.run("func maker() func() int {\n\treturn func() int { return k }\n}\nmade := maker()\nfunc grid() int { return len([size]int{}) }")
	for code, want := range map[string]string{
		"const k = 5": "cell 2, line 2: a closure or goroutine that was made here goes on using the earlier k",
		"size := 9":   "cell 2, line 5: grid goes on using the earlier size",
		"other := 1":  "",
	} {
		if n.run(code); !strings.Contains(n.text(cell.Stderr), want) || want == "" && n.text(cell.Stderr) != "" {
			t.Errorf("%s: the note is %q, want %q", code, n.text(cell.Stderr), want)
		}
	}
	n.prints("fmt.Print(made(), maker()(), grid())", "1 5 2")
}
