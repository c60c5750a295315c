// Package kit builds and opens the private folder that running cells needs: the worker program,
// Go's compiler and linker, and an archive of every package in the worker. With it, sheen needs
// no checkout, no build cache and no go command.
package kit

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// A Kit is such a folder. It is never written to once built, and may be moved.
type Kit struct{ Dir string }

// A Package is one archive of a kit.
type Package struct {
	Path, Name string
	// Bound is false for the packages that are there only because others need them.
	Bound bool
}

const packageList = "packages.json"

// Open checks that dir holds a whole kit.
func Open(dir string) (Kit, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Kit{}, err
	}
	k := Kit{Dir: dir}
	for _, path := range []string{k.Worker(), k.tool("compile"), k.tool("link"), k.Archive("runtime"), filepath.Join(dir, packageList)} {
		if _, err := os.Stat(path); err != nil {
			return Kit{}, fmt.Errorf("the install is incomplete (%w); run `go run ./install` in a checkout of sheen", err)
		}
	}
	return k, nil
}

// Worker returns the path of the program that runs cells.
func (k Kit) Worker() string { return filepath.Join(k.Dir, "sheen-worker") }

// Archive returns the path of a package's archive, which also holds its export data.
func (k Kit) Archive(path string) string {
	return filepath.Join(k.Dir, "pkg", filepath.FromSlash(path)+".a")
}

func (k Kit) tool(name string) string { return filepath.Join(k.Dir, name) }

// Packages lists the kit's archives.
func (k Kit) Packages() ([]Package, error) {
	text, err := os.ReadFile(filepath.Join(k.Dir, packageList))
	if err != nil {
		return nil, err
	}
	var packages []Package
	err = json.Unmarshal(text, &packages)
	return packages, err
}

// ImportConfig returns the text that tells the compiler and linker where the archives are.
func (k Kit) ImportConfig(packages []Package) []byte {
	var config []byte
	for _, p := range packages {
		config = appendImport(config, p.Path, k.Archive(p.Path))
	}
	return config
}

func appendImport(config []byte, path, archive string) []byte {
	return fmt.Appendf(config, "packagefile %s=%s\n", path, archive)
}
