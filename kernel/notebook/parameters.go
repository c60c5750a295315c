package notebook

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Cell tags, as papermill names them.
const (
	tagParameters = "parameters"
	tagInjected   = "injected-parameters"
)

// A Parameter is a value, as typed on a command line, for a name that a notebook declares.
type Parameter struct{ Name, Value string }

// ParameterNames returns the variables and constants of the cell tagged "parameters", sorted.
func (n *Notebook) ParameterNames() []string {
	_, declared := n.parameters()
	return declared.Names()
}

// SetParameters puts a cell that sets the values after the cell tagged "parameters", in place of
// any put there earlier. Each value becomes a literal of its name's type, and is never code.
func (n *Notebook) SetParameters(values []Parameter) error {
	if len(values) == 0 {
		return nil
	}
	at, declared := n.parameters()
	var lines []string
	for _, value := range values {
		line, err := assignment(declared.Lookup(value.Name), value)
		if err != nil {
			return fmt.Errorf("parameter %s: %w", value.Name, err)
		}
		lines = append(lines, line)
	}
	injected := codeCell(strings.Join(lines, "\n"), map[string]any{"tags": []string{tagInjected}})
	later := slices.DeleteFunc(n.Cells[at+1:], func(c Cell) bool { return c.HasTag(tagInjected) })
	n.Cells = slices.Concat(n.Cells[:at+1], []Cell{injected}, later)
	return nil
}

// parameters returns the index of the parameters cell and what it declares. The cell is checked
// alone, so a name whose type depends on a package or another cell has an invalid type.
func (n *Notebook) parameters() (at int, declared *types.Scope) {
	declared = types.NewScope(nil, token.NoPos, token.NoPos, "")
	at = slices.IndexFunc(n.Cells, func(c Cell) bool { return c.Type() == "code" && c.HasTag(tagParameters) })
	if at < 0 {
		return at, declared
	}
	source := "package p; func _() {\n" + strings.Join(definitions(n.Cells[at].Source()), "\n") + "\n}"
	files := token.NewFileSet()
	// Mistakes in the cell are for the kernel to report, when it runs.
	file, _ := parser.ParseFile(files, "", source, parser.SkipObjectResolution)
	info := &types.Info{Scopes: map[ast.Node]*types.Scope{}}
	config := types.Config{Error: func(error) {}}
	_, _ = config.Check("p", files, []*ast.File{file}, info)
	if body := info.Scopes[file.Decls[0].(*ast.FuncDecl).Type]; body != nil {
		declared = body
	}
	return at, declared
}

// definitions returns the top-level statements of a cell that can declare a parameter.
func definitions(code string) []string {
	file := token.NewFileSet().AddFile("", -1, len(code))
	var tokens scanner.Scanner
	tokens.Init(file, []byte(code), nil, 0)
	var found []string
	first, start, depth := token.ILLEGAL, 0, 0
	for {
		position, kind, _ := tokens.Scan()
		if first == token.ILLEGAL {
			first, start = kind, file.Offset(position)
		}
		switch kind {
		case token.EOF:
			return found
		case token.LPAREN, token.LBRACK, token.LBRACE:
			depth++
		case token.RPAREN, token.RBRACK, token.RBRACE:
			depth--
		case token.SEMICOLON:
			if depth != 0 {
				continue
			}
			statement := code[start:file.Offset(position)]
			if slices.Contains([]token.Token{token.IDENT, token.VAR, token.CONST}, first) && isStatement(statement) {
				found = append(found, statement)
			}
			first = token.ILLEGAL
		}
	}
}

// isStatement tells a whole statement from the last clause of a for or an if.
func isStatement(code string) bool {
	_, err := parser.ParseExpr("func() {" + code + "\n}")
	return err == nil
}

func assignment(declared types.Object, parameter Parameter) (string, error) {
	if declared == nil {
		return "", fmt.Errorf("no cell tagged %q declares it", tagParameters)
	}
	basic, _ := types.Default(declared.Type()).Underlying().(*types.Basic)
	if basic == nil || basic.Info()&(types.IsBoolean|types.IsOrdered) == 0 {
		return "", errors.New("only a name that starts as a plain string, number or bool can be set")
	}
	value, ok := literal(basic, parameter.Value)
	if !ok {
		return "", fmt.Errorf("%q is not a value of its type, %s", parameter.Value, basic)
	}
	switch _, isConstant := declared.(*types.Const); {
	case !isConstant:
		return parameter.Name + " = " + value, nil
	case declared.Type() == basic:
		return fmt.Sprintf("const %s %s = %s", parameter.Name, basic, value), nil
	default:
		return fmt.Sprintf("const %s = %s", parameter.Name, value), nil
	}
}

func literal(basic *types.Basic, text string) (literal string, ok bool) {
	bits := 8 * int((&types.StdSizes{WordSize: 8}).Sizeof(basic))
	switch info := basic.Info(); {
	case info&types.IsString != 0:
		return strconv.Quote(text), true
	case info&types.IsBoolean != 0:
		value, err := strconv.ParseBool(text)
		return strconv.FormatBool(value), err == nil
	case info&types.IsUnsigned != 0:
		value, err := strconv.ParseUint(text, 10, bits)
		return strconv.FormatUint(value, 10), err == nil
	case info&types.IsInteger != 0:
		value, err := strconv.ParseInt(text, 10, bits)
		return strconv.FormatInt(value, 10), err == nil
	default:
		value, err := strconv.ParseFloat(text, bits)
		literal = strconv.FormatFloat(value, 'g', -1, bits)
		if !strings.ContainsAny(literal, ".e") {
			literal += ".0" // or a constant would become an integer
		}
		return literal, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
	}
}
