package ui

import (
	"encoding/base64"
	"fmt"
	"html"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/display"
)

// joined returns the pieces one below another, since a panel has one output to show them in.
func joined(pieces []display.Content) display.Content {
	if len(pieces) == 1 {
		return pieces[0]
	}
	var texts, markup []string
	for _, piece := range pieces {
		texts, markup = append(texts, strings.TrimSuffix(piece.Text(), "\n")), append(markup, "<div>"+htmlOf(piece)+"</div>")
	}
	content := display.Text(strings.Join(texts, "\n"))
	if len(pieces) > 0 {
		content.Data["text/html"] = strings.Join(markup, "\n")
	}
	return content
}

func htmlOf(piece display.Content) string {
	if markup, ok := piece.Data["text/html"].(string); ok {
		return markup
	}
	for _, form := range []string{"image/svg+xml", "image/png", "image/jpeg", "image/gif"} {
		data, ok := piece.Data[form].(string)
		if !ok {
			continue
		}
		if form == "image/svg+xml" {
			data = base64.StdEncoding.EncodeToString([]byte(data))
		}
		size := ""
		if metadata, _ := piece.Metadata[form].(map[string]any); metadata["width"] != nil {
			size = fmt.Sprintf(` width="%s"`, html.EscapeString(fmt.Sprint(metadata["width"])))
		}
		return fmt.Sprintf(`<img src="data:%s;base64,%s" alt="%s"%s>`, form, html.EscapeString(data), html.EscapeString(piece.Text()), size)
	}
	return `<pre style="margin: 0.3em 0">` + html.EscapeString(piece.Text()) + "</pre>"
}

func failure(err error) display.Content {
	content := display.Text(err.Error())
	content.Data["text/html"] = `<pre style="margin: 0.3em 0; padding: 0.5em; background: rgba(255, 0, 0, 0.12)">` + html.EscapeString(err.Error()) + "</pre>"
	return content
}
