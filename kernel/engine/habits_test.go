package engine_test

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sheen-lab/sheen/kernel/cell"
)

func (n *notebook) matches(code, pattern string) {
	n.t.Helper()
	if got := n.run(code); !regexp.MustCompile(pattern).MatchString(got) || strings.ContainsAny(got, "ǂᐟ") {
		n.t.Errorf("%s\nprinted\n%s\nwant %s", code, got, pattern)
	}
}

// awaitEnd waits until the process whose id a cell printed first is gone, or a zombie.
func (n *notebook) awaitEnd() {
	n.t.Helper()
	pid := strings.Fields(n.text(cell.Stdout))[0]
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		state, err := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
		if _, absent := err.(*exec.ExitError); absent || strings.HasPrefix(string(state), "Z") { //nolint:errorlint // Output does not wrap it
			return
		} else if err != nil || time.Now().After(deadline) {
			n.t.Fatalf("process %s is in state %q: %v", pid, state, err)
		}
	}
}

func TestShellCommands(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.prints("fmt.Println(1)\n!echo 2; echo 3 >&2; echo \"it's\" \\\n 4\nfmt.Println(5)", "1\n2\n3\nit's 4\n5\n")
	n.prints("%%bash\nfor i in {1..2}; do\n\techo $i\ndone", "1\n2\n")
	n.prints("!cat", "")
	n.fails("kept := 1\n!exit 3\nkept = 2", "Error", "exit status 3", "cell #, line 2")
	n.fails("!true | cat\n\nkept = nope", "CompileError", "cell #, line 3, column 8")
	n.fails("!echo no\nkept = (", "CompileError", "never closed")
	n.shows("kept", "1")
	n.run("done, echo := false, \"text\"")
	n.shows("!done", "true")
	n.shows(`!strings.Contains("a", "b")`, "true")
	n.prints("!echo", "\n")
	n.run("!sleep 1000 & echo $!")
	n.awaitEnd()
	n.interrupts("!trap '' INT; sleep 1000 & echo $! ready; wait", "cell #, line 1")
	n.awaitEnd()
	n.fails("!sleep 1000 & echo $!; kill -9 $PPID; wait", "Crash")
	n.awaitEnd()
}

func TestFolderAndEnvironment(t *testing.T) {
	t.Parallel()
	n := open(t)
	home := n.run("%pwd")
	inner := strings.TrimSpace(home) + "/a b\n"
	n.prints("!mkdir 'a b'\n%cd \"a b\"\n!pwd\n%cd -\n%cd a b", inner+inner+home+inner)
	n.fails("%cd missing", "Error", "no such file")
	n.prints("%env GLOSS=very high\n%env MY_TOKEN s3\n%env GLOSS\n!echo $GLOSS", "GLOSS=very high\nMY_TOKEN=<hidden>\nvery high\nvery high\n")
	n.matches("%env", `(?s)GLOSS=very high\n.*MY_TOKEN=<hidden>`)
	n.fails("%env MISSING", "Error", "no variable MISSING")
	n.fails("syscall.Kill(os.Getpid(), syscall.SIGKILL); time.Sleep(time.Minute)", "Crash")
	n.prints("%pwd\nfmt.Print(os.Getenv(\"GLOSS\"))", inner+"very high")
}

func TestWhoAndReset(t *testing.T) {
	t.Parallel()
	n := open(t)
	const declare = "import m \"math\"\ntype T struct{ A int }\nfunc (T) String() string { return \"T\" }\nconst k = 1\nbig, max := make([]byte, 1e8), T{}\nfunc f() int { return len(big) }\n"
	n.prints(declare+"%who", "T  big  f  k  max\n")
	n.matches("%whos", `big +variable +\[\]uint8\n(?s:.*)max +variable +T`)
	n.prints("%reset -f\n%who", "Nothing is declared.\n")
	for _, name := range []string{"big", "f()", "T{}", "m.Pi"} {
		n.fails(name, "CompileError", "undefined")
	}
	n.shows("runtime.GC()\nvar memory runtime.MemStats\nruntime.ReadMemStats(&memory)\nmax(memory.HeapAlloc / 1e8, 0) == 0", "true")
	n.prints("type T struct{ A int }\nfmt.Print(T{1})", "{1}")
	n.prints("%reset\n"+declare+"fmt.Print(f(), max)", "100000000 T")
	n.fails("%tiemit f()", "CompileError", "did you mean %timeit?")
}

