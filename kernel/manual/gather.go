package manual

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/stdlib/symbols"
	"golang.org/x/sync/errgroup"
)

// listed is a package as `go list` describes it.
type listed struct {
	ImportPath, Dir                              string
	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles []string
	DepOnly                                      bool
}

// Gather writes the manual of some packages into a folder. goCommand is a go command without
// arguments, set up for the module that has them.
func Gather(goCommand *exec.Cmd, paths []string, dir string) error {
	packages, err := list(goCommand, paths)
	if err != nil {
		return err
	}
	documented := make([]Package, len(packages))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, p := range packages {
		group.Go(func() (err error) {
			documented[i], err = p.document()
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := addPages(goCommand.Dir, packages, documented); err != nil {
		return err
	}
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for i, p := range packages {
		entry, err := archive.Create(p.ImportPath + ".json")
		if err != nil {
			return err
		}
		if err := json.NewEncoder(entry).Encode(documented[i]); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, fileName), file.Bytes(), 0o644)
}

// list includes our internal packages, whose types the libraries pass on.
func list(command *exec.Cmd, paths []string) (packages []listed, err error) {
	command.Args = slices.Concat(command.Args, []string{"list", "-deps",
		"-json=ImportPath,Dir,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,DepOnly", "builtin", "unsafe"}, paths)
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w\n%s", err, &complaints)
	}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		if !p.DepOnly || symbols.Ours(p.ImportPath) {
			packages = append(packages, p)
		}
	}
	return packages, nil
}

// A reader takes the documentation out of one file.
type reader struct {
	Package
	text    []byte
	file    *ast.File
	builtin bool
}

func (p listed) document() (Package, error) {
	documented := Package{Docs: map[string]string{}, Examples: map[string]string{}, Signatures: map[string]string{}}
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles, p.XTestGoFiles, p.TestGoFiles) {
		text, err := os.ReadFile(filepath.Join(p.Dir, name))
		if err != nil {
			return documented, err
		}
		test := strings.HasSuffix(name, "_test.go")
		if test && !bytes.Contains(text, []byte("\nfunc Example")) {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return documented, err
		}
		r := reader{documented, text, file, p.ImportPath == "builtin" || p.ImportPath == "unsafe"}
		if test {
			r.examples()
		} else {
			r.declarations()
		}
	}
	return documented, nil
}

func (r reader) between(from, to token.Pos) string {
	return string(r.text[from-r.file.FileStart : to-r.file.FileStart])
}

// note keeps the first of the comments that exists.
func (r reader) note(owner, name string, comments ...*ast.CommentGroup) {
	if comment := cmp.Or(comments...); comment != nil && (token.IsExported(name) || r.builtin) {
		r.Docs[strings.TrimPrefix(owner+"."+name, ".")] = strings.TrimSpace(comment.Text())
	}
}

func (r reader) declarations() {
	if text := strings.TrimSpace(r.file.Doc.Text()); len(text) > len(r.Docs[""]) {
		r.Docs[""] = text
	}
	for _, decl := range r.file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			owner := ""
			if decl.Recv != nil {
				owner = source.Receiver(decl).Name
			}
			if r.note(owner, decl.Name.Name, decl.Doc); r.builtin {
				r.Signatures[decl.Name.Name] = r.between(decl.Pos(), decl.End())
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				r.specification(decl, spec)
			}
		}
	}
}

func (r reader) specification(group *ast.GenDecl, spec ast.Spec) {
	switch spec := spec.(type) {
	case *ast.ValueSpec:
		for _, name := range spec.Names {
			r.note("", name.Name, spec.Doc, spec.Comment, group.Doc)
		}
	case *ast.TypeSpec:
		r.note("", spec.Name.Name, spec.Doc, spec.Comment, group.Doc)
		members := &ast.FieldList{}
		switch t := spec.Type.(type) {
		case *ast.StructType:
			members = t.Fields
		case *ast.InterfaceType:
			members = t.Methods
		}
		for _, member := range members.List {
			for _, name := range member.Names {
				r.note(spec.Name.Name, name.Name, member.Doc, member.Comment)
			}
		}
	}
}

// examples keeps one for each key: ExampleT_M is of T.M, and ExampleF_suffix of F unless there is
// an ExampleF.
func (r reader) examples() {
	for _, decl := range r.file.Decls {
		function, ok := decl.(*ast.FuncDecl)
		if !ok || function.Recv != nil || function.Body == nil || !strings.HasPrefix(function.Name.Name, "Example") {
			continue
		}
		parts := strings.Split(strings.TrimPrefix(function.Name.Name, "Example"), "_")
		suffixed := len(parts) > 1 && !token.IsExported(parts[len(parts)-1])
		key := strings.Join(parts, ".")
		if plain := strings.Join(parts[:len(parts)-1], "."); suffixed && r.Examples[plain] == "" {
			key = plain
		}
		body := r.between(function.Body.Lbrace+1, function.Body.Rbrace)
		r.Examples[key] = strings.TrimSpace(strings.ReplaceAll(body, "\n\t", "\n"))
	}
}
