// Package manual keeps the doc comments and examples of the packages in an install, so that help
// needs no sources. They are one zip file, with an entry for each package, read only on demand.
package manual

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"path/filepath"
	"strings"
)

const fileName = "manual.zip"

// A Package is the documentation of one package. Its keys are "Name", "Type.Member", and "" for
// the package itself.
type Package struct {
	Docs     map[string]string
	Examples map[string]string
	// Signatures are kept only for built-in functions, of which the type checker has none.
	Signatures map[string]string `json:",omitempty"`
}

// Read returns a package's documentation from the manual in a folder.
func Read(dir, path string) (Package, error) {
	var documented Package
	archive, err := zip.OpenReader(filepath.Join(dir, fileName))
	if err != nil {
		return documented, err
	}
	defer archive.Close()
	text, err := fs.ReadFile(archive, path+".json")
	if err == nil {
		err = json.Unmarshal(text, &documented)
	}
	return documented, err
}

// Example returns the example with a key, or else the shortest that has some text in it.
func (p Package) Example(key, use string) string {
	if example, ok := p.Examples[key]; ok {
		return example
	}
	best := ""
	for _, example := range p.Examples {
		if strings.Contains(strings.Join(strings.Fields(example), ""), use) && (best == "" || len(example) < len(best) || len(example) == len(best) && example < best) {
			best = example
		}
	}
	return best
}
