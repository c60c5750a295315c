package assist

import (
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/stdlib/symbols"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Columns holds the column names of the tables that variables lead to, under paths such as
// "trials" and "set.Factors". They are noted between statements, so a running cell is no danger.
type Columns map[string][]string

// maxHops is how many pointers, fields and elements may lie between a variable and its table.
const maxHops = 5

var tableType = reflect.TypeFor[*table.Table]()

// Note adds the tables in a variable. Slices and maps are looked into only if settled, which
// says that no goroutine could be changing them.
func (c Columns) Note(path string, value reflect.Value, settled bool) {
	c.note(path, value, settled, maxHops)
}

func (c Columns) note(path string, value reflect.Value, settled bool, hops int) {
	if !value.IsValid() || !leadsToTable(value.Type(), hops) {
		return
	}
	switch value.Kind() {
	case reflect.Pointer:
		if value.Type() != tableType {
			c.note(path, value.Elem(), settled, hops-1)
		} else if found := (*table.Table)(value.UnsafePointer()); found != nil {
			c[path] = append(c[path], found.Names()...)
		}
	case reflect.Struct:
		for field, content := range value.Fields() {
			if field.IsExported() && !field.Anonymous || field.PkgPath != "" && !symbols.Ours(field.PkgPath) {
				c.note(path+"."+source.StripSuffixes(field.Name), content, settled, hops-1)
			} else {
				c.note(path, content, settled, hops-1)
			}
		}
	case reflect.Slice, reflect.Map:
		if !settled {
			return
		}
		seen := 0
		for _, element := range value.Seq2() {
			c.note(path, element, settled, hops-1)
			if seen++; seen == 4 { // the others are likely to be alike
				break
			}
		}
	}
}

type route struct {
	from reflect.Type
	hops int
}

var routes sync.Map // whether each leads to a table

func leadsToTable(t reflect.Type, hops int) bool {
	if t == tableType || hops == 0 {
		return t == tableType
	}
	if leads, ok := routes.Load(route{t, hops}); ok {
		return leads.(bool)
	}
	leads := false
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		leads = leadsToTable(t.Elem(), hops-1)
	case reflect.Struct:
		for field := range t.Fields() {
			leads = leads || leadsToTable(field.Type, hops-1)
		}
	}
	routes.Store(route{t, hops}, leads)
	return leads
}

// under returns the columns of the tables at a path or below it, or else at what it is part of.
func (c Columns) under(path string) (names []string) {
	for _, key := range slices.Sorted(maps.Keys(c)) {
		if key == path || strings.HasPrefix(key, path+".") {
			names = append(names, c[key]...)
		}
	}
	if dot := strings.LastIndexByte(path, '.'); names == nil && dot >= 0 {
		return c.under(path[:dot])
	}
	return names
}

var (
	lastWord  = regexp.MustCompile(`[\pL\d_.]*$`)
	plainName = regexp.MustCompile(`^[\pL_][\pL\d_.]*$`)
	pathName  = regexp.MustCompile(`(?i)path|file|folder|dir`)
)

// columns completes text, which begins a string at site, as a column's name or as an expression.
func (q *question) columns(site *scope.Site, text string) (typed string, matches []cell.Match) {
	var names []string
	for _, node := range slices.Backward(site.Stack) {
		if call, ok := node.(*ast.CallExpr); ok && names == nil {
			if pathName.MatchString(parameterAt(site, call)) {
				return "", nil
			}
			names = q.columnsIn(site, call, map[ast.Node]bool{})
		}
	}
	seen := source.Set{}
	names = slices.DeleteFunc(names, func(name string) bool {
		defer func() { seen[name] = true }()
		return seen[name]
	})
	typed = text[strings.LastIndexByte(text, '"')+1:] // all of it, unless in col("…")
	if matches = offer("column", typed, names); matches != nil {
		return typed, matches
	}
	typed = lastWord.FindString(text)
	return typed, offer("column", typed, slices.DeleteFunc(names, func(name string) bool { return !plainName.MatchString(name) }))
}

// parameterAt names the parameter of a call that the site's name is passed as, if any.
func parameterAt(site *scope.Site, call *ast.CallExpr) string {
	index := slices.Index(call.Args, ast.Expr(site.Name))
	signature, ok := site.Info.TypeOf(call.Fun).(*types.Signature)
	if !ok || index < 0 || signature.Params().Len() == 0 {
		return ""
	}
	return signature.Params().At(min(index, signature.Params().Len()-1)).Name()
}

// columnsIn returns the columns of the tables that an expression mentions, and those that it makes.
func (q *question) columnsIn(site *scope.Site, root ast.Node, followed map[ast.Node]bool) (names []string) {
	var made []string
	ast.Inspect(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			return false
		case *ast.CallExpr:
			made = append(made, columnsMade(site, node)...)
		case *ast.Ident, *ast.SelectorExpr:
			path, variable := pathOf(node.(ast.Expr))
			if variable == nil {
				return true
			}
			if object, ok := site.Info.Uses[variable].(*types.Var); ok && !object.IsField() {
				if site.Global(object) {
					names = append(names, q.Columns.under(path)...)
				}
				for _, value := range definition(site, object) {
					if !followed[value] {
						followed[value] = true
						names = append(names, q.columnsIn(site, value, followed)...)
					}
				}
			}
			return false
		}
		return true
	})
	return append(names, made...)
}

// pathOf returns the text and the first name of a chain of selectors, or nil if it has more in it.
func pathOf(expr ast.Expr) (path string, first *ast.Ident) {
	switch expr := expr.(type) {
	case *ast.Ident:
		return source.StripSuffixes(expr.Name), expr
	case *ast.SelectorExpr:
		path, first = pathOf(expr.X)
		return path + "." + expr.Sel.Name, first
	}
	return "", nil
}

// definition returns the expressions from which the cell itself makes a variable.
func definition(site *scope.Site, variable *types.Var) []ast.Expr {
	defines := func(target ast.Expr) bool { return target != nil && target.Pos() == variable.Pos() }
	for node := range ast.Preorder(site.File) {
		switch node := node.(type) {
		case *ast.AssignStmt:
			if slices.ContainsFunc(node.Lhs, defines) {
				return node.Rhs
			}
		case *ast.ValueSpec:
			if slices.ContainsFunc(node.Names, func(name *ast.Ident) bool { return defines(name) }) {
				return node.Values
			}
		case *ast.RangeStmt:
			if defines(node.Key) || defines(node.Value) {
				return []ast.Expr{node.X}
			}
		}
	}
	return nil
}

// columnsMade returns the names of the columns that a call to package table adds.
func columnsMade(site *scope.Site, call *ast.CallExpr) (names []string) {
	function := site.Callee(call)
	if function == nil || function.Pkg() == nil || function.Pkg().Path() != tableType.Elem().PkgPath() {
		return nil
	}
	for i, argument := range call.Args {
		isName := false
		switch function.Name() {
		case "Derive", "Summarise":
			isName = i%2 == 0
		case "Longer":
			isName = i < 2
		case "Rename":
			isName = i%2 == 1
		case "With", "DeriveFunc":
			isName = i == 0
		default: // those that make a column
			isName = i == 0 && function.Signature().Recv() == nil && strings.HasSuffix(function.Signature().Results().String(), ".Column)")
		}
		if value := site.Info.Types[argument].Value; isName && value != nil && value.Kind() == constant.String {
			names = append(names, constant.StringVal(value))
		}
	}
	return names
}
