package source

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strings"
)

// Header is what [Parse] puts before its text.
const Header = "package cell;"

// Parsed is the syntax of some declarations.
type Parsed struct {
	Fset *token.FileSet
	File *ast.File
	Text string // begins with Header
}

// Parse parses declarations. Its error is of type Errors.
func Parse(text string) (*Parsed, error) {
	parsed := &Parsed{Fset: token.NewFileSet(), Text: Header + text}
	var err error
	parsed.File, err = parser.ParseFile(parsed.Fset, "", parsed.Text, parser.SkipObjectResolution)
	return parsed, syntaxError(err)
}

// Offset returns the index in Text of a position.
func (p *Parsed) Offset(pos token.Pos) int { return int(pos - p.File.FileStart) }

// Between returns the text from one position to another.
func (p *Parsed) Between(from, to token.Pos) string { return p.Text[p.Offset(from):p.Offset(to)] }

// Directive returns a comment that gives the text after it the position pos.
func (p *Parsed) Directive(pos token.Pos) string { return Directive(p.Fset.Position(pos)) }

// Piece returns a node's text, with its position.
func (p *Parsed) Piece(node ast.Node) string {
	return p.Directive(node.Pos()) + p.Between(node.Pos(), node.End())
}

// specification returns one member of a group as a declaration of its own.
func (p *Parsed) specification(group *ast.GenDecl, spec ast.Node) string {
	return p.Directive(group.Pos()) + group.Tok.String() + " " + p.Piece(spec)
}

// variables returns a var specification as one declaration for each of its values, since Go
// initialises each in its own turn.
func (p *Parsed) variables(group *ast.GenDecl, spec *ast.ValueSpec) (pieces []string) {
	if len(spec.Values) != len(spec.Names) {
		return []string{p.specification(group, spec)}
	}
	declared := ""
	if spec.Type != nil {
		declared = p.Piece(spec.Type)
	}
	for i, name := range spec.Names {
		pieces = append(pieces, p.specification(group, name)+" "+declared+" = "+p.Piece(spec.Values[i]))
	}
	return pieces
}

// A Rename replaces an identifier.
type Rename struct {
	Ident *ast.Ident
	To    string
}

// Renamed returns Text[from:to] with the identifiers that lie in it replaced, and with every
// other token keeping its position.
func (p *Parsed) Renamed(from, to int, renames []Rename) string {
	slices.SortFunc(renames, func(a, b Rename) int { return int(a.Ident.Pos() - b.Ident.Pos()) })
	var text strings.Builder
	for _, rename := range renames {
		if start := p.Offset(rename.Ident.Pos()); from <= start && start < to {
			text.WriteString(p.Text[from:start] + rename.To + p.Directive(rename.Ident.End()))
			from = p.Offset(rename.Ident.End())
		}
	}
	return text.String() + p.Text[from:to]
}

// Kind says what a declaration declares.
type Kind int

// The kinds of declaration.
const (
	Func Kind = iota
	Method
	Type
	Const
)

// A Decl is a function, a method, a type or a group of constants. It is never changed.
type Decl struct {
	Text string
	Kind Kind
	// Names has one element, or any number for constants. A method's is "Receiver.Name".
	Names []string
	// Mentions has every identifier in it but those after a dot; HeadMentions leaves out a body.
	Mentions, HeadMentions Set
	// Generic says that it is a generic function, or a method of a generic type.
	Generic bool
	// AliasOf is T for `type A = T`.
	AliasOf  string
	Position token.Position
}

// A Set is a set of names.
type Set = map[string]bool

