package psy

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The sample has made-up answers: one served, one shared, and four from an exported page.
const version1 = "testdata/version1"

func TestVersion1Opens(t *testing.T) {
	responses := must(Responses(version1)).Filter("position == 1")
	want := []string{"served 1 16 2 0.5", "shared 2 18 1 0.5", "=exported 1 14 3 1.2503", "=exported 2 20 3 1.2503", "=exported 3 14 3 1.2503", "=exported 4 18 3 1.2503"}
	if got := rowsAsText(responses, "name", "trial", "grey", "response", "rt"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// A file that an exported page saved is read against these.
func TestVersion1SchedulesStayAsTheyWere(t *testing.T) {
	d := must(Match(patches(12, 3, 4), "group").Blocks("group").Repeats(3).Catch(patches(6, 3, 4)).Seed(3).design())
	d.Sets = nil
	p := newPlan(d)
	if got := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, p.aliases, len(p.schedules), p.schedules[9]()))); got != "d1ed4f5d8fc5dcd4" {
		t.Error(got)
	}
}

func TestReturnedFilesCountOnceOrAreRefused(t *testing.T) {
	saved := string(must(os.ReadFile(filepath.Join(version1, returnedName, "answers.csv"))))
	read := func(content string) (rows int, err error) {
		path := filepath.Join(t.TempDir(), "answers (1).CSV")
		check(t, os.WriteFile(path, []byte(content), 0o666))
		check(t, os.WriteFile(filepath.Join(filepath.Dir(path), "~$answers.xlsx"), []byte("\x03Ada"), 0o666))
		responses, err := Responses(version1, filepath.Dir(path))
		if err != nil {
			return 0, err
		}
		return responses.Len(), nil
	}
	if rows, err := read(strings.ReplaceAll(saved, ",", ";")); rows != 18 {
		t.Error(rows, err)
	}
	for want, content := range map[string]string{
		"row 1: it belongs to another experiment": strings.Replace(saved, "\n3", "\nX", 1),
		"row 1: [1 1 0] is not an answer":         strings.Replace(saved, "1 2 0,125", "1 1 0,125", 1),
		"not those of this trial":                 strings.Replace(saved, ",200,0,", ",200,1,", 1),
		`row 1: schedule is ""`:                   strings.Replace(saved, ",200,0,", ",,0,", 1),
		`row 1: answer is "01/02/2000"`:           strings.Replace(saved, "1 2 0,125", "01/02/2000,125", 1),
		`save as "CSV UTF-8"`:                     strings.ReplaceAll(strings.TrimPrefix(saved, "\ufeff"), "'=exported", "Jos\xe9"),
		"answers (1).CSV is not as":               "name,age\nAda,36\n",
	} {
		checkError(t, errorOf(read(content)), want)
	}
	newer := t.TempDir()
	check(t, os.WriteFile(filepath.Join(newer, designName), []byte(`{"version": 2, "trials": "otherwise"}`), 0o666))
	checkError(t, errorOf(Responses(newer)), "needs a newer sheen")
}
