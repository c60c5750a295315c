// Package magic finds the lines of a cell that are not Go: `!command`, `%magic` and `name?`.
//
// Such a line stands where a statement could begin, outside all brackets, strings and comments.
// It runs nothing, so whatever reads cells can use it.
package magic

import (
	"fmt"
	"slices"
	"strings"
)

// The names of steps that are not written as magics, or not only so.
const (
	Go    = ""
	Help  = "help"
	Shell = "sh"
)

// Takes says what follows a magic's name.
type Takes int

// What a magic can take. Those that take more than words also have a cell form, written with %%,
// which takes the rest of the cell.
const (
	Words Takes = iota
	Script
	Code
)

// A Magic describes one of them.
type Magic struct {
	Name        string
	Takes       Takes
	Usage, Does string
}

// All lists the magics.
var All = []Magic{
	{"time", Code, "STATEMENT", "runs it once, and prints the wall and CPU time, without that of compiling"},
	{"timeit", Code, "[-n LOOPS] [-r RUNS] STATEMENT", "runs it many times, and prints the mean time; the variables that it declares are not kept"},
	{"prun", Code, "STATEMENT", "runs it once, and prints the lines and functions that took most CPU time"},
	{"profile", Code, "STATEMENT", "is %prun"},
	{"who", Words, "", "lists your variables, constants, types and functions"},
	{"whos", Words, "", "lists them with their kinds and types"},
	{"reset", Words, "[-f]", "forgets them all, and your imports, without asking"},
	{"cd", Words, "[FOLDER]", "changes the working folder: to your home if none is named, and back for -"},
	{"pwd", Words, "", "prints the working folder"},
	{"env", Words, "[NAME[=VALUE]]", "lists the environment, prints one variable of it, or sets one"},
	{"clear", Words, "", "removes what the cell has shown so far"},
	{"replay", Words, "[N | N-M | N-]", "shows again the outputs of all cells, or of those numbers, such as ran while no page was open"},
	{Shell, Script, "COMMAND", "runs it in sh, as !COMMAND does"},
	{"bash", Script, "COMMAND", "runs it in bash"},
	{Help, Words, "[NAME]", "shows this list, or help on a name, as NAME? does"},
}

// Find returns the magic with a name.
func Find(name string) (Magic, bool) {
	i := slices.IndexFunc(All, func(m Magic) bool { return m.Name == name })
	if i < 0 {
		return Magic{}, false
	}
	return All[i], true
}

// String gives a magic's usage and purpose.
func (m Magic) String() string {
	text := fmt.Sprintf("%s\n    %s", strings.TrimSpace("%"+m.Name+" "+m.Usage), m.Does)
	if m.Takes != Words {
		text += "\n    %%" + m.Name + " takes the rest of the cell"
	}
	return text
}

// Summary is what %help shows.
func Summary() string {
	text := "A cell is Go, with any of these on lines of their own.\n\n" +
		"NAME?  or  ?NAME\n    shows signature, documentation and example; NAME?? adds the source of your own\n" +
		"!COMMAND\n    runs it in sh; if it fails, so does the cell\n"
	for _, m := range All {
		text += m.String() + "\n"
	}
	return text + "\nTab completes, and Shift-Tab shows help. must(v, err) returns v or stops the cell, and an\ninterrupt cancels ctx."
}
