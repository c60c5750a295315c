package engine_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
	"golang.org/x/tools/txtar"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/internal/kittest"
)

// A lab is a notebook in a folder with the files of an archive in testdata/labs.
type lab struct {
	*notebook
	dir string
	// settings is the cell that points the go command at the proxy.
	settings string
}

// openLab publishes each of the archive's folders published/MODULE@VERSION on a proxy that is a folder.
// That and this machine's module cache are all that the kernel's go command can fetch from.
func openLab(t *testing.T, name string) lab {
	archive, err := txtar.ParseFile(filepath.Join("testdata", "labs", name+".txt"))
	check(t, err)
	files, err := txtar.FS(archive)
	check(t, err)
	root := t.TempDir()
	check(t, os.CopyFS(root, files))
	dir, cache := filepath.Join(root, "a lab"), filepath.Join(root, "cache")
	check(t, os.MkdirAll(dir, 0o700))
	published, _ := filepath.Glob(filepath.Join(root, "published", "*", "*@*"))
	deeper, _ := filepath.Glob(filepath.Join(root, "published", "*", "*", "*@*"))
	for _, folder := range append(published, deeper...) {
		path, version, _ := strings.Cut(strings.TrimPrefix(folder, filepath.Join(root, "published")+"/"), "@")
		publish(t, filepath.Join(root, "proxy"), module.Version{Path: path, Version: version}, folder)
	}
	fetched, err := exec.Command("go", "env", "GOMODCACHE").Output()
	check(t, err)
	t.Cleanup(func() { check(t, exec.Command("env", "GOMODCACHE="+cache, "go", "clean", "-modcache").Run()) })
	l := lab{notebook: openWith(t, kittest.Kit(t), dir), dir: dir}
	l.settings = fmt.Sprintf(`os.Setenv("GOPROXY", %q); os.Setenv("GOMODCACHE", %q); os.Setenv("GOSUMDB", "off"); os.Setenv("GONOPROXY", "none")`,
		"file://"+root+"/proxy,file://"+strings.TrimSpace(string(fetched))+"/cache/download", cache)
	l.run(l.settings)
	return l
}

