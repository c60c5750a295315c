package notebook

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/kernel/magic"
)

// Cell tags, as papermill names them.
const (
	tagParameters = "parameters"
	tagInjected   = "injected-parameters"
)

// A Parameter is a value, as typed on a command line, for a name that a notebook declares.
type Parameter struct{ Name, Value string }

// ParameterNames returns the variables and constants of the cell tagged "parameters", sorted.
func (n *Notebook) ParameterNames() ([]string, error) {
	_, declared, err := n.parameters()
	if err != nil {
		return nil, err
	}
	return declared.Names(), nil
}

// SetParameters puts a cell that sets the values after the cell tagged "parameters", in place of
// any put there earlier. Each value becomes a literal of its name's type, and is never code.
func (n *Notebook) SetParameters(values []Parameter) error {
	if len(values) == 0 {
		return nil
	}
	at, declared, err := n.parameters()
	if err != nil {
		return err
	}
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
func (n *Notebook) parameters() (at int, declared *types.Scope, err error) {
	at = slices.IndexFunc(n.Cells, func(c Cell) bool { return c.Type() == "code" && c.HasTag(tagParameters) })
	code := ""
	if at >= 0 {
		code = n.Cells[at].Source()
	}
	parsed, err := asFunction(code)
	if faults, ok := errors.AsType[source.Errors](err); ok {
		err = fmt.Errorf("the cell tagged %q, line %d: %s", tagParameters, faults[0].Position.Line, faults[0].Message)
	}
	if err != nil {
		return at, nil, err
	}
	info := &types.Info{Scopes: map[ast.Node]*types.Scope{}}
	config := types.Config{Error: func(error) {}} // the kernel reports the real ones
	_, _ = config.Check("p", parsed.Fset, []*ast.File{parsed.File}, info)
	return at, info.Scopes[parsed.File.Decls[0].(*ast.FuncDecl).Type], nil
}

// asFunction parses a cell's constants and statements as the body of one function.
func asFunction(code string) (*source.Parsed, error) {
	pieces, err := source.Split(magic.GoOnly(code, magic.Split(code, nil)))
	if err != nil {
		return nil, err
	}
	var constants []string
	for _, declaration := range pieces.Decls {
		if declaration.Kind == source.Const {
			constants = append(constants, declaration.Text)
		}
	}
	return source.Parse("func _() {\n" + strings.Join(append(constants, pieces.Statements...), "\n") + "\n}")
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
