package export

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/symbols"
)

const displayPath = symbols.Module + "/stdlib/display"

// helperSources stand in for the kernel. In them, <path> is a package and @name a helper.
var helperSources = map[string]string{
	"check": `// @check stops the program if there is an error.
func @check(err error) {
	if err != nil {
		panic(err)
	}
}`,

	"report": `// @report ends the program with the message of the error that stopped it.
func @report() {
	stop := recover()
	if _, bug := stop.(<runtime>.Error); !bug {
		if err, ok := stop.(error); ok {
			<fmt>.Fprintln(<os>.Stderr, "Error:", err)
			<os>.Exit(1)
		}
	}
	if stop != nil {
		panic(stop)
	}
}`,

	"attempt": `// @attempt runs a cell that is allowed to fail.
func @attempt(cell func()) {
	defer func() {
		if stop := recover(); stop != nil {
			<fmt>.Fprintln(<os>.Stderr, "Error:", stop)
		}
	}()
	cell()
}`,

	"show": `// @show prints the last value of a cell, or the results of a call.
func @show(values ...any) {
	var texts []string
	for _, value := range values {
		content, err := <display>.Of(value)
		@check(err)
		texts = append(texts, content.Text())
	}
	text := <strings>.Join(texts, ", ")
	if len(values) > 1 {
		text = "(" + text + ")"
	}
	<fmt>.Println(<strings>.TrimSuffix(text, "\n"))
}`,

	"ctx": `// @ctx is cancelled by Ctrl-C, and the program then has a second to end by itself.
var @ctx = func() <context>.Context {
	interrupted, _ := <os/signal>.NotifyContext(<context>.Background(), <os>.Interrupt)
	<context>.AfterFunc(interrupted, func() {
		<time>.Sleep(<time>.Second)
		<os>.Exit(130)
	})
	return interrupted
}()`,

	"updates": `// @updates holds what each live display is to show when its cell ends.
var @updates struct {
	<sync>.Mutex
	order  []*<display>.Handle
	latest map[*<display>.Handle]<display>.Content
}`,

	"update": `// @update changes a live display. A terminal cannot redraw one, so only its last state is printed.
func @update(place *<display>.Handle, value any) error {
	content, err := <display>.Of(value)
	if err != nil {
		return err
	}
	@updates.Lock()
	defer @updates.Unlock()
	if len(@updates.order) == 0 {
		@updates.latest = map[*<display>.Handle]<display>.Content{}
	}
	@updates.order = <slices>.DeleteFunc(@updates.order, func(other *<display>.Handle) bool { return other == place })
	@updates.order, @updates.latest[place] = append(@updates.order, place), content
	return nil
}`,

	"showUpdates": `// @showUpdates prints the live displays that have changed.
func @showUpdates() {
	@updates.Lock()
	defer @updates.Unlock()
	for _, place := range @updates.order {
		@check(place.Update(@updates.latest[place]))
	}
	@updates.order = nil
}`,

	"shell": `// @shell runs a script, and stops the program if that fails.
func @shell(interpreter, script string) {
	command := <os/exec>.Command(interpreter, "-c", script)
	command.Stdout, command.Stderr = <os>.Stdout, <os>.Stdout
	if err := command.Run(); err != nil {
		panic(<fmt>.Errorf("the command failed: %w", err))
	}
}`,

	"cd": `// @cd changes the working folder, and prints the new one.
func @cd(folder string) {
	old, _ := <os>.Getwd()
	@check(<os>.Chdir(folder))
	folder, err := <os>.Getwd()
	@check(<errors>.Join(err, <os>.Setenv("OLDPWD", old), <os>.Setenv("PWD", folder)))
	<fmt>.Println(folder)
}`,

	"env": `// @env returns a variable of the environment, which has to be set.
func @env(name string) string {
	value, set := <os>.LookupEnv(name)
	if !set {
		panic(<errors>.New("the environment has no variable " + name))
	}
	return value
}`,
}

var helperReference = regexp.MustCompile(`<[a-z/]+>|@\w+`)

// helper returns the placeholder of a helper, which the program gets if that is used.
func (x *exporter) helper(wanted string) string { return x.helperFrom(wanted, helperSources[wanted]) }

func (x *exporter) helperFrom(wanted, text string) string {
	if x.helpers[wanted] == nil {
		n := x.newName(wanted, helping)
		x.helpers[wanted] = n
		n.source = helperReference.ReplaceAllStringFunc(text, func(reference string) string {
			if other, ok := strings.CutPrefix(reference, "@"); ok {
				return x.helper(other)
			} else if reference == "<display>" {
				return x.pkg(displayPath)
			}
			return x.pkg(strings.Trim(reference, "<>"))
		})
	}
	return x.helpers[wanted].String()
}

// must returns the helper that takes some values and an error.
func (x *exporter) must(values int) string {
	if values == 0 {
		return x.helper("check")
	}
	wanted, kinds, names, parameters := "must", []string{"T"}, []string{"value"}, []string{"value T"}
	if values > 1 {
		wanted, kinds, names, parameters = fmt.Sprint("must", values), nil, nil, nil
		for i := range values {
			kinds, names = append(kinds, fmt.Sprint("T", i+1)), append(names, fmt.Sprint("v", i+1))
			parameters = append(parameters, names[i]+" "+kinds[i])
		}
	}
	return x.helperFrom(wanted, fmt.Sprintf("// @%s returns what comes before an error, or stops the program.\n"+
		"func @%[1]s[%s any](%s, err error) (%[2]s) {\n@check(err)\nreturn %[4]s\n}",
		wanted, strings.Join(kinds, ", "), strings.Join(parameters, ", "), strings.Join(names, ", ")))
}
