package download

import (
	"fmt"
	"testing"
)

func TestNamesAndPatterns(t *testing.T) {
	paths := []string{"a.zip/top/exp1/s1.csv", "a.zip/top/exp1/S2.CSV", "a.zip/top/exp2/s1.csv", "a.zip/top/[x].txt", "s1.csv", "b.zip/top/n.txt"}
	for name, want := range map[string]string{
		"s1.csv":      "{[s1.csv]  true}",
		"exp2/s1.csv": "{[a.zip/top/exp2/s1.csv] a.zip/top/exp2/ true}",
		"[x].txt":     "{[a.zip/top/[x].txt] a.zip/top/ true}",
		"exp2":        "{[a.zip/top/exp2/s1.csv] a.zip/top/exp2/ false}",
		"b.zip/":      "{[b.zip/top/n.txt] b.zip/ false}",
		"exp1/*.csv":  "{[a.zip/top/exp1/s1.csv a.zip/top/exp1/S2.CSV] a.zip/top/exp1/ false}",
		"exp?":        "{[a.zip/top/exp1/s1.csv a.zip/top/exp1/S2.CSV a.zip/top/exp2/s1.csv] a.zip/top/ false}",
		"*.txt":       "{[a.zip/top/[x].txt b.zip/top/n.txt]  false}",
		"n.txt/":      "{[]  false}",
		"xp1":         "{[]  false}",
		"[":           "{[]  false}",
		"":            "{[]  false}",
	} {
		if got, err := match(name, paths); fmt.Sprint(got) != want || err != nil {
			t.Errorf("%q: got %v, %v; want %s", name, got, err, want)
		}
	}
	_, err := match("top", paths)
	checkError(t, err, "could be a.zip/top or b.zip/top")
}
