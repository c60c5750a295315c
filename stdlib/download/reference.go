package download

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// site returns the address of the Zenodo to ask.
func site(sandbox bool) string {
	public := "https://zenodo.org"
	if sandbox {
		public = "https://sandbox.zenodo.org"
	}
	return cmp.Or(strings.TrimRight(os.Getenv("SHEEN_ZENODO"), "/"), public)
}

// A recordID is what an id, a DOI or a URL comes down to.
type recordID struct {
	number  string
	sandbox bool
}

func (id recordID) address() string { return site(id.sandbox) + "/api/records/" + id.number }

// folder is the record's name in a folder of data sets.
func (id recordID) folder() string {
	if id.sandbox {
		return "zenodo-sandbox-" + id.number
	}
	return "zenodo-" + id.number
}

func parseReference(reference string) (recordID, error) {
	const (
		zenodo = `(?:https?://)?(?:www\.|sandbox\.)?zenodo\.org`
		doi    = `(?:doi:\s*|(?:https?://)?(?:dx\.|www\.)?doi\.org/|` + zenodo + `/doi/)?10\.(?:5281|5072)(?:/|%2f)zenodo\.`
	)
	page := `(?:` + zenodo + `|` + regexp.QuoteMeta(site(false)) + `)/(?:api/)?records?/`
	match := regexp.MustCompile(`(?i)^(|` + doi + `|` + page + `)(\d{1,18})(?:[/?#].*)?$`).FindStringSubmatch(strings.TrimSpace(reference))
	if match == nil {
		return recordID{}, fmt.Errorf("%q names no Zenodo record: give its id, a DOI such as 10.5281/zenodo.4495586, "+
			"or the address of its page (another publisher's DOI holds no id)", reference)
	}
	prefix := strings.ToLower(match[1])
	sandbox := strings.Contains(prefix, "sandbox.") || strings.Contains(prefix, "10.5072")
	return recordID{match[2], sandbox}, nil
}
