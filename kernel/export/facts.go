package export

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
)

// facts are what some code may do that would show a difference between notebook and program.
type facts struct {
	calls map[*function]bool
	types map[*family]bool
	// sights are the values that it lets a library look into.
	sights []sight
	// asked has the methods that it tests for, and promoted those that it reaches through an embedded field.
	asked, promoted map[string]token.Position
	// polls says that it looks at ctx itself, and updates that it changes a live display.
	polls, updates bool
	// exits says that it may end the program, as os.Exit does.
	exits    bool
	included map[*facts]bool
}

func newFacts() *facts {
	return &facts{calls: map[*function]bool{}, types: map[*family]bool{}, asked: map[string]token.Position{},
		promoted: map[string]token.Position{}, included: map[*facts]bool{}}
}

// A sight is a value that is printed, encoded or the like.
type sight struct {
	*contents
	at token.Position
	// formatted says that only fmt sees it; names and fields, that those of its types or fields may show.
	formatted, names, fields bool
}

// contents are the notebook's types that a type is made of, and the methods of the interfaces in it.
type contents struct {
	families, embedded map[*family]bool
	interfaces         [][]string
}

func (c *copier) contentsOf(t types.Type) *contents {
	found, seen := &contents{families: map[*family]bool{}, embedded: map[*family]bool{}}, map[types.Type]bool{}
	var visit func(t types.Type)
	visit = func(t types.Type) {
		if seen[t] {
			return
		}
		seen[t] = true
		if named, ok := types.Unalias(t).(*types.Named); ok {
			for argument := range named.TypeArgs().Types() {
				visit(argument)
			}
			if c.Global(named.Obj()) {
				found.families[c.x.familyOf(c.Checked, named.Obj())] = true
			}
		}
		switch t := t.Underlying().(type) {
		case *types.Interface:
			var methods []string
			for method := range t.Methods() {
				methods = append(methods, method.Name())
			}
			found.interfaces = append(found.interfaces, methods)
		case *types.Struct:
			for field := range t.Fields() {
				if owner := typeNameOf(field.Type()); field.Embedded() && owner != nil && c.Global(owner) {
					found.embedded[c.x.familyOf(c.Checked, owner)] = true
				}
				if field.Exported() || field.Pkg() == c.Package {
					visit(field.Type())
				}
			}
		case *types.Map:
			visit(t.Key())
			visit(t.Elem())
		case interface{ Elem() types.Type }:
			visit(t.Elem())
		}
	}
	visit(t)
	return found
}

// mayHold reports whether a value may hold one of a family that is in use.
func (c *contents) mayHold(f *family) bool {
	return c.families[f] || slices.ContainsFunc(c.interfaces, func(methods []string) bool {
		return f.embeds || !slices.ContainsFunc(methods, func(method string) bool { return f.methods[method] == nil })
	})
}

// observe notes the facts of one node.
func (c *copier) observe(node ast.Node, stack []ast.Node) {
	at := c.Fset.Position(node.Pos())
	ask := func(written ast.Expr) {
		if t := c.Info.TypeOf(written); t != nil && types.IsInterface(t) {
			for method := range t.Underlying().(*types.Interface).Methods() {
				c.facts.asked[method.Name()] = at
			}
		}
	}
	switch node := node.(type) {
	case *ast.Ident:
		if t := c.Info.TypeOf(node); t != nil && t != types.Typ[types.Invalid] {
			maps.Copy(c.facts.types, c.contentsOf(t).families)
		}
	case *ast.TypeAssertExpr:
		if node.Type != nil {
			ask(node.Type)
		}
	case *ast.CaseClause:
		if _, ok := stack[len(stack)-2].(*ast.TypeSwitchStmt); ok {
			for _, written := range node.List {
				ask(written)
			}
		}
	case *ast.SelectorExpr:
		if selection := c.Info.Selections[node]; selection != nil && (len(selection.Index()) > 1 || types.IsInterface(selection.Recv())) {
			c.facts.promoted[node.Sel.Name] = at
		}
		if call, ok := node.X.(*ast.CallExpr); ok && c.Callee(call) != nil && c.Callee(call).Name() == scope.ContextFunc {
			c.facts.polls = true
		}
	case *ast.CallExpr:
		c.observeCall(node)
	}
}

