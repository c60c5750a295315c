package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/symbols"
)

var goBlock = regexp.MustCompile("(?ms)^```go\n(.*?)^```")

// addPages takes further examples for our libraries from the Go in the module's docs. Each goes to
// the libraries that it names and, for the sake of its methods, to the one that its page names most.
func addPages(moduleDir string, packages []Source, documented []Package) error {
	module := os.DirFS(moduleDir)
	pages, err := fs.Glob(module, "docs/*.md")
	if err != nil {
		return err
	}
	mentions := map[int]*regexp.Regexp{}
	for i, p := range packages {
		if symbols.Ours(p.Path) && !strings.Contains(p.Path, "/internal/") {
			mentions[i] = regexp.MustCompile(`\b` + path.Base(p.Path) + `\.\p{Lu}`)
		}
	}
	for _, page := range pages {
		text, err := fs.ReadFile(module, page)
		if err != nil {
			return err
		}
		counts, most := map[int]int{}, 1
		for i, mention := range mentions {
			counts[i] = len(mention.FindAll(text, -1))
			most = max(most, counts[i])
		}
		for n, block := range goBlock.FindAllStringSubmatch(string(text), -1) {
			code := strings.TrimSpace(block[1])
			for i, mention := range mentions {
				if counts[i] == most || mention.MatchString(code) {
					documented[i].Examples[fmt.Sprint(page, "#", n)] = code
				}
			}
		}
	}
	return nil
}
