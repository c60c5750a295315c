// Package source splits a cell into imports, declarations and statements.
//
// Each piece is plain Go text that begins with a line directive. It can therefore be stored,
// edited and pasted among pieces of other cells, and errors and stack traces still point into
// the cell that it came from.
package source

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"strconv"
	"strings"
)

// MaxSize is the size of the largest cell, in bytes.
const MaxSize = 4 << 20

// FilePrefix begins the file name in every position inside a cell.
const FilePrefix = "/cell/"

// Nowhere is the line directive of generated text.
const Nowhere = "/*line /generated:1:1*/"

// A Cell is a parsed cell.
type Cell struct {
	Imports []Import
	// Decls are the functions, methods, types (one each) and groups of constants.
	Decls []*Decl
	// Statements include var declarations, one specification each.
	Statements []string
	// Quiet says that the cell ends in a semicolon, which hides its last value.
	Quiet bool
	// Replaces is the file name of what the same cell of the notebook held when it last ran.
	Replaces string
}

// An Import is one imported package. Name is empty unless the cell gives one.
type Import struct {
	Name, Path string
	Position   token.Position
}

// An Error is a fault at a place in a cell.
type Error struct {
	Position token.Position
	Message  string
}

// Errors are the reasons why a cell does not compile.
type Errors []Error

func (e Errors) Error() string { return fmt.Sprintf("%s: %s", e[0].Position, e[0].Message) }

// FileName returns the name that positions in code carry. It depends only on the code, so that
// running a cell again changes nothing that was compiled from it.
func FileName(code string) string { return FilePrefix + digest(code) }

// Directive returns a comment that gives the text after it a position.
func Directive(at token.Position) string {
	return fmt.Sprintf("/*line %s:%d:%d*/", at.Filename, at.Line, max(at.Column, 1))
}

type splitter struct {
	code       string
	file       *token.File
	tokens     []Token
	cell       Cell
	statements strings.Builder
}

// Split parses a cell. Its error is of type Errors.
func Split(code string) (*Cell, error) { return SplitPart(code, 0, len(code)) }

// SplitPart parses the Go that lies between two offsets of a cell.
func SplitPart(code string, start, end int) (*Cell, error) {
	if len(code) > MaxSize {
		return nil, Errors{{Message: fmt.Sprintf("the cell has %d bytes; the limit is %d. Read large data from a file", len(code), MaxSize)}}
	}
	s := &splitter{code: Blank(code[:start]) + code[start:end], file: token.NewFileSet().AddFile(FileName(code), -1, end)}
	if err := s.scan(); err != nil {
		return nil, err
	}
	for rest := s.tokens; len(rest) > 0; {
		length := phraseLength(rest)
		if err := s.add(rest[:length]); err != nil {
			return nil, err
		}
		rest = rest[length:]
	}
	if n := len(s.tokens); n > 0 {
		s.cell.Quiet = s.tokens[n-1].Text == ";"
	}
	if err := s.splitStatements(); err != nil {
		return nil, err
	}
	return &s.cell, nil
}

func (s *splitter) position(offset int) token.Position {
	return s.file.PositionFor(s.file.Pos(offset), false)
}

var closers = map[token.Token]token.Token{token.LPAREN: token.RPAREN, token.LBRACK: token.RBRACK, token.LBRACE: token.RBRACE}

// scan reads the tokens and checks that brackets match, on which the splitting relies.
func (s *splitter) scan() error {
	var faults Errors
	fault := func(offset int, message string) { faults = append(faults, Error{s.position(offset), message}) }
	var lexer scanner.Scanner
	lexer.Init(s.file, []byte(s.code), func(at token.Position, message string) { fault(at.Offset, message) }, 0)
	var open []Token
	for len(faults) == 0 {
		pos, kind, text := lexer.Scan()
		start := s.file.Offset(pos)
		next := Token{kind, text, start}
		switch kind {
		case token.EOF:
			if len(open) == 0 {
				return nil
			}
			fault(open[len(open)-1].Start, "this "+open[len(open)-1].Kind.String()+" is never closed")
		case token.LPAREN, token.LBRACK, token.LBRACE:
			open = append(open, next)
		case token.RPAREN, token.RBRACK, token.RBRACE:
			if len(open) == 0 {
				fault(start, "unexpected "+kind.String())
			} else if wanted := closers[open[len(open)-1].Kind]; wanted != kind {
				fault(start, fmt.Sprintf("unexpected %s, expected %s", kind, wanted))
			} else {
				open = open[:len(open)-1]
			}
		case token.IDENT:
			if strings.Contains(text, Mark) {
				fault(start, "the letter "+Mark+" is reserved, and cannot be used in a name")
			}
		}
		s.tokens = append(s.tokens, next)
	}
	return faults[:1]
}

