package export

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/stdlib/symbols"
)

// A draft is the program with its placeholders, checked.
type draft struct {
	*source.Parsed
	pkg  *types.Package
	info *types.Info
	// unused holds the variables and labels that the compiler would reject.
	unused map[token.Pos]bool
}

func (x *exporter) finish() ([]byte, error) {
	body := x.assemble()
	if x.unspeakable != nil {
		return nil, x.unspeakable
	}
	imports := x.imports(body, func(n *name) string { return n.String() })
	d, err := x.check("package main\n" + imports + body)
	if err != nil {
		return nil, err
	}
	families := inOrder(x.families, func(f *family) *name { return f.name })
	for _, f := range families {
		if x.nameShown(f) != nil {
			f.name.rank = shownType
		}
	}
	x.chooseNames(d)
	for _, f := range families {
		if f.name.rank == shownType && f.name.final != f.name.wanted {
			return nil, refusal(x.nameShown(f).at, "this may print the name of the type %s, but the notebook gives that name "+
				"another meaning too, which one program cannot; rename one of them", f.name.wanted)
		}
	}
	body = edited(d.Text, len(d.Text)-len(body), len(d.Text), d.useUnused())
	imports = x.imports(body, func(n *name) string {
		if n.final == x.packageName(n.path) {
			return ""
		}
		return n.final
	})
	return format.Source([]byte("package main\n\n" + imports + plain(x.replaceNames(body, func(n *name) string { return cmp.Or(n.final, n.String()) }))))
}

// assemble returns all of the program that follows its imports.
func (x *exporter) assemble() string {
	x.shareNames()
	x.shareStorage()
	var declarations, cells []string
	for _, write := range x.declarations {
		declarations = append(declarations, write())
	}
	globals := x.placeVariables(strings.Join(declarations, "\n"))
	for _, b := range x.blocks {
		cells = append(cells, x.write(b))
	}
	text := strings.Join(declarations, "\n\n")
	if len(globals) == 1 {
		text = "var " + globals[0] + "\n\n" + text
	} else if len(globals) > 1 {
		text = "var (\n" + strings.Join(globals, "\n") + "\n)\n\n" + text
	}
	main := strings.Trim(strings.Join(cells, "\n"), "\n")
	if slices.ContainsFunc(x.mentioned(text+main), stops) {
		main = "defer " + x.helper("report") + "()\n\n" + main
	}
	text = x.expand(text + "\n\nfunc main() {\n" + main + "\n}\n")
	written := map[*name]bool{}
	for queue := x.mentioned(text); len(queue) > 0; queue = queue[1:] {
		if n := queue[0]; n.source != "" && !written[n] {
			written[n], queue = true, append(queue, x.mentioned(n.source)...)
		}
	}
	for _, n := range x.names {
		if written[n] {
			text += "\n" + n.source + "\n"
		}
	}
	return text
}

// stops reports whether a helper or a package may panic with an error that is meant for the user.
func stops(n *name) bool {
	return n.source != "" && n.wanted != "ctx" && n.wanted != "attempt" || symbols.Ours(n.path)
}

// imports returns the declaration for the packages in body: the standard library, and then the others.
func (x *exporter) imports(body string, alias func(*name) string) string {
	aliases := map[string]string{}
	for path := range x.effects {
		aliases[path] = "_"
	}
	for _, n := range x.mentioned(body) {
		if n.path != "" {
			aliases[n.path] = alias(n)
		}
	}
	// It is fig that knows how to show a plot of gonum's.
	if fig := symbols.Module + "/stdlib/fig"; x.packages["gonum.org/v1/plot"] != nil && x.packages[displayPath] != nil {
		if _, ok := aliases[fig]; !ok {
			aliases[fig] = "_"
		}
	}
	standard, others := "", ""
	for _, path := range slices.Sorted(maps.Keys(aliases)) {
		spec := fmt.Sprintf("%s %q\n", aliases[path], path)
		if first, _, _ := strings.Cut(path, "/"); strings.Contains(first, ".") || !slices.Contains(x.catalog.Paths(), path) {
			others += spec
		} else {
			standard += spec
		}
	}
	switch len(aliases) {
	case 0:
		return ""
	case 1:
		return "import " + standard + others + "\n"
	}
	return "import (\n" + standard + "\n" + others + ")\n\n"
}

