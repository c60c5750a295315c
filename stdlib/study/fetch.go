package study

import (
	"context"
	"fmt"
	"os"

	"github.com/sheen-lab/sheen/stdlib/data"
)

// fetch fills the cache for a notebook. Only a declared set has to be had, since the notebook may do without others.
func (d *describer) fetch(ctx context.Context, declared []string, found needs) error {
	for _, name := range declared {
		if _, err := data.Fetch(ctx, name); err != nil {
			return fmt.Errorf("fetching the data set %q: %w", name, err)
		}
	}
	try := func(what string, names []string, fetch func(context.Context, string) (string, error)) {
		for _, name := range names {
			if key := [2]string{what, name}; !d.done[key] {
				d.done[key] = true
				if _, err := fetch(ctx, name); err != nil && ctx.Err() == nil {
					fmt.Fprintf(os.Stderr, "The jobs may lack the %s %q: %v\n", what, name, err)
				}
			}
		}
	}
	try("data set", found.dataSets, data.Fetch)
	try("probe", found.probes, data.FetchProbe)
	try("record", found.records, func(ctx context.Context, reference string) (_ string, err error) {
		d.records[reference], err = data.Zenodo(ctx, reference)
		return "", err
	})
	for _, reference := range found.records {
		try("file of "+reference, found.members, func(ctx context.Context, name string) (string, error) {
			if record := d.records[reference]; record != nil {
				_, _ = record.Download(ctx, name) // it may be another record's, or a file of the user's
			}
			return "", nil
		})
	}
	return ctx.Err()
}
