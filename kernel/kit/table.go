package kit

import (
	"bytes"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"

	"github.com/sheen-lab/sheen/stdlib/symbols"
)

// Importer returns a reader of the kit's export data.
func (k Kit) Importer() types.Importer {
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(k.Archive(path))
	})
}

// workerSource generates the worker's main package, which is mostly the table of symbols. The
// table is static data, so it costs nothing at start.
func (k Kit) workerSource(packages []Package) ([]byte, error) {
	var imports, table bytes.Buffer
	reader := k.Importer()
	for i, p := range packages {
		if !p.Bound {
			continue
		}
		declaration, entries, err := TableSource(reader, p.Path, fmt.Sprint("p", i))
		if err != nil {
			return nil, err
		}
		imports.WriteString(declaration)
		fmt.Fprintf(&table, "%q: {\n%s},\n", p.Path, entries)
	}
	return fmt.Appendf(nil, "package main\nimport worker %q\nimport loader %q\nimport symbols %q\n%s\nvar table = symbols.Table{\n%s}\n"+
		"func main() { loader.TestIfAsked(); worker.Main(table) }\n", workerPackage, loaderPackage, symbols.Module+"/stdlib/symbols", &imports, &table), nil
}

// TableSource returns a declaration that imports a package as alias, and its elements in a table of symbols.
func TableSource(reader types.Importer, path, alias string) (declaration string, entries []byte, err error) {
	pkg, err := reader.Import(path)
	if err != nil {
		return "", nil, err
	}
	if entries = tableEntries(pkg, alias); len(entries) == 0 {
		alias = "_"
	}
	return fmt.Sprintf("import %s %q\n", alias, path), entries, nil
}

func tableEntries(pkg *types.Package, alias string) []byte {
	var entries []byte
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		value := alias + "." + name
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.Var:
			value = "&" + value
		case *types.Func:
			if object.Signature().TypeParams() != nil {
				continue
			}
		case *types.TypeName:
			if !hasValues(object.Type()) {
				continue
			}
			if symbols.Automatic(pkg.Path()) { // the interpreter handles only types that exist already
				value = fmt.Sprintf("(*func([]%[1]s, []*%[1]s))(nil)", value)
			} else {
				value = "(*" + value + ")(nil)"
			}
		default:
			continue
		}
		entries = fmt.Appendf(entries, "{%q, %s},\n", name, value)
	}
	return entries
}

// hasValues is false for generic types and constraints.
func hasValues(t types.Type) bool {
	if generic, ok := t.(interface{ TypeParams() *types.TypeParamList }); ok && generic.TypeParams() != nil {
		return false
	}
	constraint, ok := t.Underlying().(*types.Interface)
	return !ok || constraint.IsMethodSet()
}
