package shell

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

func unquoted(text string) string {
	if len(text) >= 2 && text[0] == text[len(text)-1] && strings.ContainsAny(text[:1], "\"'`") {
		return text[1 : len(text)-1]
	}
	return text
}

// Expand puts the home folder in place of a leading ~.
func Expand(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}

// Folder returns the folder that the argument of %cd names, unless that is -.
func Folder(argument string) string {
	if argument == "" {
		return "~"
	}
	return unquoted(argument)
}

// ChangeFolder does %cd, and returns the new folder.
func ChangeFolder(argument string) (string, error) {
	folder := Folder(argument)
	if argument == "-" {
		if folder = os.Getenv("OLDPWD"); folder == "" {
			return "", errors.New("there is no earlier folder to go back to")
		}
	}
	old, _ := os.Getwd() // it may have been removed
	if err := os.Chdir(Expand(folder)); err != nil {
		return "", err
	}
	folder, err := os.Getwd()
	return folder, errors.Join(err, os.Setenv("OLDPWD", old), os.Setenv("PWD", folder))
}

var (
	assignment = regexp.MustCompile(`^([^=\s]+)(?:\s*=\s*|\s+)(.*)$`)
	// Notebooks get shared with their outputs.
	secret = regexp.MustCompile(`(?i)^[^=]*(key|token|secret|pass|credential|auth|cookie)[^=]*=|://[^/\s]*@`)
)

// Setting reads an argument of %env that sets a variable, and returns what is said of it.
func Setting(argument string) (name, value, said string, ok bool) {
	match := assignment.FindStringSubmatch(argument)
	if match == nil {
		return "", "", "", false
	}
	name, value = match[1], unquoted(match[2])
	return name, value, masked(name + "=" + value), true
}

// Environment does %env, and returns what it has to say.
func Environment(argument string) (string, error) {
	if name, value, said, ok := Setting(argument); ok {
		return said, os.Setenv(name, value)
	}
	if argument != "" {
		value, set := os.LookupEnv(argument)
		if !set {
			return "", fmt.Errorf("the environment has no variable %s", argument)
		}
		return value, nil
	}
	settings := os.Environ()
	slices.Sort(settings)
	for i, setting := range settings {
		settings[i] = masked(setting)
	}
	return strings.Join(settings, "\n"), nil
}

func masked(setting string) string {
	if name, _, _ := strings.Cut(setting, "="); secret.MatchString(setting) {
		return name + "=<hidden>"
	}
	return setting
}

// A State is the working folder and the environment.
type State struct {
	Folder      string
	Environment []string
}

// Current returns the state of this process.
func Current() *State {
	folder, _ := os.Getwd() // if it has been removed, Restore says so
	return &State{folder, os.Environ()}
}

// Restore gives this process a state.
func (s *State) Restore() error {
	err := os.Chdir(s.Folder)
	for _, setting := range s.Environment {
		name, value, _ := strings.Cut(setting, "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}
