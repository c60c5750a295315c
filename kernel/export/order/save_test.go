package order

import (
	"os"
	"strings"
	"testing"
)

func TestSaveSparesTheUsersFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	result := Result{Program: []byte("package main\n"), GoMod: []byte("module m\n"), GoSum: []byte("sums\n")}
	write := func(path, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, out := range []string{"a.go", "a.go", "deep/b.go", "folder", "folder", "v1.2/"} {
		if err := result.Save(out); err != nil {
			t.Fatalf("%s: %v", out, err)
		}
	}
	saved, _ := os.ReadFile("folder/main.go")
	own := map[string]string{"own.go": "package own", "a.go": "// edited\n" + string(saved), "folder/main.go": string(saved) + "// added\n",
		"deep/go.sum": "mine", "v1.2/go.mod": "module mine", "book.ipynb": "{}", "plain": ""}
	for path, text := range own {
		write(path, text)
	}
	for _, out := range []string{"own.go", "a.go", "folder", "deep", "v1.2", "book.ipynb", "plain", "plain/"} {
		if err := result.Save(out); err == nil || !strings.Contains(err.Error(), out) {
			t.Errorf("%s: got %v, want a refusal", out, err)
		}
	}
	for path, want := range own {
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s was changed", path)
		}
	}
	if exists("deep/main.go") {
		t.Error("a refused export wrote some of its files")
	}
}
