package assist

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

var predeclared = map[string]string{
	"ctx": "var ctx context.Context\n\nctx is the running cell's context, which an interrupt cancels. Long library calls take it first.\n\n" +
		"Example:\n    nn.Train(ctx, model, images)",
	"must": "func must[T any](value T, err error) T\n\nmust returns value, or stops the cell if err is not nil. It also takes a lone error, or up to\n" +
		"three values and an error.\n\nExample:\n    trials := must(table.Read(\"ratings.csv\"))",
}

func qualifier(site *scope.Site) types.Qualifier {
	return func(pkg *types.Package) string {
		if pkg == site.Package {
			return ""
		}
		return pkg.Name()
	}
}

// describe returns help on a name in the site's code, or "".
func (q *question) describe(site *scope.Site, name *ast.Ident, detail bool) string {
	object := site.Info.ObjectOf(name)
	switch _, isPackage := object.(*types.PkgName); {
	case name.Name == scope.ContextFunc:
		return predeclared["ctx"]
	case name.Name == source.Alias(scope.BridgePath) || object != nil && object.Pkg() != nil && object.Pkg().Path() == scope.BridgePath:
		return predeclared["must"]
	case object == nil || isPackage:
		if pkg := site.PackageCalled(name.Name); pkg != nil {
			return q.packageHelp(pkg)
		}
		return ""
	case name.Name == hole:
		return ""
	case object.Pkg() == site.Package:
		return q.ownHelp(site, object, detail)
	}
	path, key, use := "builtin", keyOf(object), object.Name()
	if object.Pkg() != nil {
		path = object.Pkg().Path()
		if use = "." + use; !strings.Contains(key, ".") {
			use = object.Pkg().Name() + use
		}
	}
	if _, called := object.(*types.Func); called {
		use += "("
	}
	documented := q.Manual(path)
	return sections(cmp.Or(documented.Signatures[key], q.signature(site, object)), documented.Docs[key],
		members(site, object), titled("Example", documented.Example(key, use)))
}

func (n Notebook) packageHelp(pkg *types.Package) string {
	documented := n.Manual(pkg.Path())
	return sections(fmt.Sprintf("package %s // import %q", pkg.Name(), pkg.Path()), documented.Docs[""],
		listed("Has", namesOf(scope.Exports(pkg))), titled("Example", documented.Example("", "")))
}

func (q *question) ownHelp(site *scope.Site, object types.Object, detail bool) string {
	at := site.Fset.Position(object.Pos())
	name := source.StripSuffixes(object.Name())
	if !strings.HasPrefix(at.Filename, source.FilePrefix) && site.Global(object) {
		at = q.Origin(name)
	}
	code := q.Code(at.Filename)
	if at.Filename == source.FileName(q.mended) {
		code = q.mended
	}
	text := func(declared string) string {
		if decl := site.Declaration(declared); decl != nil {
			return q.Catalog.Readable(decl.Plain())
		}
		return ""
	}
	var columns []string
	if site.Global(object) {
		columns = q.Columns[name]
	}
	definition := ""
	if kind := scope.KindOf(object); detail && kind != "variable" && (site.Global(object) || kind == "method") {
		definition = text(keyOf(object))
	}
	example := text("Example" + strings.ReplaceAll(keyOf(object), ".", "_"))
	return sections(q.signature(site, object), commentAt(code, at.Line), members(site, object), listed("Columns", columns),
		titled("Example", cmp.Or(example, text("Example_"+name))), titled("Source", definition))
}

// commentAt returns the comment above a line, or else the one that ends it.
func commentAt(code string, line int) string {
	lines := strings.Split(code, "\n")
	if line < 1 || line > len(lines) {
		return ""
	}
	var comment ast.CommentGroup
	start := line - 1
	for start > 0 && (strings.HasPrefix(strings.TrimSpace(lines[start-1]), "//") || strings.HasSuffix(strings.TrimSpace(lines[line-2]), "*/") &&
		(start == line-1 || !strings.HasPrefix(strings.TrimSpace(lines[start]), "/*"))) {
		start--
	}
	for t := range source.Tokens([]byte(strings.Join(lines[start:max(line-1, start+1)], "\n")), 0) {
		if t.Kind == token.COMMENT && (strings.HasPrefix(t.Text, "//") || strings.HasSuffix(t.Text[2:], "*/")) {
			comment.List = append(comment.List, &ast.Comment{Text: t.Text})
		}
	}
	return strings.TrimSpace(comment.Text())
}

// keyOf returns "Type.Member" for a field or method, and otherwise the name.
func keyOf(object types.Object) string {
	switch object := object.(type) {
	case *types.Func:
		if receiver := object.Signature().Recv(); receiver != nil {
			t := receiver.Type()
			if pointer, ok := t.(*types.Pointer); ok {
				t = pointer.Elem()
			}
			if named, ok := types.Unalias(t).(*types.Named); ok {
				return named.Obj().Name() + "." + object.Name()
			}
		}
	case *types.Var:
		if !object.IsField() {
			break
		}
		for _, name := range object.Pkg().Scope().Names() {
			owner, isType := object.Pkg().Scope().Lookup(name).(*types.TypeName)
			if !isType || owner.IsAlias() {
				continue
			}
			if structure, ok := owner.Type().Underlying().(*types.Struct); ok && slices.Contains(slices.Collect(structure.Fields()), object.Origin()) {
				return name + "." + object.Name()
			}
		}
	}
	return object.Name()
}

// signature declares an object as Go would, leaving out the fields that cells cannot use.
func (q *question) signature(site *scope.Site, object types.Object) string {
	text := types.ObjectString(object, qualifier(site))
	switch object := object.(type) {
	case *types.Const:
		text = strings.Replace(text, " untyped ", " ", 1) + " = " + object.Val().String()
	case *types.TypeName:
		structure, ok := object.Type().Underlying().(*types.Struct)
		if !ok || object.IsAlias() {
			break
		}
		text = "type " + types.TypeString(object.Type(), qualifier(site)) + " struct {"
		for field := range structure.Fields() {
			if field.Exported() || field.Pkg() == site.Package {
				text += "\n    " + field.Name() + " " + types.TypeString(field.Type(), qualifier(site))
			}
		}
		text = strings.Replace(text+"\n}", " {\n}", "", 1)
	}
	return q.Catalog.Readable(text)
}

func members(site *scope.Site, object types.Object) string {
	switch object.(type) {
	case *types.TypeName, *types.Var:
		return listed("Methods", namesOf(site.Methods(object.Type())))
	}
	return ""
}

func namesOf(objects []types.Object) (names []string) {
	for _, object := range objects {
		names = append(names, object.Name())
	}
	return names
}

func sections(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

func titled(title, text string) string {
	if text == "" {
		return ""
	}
	return title + ":" + strings.NewReplacer("\n", "\n    ", "\t", "    ").Replace("\n"+text)
}

// listed wraps names into lines.
func listed(title string, names []string) string {
	const width = 90
	var text strings.Builder
	column := 0
	for i, name := range names {
		if i > 0 && column+len(name) > width {
			text.WriteString(",\n")
			column = 0
		} else if i > 0 {
			text.WriteString(", ")
		}
		text.WriteString(name)
		column += len(name) + len(", ")
	}
	return titled(title, text.String())
}
