package download

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// A selection is the paths that a name stands for.
type selection struct {
	paths  []string
	parent string // what they all begin with, up to a slash
	single bool   // the name is that of one file, rather than a folder or a pattern
}

// match finds the file or folder whose path ends in name, or else all those whose paths end in a
// match for it as a pattern. A name that ends in a slash is a folder's. The selection may be empty.
func match(name string, paths []string) (selection, error) {
	wanted := strings.Split(strings.Trim(name, "/"), "/")
	isFolder := strings.HasSuffix(name, "/")
	if !isFolder && slices.Contains(paths, name) {
		return selection{[]string{name}, parentOf(name), true}, nil
	}
	roots, below := rootsOf(wanted, isFolder, paths, func(want, part string) bool { return want == part })
	if whole := strings.Join(wanted, "/"); below[whole] != nil {
		roots = []string{whole}
	}
	if len(roots) > 1 {
		return selection{}, fmt.Errorf("%q could be %s or %s; give more of its path, or a pattern such as %q for all",
			name, roots[0], roots[1], "*/"+name)
	}
	if len(roots) == 1 {
		if found := below[roots[0]]; found[0] != roots[0] {
			return selection{found, roots[0] + "/", false}, nil
		}
		return selection{roots, parentOf(roots[0]), true}, nil
	}
	roots, below = rootsOf(wanted, isFolder, paths, func(pattern, part string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(part)) // a malformed pattern matches nothing
		return matched && strings.ContainsAny(name, "*?[")
	})
	var all selection
	for i, root := range roots {
		if i == 0 {
			all.parent = parentOf(root)
		}
		for !strings.HasPrefix(root, all.parent) {
			all.parent = parentOf(strings.TrimSuffix(all.parent, "/"))
		}
		all.paths = append(all.paths, below[root]...)
	}
	return all, nil
}

// rootsOf cuts each path after its first run of parts that agree with those wanted, and gives the
// paths that each such root leads to.
func rootsOf(wanted []string, isFolder bool, paths []string, agree func(want, part string) bool) (roots []string, below map[string][]string) {
	below = map[string][]string{}
	for _, p := range paths {
		parts := strings.Split(p, "/")
		for end := len(wanted); end < len(parts) || end == len(parts) && !isFolder; end++ {
			if !slices.EqualFunc(wanted, parts[end-len(wanted):end], agree) {
				continue
			}
			root := strings.Join(parts[:end], "/")
			if below[root] == nil {
				roots = append(roots, root)
			}
			below[root] = append(below[root], p)
			break
		}
	}
	return roots, below
}

func parentOf(name string) string {
	parent, _ := path.Split(name)
	return parent
}