func TestTiming(t *testing.T) {
	t.Parallel()
	n := open(t)
	const times = `CPU times: user [\d.]+ .?s, sys .*\nWall time: [\d.]+ .?s\n$`
	n.matches("%time x := 2\n%time x * 3", times)
	if got := n.text(cell.Result); got != "6" {
		t.Errorf("the value is %q", got)
	}
	n.matches("%%time\n!echo a\nfor range 2 {\n\tx++\n}", "^a\n"+times)
	n.matches("calls := 0\n%timeit -n 5 -r3 calls++\nfmt.Print(calls)", `s per loop \(mean ± std. dev. of 3 runs, 5 loops each\)\n15$`)
	n.matches("%%timeit -r 2 xs := []float64{2, 1}\nmax := slices.Max(xs)\nstrconv.Atoi(\"1\")\nmath.Sqrt(max) + 1", `of 2 runs, [125]0*(,000)* loops`)
	n.fails("%timeit strconv.Atoi(\"x\")", "Error", "invalid syntax", "cell #, line 1")
	n.fails("%timeit nope + 1", "CompileError", "cell #, line 1, column 9")
	n.fails("%timeit -n 0 x", "Error", "at least 1 loop")
	n.interrupts("fmt.Println(\"ready\")\n%timeit -n 1000000000000 x++")

	n.run("type Noise struct{}\nfunc (Noise) Make(n int) []int {\n\treturn rand.Perm(n)\n}\nfunc work[T int]() {\n\tsort.Ints(Noise{}.Make(1e6))\n}\nagain := func() { work[int]() }")
	report := n.run("%%prun\nwork[int]()\nagain()")
	for _, want := range []string{fmt.Sprintf("cell %d, line 6:  sort.Ints(", n.count-1), fmt.Sprintf("cell %d, line 2:  work[int]()", n.count), "%  work\n", "%  again\n", "%  sort.Ints\n"} {
		if !strings.Contains(report, want) || strings.ContainsAny(report, "ǂᐟ/") {
			t.Errorf("want %q, and no generated name, in\n%s", want, report)
		}
	}
}

func TestStandardInput(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.fails("var name string\nvar age int\nfmt.Scan(&name)", "Error", "EOF")
	if note := n.text(cell.Stderr); !strings.Contains(note, "cannot prompt") {
		t.Errorf("the note is %q", note)
	}
	var lines []string
	n.input = func(ctx context.Context) (line string, err error) {
		if len(lines) == 0 {
			t.Error("there is a prompt too many")
			return "", io.EOF
		}
		switch line, lines = lines[0], lines[1:]; line {
		case "end":
			return "", io.EOF
		case "interrupt":
			n.Interrupt()
			<-ctx.Done()
			return "", ctx.Err()
		}
		return line, nil
	}
	lines = []string{"Zoë", "31 unread", "a b", strings.Repeat("x", 1e6), "interrupt", "c", "d", "end", "e"}
	n.prints("fmt.Scan(&name, &age); fmt.Print(name, age)", "Zoë31")
	n.prints("reader := bufio.NewReader(os.Stdin)\nfmt.Print(must(reader.ReadString('\\n')))\ntime.Sleep(50 * time.Millisecond)", "a b\n")
	n.shows("len(must(reader.ReadString('\\n')))", "1000001")
	n.fails("name = must(reader.ReadString('\\n'))", "Interrupted")
	n.prints("fmt.Printf(\"%s %s\", name, must(io.ReadAll(reader)))\nos.Stdin.Close()", "Zoë c\nd\n")
	n.prints("fmt.Scanln(&name); fmt.Print(name)", "e")
}

func TestOutputOfOtherCodeKeepsItsOrder(t *testing.T) {
	t.Parallel()
	n := open(t)
	n.prints(`for i := range 20 {
		command := exec.Command("sh", "-c", "printf b; printf 2 >&2")
		command.Stdout, command.Stderr = os.Stdout, os.Stderr
		fmt.Print("a"); fmt.Fprint(os.Stderr, 1)
		command.Run()
		syscall.Write(1, []byte("c")); syscall.Write(2, []byte("3"))
		fmt.Fprint(os.Stderr, 4)
	}
	fmt.Fprint(os.Stderr, "\npanic: only a word")`, strings.Repeat("abc", 20))
	if got := n.text(cell.Stderr); got != strings.Repeat("1234", 20)+"\npanic: only a word" {
		t.Errorf("got %q", got)
	}
}
