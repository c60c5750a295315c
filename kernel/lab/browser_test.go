//go:build browser

package lab

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/sheen-lab/sheen/kernel/notebook"
	"github.com/sheen-lab/sheen/notebooks"
)

// These tests need an installed sheen, JupyterLab and chromium on the PATH, and SHEEN_DATA.

// startLab runs `sheen lab` on dir and returns the address that it prints.
func startLab(t *testing.T, dir string) string {
	server := exec.CommandContext(t.Context(), "sheen", "lab", dir, "--", "--no-browser", "--ip=127.0.0.1", "--LabApp.expose_app_in_browser=True",
		"--LabApp.extension_manager=readonly", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
	server.Env = append(os.Environ(), "JUPYTER_CONFIG_DIR="+settings(t), "JUPYTER_DATA_DIR="+t.TempDir())
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGTERM) }
	server.WaitDelay = time.Minute
	log, err := server.StderrPipe()
	check(t, err)
	check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // reports the signal
	var printed strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(log, &printed)); lines.Scan(); {
		if address := regexp.MustCompile(`http://127\.0\.0\.1:\d+/\S*token=\w+`).FindString(lines.Text()); address != "" {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return address
		}
	}
	t.Fatalf("sheen lab printed no address:\n%s", &printed)
	return ""
}

// settings returns a configuration in which JupyterLab draws every cell, in view or not, and no news.
func settings(t *testing.T) string {
	dir := t.TempDir()
	for plugin, setting := range map[string]string{
		"notebook-extension/tracker":      `{"windowingMode": "none"}`,
		"apputils-extension/notification": `{"fetchNews": "false"}`,
	} {
		check(t, notebook.WriteFile(filepath.Join(dir, "lab/user-settings/@jupyterlab", plugin+".jupyterlab-settings"), []byte(setting)))
	}
	return dir
}

type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T, address string) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.WindowSize(1300, 1400),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopWaiting := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(stopWaiting)
	ctx, stopChromium := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stopChromium)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	check(t, chromedp.Do(ctx, chromedp.Navigate(address)))
	return browser{t, ctx}
}

// evaluate runs the body of an async function, in which panel is the notebook in front.
func evaluate[T any](b browser, body string) T {
	b.t.Helper()
	script := "(async () => { const panel = [...window.jupyterapp?.shell.widgets('main') ?? []].find(tab => tab.isVisible); " + body + " })()"
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	check(b.t, err)
	return value
}

func (b browser) command(name, arguments string) {
	b.t.Helper()
	evaluate[bool](b, fmt.Sprintf("await jupyterapp.commands.execute(%q, %s); return true", name, arguments))
}

// awaitKernel waits until a notebook is in front, and sheen is ready for its cells.
func (b browser) awaitKernel(path string) {
	b.t.Helper()
	want := path + " sheen idle"
	for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		state := evaluate[string](b, `const kernel = panel?.sessionContext?.session?.kernel;
			if (document.getElementById("jupyterlab-splash")) return "the splash screen";
			return [panel?.context?.path, kernel?.name, kernel?.status].join(" ")`)
		if state == want {
			return
		}
		if time.Since(began) > time.Minute {
			b.screenshot("stuck-" + b.t.Name())
			b.t.Fatalf("JupyterLab shows %q, want %q", state, want)
		}
	}
}

func (b browser) runAll(path string) {
	b.t.Helper()
	b.command("docmanager:open", fmt.Sprintf("{path: %q}", path))
	b.awaitKernel(path)
	b.command("notebook:clear-all-cell-outputs", "{}")
	if left := b.count(".jp-OutputArea-output"); left > 0 {
		b.t.Fatalf("%d saved outputs were not cleared", left)
	}
	b.command("notebook:run-all-cells", "{}")
	b.awaitKernel(path)
}

func (b browser) count(selector string) int {
	return evaluate[int](b, fmt.Sprintf("return panel.node.querySelectorAll(%q).length", selector))
}

