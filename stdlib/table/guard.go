package table

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// As in a spreadsheet, an apostrophe guards text that would be taken for something else.

// cellText returns what a scanned field says, and whether it was guarded and so is text whatever it looks like.
func cellText(field string) (text string, guarded bool) {
	if strings.HasPrefix(field, `"`) {
		field = strings.ReplaceAll(field[1:len(field)-1], `""`, `"`)
	}
	if isGuarded(field) {
		return field[1:], true
	}
	return tidy(field), false
}

var plainSpacing = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", byteOrderMark, "")

// tidy removes differences that cannot be seen: spaces around text, the kind of line end or
// space, and whether accents are characters of their own.
func tidy(text string) string {
	for _, c := range []byte(text) {
		if c >= utf8.RuneSelf || c == '\r' {
			return strings.TrimSpace(norm.NFC.String(plainSpacing.Replace(text)))
		}
	}
	return strings.TrimSpace(text)
}

// isGuarded looks past all apostrophes, so that guarding can be undone whatever the text.
func isGuarded(field string) bool {
	if !strings.HasPrefix(field, "'") {
		return false
	}
	text := strings.TrimLeft(field, "'")
	return text != "" && (needsGuard(text) || classify(text).form != word || totalLabel.MatchString(text) || meanLabel.MatchString(text))
}

// needsGuard reports whether a spreadsheet would run the text as a formula or obey it, or reading would change it.
func needsGuard(text string) bool {
	return text != "" && (strings.IndexByte("=+-@", text[0]) >= 0 || strings.HasPrefix(text, "sep=") || tidy(text) != text || isGuarded(text))
}