var (
	namesVerb  = regexp.MustCompile(`%[-+ \d.*\[\]]*(T|#[-+ \d.]*v)`)
	fieldsVerb = regexp.MustCompile(`%\+[\d.]*v`)
	exiting    = regexp.MustCompile(`^((os|syscall)\.Exit|(log|\(\*log\.Logger\))\.Fatal.*)$`)
	// These packages only keep values, or call the methods that their parameters' types name.
	blind = regexp.MustCompile(`^(sync|sync/atomic|container/.*|slices|maps|sort|cmp|context|runtime|` + scope.BridgePath + `)$`)
	// Libraries look for these methods in any value.
	formatting = regexp.MustCompile(`^(String|GoString|Error|Format)$`)
	optional   = regexp.MustCompile(`^((Marshal|Unmarshal|Gob)[A-Z]\w*|Append(Text|Binary)|IsZero|Display|Dims|At|Bounds|ColorModel|Unwrap|Is|As|LogValue|Scan)$`)
)

func (c *copier) observeCall(call *ast.CallExpr) {
	seen, library := sight{at: c.Fset.Position(call.Pos()), formatted: true}, false
	if function := c.Callee(call); function != nil && function.Pkg() != nil && function.Pkg() != c.Package && !blind.MatchString(function.Pkg().Path()) {
		path := function.Pkg().Path()
		library, seen.formatted, seen.names = true, (path == "fmt" || path == "log") && !strings.Contains(function.Name(), "can"), path == "reflect"
		seen.fields = !seen.formatted
		c.facts.exits = c.facts.exits || exiting.MatchString(function.FullName())
	}
	for _, argument := range call.Args {
		if value := c.Info.Types[argument].Value; value != nil && value.Kind() == constant.String {
			seen.names = seen.names || namesVerb.MatchString(constant.StringVal(value))
			seen.fields = seen.fields || fieldsVerb.MatchString(constant.StringVal(value))
		}
	}
	signature, ok := c.Info.TypeOf(call.Fun).(*types.Signature)
	if !ok || !library && !seen.names && !seen.fields {
		return
	}
	var values []types.Type
	for _, argument := range call.Args {
		values = append(values, c.Results(argument)...)
	}
	for i, t := range values {
		parameter := signature.Params().At(min(i, signature.Params().Len()-1)).Type()
		if list, ok := parameter.(*types.Slice); ok {
			parameter = list.Elem()
		}
		if wanted, ok := parameter.Underlying().(*types.Interface); ok && (wanted.Empty() || parameter.String() == "error") {
			seen.contents = c.contentsOf(t)
			c.facts.sights = append(c.facts.sights, seen)
		}
	}
}

// include adds the facts of statements, and of all that they can call now. It returns what those do.
func (ran *facts) include(statements *facts) (did facts) {
	reached, queue := map[*facts]bool{statements: true}, []*facts{statements}
	for ; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		did.polls, did.updates, did.exits = did.polls || next.polls, did.updates || next.updates, did.exits || next.exits
		if next == statements || !ran.included[next] {
			ran.included[next], ran.sights = true, append(ran.sights, next.sights...)
			maps.Copy(ran.types, next.types)
			maps.Copy(ran.asked, next.asked)
			maps.Copy(ran.promoted, next.promoted)
		}
		called := slices.Collect(maps.Keys(next.calls))
		for f := range next.types {
			called = slices.AppendSeq(called, maps.Values(f.methods))
		}
		for _, f := range called {
			if f.current != nil && !reached[f.current.current.facts] {
				reached[f.current.current.facts], queue = true, append(queue, f.current.current.facts)
			}
		}
	}
	return did
}

// checkNewMethod refuses a method that code which has run would have found, had it been there.
func (x *exporter) checkNewMethod(owner *family, method *types.Func, at token.Position) error {
	if !x.ran.types[owner] {
		return nil
	}
	name := method.Name()
	missed, found := x.ran.asked[name]
	if place, ok := x.ran.promoted[name]; ok && owner.embeds {
		missed, found = place, true
	}
	if seen := x.earliest(func(s sight) bool {
		return (formatting.MatchString(name) || !s.formatted && optional.MatchString(name)) && s.mayHold(owner)
	}); seen != nil {
		missed, found = seen.at, true
	}
	if !found {
		return nil
	}
	return refusal(at, "%s gains the method %s only after its values may have been used without it (%s), but in a program "+
		"a type has all its methods from the start; declare the method before that", owner.name.wanted, name, x.where(missed))
}

// earliest returns the first sight in the notebook that matches, or nil.
func (x *exporter) earliest(matches func(sight) bool) (first *sight) {
	for _, s := range x.ran.sights {
		if matches(s) && (first == nil || x.compare(s.at, first.at) < 0) {
			first = &s
		}
	}
	return first
}

// nameShown returns where the name of a type may be printed, or nil.
func (x *exporter) nameShown(f *family) *sight {
	return x.earliest(func(s sight) bool { return s.names && x.ran.types[f] && s.mayHold(f) || s.fields && s.embedded[f] })
}
