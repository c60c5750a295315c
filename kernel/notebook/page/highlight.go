package page

import (
	"go/scanner"
	"go/token"
	"html"
	"strings"
)

// highlight returns Go source as HTML, whether or not it is valid.
func highlight(code string) string {
	code = strings.ReplaceAll(code, "\r", "") // the scanner drops these from tokens
	file := token.NewFileSet().AddFile("", -1, len(code))
	var tokens scanner.Scanner
	tokens.Init(file, []byte(code), nil, scanner.ScanComments)
	var out strings.Builder
	for written := 0; ; {
		position, kind, text := tokens.Scan()
		if kind == token.EOF {
			return out.String() + html.EscapeString(code[written:])
		}
		if class := classOf(kind); class != "" {
			start := file.Offset(position)
			out.WriteString(html.EscapeString(code[written:start]))
			out.WriteString(`<span class="` + class + `">` + html.EscapeString(text) + "</span>")
			written = start + len(text)
		}
	}
}

func classOf(kind token.Token) string {
	switch {
	case kind.IsKeyword():
		return "keyword"
	case kind == token.COMMENT:
		return "comment"
	case kind == token.STRING, kind == token.CHAR:
		return "string"
	case kind.IsLiteral() && kind != token.IDENT:
		return "number"
	}
	return ""
}
