package codegen

import (
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// Generic code boxes values of types that no cell has written out, such as Square[float64] inside
// NewSquare[T]. They need witnesses too, which follow from the type arguments that cells use.

// An instance is a generic definition with the texts of its type arguments.
type instance struct {
	key       string
	arguments []string
}

// generic is what a generic definition does with its type parameters, which appear as placeholders.
type generic struct {
	patterns []string
	nested   []instance
}

func placeholder(index int) string { return fmt.Sprint(source.Mark, "T", index, source.Mark, "T") }

// pattern returns the text of t with placeholders, or "" if it cannot stand at package level.
func (e *emitter) pattern(t types.Type) string {
	local := false
	text := e.Printer(func(object *types.TypeName) string {
		parameter, ok := object.Type().(*types.TypeParam)
		if local = local || !ok; !ok {
			return ""
		}
		return placeholder(parameter.Index())
	}).Type(t)
	if local || !scope.Nameable(text) {
		return ""
	}
	return text
}

func (e *emitter) noteInstance(name *ast.Ident) {
	var used instance
	for argument := range e.Info.Instances[name].TypeArgs.Types() {
		e.witness(argument)
		used.arguments = append(used.arguments, e.pattern(argument))
	}
	if used.arguments == nil || !e.Global(e.Info.Uses[name]) || slices.Contains(used.arguments, "") {
		return
	}
	if used.key = DirectKey(name.Name); e.Info.Types[name].IsType() {
		used.key, _ = e.KeyOf(e.Info.Uses[name].(*types.TypeName))
	}
	if e.shared {
		e.generic.nested = append(e.generic.nested, used)
	} else {
		e.program.instances[fmt.Sprint(used)] = used
	}
}

func (p *Program) witnessInstances() {
	const maxLength = 1 << 10 // redefinitions can pair instances that would nest without end
	seen := source.Set{}
	for queue := slices.Collect(maps.Values(p.instances)); len(queue) > 0; queue = queue[1:] {
		used := queue[0]
		if id := fmt.Sprint(used); seen[id] || !p.Has(used.key) || len(id) > maxLength {
			continue
		}
		seen[fmt.Sprint(used)] = true
		fill := func(text string) string {
			for i, argument := range used.arguments {
				text = strings.ReplaceAll(text, placeholder(i), argument)
			}
			return text
		}
		for _, pattern := range p.definitions[used.key].generic.patterns {
			p.witness(fill(pattern))
		}
		for _, nested := range p.definitions[used.key].generic.nested {
			filled := instance{key: nested.key}
			for _, argument := range nested.arguments {
				filled.arguments = append(filled.arguments, fill(argument))
			}
			queue = append(queue, filled)
		}
	}
}
