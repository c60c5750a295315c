package source

import (
	"errors"
	"fmt"
	"testing"
)

var shapes = map[string]string{
	"":                                         "0 imports, [], 0 statements",
	"import (\"fmt\"; m \"math\")":             "2 imports, [], 0 statements",
	"func f() {}\nf()":                         "0 imports, [f], 1 statements",
	"func (t *T[K]) M() {}; func() {}()":       "0 imports, [T.M], 1 statements",
	"func(a int) T { return T{} }(1)":          "0 imports, [], 1 statements",
	"func() func() { return nil }()":           "0 imports, [], 1 statements",
	"type (A int; B = A)\nconst (X, _ = 1, 2)": "0 imports, [A B X], 0 statements",
	"var (a = 1\nb int)\nfor i := 0; i < 1; i++ {\ntype local int\n}": "0 imports, [], 3 statements",
	"for ; ; {\n}\nif x := 1; x > 0 {\n} else {\n} // end":            "0 imports, [], 2 statements",
	"s := `\nfunc f() {}\n`\r\nt.\r\n\tM()\r\n":                       "0 imports, [], 2 statements",
}

func TestSplit(t *testing.T) {
	for code, want := range shapes {
		cell, err := Split(code)
		if err != nil {
			t.Fatalf("%q: %v", code, err)
		}
		var names []string
		for _, decl := range cell.Decls {
			names = append(names, decl.Names...)
		}
		if got := fmt.Sprintf("%d imports, %v, %d statements", len(cell.Imports), names, len(cell.Statements)); got != want {
			t.Errorf("%q: got %s, want %s", code, got, want)
		}
	}
}

// FuzzSplit requires that a cell is either refused with a reason, or split into pieces that parse.
func FuzzSplit(f *testing.F) {
	for code := range shapes {
		f.Add(code)
	}
	f.Fuzz(func(t *testing.T, code string) {
		cell, err := Split(code)
		if err != nil {
			if faults, ok := errors.AsType[Errors](err); !ok || faults[0].Message == "" {
				t.Fatalf("no reason in %#v", err)
			}
			return
		}
		for _, statement := range cell.Statements {
			if _, err := Parse("func _() {" + statement + ";\n}"); err != nil {
				t.Fatalf("%q: %v", statement, err)
			}
		}
	})
}
