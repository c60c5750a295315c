package psy

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"os"
	"regexp"

	"github.com/sheen-lab/sheen/stdlib/download"
)

//go:embed page/*.js page/page.css
var pageFiles embed.FS

// readJSPsych is a variable so that tests of the server need no network.
var readJSPsych = func(ctx context.Context) (map[string][]byte, error) { return download.ReadPinned(ctx, "jspsych") }

// pageData is all that an observer's browser is told, besides the stimuli.
type pageData struct {
	ID        string    `json:"id"`
	Offline   bool      `json:"offline"`
	Settings  settings  `json:"settings"`
	Grey      int       `json:"grey"`
	Frames    int       `json:"frames"`
	Sizes     []int64   `json:"sizes"`
	Examples  []example `json:"examples"`
	Schedules [][][]int `json:"schedules"`
}

// A publication is an experiment that is ready to be given out.
type publication struct {
	*folder
	plan    *plan
	stimuli *pack
	page    []byte
}

func (e *Experiment) publish(ctx context.Context, path string, offline bool) (*publication, error) {
	library, err := readJSPsych(ctx)
	if err != nil {
		return nil, err
	}
	f, err := e.prepare(ctx, path)
	if err != nil {
		return nil, err
	}
	p := &publication{folder: f, plan: newPlan(f.design)}
	if p.stimuli, err = p.plan.pack(f.path); err != nil {
		return nil, err
	}
	data := pageData{ID: f.ID, Offline: offline, Settings: f.Settings, Grey: f.Grey, Frames: len(f.Clips[0]), Sizes: p.stimuli.sizes}
	data.Settings.Seed = 0
	for _, shown := range f.Examples {
		data.Examples = append(data.Examples, example{p.plan.aliases[shown.Clip], shown.Caption})
	}
	for _, schedule := range p.plan.schedules {
		var steps [][]int
		for _, s := range schedule() {
			steps = append(steps, p.plan.aliased(s.clips))
		}
		data.Schedules = append(data.Schedules, steps)
	}
	p.page, err = pageOf(data, library)
	return p, err
}

// script joins the page's modules, since one file that works offline cannot import others.
func script() []byte {
	var joined []byte
	for _, name := range []string{"store", "widgets", "stage", "tasks", "screens", "main"} {
		module, _ := pageFiles.ReadFile("page/" + name + ".js") // they are embedded
		joined = append(joined, regexp.MustCompile(`(?m)^(import [^;]*;|export )`).ReplaceAll(module, nil)...)
	}
	return joined
}

// pageOf leaves the body open, so that an export can add the stimuli.
func pageOf(data pageData, library map[string][]byte) ([]byte, error) {
	encoded, err := json.Marshal(data) // which escapes "<"
	if err != nil {
		return nil, err
	}
	jsPsych := append([]byte("/* jsPsych, © Joshua R. de Leeuw and contributors, MIT licence, https://www.jspsych.org */\n"),
		regexp.MustCompile(`(?m)^//# sourceMappingURL=.*$`).ReplaceAll(library["dist/index.browser.min.js"], nil)...)
	ours := script()
	allow := func(script []byte) string {
		digest := sha256.Sum256(script)
		return "'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
	}
	style, _ := pageFiles.ReadFile("page/page.css")
	return fmt.Appendf(nil, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src %s %s; style-src 'unsafe-inline'; font-src data:; img-src data:; connect-src 'self'">
<meta name="viewport" content="width=device-width, initial-scale=1, minimum-scale=1">
<meta name="referrer" content="no-referrer">
<link rel="icon" href="data:,">
<title>%s</title>
<style>%s%s</style>
<body>
<noscript>This experiment needs JavaScript.</noscript>
<script type="application/json" id="experiment">%s</script>
<script>%s</script>
<script type="module">%s</script>
`, allow(jsPsych), allow(ours), html.EscapeString(data.Settings.Title), library["css/jspsych.css"], style, encoded, jsPsych, ours), nil
}

// writeWhole writes the page with its stimuli inside, in pieces that a browser can decode one by one.
func (p *publication) writeWhole(w io.Writer) error {
	if _, err := w.Write(p.page); err != nil {
		return err
	}
	for _, path := range p.stimuli.paths {
		file, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "<script type=\"text/plain\" class=\"stimulus\">%s</script>\n", base64.StdEncoding.EncodeToString(file)); err != nil {
			return err
		}
	}
	return nil
}