func publish(t *testing.T, proxy string, version module.Version, folder string) {
	dir := filepath.Join(proxy, version.Path, "@v")
	check(t, os.MkdirAll(dir, 0o700))
	var zipped strings.Builder
	check(t, zip.CreateFromDir(&zipped, version, folder))
	modFile, err := os.ReadFile(filepath.Join(folder, "go.mod"))
	check(t, err)
	earlier, _ := os.ReadFile(filepath.Join(dir, "list"))
	for name, content := range map[string]string{
		version.Version + ".zip": zipped.String(), version.Version + ".mod": string(modFile),
		version.Version + ".info": fmt.Sprintf(`{"Version": %q}`, version.Version), "list": string(earlier) + version.Version + "\n",
	} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (l lab) read(name string) string {
	text, err := os.ReadFile(filepath.Join(l.dir, name))
	check(l.t, err)
	return string(text)
}

func (l lab) write(name, text string) {
	check(l.t, os.WriteFile(filepath.Join(l.dir, name), []byte(text), 0o600))
}

func (l lab) said(kind cell.OutputKind, phrase string) {
	l.t.Helper()
	if got := l.text(kind); !strings.Contains(got, phrase) || phrase == "" && got != "" {
		l.t.Errorf("cell %d said %q, want %q", l.count, got, phrase)
	}
}

func TestImportOwnPackage(t *testing.T) {
	bothLinks(t, func(t *testing.T) {
		l := openLab(t, "own")
		modFile := l.read("go.mod")
		// These exist before the package that brings the same type and the same method table.
		l.run("var early any = map[int8][]uint16{}\nvar text any = new(strings.Reader)\nbyter := text.(interface{ UnreadByte() error; Size() int64 })")
		l.prints("import \"mylab/stimuli\"\nfmt.Println(stimuli.Weber(75, 50), stimuli.Instructions)", "first\nunits\nstimuli\n0.5 Look.\n\n")
		l.said(cell.Display, "Building mylab/stimuli")
		if help := l.Inspect("stimuli.Weber(", 14, false); !strings.HasSuffix(help, "float64\n\nWeber is a contrast.") {
			t.Errorf("the help is %q", help)
		}
		l.completes(`import "myl‸`, "mylab")
		l.completes(`import "mylab/internal/u‸"`, "mylab/internal/units")
		l.shows(`stimuli.Trials().Col("gloss").Floats()`, "[0.25 0.75]")
		l.prints("_, same := stimuli.Grid.(map[int8][]uint16)\n_, isReader := stimuli.Source.(*strings.Reader)\n"+
			"fmt.Println(same, reflect.TypeOf(early) == reflect.TypeOf(stimuli.Grid), isReader)", "true true true\n")
		l.prints("type patch struct{}\nfunc (patch) Area() float64 { return 2 }\nfmt.Println(stimuli.Total([]patch{{}, {}}), stimuli.Named(patch{}))", "4 seventeen\n")
		l.prints("import \"mylab/internal/units\"\nunits.Calls++\nfmt.Println(units.Calls)", "2\n")
		l.prints("import \"mylab/stimuli\"\nimport \"mylab/native\"\nfor i := range 2 { fmt.Println(native.Next(i)) }", "10\n21\n")
		l.shows("native.Next(0)", "30")
		l.said(cell.Stderr, "")
		l.fails("stimuli.Weber(1, 0)", "Panic", "no background", "cell #, line 1")
		if entries, _ := os.ReadDir(l.dir); l.read("go.mod") != modFile || len(entries) != 9 {
			t.Errorf("the lab's folder was changed: it has %v", entries)
		}
	})
}

func TestEditsAreNeverSilentlyStale(t *testing.T) {
	t.Parallel()
	l := openLab(t, "own")
	const name, importing = "internal/units/units.go", `import "mylab/stimuli"`
	l.run(importing + "\nfunc contrast() float64 { return stimuli.Weber(75, 50) }")
	original := l.read(name)
	for _, edit := range [][2]string{
		{name, strings.Replace(original, "Scale = 1.0", "Scale = 2.0", 1)},
		{"stimuli/instructions.txt", "Wait.\n"},
		{"stimuli/more.go", "package stimuli\n"},
	} {
		before, err := os.ReadFile(filepath.Join(l.dir, edit[0]))
		l.write(edit[0], edit[1])
		l.shows("contrast()", "0.5")
		l.said(cell.Stderr, "the source of mylab/"+filepath.Dir(edit[0])+" has changed")
		l.fails(importing, "CompileError", "cell #, line 1", "has changed", "restart the kernel")
		if l.write(edit[0], string(before)); err != nil {
			check(t, os.Remove(filepath.Join(l.dir, edit[0])))
		}
		l.write("stimuli/notes.txt", edit[0])
		l.run(importing)
		l.said(cell.Stderr, "")
	}
}

func TestImportsReturnAfterACrash(t *testing.T) {
	t.Parallel()
	l := openLab(t, "own")
	l.run("import \"mylab/internal/units\"\nfunc scale() float64 { return units.Scale }")
	l.fails("var mu sync.Mutex\nmu.Unlock()", "Crash")
	l.shows("func one() int { return 1 }\ntype scaled [units.Most]int\nfunc twice(s scaled) float64 { return 2 * scale() }\nscale() + units.Scale", "2")

	const name = "internal/units/units.go"
	original := l.read(name)
	l.write(name, original+"func (")
	l.fails("var mu sync.Mutex\nmu.Unlock()", "Crash")
	l.shows("one()", "1")
	l.said(cell.Stderr, `import "mylab/internal/units" again`)
	l.write(name, original)
	l.shows("import \"mylab/internal/units\"\nfunc scale() float64 { return units.Scale }\nscale()", "1")
}

func TestImportCXX(t *testing.T) {
	bothLinks(t, func(t *testing.T) {
		l := openLab(t, "own")
		l.prints("import \"mylab/native/plus\"\nfor range 2 { plus.Greet(); fmt.Print(1) }", "C++!1C++!1")
	})
}

func TestImportFaults(t *testing.T) {
	t.Parallel()
	l := openLab(t, "own")
	for path, phrase := range map[string]string{
		"mylab/stimulus": "has no Go files", "./stimuli": "is a folder", "example.com/x@v1.0.0": "names a version", "C": "a package that it imports can",
		"all": "not the path of a package", "mylab/...": "not the path of a package", "-x": "leading dash", "internal/abi": "is internal",
		"fmtt": "not in std", "example.com/none": "cannot find module", "mylab/tool": "it is a program", "mylab/broken": "broken.go:3:13: undefined: nothing",
		"github.com/sheen-lab/sheen/kernel/kit": "no Go files",
	} {
		l.fails(fmt.Sprintf("x := 1\nimport %q", path), "CompileError", "cell #, line 2", phrase)
	}
	l.write("broken/broken.go", "package broken\n\nvar Value = 4\n")
	l.shows("import \"mylab/broken\"\nbroken.Value", "4")
	l.fails(`import "mylab/fragile"`, "CompileError", "its initialisation panicked: no display")
	l.fails(`import "mylab/fragile"`, "CompileError", "half made, so restart the kernel")
	l.interrupts(`import "mylab/endless"`)
	l.write("go.mod", "module mylab\nrequire nonsense\n")
	l.fails(`import "mylab/stimuli"`, "CompileError", "a lab/go.mod:2")
	l.run(`os.Remove("go.mod"); os.Setenv("PATH", "")`)
	l.fails(`import "example.com/none"`, "CompileError", "needs the go command")
}

func TestImportPublishedModules(t *testing.T) {
	t.Parallel()
	l := openLab(t, "published")
	l.fails(`import "example.com/modern"`, "CompileError", "version conflict: importing example.com/modern needs gonum.org/v1/gonum v0.999.0, but sheen was built with gonum.org/v1/gonum v0.")
	l.shows("import \"example.com/~lab/colour.v1\"\nfunc version() string { return colour.Version() }\nversion()", `"1.1"`)
	l.said(cell.Display, "Building example.com/~lab/colour.v1 v1.1.0")
	l.shows("import \"expvar\"\nexpvar.NewInt(\"trials\").String()", `"0"`)
	const pinned = "module mylab\n\ngo 1.26\n\nrequire example.com/~lab/colour.v1 v1.0.0\n"
	l.write("go.mod", pinned)
	l.fails(`import "example.com/~lab/colour.v1"`, "CompileError", "needs example.com/~lab/colour.v1 v1.0.0, but this kernel has already loaded example.com/~lab/colour.v1 v1.1.0", "restart")

	l.notebook = openWith(t, kittest.Kit(t), l.dir)
	l.run(l.settings)
	l.shows("import \"example.com/~lab/colour.v1\"\ncolour.Version()", `"1.0"`)
	l.write("go.mod", pinned+"replace example.com/modern => ../copy\n")
	l.shows("import \"example.com/modern\"\nmodern.Copied", "true")
	l.write("../copy/modern.go", "package modern\n")
	l.run("")
	l.said(cell.Stderr, "the source of example.com/modern has changed")
}

func TestImportAssembly(t *testing.T) {
	t.Parallel()
	l := openLab(t, "assembly")
	l.prints("import \"mylab\"\nfor range 1 { fmt.Println(mylab.Twice(21)) }", "42\n")
}
