package source

import (
	"go/scanner"
	"go/token"
	"iter"
	"slices"
	"strings"
)

// A Token is a word or sign of Go. Text is empty for operators and brackets.
type Token struct {
	Kind  token.Token
	Text  string
	Start int
}

// EndsLine reports whether t is the semicolon that the end of a line stands for.
func (t Token) EndsLine() bool { return t.Kind == token.SEMICOLON && t.Text == "\n" }

// Tokens yields the tokens and comments of code from an offset on, however faulty it is.
func Tokens(code []byte, from int) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		file := token.NewFileSet().AddFile("", -1, len(code)-from)
		var lexer scanner.Scanner
		lexer.Init(file, code[from:], nil, scanner.ScanComments)
		for {
			pos, kind, text := lexer.Scan()
			if kind == token.EOF || !yield(Token{kind, text, from + file.Offset(pos)}) {
				return
			}
		}
	}
}

// A Nesting follows tokens, and knows the brackets that are open after them.
type Nesting []token.Token

// Add takes the next token.
func (n *Nesting) Add(t Token) {
	switch t.Kind {
	case token.LPAREN, token.LBRACK, token.LBRACE:
		*n = append(*n, t.Kind)
	case token.RPAREN, token.RBRACK, token.RBRACE:
		*n = (*n)[:max(len(*n)-1, 0)]
	}
}

// Blank returns text with a space for each byte but the ends of lines, so that positions are kept.
func Blank(text string) string {
	blank := []byte(text)
	for i, b := range blank {
		if b != '\n' {
			blank[i] = ' '
		}
	}
	return string(blank)
}

// LineStart returns the offset of the line that holds an offset.
func LineStart(code string, offset int) int { return strings.LastIndexByte(code[:offset], '\n') + 1 }

// LineEnd returns the offset of the end of the line that holds an offset.
func LineEnd(code string, offset int) int {
	line, _, _ := strings.Cut(code[offset:], "\n")
	return offset + len(line)
}

// PositionOf returns the position of an offset in a cell.
func PositionOf(code string, offset int) token.Position {
	return token.Position{Filename: FileName(code), Line: 1 + strings.Count(code[:offset], "\n"), Column: 1 + offset - LineStart(code, offset)}
}

// A Cursor is the token in which something typed at an offset would land.
type Cursor struct {
	// Kind is token.IDENT also where a name could begin.
	Kind token.Token
	// Start and End bound the token, with any quotes.
	Start, End int
	// Importing says that it is in an import declaration.
	Importing bool
}

// CursorAt describes an offset in code.
func CursorAt(code string, offset int) Cursor {
	var cursor Cursor
	for t := range Tokens([]byte(code[:offset]+"z"+code[offset:]), 0) {
		if t.Start > offset {
			break
		}
		switch {
		case t.Kind == token.IMPORT:
			cursor.Importing = true
		case t.Kind == token.LPAREN:
			cursor.Importing = cursor.Kind == token.IMPORT
		case t.Kind.IsKeyword(), t.Kind.IsOperator() && t.Kind != token.PERIOD && t.Kind != token.SEMICOLON:
			cursor.Importing = false
		}
		if t.Kind == token.IDENT && cursor.Kind.IsLiteral() && cursor.Kind != token.STRING && cursor.End+1 == t.Start {
			cursor.End += len(t.Text) // it would join a number
		} else if !t.EndsLine() {
			cursor.Kind, cursor.Start, cursor.End = t.Kind, t.Start, t.Start+len(t.Text)-1
		}
	}
	cursor.End = min(max(cursor.End, offset), len(code))
	return cursor
}

// Unfinished reports whether more lines could complete code, and how many brackets are open.
func Unfinished(code string) (depth int, unfinished bool) {
	var open Nesting
	last := Token{Kind: token.SEMICOLON}
	// A token that takes in this name is a raw string or a comment that is still open.
	for t := range Tokens([]byte(code+"\nz"), 0) {
		switch {
		case t.Start > len(code):
			return len(open), len(open) > 0 || last.Kind != token.SEMICOLON
		case t.Kind == token.ILLEGAL,
			slices.Contains([]token.Token{token.RPAREN, token.RBRACK, token.RBRACE}, t.Kind) && (len(open) == 0 || closers[open[len(open)-1]] != t.Kind):
			return 0, false
		case t.Kind == token.STRING && t.Text[0] == '`' && !strings.HasSuffix(t.Text[1:], "`"):
			return 0, true
		case t.Kind != token.COMMENT:
			open.Add(t)
			last = t
		}
	}
	return 0, true
}
