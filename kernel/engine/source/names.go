package source

import (
	"crypto/sha256"
	"encoding/hex"
	"go/scanner"
	"go/token"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Mark is the letter that every name of the engine's making holds. Cells cannot use it in names.
const Mark = "ǂ"

// StandIn begins the name of a function that takes the place of a literal. Loops know its value by
// its address, so a process has only one of each.
const StandIn = "_literal"

// Shadow ends the name of a declaration that hides a predeclared name, a type or a function
// which earlier code goes on using.
const Shadow = Mark + "u"

// KeyPattern matches a suffix made by [Key].
var KeyPattern = regexp.MustCompile(Mark + `[0-9a-f]{12}`)

var (
	suffixPattern = regexp.MustCompile(Mark + `([0-9a-f]{12}|u)`)
	aliasPattern  = regexp.MustCompile(Mark + `P([\pL\d_]+)`)

	// Letters that look like the punctuation of import paths.
	encodePath = strings.NewReplacer("/", "ᐟ", ".", "ᐧ", "-", "ᐨ", "~", "ᐢ", "+", "ᐩ")
	decodePath = strings.NewReplacer("ᐟ", "/", "ᐧ", ".", "ᐨ", "-", "ᐢ", "~", "ᐩ", "+")
)

// Key returns a suffix for names, which depends only on parts.
func Key(parts ...string) string { return Mark + digest(parts...) }

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:6])
}

// StripSuffixes removes keys and [Shadow] from the names in text.
func StripSuffixes(text string) string {
	if !strings.Contains(text, Mark) {
		return text
	}
	return suffixPattern.ReplaceAllString(text, "")
}

// Alias returns the name by which stored and generated code refer to a package. Such code then
// means the same whatever later cells import or declare.
func Alias(path string) string { return Mark + "P" + encodePath.Replace(path) }

// PathOf is the inverse of Alias.
func PathOf(alias string) (path string, ok bool) {
	encoded, ok := strings.CutPrefix(alias, Mark+"P")
	return decodePath.Replace(encoded), ok
}

// ReplaceAliases replaces each package alias in text by what name makes of its path.
func ReplaceAliases(text string, name func(path string) string) string {
	return aliasPattern.ReplaceAllStringFunc(text, func(alias string) string {
		path, _ := PathOf(alias)
		return name(path)
	})
}

// AliasedPaths returns, in order, the packages to which Go text refers.
func AliasedPaths(text string) []string {
	var lexer scanner.Scanner
	lexer.Init(token.NewFileSet().AddFile("", -1, len(text)), []byte(text), nil, 0)
	paths := Set{}
	for _, kind, name := lexer.Scan(); kind != token.EOF; _, kind, name = lexer.Scan() {
		if kind == token.IDENT && strings.HasPrefix(name, Mark+"P") {
			path, _ := PathOf(name)
			paths[path] = true
		}
	}
	return slices.Sorted(maps.Keys(paths))
}