func (x *exporter) check(text string) (*draft, error) {
	d := &draft{Parsed: &source.Parsed{Fset: token.NewFileSet(), Text: text}, unused: map[token.Pos]bool{},
		info: &types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}}
	var err error
	if d.File, err = parser.ParseFile(d.Fset, "", text, parser.SkipObjectResolution); err != nil {
		return nil, fmt.Errorf("a fault in sheen itself: the program does not parse: %w", err)
	}
	config := types.Config{Importer: x.catalog, Sizes: types.SizesFor("gc", runtime.GOARCH), Error: func(found error) {
		fault, _ := errors.AsType[types.Error](found)
		if fault.Soft && strings.Contains(fault.Msg, "declared and not used") {
			d.unused[fault.Pos] = true
		} else if err == nil {
			err = refusal(d.Fset.Position(fault.Pos), "in one program this does not fit what other cells declare (%s); "+
				"give what is declared again a new name", x.replaceNames(fault.Msg, func(n *name) string { return n.wanted }))
		}
	}}
	d.pkg, _ = config.Check("main", d.Fset, []*ast.File{d.File}, d.info) // its errors have been seen
	return d, err
}

// useUnused returns the edits that make the compiler accept unused variables and labels.
func (d *draft) useUnused() (edits []edit) {
	insert := func(at token.Pos, text string) {
		offset := d.Offset(at)
		if rest := plain(d.Text[offset:source.LineEnd(d.Text, offset)]); strings.HasPrefix(strings.TrimSpace(rest), "//") {
			offset = source.LineEnd(d.Text, offset)
		}
		edits = append(edits, edit{offset, offset, text})
	}
	use := func(at token.Pos, name string) {
		if strings.TrimSpace(d.Text[d.Offset(at):source.LineEnd(d.Text, d.Offset(at))]) == "" {
			insert(at, "\n_ = "+name)
		} else {
			insert(at, "\n_ = "+name+";")
		}
	}
	ast.PreorderStack(d.File, nil, func(node ast.Node, stack []ast.Node) bool {
		ident, ok := node.(*ast.Ident)
		if !ok || !d.unused[ident.Pos()] {
			return true
		}
		i := len(stack) - 1
		for !is[ast.Stmt](stack[i]) {
			i--
		}
		statement, parent := stack[i], stack[i-1]
		switch s := statement.(type) {
		case *ast.LabeledStmt:
			edits = append(edits, edit{d.Offset(s.Pos()), d.Offset(s.Colon) + 1, ""})
			return true
		case *ast.RangeStmt:
			use(s.Body.Lbrace+1, ident.Name)
			return true
		}
		var clauses *ast.BlockStmt
		switch p := parent.(type) {
		case *ast.IfStmt:
			use(p.Body.Lbrace+1, ident.Name)
		case *ast.ForStmt:
			use(p.Body.Lbrace+1, ident.Name)
		case *ast.SwitchStmt:
			clauses = p.Body
		case *ast.TypeSwitchStmt:
			if clauses = p.Body; p.Assign == statement {
				clauses, edits = nil, append(edits, edit{d.Offset(ident.Pos()), d.Offset(p.Assign.(*ast.AssignStmt).Rhs[0].Pos()), ""})
			}
		default:
			if clause, ok := p.(*ast.CommClause); ok && clause.Comm == statement {
				use(clause.Colon+1, ident.Name)
			} else {
				insert(statement.End(), "\n_ = "+ident.Name)
			}
		}
		if clauses != nil && len(clauses.List) > 0 {
			use(clauses.List[0].(*ast.CaseClause).Colon+1, ident.Name)
		} else if clauses != nil {
			if !slices.Contains(edits, edit{d.Offset(clauses.Rbrace), d.Offset(clauses.Rbrace), "default:"}) {
				insert(clauses.Rbrace, "default:")
			}
			use(clauses.Rbrace, ident.Name)
		}
		return true
	})
	return edits
}

func is[N ast.Node](node ast.Node) bool {
	_, ok := node.(N)
	return ok
}