// phraseLength counts the tokens up to and including the first semicolon outside brackets.
func phraseLength(tokens []Token) int {
	for i := 0; i < len(tokens); i = skipGroup(tokens, i) {
		if tokens[i].Kind == token.SEMICOLON {
			return i + 1
		}
	}
	return len(tokens)
}

// skipGroup returns the index after the token at i, or after the bracket that matches it.
func skipGroup(tokens []Token, i int) int {
	for depth := 0; ; {
		switch tokens[i].Kind {
		case token.LPAREN, token.LBRACK, token.LBRACE:
			depth++
		case token.RPAREN, token.RBRACK, token.RBRACE:
			depth--
		}
		if i++; depth == 0 {
			return i
		}
	}
}

// declaresFunc tells `func f(` and `func (r T) m(` from a statement that opens with a literal.
func declaresFunc(phrase []Token) bool {
	if phrase[0].Kind != token.FUNC || len(phrase) < 2 {
		return false
	}
	name := skipGroup(phrase, 1)
	return phrase[1].Kind == token.IDENT ||
		name+1 < len(phrase) && phrase[name].Kind == token.IDENT && phrase[name+1].Kind == token.LPAREN
}

func (s *splitter) add(phrase []Token) error {
	first, last := phrase[0], phrase[len(phrase)-1]
	end := last.Start
	if last.Kind != token.SEMICOLON {
		end = len(s.code)
	}
	text := Directive(s.position(first.Start)) + s.code[first.Start:end]
	switch {
	case first.Kind == token.PACKAGE: // a whole program was pasted
		_, err := parser.ParseFile(token.NewFileSet(), "", text, 0)
		return syntaxError(err)
	case first.Kind == token.IMPORT, first.Kind == token.TYPE, first.Kind == token.CONST, declaresFunc(phrase):
		return s.addDeclaration(text)
	case last.Text == ";": // perhaps in the header of a loop, where a new line would matter
		s.statements.WriteString(text + ";")
	default:
		s.statements.WriteString(text + "\n")
	}
	return nil
}

func (s *splitter) addDeclaration(text string) error {
	parsed, err := Parse(text)
	if err != nil {
		return err
	}
	pieces := []string{text}
	if group, ok := parsed.File.Decls[0].(*ast.GenDecl); ok && group.Tok != token.CONST {
		pieces = nil
		for _, spec := range group.Specs {
			if imported, ok := spec.(*ast.ImportSpec); ok {
				path, _ := strconv.Unquote(imported.Path.Value) // the parser has checked it
				s.cell.Imports = append(s.cell.Imports, Import{Path: path, Position: parsed.Fset.Position(imported.Path.Pos())})
				if imported.Name != nil {
					s.cell.Imports[len(s.cell.Imports)-1].Name = imported.Name.Name
				}
			} else {
				pieces = append(pieces, parsed.specification(group, spec))
			}
		}
	}
	for _, piece := range pieces {
		decl, err := NewDecl(piece)
		if err != nil {
			return err
		}
		s.cell.Decls = append(s.cell.Decls, decl)
	}
	return nil
}

func (s *splitter) splitStatements() error {
	end := s.position(len(strings.TrimRight(s.code, " \t\r\n")))
	parsed, err := Parse("func _() {" + s.statements.String() + Directive(end) + "}")
	if err != nil {
		return err
	}
	for _, statement := range parsed.File.Decls[0].(*ast.FuncDecl).Body.List {
		switch statement := statement.(type) {
		case *ast.EmptyStmt:
		case *ast.DeclStmt:
			group := statement.Decl.(*ast.GenDecl)
			for _, spec := range group.Specs {
				if variables, ok := spec.(*ast.ValueSpec); ok { // types and constants have been taken out
					s.cell.Statements = append(s.cell.Statements, parsed.variables(group, variables)...)
				}
			}
		default:
			s.cell.Statements = append(s.cell.Statements, parsed.Piece(statement))
		}
	}
	return nil
}

// syntaxError keeps the parser's first error, since the others mostly follow from it.
func syntaxError(err error) error {
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		first := list[0]
		for _, e := range list {
			if e.Pos.Offset < first.Pos.Offset {
				first = e
			}
		}
		return Errors{{first.Pos, first.Msg}}
	}
	return err
}
