package data

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/display"
)

const maxRecordBytes = 64 << 20

// A Record is one version of a deposit on Zenodo.
type Record struct {
	ID      int
	DOI     string
	Title   string
	Licence string // Zenodo's id for it, such as "cc-by-4.0"; empty if none is declared
	Files   []File // in order of name
}

// Zenodo returns the record that an id, a DOI or the address of a record's page names. A concept
// id or DOI, which stands for all versions, gives the latest. It always asks the network.
//
// SHEEN_ZENODO replaces the address https://zenodo.org. SHEEN_ZENODO_TOKEN is an access token for
// restricted records.
func Zenodo(ctx context.Context, reference string) (*Record, error) {
	address, err := recordURL(reference)
	if err != nil {
		return nil, err
	}
	body, err := getJSON(ctx, address)
	if err != nil {
		return nil, err
	}
	return parseRecord(address, body)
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

// File returns the record's file of that name.
func (r *Record) File(name string) (File, error) {
	var names []string
	for _, file := range r.Files {
		if file.Name == name {
			return file, nil
		}
		names = append(names, file.Name)
	}
	return File{}, fmt.Errorf("record %d has no file %q; its files are %q", r.ID, name, names)
}

// String describes the record and lists its files.
func (r *Record) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\nrecord %d, doi:%s", r.Title, r.ID, r.DOI)
	if r.Licence != "" {
		fmt.Fprintf(&text, ", licence %s", r.Licence)
	}
	for _, file := range r.Files {
		fmt.Fprintf(&text, "\n%10s  %s", display.Bytes(file.Size), file.Name)
	}
	return text.String()
}