// NewDecl describes the declaration in text.
func NewDecl(text string) (*Decl, error) {
	parsed, err := Parse(text)
	if err != nil {
		return nil, err
	}
	node := parsed.File.Decls[0]
	decl := &Decl{Text: text, Mentions: Mentions(node), Position: parsed.Fset.Position(node.Pos())}
	decl.HeadMentions = decl.Mentions
	for _, name := range DeclaredNames(node) {
		if name.Name != "_" {
			decl.Names = append(decl.Names, name.Name)
		}
	}
	switch node := node.(type) {
	case *ast.GenDecl:
		decl.Kind = Const
		if node.Tok == token.TYPE {
			decl.Kind = Type
			spec := node.Specs[0].(*ast.TypeSpec)
			if target, ok := spec.Type.(*ast.Ident); ok && spec.Assign.IsValid() {
				decl.AliasOf = target.Name
			}
		}
	case *ast.FuncDecl:
		if node.Body == nil {
			return nil, Errors{{decl.Position, "missing function body; its { belongs on the same line as func"}}
		}
		decl.HeadMentions = Mentions(&ast.FuncDecl{Recv: node.Recv, Name: node.Name, Type: node.Type})
		if decl.Generic = node.Type.TypeParams != nil; node.Recv != nil {
			decl.Kind, decl.Generic = Method, strings.Contains(parsed.Between(node.Recv.Pos(), node.Recv.End()), "[")
		}
		if node.Recv != nil && node.Name.Name != "_" {
			decl.Names = []string{Receiver(node).Name + "." + node.Name.Name}
		}
	}
	return decl, nil
}

// Receiver returns the name of a method's type.
func (d *Decl) Receiver() string {
	name, _, _ := strings.Cut(d.Names[0], ".")
	return name
}

// Receiver returns the name of the type in a method's receiver.
func Receiver(method *ast.FuncDecl) *ast.Ident {
	for _, field := range method.Recv.List {
		for node := range ast.Preorder(field.Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name
			}
		}
	}
	return ast.NewIdent("_")
}

// DeclaredNames returns the identifiers that a declaration or a statement puts in its scope.
func DeclaredNames(node ast.Node) []*ast.Ident {
	var names []*ast.Ident
	switch node := node.(type) {
	case *ast.LabeledStmt:
		return DeclaredNames(node.Stmt)
	case *ast.DeclStmt:
		return DeclaredNames(node.Decl)
	case *ast.TypeSpec:
		return []*ast.Ident{node.Name}
	case *ast.ValueSpec:
		return node.Names
	case *ast.FuncDecl:
		if node.Recv == nil {
			return []*ast.Ident{node.Name}
		}
	case *ast.GenDecl:
		for _, spec := range node.Specs {
			names = append(names, DeclaredNames(spec)...)
		}
	case *ast.AssignStmt:
		for _, target := range node.Lhs {
			if name, ok := target.(*ast.Ident); ok && node.Tok == token.DEFINE {
				names = append(names, name)
			}
		}
	}
	return names
}

// Mentions returns the identifiers in node, but for those after a dot.
func Mentions(node ast.Node) Set {
	names := Set{}
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Ident:
			names[node.Name] = true
		case *ast.SelectorExpr:
			ast.Inspect(node.X, visit)
			return false
		}
		return true
	}
	ast.Inspect(node, visit)
	return names
}

var directivePattern = regexp.MustCompile(`/\*line [^*]*\*/`)

// UsesOuter reports whether a declaration mentions a name that it nowhere declares itself.
func (d *Decl) UsesOuter(name string) bool {
	parsed, err := Parse(d.Text)
	if err != nil || !d.Mentions[name] {
		return false
	}
	for node := range ast.Preorder(parsed.File) {
		declared := DeclaredNames(node)
		if field, ok := node.(*ast.Field); ok {
			declared = field.Names
		}
		if slices.ContainsFunc(declared, func(other *ast.Ident) bool { return other.Name == name }) {
			return false
		}
	}
	return true
}

// Plain returns a declaration's text without its positions.
func (d *Decl) Plain() string { return directivePattern.ReplaceAllString(d.Text, "") }

// Inlined returns what becomes part of the code that uses a declaration: all of it, or of a
// function that is not generic only the types of its parameters and results.
func (d *Decl) Inlined() string {
	parsed, err := Parse(d.Plain())
	if err != nil || d.Kind != Func || d.Generic {
		return d.Plain()
	}
	text, signature := "", parsed.File.Decls[0].(*ast.FuncDecl).Type
	for _, fields := range []*ast.FieldList{signature.Params, cmp.Or(signature.Results, &ast.FieldList{})} {
		for _, field := range fields.List {
			text += strings.Repeat(parsed.Between(field.Type.Pos(), field.Type.End())+",", max(len(field.Names), 1))
		}
		text += ";"
	}
	return text
}
