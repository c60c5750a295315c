package export

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/kernel/export/order"
	"github.com/sheen-lab/sheen/kernel/internal/kittest"
	"github.com/sheen-lab/sheen/kernel/notebook"
)

// curves matches what training draws only in a notebook.
var curves = regexp.MustCompile(`(?m)^Figure\. loss against epoch.*\n`)

func TestShippedNotebooks(t *testing.T) {
	programs, books := &bundle{dir: t.TempDir()}, map[string]*notebook.Notebook{}
	root := filepath.Join(kittest.Root(), "notebooks")
	check(t, fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".ipynb" {
			return err
		}
		book, err := notebook.Read(filepath.Join(root, path))
		check(t, err)
		if names, _ := book.ParameterNames(); slices.Contains(names, "scale") {
			check(t, book.SetParameters([]notebook.Parameter{{Name: "scale", Value: "test"}}))
		}
		result, err := exported(t, book)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		name := strings.ReplaceAll(programName(path), "-", "_")
		programs.add(t, name, result)
		books[name] = book
		return nil
	}))
	programs.build(t)
	data := filepath.Join(kittest.Root(), "../shared/data")
	if _, err := os.Stat(data); err != nil {
		t.Skip("the notebooks build, but running them needs ../shared/data")
	}
	t.Setenv("SHEEN_DATA", data)
	for _, name := range []string{"tour_notebook", "storrs_01_reanalysis_notebook"} {
		t.Setenv("SHEEN_CACHE", t.TempDir())
		want, err := inKernel(t, books[name])
		check(t, err)
		t.Setenv("SHEEN_CACHE", t.TempDir())
		got, complaints, err := programs.run(t, name)
		if want = curves.ReplaceAllString(want, ""); err != nil || got != want {
			t.Errorf("%s printed\n%s%s%v\nwant\n%s", name, got, complaints, err, want)
		}
	}
}

func TestFolderWithTheLabsPackage(t *testing.T) {
	lab := t.TempDir()
	check(t, os.MkdirAll(filepath.Join(lab, "internal/units"), 0o700))
	check(t, os.WriteFile(filepath.Join(lab, "go.mod"), []byte("module lab.example/gloss\n\ngo 1.24\n"), 0o600))
	check(t, os.WriteFile(filepath.Join(lab, "internal/units/units.go"),
		[]byte("package units\nimport \"os\"\nfunc init() { os.Mkdir(\"ran\", 0o700) }\nfunc Nits(x int) int { return 3 * x }"), 0o600))
	check(t, os.WriteFile(filepath.Join(lab, "internal/units/say.go"),
		[]byte("package units\n// #include <stdio.h>\nimport \"C\"\nfunc Say() { C.putchar('C') }"), 0o600))
	book := notebook.New("import \"lab.example/gloss/internal/units\"\nos.Mkdir(\"cell\", 0o700)", "units.Say()\nunits.Nits(2)")
	result, err := order.Place(t.Context(), kittest.Kit(t), filepath.Join(lab, "Déjà vu.ipynb"), book.ForExport(), io.Discard)
	check(t, err)
	if entries, _ := os.ReadDir(lab); len(entries) != 2 {
		t.Errorf("exporting ran code, or left files: %v", entries)
	}
	if err := result.Save(lab); err == nil {
		t.Error("the lab's go.mod was replaced")
	}
	out := filepath.Join(t.TempDir(), "new folder")
	check(t, result.Save(out))
	if got := goCommand(t, out, "run", "-trimpath", "."); got != "C6\n" {
		t.Errorf("printed %q", got)
	}
	check(t, result.Save(out))
}
