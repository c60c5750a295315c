package modules

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/sheen-lab/sheen/stdlib/symbols"
)

// requirements are sheen's go.mod and go.sum with the lab's merged in. The lab's files are only read.
type requirements struct {
	*modfile.File
	sums []byte
	// folders holds the modules that are on this machine: sheen and the lab's.
	folders map[string]string
	lab     string
}

func readModule(dir string) (*modfile.File, []byte, error) {
	path := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	file, err := modfile.Parse(path, text, nil)
	if err != nil {
		return nil, nil, err
	}
	if file.Module == nil {
		return nil, nil, fmt.Errorf("%s has no module line", path)
	}
	sums, err := os.ReadFile(filepath.Join(dir, "go.sum"))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return file, append(sums, '\n'), err
}

func (m *Importer) requirements(labDir string) (*requirements, error) {
	file, sums, err := readModule(m.kit.Source())
	if err != nil {
		return nil, err
	}
	r := &requirements{File: file, sums: sums, folders: map[string]string{symbols.Module: m.kit.Source()}}
	if labDir != "" {
		if err := r.addLab(labDir); err != nil {
			return nil, err
		}
	}
	// What was fetched keeps its version, unless a go.mod says otherwise.
	for _, p := range m.held {
		if path, version, ok := p.Published(); ok && r.required(path) == nil {
			r.AddNewRequire(path, version, true)
		}
	}
	for path, dir := range r.folders { // whichever version of them another module asks for
		err = cmp.Or(err, r.AddReplace(path, "", dir, ""))
	}
	return r, err
}

func (r *requirements) addLab(dir string) error {
	lab, sums, err := readModule(dir)
	if err != nil || lab.Module.Mod.Path == symbols.Module { // the notebook is in a checkout of sheen
		return err
	}
	r.lab, r.sums = lab.Module.Mod.Path, append(r.sums, sums...)
	r.folders[r.lab] = dir
	_, major, _ := module.SplitPathVersion(r.lab)
	err = r.AddRequire(r.lab, module.ZeroPseudoVersion(module.PathMajorPrefix(major)))
	for _, wanted := range lab.Require {
		if ours := r.required(wanted.Mod.Path); wanted.Mod.Path != symbols.Module && (ours == nil || semver.Compare(ours.Mod.Version, wanted.Mod.Version) < 0) {
			err = cmp.Or(err, r.AddRequire(wanted.Mod.Path, wanted.Mod.Version))
		}
	}
	for _, excluded := range lab.Exclude {
		err = cmp.Or(err, r.AddExclude(excluded.Mod.Path, excluded.Mod.Version))
	}
	for _, replaced := range lab.Replace {
		to := replaced.New
		if to.Version == "" && !filepath.IsAbs(to.Path) {
			to.Path = filepath.Join(dir, to.Path)
		}
		if r.folders[replaced.Old.Path] == "" {
			err = cmp.Or(err, r.AddReplace(replaced.Old.Path, replaced.Old.Version, to.Path, to.Version))
		}
	}
	return err
}

func (r *requirements) required(path string) *modfile.Require {
	if i := slices.IndexFunc(r.Require, func(required *modfile.Require) bool { return required.Mod.Path == path }); i >= 0 {
		return r.Require[i]
	}
	return nil
}

func within(path, modulePath string) bool { return strings.HasPrefix(path+"/", modulePath+"/") }

// allow refuses another module's internal packages, and keeps a mistake in the name of a local
// package from being looked up on the network.
func (r *requirements) allow(path string) error {
	owner := ""
	if within(path, symbols.Module) {
		owner = symbols.Module
	}
	for _, required := range r.Require {
		if within(path, required.Mod.Path) && len(required.Mod.Path) > len(owner) {
			owner = required.Mod.Path
		}
	}
	if elements := strings.Split(path, "/"); (owner == "" || owner != r.lab) && (slices.Contains(elements, "internal") || elements[0] == "vendor") {
		return fmt.Errorf("package %q is internal to its module", path)
	}
	if dir := r.folders[owner]; dir != "" {
		dir = filepath.Join(dir, strings.TrimPrefix(path, owner))
		entries, _ := os.ReadDir(dir)
		if !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return strings.HasSuffix(entry.Name(), ".go") }) {
			return fmt.Errorf("there is no package %q: %s has no Go files", path, dir)
		}
	}
	return nil
}

func (r *requirements) write(dir string) error {
	r.Cleanup()
	text, err := r.Format()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(dir, "go.mod"), text, 0o600), os.WriteFile(filepath.Join(dir, "go.sum"), r.sums, 0o600))
}