// cellsRun returns how many cells show an execution count.
func (b browser) cellsRun() int {
	return evaluate[int](b, "return panel.content.widgets.filter(cell => cell.model.executionCount).length")
}

func (b browser) screenshot(name string) {
	picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	check(b.t, err)
	path := filepath.Join(cmp.Or(os.Getenv("SHEEN_SCREENSHOTS"), b.t.ArtifactDir()), name+".png")
	check(b.t, notebook.WriteFile(path, picture))
	b.t.Log("saved", path)
}

func writeNotebook(t *testing.T, path string, cells ...string) {
	text, err := notebook.New(cells...).Encode()
	check(t, err)
	check(t, notebook.WriteFile(path, text))
}

// shippedReanalysis returns the notebook's path, and how many code cells and figures it was saved with.
func shippedReanalysis(t *testing.T) (path string, cells, figures int) {
	paths, err := fs.Glob(notebooks.Files, "storrs/*reanalysis*.ipynb")
	if err != nil || len(paths) == 0 {
		t.Fatalf("there is no reanalysis: %v", err)
	}
	text, err := notebooks.Files.ReadFile(paths[0])
	check(t, err)
	book, err := notebook.Decode(bytes.NewReader(text))
	check(t, err)
	for _, cell := range book.Cells {
		if cell.Type() == "code" {
			cells++
		}
		for _, output := range cell.Outputs() {
			if data := output.Object("data"); data["image/png"] != nil || data["image/svg+xml"] != nil {
				figures++
			}
		}
	}
	if figures == 0 {
		t.Fatalf("%s was saved without figures", paths[0])
	}
	return paths[0], cells, figures
}

const (
	figureSelector = ".jp-OutputArea-output img"
	errorSelector  = `.jp-OutputArea-output[data-mime-type="application/vnd.jupyter.stderr"]`
)

func TestBrowserRunsReanalysis(t *testing.T) {
	path, cells, figures := shippedReanalysis(t)
	b := openBrowser(t, startLab(t, filepath.Join(t.TempDir(), "my notebooks")))
	b.awaitKernel("tour.ipynb")
	b.screenshot("tour")

	b.runAll(path)
	if ran, failed := b.cellsRun(), b.count(errorSelector); ran != cells || failed > 0 {
		t.Errorf("%d of %d cells ran, with %d errors", ran, cells, failed)
	}
	if drawn := b.count(figureSelector); drawn != figures {
		t.Errorf("%d of %d figures are drawn", drawn, figures)
	}
	for i := range b.count(figureSelector) {
		if width := evaluate[int](b, fmt.Sprintf(`const figure = panel.node.querySelectorAll(%q)[%d];
			figure.scrollIntoView({block: "center"}); await figure.decode(); return figure.width`, figureSelector, i)); width < 100 {
			t.Errorf("figure %d is %d pixels wide", i+1, width)
		}
		b.screenshot(fmt.Sprintf("reanalysis-%02d", i+1))
	}
}

// The first cell fails in a millisecond, before JupyterLab has sent the others.
func TestBrowserStopsRunAllAtError(t *testing.T) {
	dir := t.TempDir()
	writeNotebook(t, filepath.Join(dir, "failing.ipynb"), append([]string{"undefinedName"}, strings.Fields(strings.Repeat("6*7 ", 60))...)...)
	b := openBrowser(t, startLab(t, dir))
	b.awaitKernel("tour.ipynb")
	b.runAll("failing.ipynb")
	// The answer to one more request comes after those to all the cells.
	count := evaluate[int](b, `return (await panel.sessionContext.session.kernel.requestExecute({code: ""}).done).content.execution_count`)
	if failed := b.count(errorSelector); count != 2 || failed != 1 {
		t.Errorf("%d cells ran, with %d errors", count-1, failed)
	}
	evaluate[bool](b, "await panel.content.scrollToItem(0); return true")
	b.screenshot("error")
}
