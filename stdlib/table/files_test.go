package table_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/matfile"
	"github.com/sheen-lab/sheen/stdlib/table"
)

const (
	formats   = "testdata/formats/"
	sameTable = "who:'Jörg' '=1+1' 'Jörg' | trial:1 2 3 | rt:0.25 ? 1.234 | correct:true false true"
)

func refuses(t *testing.T, want, path string, options ...table.ReadOption) {
	t.Helper()
	if _, err := table.ReadAll(path, options...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want an error with %s", path, err, want)
	}
}

func TestReadsWhatOtherProgramsWrite(t *testing.T) {
	for _, path := range must(filepath.Glob(formats + "same*")) {
		t.Run(filepath.Base(path), func(t *testing.T) { check(t, must(table.Read(path)), sameTable) })
	}
	check(t, must(table.Read(formats+"kinds.xlsx", table.Sheet("merged"))), "who:'a' 'a' | matte.rt:1 5 | matte.n:2 6 | glossy.rt:3 7 | glossy.n:4 8")
	check(t, must(table.Read(formats+"kinds.xlsx", table.Sheet("kinds"))),
		"day:'2024-03-01' | at:'2024-03-01T09:30:15.25' | time:'09:30:15.25' | id:'007' | long:1234567890123456 | share:0.125")
	check(t, must(table.Read(formats+"kinds.parquet")), "at:'2024-03-01T09:30:15.25Z' ? | day:? '2024-03-01' | id:'1' '4611686018427387905' | "+
		"price:-1.25 ? | seen:? true | gaze.x:0.5 ? | keys:'[1,2]' ? | none:? ? | large:4294967295 0")
	refuses(t, `table.Sheet("merged")`, formats+"kinds.xlsx")
	refuses(t, "the formula in B2", formats+"kinds.xlsx", table.Sheet("formula"))
	refuses(t, `nearest is "kinds"`, formats+"kinds.xlsx", table.Sheet("kind"))
}

func TestEveryFormatGoesThereAndBack(t *testing.T) {
	original, dir := must(table.Read(formats+"same.jsonl")), t.TempDir()
	extensions := strings.Fields("csv XLSX json jsonl parquet npy npz MAT")
	for _, extension := range extensions {
		path := filepath.Join(dir, extension+"."+extension)
		must(0, original.Write(path))
		check(t, must(table.Read(path)), sameTable)
		other := filepath.Join(t.TempDir(), "a."+extension)
		const digits = 314.6492078188587
		if must(0, original.With("x", digits).Write(other)); must(table.Read(other)).Row(0).Float("x") != digits {
			t.Errorf("%s loses digits", extension)
		}
		must(0, original.Head(0).Write(other))
		if got := must(table.Read(other)); got.Len() != 0 {
			t.Errorf("no rows of %s came back as %v", extension, got)
		}
		if must(0, original.AsSimulated().Write(other)); !must(table.Read(other)).Has("simulated") {
			t.Errorf("%s does not say that it is simulated", extension)
		}
	}
	check(t, must(table.ReadAll(dir)).Summarise("files", "distinct(file)", "sum", "sum(trial)"), "files:8 | sum:48")
	check(t, must(table.ReadAll(dir+"/**/*.npz", table.Missing("2"), table.Member("trial"))).Drop("file"), "trial:1 ? 3")
	must(0, original.Write(filepath.Join(dir, "csv.json")))
	refuses(t, "may hold the same rows; to read one format only", dir)
}

func TestLayoutsOfJSON(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.json")
	for content, want := range map[string]string{
		`[{"rt":null,"response":null},{"rt":NaN,"response":{"Q0":"NaN"},"keys":[1, 2]}]`: "rt:? ? | response.Q0:? 'NaN' | keys:? '[1,2]'",
		"\ufeff" + `{"meta":{"id":7},"trials":[{"rt":1},{"rt":2}]}`:                      "meta.id:7 7 | rt:1 2",
		`{"a":[1,"x"],"id":[9007199254740993,1]}`:                                        "a:'1' 'x' | id:'9007199254740993' '1'",
		"[{\"a\":1}]\r\n[{\"a\":2}]\r\n":                                                 "a:1 2",
		`{"rt":{"101":1,"107":2}}`:                                                       "index:101 107 | rt:1 2",
		`{"columns":["rt"],"index":["ann","bob"],"data":[[1],[2]]}`:                      "index:'ann' 'bob' | rt:1 2",
		`{"s1":{"rt":1},"s2":{"rt":2}}`:                                                  "key:'s1' 's2' | rt:1 2",
	} {
		check(t, must(table.Read(save(t, path, content))), want)
	}
	check(t, must(table.Read(save(t, path, `{"rt":[0.5,"n/a"]}`), table.Missing("n/a"))), "rt:0.5 ?")
	check(t, must(table.Read(save(t, path, `{"runs":[{"trials":[{"rt":3}]}]}`), table.Member("runs[0].trials"))), "rt:3")
	for content, want := range map[string]string{
		`{"a":[1,2],"b":[1,2,3]}`: `table.Member("b")`, "[{\"a\":1},\n{\"a\":": "line 2", `[{"a":1,"a":2}]`: "twice",
	} {
		refuses(t, want, save(t, path, content))
	}
}

func TestLayoutsOfMAT(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.mat")
	type fields = map[string]any
	must(0, matfile.Write(path, "age", 30, "levels", []int{1, 2},
		"runs", []any{fields{"who": "a", "rt": []int{1, 2}}, fields{"who": "b", "rt": []int{3}}},
		"trials", []any{fields{"at": []int{1, 2}, "stim": fields{"gloss": 5}}, fields{"at": nil, "stim": fields{"gloss": 6}}}))
	check(t, must(table.Read(path, table.Member("age", "runs"))), "age:30 30 30 | runs_index:1 1 2 | rt:1 2 3 | who:'a' 'a' 'b'")
	check(t, must(table.Read(path, table.Member("levels", "trials"))), "levels:1 2 | at_1:1 ? | at_2:2 ? | gloss:5 6")
	refuses(t, "3 rows in runs", path)
	unnamed := strings.Replace(string(must(os.ReadFile(formats+"same-structs.mat"))), "trial", "\x00rial", 1)
	if got, err := table.Read(save(t, path, unnamed)); err == nil && got.Len() != 3 {
		t.Errorf("a field without a name gave %v", got)
	}
}

func TestDamagedFilesOfAnyFormatDoNotPanic(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	for _, path := range must(filepath.Glob(formats + "[ks]*")) {
		whole, refused := must(os.ReadFile(path)), 0
		for range 100 {
			content := slices.Clone(whole[:len(whole)-random.IntN(4)/3*random.IntN(len(whole))])
			content[random.IntN(len(content))] = byte(random.Uint32())
			if _, err := table.Read(save(t, filepath.Join(dir, filepath.Base(path)), string(content))); err != nil {
				if refused++; !strings.Contains(err.Error(), filepath.Base(path)) {
					t.Errorf("the file is not named in: %v", err)
				}
			}
		}
		if refused == 0 {
			t.Errorf("no damage to %s was noticed", path)
		}
	}
}
