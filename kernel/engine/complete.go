package engine

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/cell"
)

var pathBeforeCursor = regexp.MustCompile(`(?:((?:[\pL_][\pL\d_]*\.)*[\pL_][\pL\d_]*)(\.))?([\pL_][\pL\d_]*)?$`)

// Complete offers the names, package members, fields and methods that could end at offset.
func (e *Engine) Complete(code string, offset int) cell.Completion {
	offset = min(max(offset, 0), len(code))
	line := code[strings.LastIndexByte(code[:offset], '\n')+1 : offset]
	match := pathBeforeCursor.FindStringSubmatch(line)
	operand, prefix := match[1], match[3]
	completion := cell.Completion{Start: offset - len(prefix), End: offset}
	if strings.HasSuffix(strings.TrimSuffix(line, match[0]), ".") { // a member of something that is not a name
		return completion
	}
	completion.Matches = slices.DeleteFunc(e.catalog.Members(e.world, operand), func(name string) bool { return !strings.HasPrefix(name, prefix) })
	return completion
}
