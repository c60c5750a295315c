package download

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

const maxRecordBytes = 64 << 20

// A Record is one version of a deposit on Zenodo.
type Record struct {
	ID      int
	DOI     string
	Title   string
	Licence string // Zenodo's id for it, such as "cc-by-4.0"; empty if none is declared
	Files   []File // in order of name
	Folder  string `json:"-"` // where the files are, if they come from $SHEEN_DATA
}

// Zenodo returns the record that an id, a DOI or the address of a record's page names, from
// $SHEEN_DATA if it is there. Otherwise it asks the network, since a concept id stands for whichever
// version is the latest, and uses the last answer only if the network is out of reach.
func Zenodo(ctx context.Context, reference string) (*Record, error) {
	id, err := parseReference(reference)
	if err != nil {
		return nil, err
	}
	if record, err := localRecord(id); record != nil || err != nil {
		return record, err
	}
	return remoteRecord(ctx, id)
}

func remoteRecord(ctx context.Context, id recordID) (*Record, error) {
	address := id.address()
	kept, err := cache.At(cache.Label{Kind: "record", Title: address, Name: fmt.Sprintf("records/%x.json", sha256.Sum256([]byte(address)))})
	if err != nil {
		return nil, err
	}
	body, err := getJSON(ctx, address)
	if unreachable(err) && cache.Present(kept.Path) {
		fmt.Fprintln(os.Stderr, "Zenodo is out of reach, so this is the record as it was last seen.")
		if body, err = os.ReadFile(kept.Path); err != nil {
			return nil, err
		}
		return parseRecord(address, body)
	}
	if err != nil {
		return nil, err
	}
	record, err := parseRecord(address, body)
	if err != nil {
		return nil, err
	}
	return record, kept.Change(ctx, func() error { return wholefile.Write(kept.Path, body) })
}

func getJSON(ctx context.Context, address string) (body []byte, err error) {
	err = get(ctx, address, func(h http.Header) { h.Set("Accept", "application/json") }, func(r *http.Response) (err error) {
		body, err = io.ReadAll(io.LimitReader(r.Body, maxRecordBytes))
		return err
	})
	return body, err
}

func parseRecord(address string, body []byte) (*Record, error) {
	var answer struct {
		ID       int
		DOI      string
		Metadata struct {
			Title       string
			License     struct{ ID string }
			AccessRight string `json:"access_right"`
			EmbargoDate string `json:"embargo_date"`
		}
		Files []struct {
			Key, Checksum string
			Size          int64
			Links         struct{ Self string }
		}
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return nil, fmt.Errorf("%s did not answer with a record (is a login page or proxy in the way?): %w", address, err)
	}
	const ask = "ask its owner for access, and put your access token in SHEEN_ZENODO_TOKEN"
	switch closed := len(answer.Files) == 0; {
	case answer.ID == 0:
		return nil, fmt.Errorf("%s did not answer with a record: the answer has no id", address)
	case closed && answer.Metadata.AccessRight == "embargoed":
		return nil, fmt.Errorf("record %d is embargoed until %s: wait, or %s", answer.ID, answer.Metadata.EmbargoDate, ask)
	case closed && answer.Metadata.AccessRight == "restricted":
		return nil, fmt.Errorf("record %d is restricted: %s", answer.ID, ask)
	}
	record := &Record{ID: answer.ID, DOI: answer.DOI, Title: answer.Metadata.Title, Licence: answer.Metadata.License.ID}
	for _, f := range answer.Files {
		record.Files = append(record.Files, File{Name: f.Key, Size: f.Size, Checksum: f.Checksum, URL: f.Links.Self})
	}
	slices.SortFunc(record.Files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return record, nil
}
