package manual

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
	"golang.org/x/sync/errgroup"
)

// A Source is the Go files of a package, those of its tests included.
type Source struct {
	Path, Dir string
	Files     []string
}

// Gather writes the manual of some packages into a folder, with further examples from the docs of
// the module in moduleDir.
func Gather(packages []Source, moduleDir, dir string) error {
	documented := make([]Package, len(packages))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, p := range packages {
		group.Go(func() (err error) {
			documented[i], err = p.Document()
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := addPages(moduleDir, packages, documented); err != nil {
		return err
	}
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for i, p := range packages {
		entry, err := archive.Create(p.Path + ".json")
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

// A reader takes the documentation out of one file.
type reader struct {
	Package
	text    []byte
	file    *ast.File
	builtin bool
}

// Document reads the package's doc comments and examples.
func (p Source) Document() (Package, error) {
	documented := Package{Docs: map[string]string{}, Examples: map[string]string{}, Signatures: map[string]string{}}
	for _, name := range p.Files {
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
		r := reader{documented, text, file, p.Path == "builtin" || p.Path == "unsafe"}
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
