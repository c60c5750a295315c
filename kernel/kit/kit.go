// Package kit builds and opens the private folder that running cells needs: the worker program,
// Go's compiler and linker, and an archive of every package in the worker. With it, sheen needs
// no checkout and no build cache, and the go command only to import other packages.
package kit

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/semver"
)

// A Kit is such a folder. It is never written to once built, and may be moved.
type Kit struct {
	Dir string
	// Additions, unless it is "", is a private folder for the archives that one process has added.
	Additions string
	// LinksCXX says that some of those have C++ in them, which its own compiler has to link.
	LinksCXX bool
}

// A Package is one archive of a kit.
type Package struct {
	Path, Name string
	// Bound is false for the packages that are there only because others need them.
	Bound bool
	// Module is the module's path, then its version or what replaces it. The standard library has none.
	Module string `json:",omitempty"`
	// C and CXX say that it has code in C, and in C++.
	C, CXX bool `json:"-"`
}

// Published returns the package's module, if that is a published version of it.
func (p Package) Published() (path, version string, ok bool) {
	path, version, _ = strings.Cut(p.Module, " ")
	return path, version, semver.IsValid(version)
}

const (
	packageList = "packages.json"
	thinVerdict = "thin-linking.txt" // written last
)

// ThinTest is the argument that makes the worker test thin linking and exit.
const ThinTest = "test-thin-linking"

// StudyCommand is the argument that makes sheen, and then its worker, a process of a study.
const StudyCommand = "study-process"

// Open checks that dir holds a whole kit.
func Open(dir string) (Kit, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Kit{}, err
	}
	k := Kit{Dir: dir}
	for _, path := range []string{k.Worker(), k.tool("compile"), k.tool("link"), k.Archive("runtime"), filepath.Join(dir, packageList), filepath.Join(dir, thinVerdict)} {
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
	if k.Additions != "" {
		if _, err := os.Stat(archiveIn(k.Additions, path)); err == nil {
			return archiveIn(k.Additions, path)
		}
	}
	return archiveIn(k.Dir, path)
}

func archiveIn(dir, path string) string {
	return filepath.Join(dir, "pkg", filepath.FromSlash(path)+".a")
}

// AddArchive copies a package's archive from Go's build cache, which may be emptied, to the additions.
func (k Kit) AddArchive(p Listed) error {
	target := archiveIn(k.Additions, p.ImportPath)
	if err := os.RemoveAll(target); err != nil { // left by an import that failed
		return err
	}
	return copyFile(p.Export, target, 0o600)
}

// Source returns the folder that has sheen's go.mod, and the source of its libraries.
func (k Kit) Source() string { return filepath.Join(k.Dir, "src") }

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

// ThinLinking returns nil if cells are to be linked thinly, or else why they are ordinary plugins.
func (k Kit) ThinLinking() error {
	if choice := os.Getenv("SHEEN_LINK"); choice != "" && choice != "thin" {
		return fmt.Errorf("SHEEN_LINK is %s", choice)
	}
	complaint, err := os.ReadFile(filepath.Join(k.Dir, thinVerdict))
	if err == nil && len(complaint) > 0 {
		return fmt.Errorf("thin linking did not pass its test at install: %s", complaint)
	}
	return err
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
