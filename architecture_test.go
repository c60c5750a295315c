package sheen

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/sheen-lab/sheen/stdlib/symbols"
)

// layers runs from the bottom up. A package belongs to the longest name that is it or a folder above it,
// and may import only its own name's packages and those of lower layers.
var layers = [][]string{
	{"stdlib/display", "stdlib/wholefile", "stdlib/cache", "stdlib/cuda"},
	{"stdlib/internal"},
	{"stdlib/download", "stdlib/img", "stdlib/npy", "stdlib/ui", "stdlib/symbols"},
	{"stdlib/matfile", "stdlib/cuda/provision"},
	{"stdlib/table"},
	{"stdlib/data", "stdlib/imageset", "stdlib/stats", "stdlib/texture", "stdlib/internal/align"},
	{"stdlib/fig", "stdlib/measure", "stdlib/render"},
	{"stdlib/decode", "stdlib/nn", "stdlib/psy"},
	{"stdlib/models", "stdlib/course"},
	{"stdlib/study", "stdlib/internal/twins"},
	{"stdlib/search"},
	{"stdlib/papers/internal"},
	{"stdlib/papers/storrs", "stdlib/papers/prokott"},
	{"stdlib/papers/fruend"}, // with no photographs, it trains on the world of Storrs et al.
	{"stdlib/internal/bench", "stdlib/internal/gpucheck", "notebooks"},
	{"kernel"},
	{"install"},
}

var everyPackage = sync.OnceValues(func() ([]*packages.Package, error) {
	return packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedFiles | packages.NeedImports},
		"./stdlib/...", "./kernel/...", "./install", "./notebooks")
})

func loaded(t *testing.T) []*packages.Package {
	all, err := everyPackage()
	if err != nil || len(all) == 0 {
		t.Fatalf("found %d packages: %v", len(all), err)
	}
	return all
}

func placeOf(t *testing.T, importPath string) (name string, layer int) {
	for name = strings.TrimPrefix(importPath, symbols.Module+"/"); name != "."; name = path.Dir(name) {
		if layer = slices.IndexFunc(layers, func(names []string) bool { return slices.Contains(names, name) }); layer >= 0 {
			return name, layer
		}
	}
	t.Fatalf("%s is in no layer", importPath)
	return "", 0
}

func TestImportsPointDown(t *testing.T) {
	for _, p := range loaded(t) {
		name, layer := placeOf(t, p.PkgPath)
		for imported := range p.Imports {
			if !strings.HasPrefix(imported, symbols.Module+"/") {
				continue
			}
			if other, otherLayer := placeOf(t, imported); other != name && otherLayer >= layer {
				t.Errorf("%s imports %s, which is not below it", p.PkgPath, imported)
			}
		}
	}
}

// libraries returns the packages that cells can use.
func libraries(t *testing.T) []*packages.Package {
	return slices.DeleteFunc(slices.Clone(loaded(t)), func(p *packages.Package) bool {
		return !symbols.Ours(p.PkgPath) || !symbols.Bindable(p.PkgPath)
	})
}

func TestEveryLibraryHasAnExample(t *testing.T) {
	for _, p := range libraries(t) {
		tests, _ := filepath.Glob(filepath.Join(p.Dir, "*_test.go"))
		if !slices.ContainsFunc(tests, func(file string) bool {
			text, _ := os.ReadFile(file)
			return strings.Contains(string(text), "\nfunc Example") && strings.Contains(string(text), "// Output:")
		}) {
			t.Errorf("%s has no example with an output", p.PkgPath)
		}
	}
}

// The linter sees to it that exported names have comments, and that a context comes first.
func TestSeedsAreInts(t *testing.T) {
	files := token.NewFileSet()
	check := func(fields *ast.FieldList, public func(name *ast.Ident) bool) {
		for _, field := range fields.List {
			kind, _ := field.Type.(*ast.Ident)
			for _, name := range field.Names {
				if public(name) && strings.HasSuffix(strings.ToLower(name.Name), "seed") && (kind == nil || kind.Name != "int") {
					t.Errorf("%s: %s is not an int", files.Position(name.Pos()), name)
				}
			}
		}
	}
	for _, p := range libraries(t) {
		for _, name := range p.GoFiles {
			file, err := parser.ParseFile(files, name, nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			ast.Inspect(file, func(node ast.Node) bool {
				switch node := node.(type) {
				case *ast.FuncDecl:
					check(node.Type.Params, func(*ast.Ident) bool { return node.Name.IsExported() })
				case *ast.TypeSpec:
					if record, ok := node.Type.(*ast.StructType); ok && node.Name.IsExported() {
						check(record.Fields, (*ast.Ident).IsExported)
					}
				}
				return true
			})
		}
	}
}
