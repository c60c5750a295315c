package prokott

import (
	"context"

	"github.com/sheen-lab/sheen/stdlib/data"
	"github.com/sheen-lab/sheen/stdlib/papers/internal/spare"
)

// Published is [data.Zenodo] for a record that can be done without, as the scale's Download describes.
func (s Scale) Published(ctx context.Context, doi string) (*data.Record, error) {
	ctx, err := spare.Seek(ctx, doi, s.Download)
	if err != nil {
		return nil, err
	}
	return data.Zenodo(ctx, doi)
}
