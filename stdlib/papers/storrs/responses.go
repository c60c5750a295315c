package storrs

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/table"
)

const (
	idColumn       = "participant ID (two digits, e.g. 01)"
	groupSize      = 20
	boxes          = 5
	scenePattern   = "`scene0+(\\d{3})`"
	reliefPattern  = "`render(\\d+)`"
	pairingPattern = "`(bump|light)_\\d+_a`"
)

// experiments lists each folder of responses. Ids repeat between groups of observers.
var experiments = []struct{ name, folder, group string }{
	{"pilot", "expt0", "A"},
	{"1", "expt1", "A"},
	{"2", "expt2", "A"},
	{"3a", "expt3/expt3a", "B"},
	{"3b", "expt3/expt3b", "C"},
	{"4", "expt4", "C"},
}

func (d *Data) loadResponses(dir string) error {
	trials := map[string]*table.Table{}
	var observers []*table.Table
	for _, e := range experiments {
		folder := filepath.Join(dir, e.folder)
		t, err := table.ReadAll(folder, table.AsText(idColumn))
		if err != nil {
			return err
		}
		t = t.Rename(idColumn, "id").Rename("trials_1.thisIndex", "index").Rename("gender (m/f/-)", "gender").
			With("experiment", e.name).With("group", e.group).Derive("observer", "group + id")
		people := t.GroupBy("experiment", "observer", "age", "gender").Summarise("trials", "count()")
		if people.Len() != groupSize || people.Distinct("trials").Len() != 1 {
			return fmt.Errorf("%s should hold %d observers with the same number of trials each; fetch the data again", folder, groupSize)
		}
		trials[e.name], observers = t, append(observers, people)
	}
	d.Observers = table.Stack(observers...)
	d.Exp1 = trials["1"].Derive("image", "index + 1", "seconds", "decisionTime").Select("observer", "image", "rating", "seconds")
	d.Exp3 = table.Stack(trials["3a"], trials["3b"]).Derive(
		"sequence", `experiment + "-" + extract(stimOne, `+scenePattern+")",
		"lower", "number(extract(stimOne, "+reliefPattern+"))",
		"higher", "number(extract(stimTwo, "+reliefPattern+"))",
		"chosen", "ifelse(corresponding_image == 0, lower, higher)",
	).Select("observer", "sequence", "lower", "higher", "chosen")
	d.Exp4 = trials["4"].Derive(
		"pair", "index",
		"lighting", `extract(stimOne, "hdri|lamp")`,
		"differs", "extract(stimOne, "+pairingPattern+")",
		"chose_b", "corresponding_image",
	).Select("observer", "pair", "lighting", "differs", "chose_b")
	var err error
	if d.Pilot, err = placements(trials["pilot"], "target"); err != nil {
		return err
	}
	d.Exp2, err = placements(trials["2"], "sequence")
	return err
}

// placements gives each trial a row for each box. Entry k of placement_order is the stimulus in box k.
func placements(trials *table.Table, indexName string) (*table.Table, error) {
	inOrder := []int{1, 2, 3, 4, boxes}
	var stimuli []int
	for row, text := range trials.Col("placement_order").Texts() {
		var order []int
		if json.Unmarshal([]byte(text), &order) != nil || !slices.Equal(slices.Sorted(slices.Values(order)), inOrder) {
			return nil, fmt.Errorf("%s: the placement_order %q is not an order of 1 to %d", trials.Row(row).Text(table.FileColumn), text, boxes)
		}
		stimuli = append(stimuli, order...)
	}
	return trials.Select("observer", "index").Rename("index", indexName).
		Cross(table.New(table.Ints("box", inOrder...))).Put(table.Ints("stimulus", stimuli...)), nil
}
