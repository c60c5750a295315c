package page

import (
	"fmt"
	"html"
	"io/fs"
	"mime"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	markup "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"github.com/sheen-lab/sheen/kernel/notebook"
)

// plainTags may stand in Markdown, without attributes. All other HTML there is shown as text.
var plainTags = []string{"b", "br", "details", "em", "i", "kbd", "strong", "sub", "summary", "sup"}

func (p *page) markdown(source string, attachments notebook.Object) error {
	const beforeDefaults = 100
	converter := goldmark.New(
		goldmark.WithExtensions(extension.GFM),
		goldmark.WithParserOptions(parser.WithAutoHeadingID(), parser.WithInlineParsers(util.Prioritized(formulas{}, beforeDefaults))),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(
			util.Prioritized(&selfContained{p.files, attachments}, beforeDefaults),
		)),
	)
	if p.home != "" {
		converter.Parser().AddOptions(parser.WithASTTransformers(util.Prioritized(linksToPages{}, beforeDefaults)))
	}
	return converter.Convert([]byte(source), p)
}

// selfContained renders the nodes that could otherwise run or load something.
type selfContained struct {
	files       fs.FS
	attachments notebook.Object
}

func (s *selfContained) RegisterFuncs(nodes renderer.NodeRendererFuncRegisterer) {
	register := func(kind ast.NodeKind, render func(node ast.Node, source []byte) string) {
		nodes.Register(kind, func(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
			if !entering {
				return ast.WalkContinue, nil
			}
			_, err := w.WriteString(render(node, source))
			return ast.WalkSkipChildren, err
		})
	}
	register(ast.KindImage, s.image)
	register(ast.KindRawHTML, func(node ast.Node, source []byte) string {
		return escapeTags(node.(*ast.RawHTML).Segments.Value(source))
	})
	register(ast.KindHTMLBlock, func(node ast.Node, source []byte) string {
		block := node.(*ast.HTMLBlock)
		text := block.Lines().Value(source)
		if block.HasClosure() {
			text = slices.Concat(text, block.ClosureLine.Value(source))
		}
		return escapeTags(text)
	})
}

func escapeTags(raw []byte) string {
	text := html.EscapeString(string(raw))
	for _, name := range plainTags {
		for _, tag := range []string{"<" + name + ">", "</" + name + ">", "<" + name + "/>"} {
			text = strings.ReplaceAll(text, html.EscapeString(tag), tag)
		}
	}
	return text
}

// image embeds a picture, or links to one that is neither attached nor beside the notebook.
func (s *selfContained) image(node ast.Node, source []byte) string {
	destination := node.(*ast.Image).Destination
	description := html.EscapeString(plainText(node, source))
	if address := s.embed(string(destination)); address != "" {
		return fmt.Sprintf(`<img src="%s" alt="%s">`, html.EscapeString(address), description)
	}
	address := html.EscapeString(string(util.URLEscape(destination, true)))
	if markup.IsDangerousURL([]byte(address)) {
		return description
	}
	if description == "" {
		description = address
	}
	return fmt.Sprintf(`<a href="%s">%s</a>`, address, description)
}

func (s *selfContained) embed(destination string) (address string) {
	if strings.HasPrefix(destination, "data:image/") {
		return destination
	}
	name, err := url.PathUnescape(destination)
	if err != nil {
		return ""
	}
	if name, ok := strings.CutPrefix(name, "attachment:"); ok {
		bundle := s.attachments.Object(name)
		for _, kind := range imageTypes {
			// Unlike an output, an attachment is in base64 even if it is SVG.
			if content := bundle.Text(kind); content != "" {
				return "data:" + kind + ";base64," + content
			}
		}
		return ""
	}
	kind := mime.TypeByExtension(path.Ext(name))
	if !slices.Contains(imageTypes, kind) {
		return ""
	}
	content, err := fs.ReadFile(s.files, path.Clean(name))
	if err != nil {
		return ""
	}
	return dataURL(kind, content)
}

func plainText(node ast.Node, source []byte) string {
	if text, ok := node.(*ast.Text); ok {
		return string(text.Value(source))
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(plainText(child, source))
	}
	return all.String()
}
