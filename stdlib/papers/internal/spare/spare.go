// Package spare decides how hard to look for outside data that a notebook can do without.
package spare

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sheen-lab/sheen/stdlib/download"
)

const patience = 3 * time.Second // with a server that may be out of reach

// ErrAbsent is in the error of [Seek] when the data are not to be sought any further.
var ErrAbsent = errors.New("it is not in SHEEN_DATA")

// Seek returns the context with which to fetch a data set or a Zenodo record. SHEEN_DATA is how a
// classroom works offline, so if that is set, or downloads are not allowed, no server is to be asked.
func Seek(ctx context.Context, name string, mayDownload bool) (context.Context, error) {
	if local, err := download.IsLocal(name); local || err != nil {
		return ctx, err
	}
	switch dir, err := download.LocalDir(); {
	case err != nil:
		return ctx, err
	case !mayDownload:
		return ctx, fmt.Errorf("%w, and this scale downloads nothing", ErrAbsent)
	case dir != "":
		return ctx, fmt.Errorf("%w, and is not downloaded while that is set", ErrAbsent)
	}
	return download.Briefly(ctx, patience), nil
}
