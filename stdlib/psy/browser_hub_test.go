//go:build browser && hub

package psy

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// This test needs the JupyterHub of .ci/with_hub.

// startKernel leaves in JupyterLab's page a function that runs a cell, and gives its text or its error.
const startKernel = `(async () => {
	const {baseUrl, token} = JSON.parse(document.getElementById("jupyter-config-data").textContent)
	const reply = await fetch(baseUrl + "api/kernels", {method: "POST", headers: {Authorization: "token " + token}, body: '{"name": "sheen"}'})
	const socket = new WebSocket("ws://" + location.host + baseUrl + "api/kernels/" + (await reply.json()).id + "/channels?token=" + token)
	await new Promise((resolve, reject) => { socket.onopen = resolve; socket.onerror = reject })
	window.runCell = code => new Promise(resolve => {
		const header = {msg_id: String(Math.random()), msg_type: "execute_request", session: "test", username: "", version: "5.3"}
		const result = {text: "", error: ""}
		socket.onmessage = event => {
			if (typeof event.data != "string") return
			const {parent_header, content} = JSON.parse(event.data)
			if (parent_header.msg_id != header.msg_id) return
			result.text += content.text ?? content.data?.["text/plain"] ?? ""
			result.error += content.traceback?.join("\n") ?? ""
			if (content.execution_state == "idle") resolve(result)
		}
		socket.send(JSON.stringify({header, parent_header: {}, metadata: {}, channel: "shell", content: {code, silent: false}}))
	})
	return true
})()`

func logIn(t *testing.T, user string) tab {
	b := openTab(startChromium(t), t, os.Getenv("SHEEN_HUB")+"/hub/login", false)
	b.point(`document.getElementById("username_input")`, 0.5, 0.5)
	b.press(user + "\t" + os.Getenv("SHEEN_HUB_PASSWORD") + "\r")
	b.await(`location.pathname.includes("/user/") || location.pathname.includes("/spawn")`)
	b.awaitText("Go (sheen)")
	evaluate[bool](b, startKernel)
	return b
}

func (b tab) runCell(code string) string {
	b.t.Helper()
	result := evaluate[struct{ Text, Error string }](b, fmt.Sprintf("runCell(%s)", must(json.Marshal(code))))
	if result.Error != "" {
		b.t.Fatalf("%s\n%s", code, result.Error)
	}
	return result.Text
}

func (b tab) runNotebook(path string) {
	b.t.Helper()
	var notebook struct {
		Cells []struct {
			Type   string `json:"cell_type"`
			Source []string
		}
	}
	check(b.t, json.Unmarshal(must(os.ReadFile(path)), &notebook))
	for _, cell := range notebook.Cells {
		if cell.Type == "code" {
			b.runCell(strings.Join(cell.Source, ""))
		}
	}
}

func TestHubRunsLessonsAndAClass(t *testing.T) {
	users, shared := strings.Fields(os.Getenv("SHEEN_HUB_USERS")), filepath.Join(os.Getenv("SHEEN_HUB_FOLDER"), "gloss")
	teacher, student := logIn(t, users[0]), logIn(t, users[1])
	for i, b := range []tab{teacher, student} {
		if got := b.runCell(`fmt.Print(must(user.Current()).Username, " ", os.IsPermission(os.Mkdir(must(os.Executable())+".new", 0o700)))`); got != users[i]+" true" {
			t.Errorf("the user, and whether the installation is closed to them: %s", got)
		}
		b.runNotebook(must(filepath.Glob("../../notebooks/course/0*.ipynb"))[i])
	}

	teacher.runCell(fmt.Sprintf(`patch := img.New(64, 64, 1, img.SRGB)
patches := must(imageset.Of(patch.Offset(0.2), patch.Offset(0.4), patch.Offset(0.6)))
class := must(psy.Rating(patches, 6).Gap(0).Share(ctx, "gloss-class", %q))`, shared))
	link := regexp.MustCompile(`/user/\S+/proxy/\S+/`).FindString(student.runCell(fmt.Sprintf("psy.Join(ctx, %q)", shared)))
	student = openTab(student.ctx, t, os.Getenv("SHEEN_HUB")+link, false)
	student.pass("There are 3 trials")
	want := student.rate(1, 3)
	student.awaitText("All your answers are saved")
	got := teacher.runCell(`answers := must(class.Wait(ctx, 1))
for i := range answers.Len() { fmt.Print("<", 51*(answers.Row(i).Float("image")+1), " ", answers.Row(i).Float("response"), ">") }`)
	if !strings.Contains(got, "<"+strings.Join(want, "><")+">") {
		t.Errorf("the teacher got %s, want %q", got, want)
	}
}
