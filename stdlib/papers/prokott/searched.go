package prokott

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/sheen-lab/sheen/stdlib/study"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Searched returns the list of living networks that the search's notebook left in the scale's folder, and the
// study that holds them by their "job". It is an error if the study has changed since the list was written.
func (s Scale) Searched() (living *table.Table, trained *study.Study, err error) {
	const remedy = "run 04-searching-for-a-network to its end first, at this scale and in this folder"
	living, err = table.Read(filepath.Join(s.Folder, "networks.csv"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("prokott: %s has no searched networks; %s", s.Folder, remedy)
	} else if err != nil {
		return nil, nil, err
	}
	if trained, err = study.Open(filepath.Join(s.Folder, "search")); err != nil {
		return nil, nil, err
	}
	return living, trained, attempt(func() error {
		now := trained.Table().Where("state", "done")
		if now.Len() == 0 || living.LeftJoin(now.Select("job", "depth", "trial", "validation_accuracy"), "job", "depth", "trial").
			Filter("!coalesce(abs(accuracy - 100 * validation_accuracy) < 1e-6, false)").Len() > 0 {
			return fmt.Errorf("the search in %s has changed since its networks were listed; %s", s.Folder, remedy)
		}
		return nil
	})
}
