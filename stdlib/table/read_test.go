package table_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/sheen-lab/sheen/stdlib/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func save(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, content string, options ...table.ReadOption) (*table.Table, error) {
	t.Helper()
	return table.Read(save(t, filepath.Join(t.TempDir(), "data.csv"), content), options...)
}

func TestReadsTheSameTableHoweverItWasSaved(t *testing.T) {
	const plain = "id,gloss,rt,ok\n01,très,0.5,true\n10,high,-1.25,false\n11,None,,true\n"
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }
	for name, content := range map[string]string{
		"plain":             plain,
		"byte-order mark":   "\ufeff" + plain,
		"UTF-16 with tabs":  must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace(",", "\t"))),
		"CRLF":              replace("\n", "\r\n"),
		"bare CR":           replace("\n", "\r"),
		"decimal commas":    replace(",", ";", ".", ","),
		"bars":              replace(",", "|"),
		"Excel's sep line":  "sep=;\n" + replace(",", ";"),
		"spaces":            replace(",", " , "),
		"trailing commas":   replace("\n", ",\n"),
		"empty rows":        replace("\n", "\n,,,\n  \n\n"),
		"title":             "Gloss study,,,\n" + plain,
		"notes":             "Gloss study\nExported,2024-01-31\n\n" + plain,
		"decomposed accent": replace("è", "e\u0300"),
		"Python":            replace(",,", ",None,", "true", "True", "false", "False"),
		"R":                 replace(",,", ",NA,", "high", `"high"`, "true", "TRUE"),
		"comments":          "# Gloss study, day 2\n#\n" + plain + "# end\n",
		"footer":            plain + "\nextraInfo\nage,21\n",
		"padded footer":     plain + ",,,\nSource: our lab,,,\n",
		"all quoted":        `"` + strings.TrimSuffix(replace(",", `","`, "\n", "\"\n\""), `"`),
		"typeset minus":     replace("-", "−"),
	} {
		t.Run(name, func(t *testing.T) {
			check(t, must(read(t, content)), "id:'01' '10' '11' | gloss:'très' 'high' 'None' | rt:0.5 -1.25 ? | ok:true false true")
		})
	}
}

func TestReadsAwkwardColumns(t *testing.T) {
	for content, want := range map[string]string{
		"id (two digits, e.g. 01),age,\n01,21,\n":   "id (two digits, e.g. 01):'01' | age:21",
		"mood :(,smile :)\n1,2\n":                   "mood :(:1 | smile :):2",
		",x\n0,5\n1,6\n":                            "index:0 1 | x:5 6",
		"a,b\r\"two\nlines\",\"[1, 2]\"\r":          "a:'two\nlines' | b:'[1, 2]'",
		"id,code\n12345678901234567,0x10\n":         "id:'12345678901234567' | code:'0x10'",
		"rt\n0.5\n1.234\n":                          "rt:0.5 1.234",
		"who,n,2019\na,3,1\n":                       "who:'a' | n:3 | 2019:1",
		"a,a,a_2,a\n1,2,3,4\n":                      "a:1 | a_3:2 | a_2:3 | a_4:4",
		"a,,,d,\n1,,3,4,5\n":                        "a:1 | column3:3 | d:4 | column5:5",
		",0,1\n0,5,6\n1,7,8\n":                      "index:0 1 | 0:5 7 | 1:6 8",
		"#,rt\n1,2\n":                               "#:1 | rt:2",
		"# a,b\n1,2\n":                              "a:1 | b:2",
		"# made today\n# a b\n1.5  2\n 3 4 \n":      "a:1.5 3 | b:2 4",
		"my image\nimage 1\nimage 2\n":              "my image:'image 1' 'image 2'",
		"a,b,note\n1,2\n3,4,late\n":                 "a:1 3 | b:2 4 | note:? 'late'",
		"a,b\n1,2\n3,4,\n5,6\n":                     "a:1 3 5 | b:2 4 6",
		"a,b,\n1,2,\n3,4\n5,6,\n":                   "a:1 3 5 | b:2 4 6",
		"who,2019\na,1\n":                           "who:'a' | 2019:1",
		"fruit,2019\nfig,1\n":                       "fruit:'fig' | 2019:1",
		"2019,2020\n1,2\n":                          "2019:1 | 2020:2",
		"Observer ID;0,1;0,4\nann;0,5;1\n":          "Observer ID:'ann' | 0,1:0.5 | 0,4:1",
		"code,1,2\ns1,1,5\ns2,3,2\n":                "code:'s1' 's2' | 1:1 3 | 2:5 2",
		",0.1,0.4\nann,5,6\n":                       "index:'ann' | 0.1:5 | 0.4:6",
		"lab,1,2,4,8,16\nx,1,1,2,3,3\n":             "lab:'x' | 1:1 | 2:1 | 4:2 | 8:3 | 16:3",
		"screen,n\n24\" wide,1\n":                   "screen:'24\" wide' | n:1",
		"rt\n1\n\"\"\n\n3\n":                        "rt:1 ? 3",
		"a,b\r\r\nx,1\r\r\ny z,\r\r\n":              "a:'x' 'y z' | b:1 ?",
		"a,b\nx,1\nmean,5\n":                        "a:'x' 'mean' | b:1 5",
		"a,b\n9007199254740992,-9007199254740993\n": "a:9007199254740992 | b:'-9007199254740993'",
		"a,b\n'007,'tis\n":                          "a:'007' | b:''tis'",
		"a,b\n":                                     "a: | b:",
		"gloss,n\ngloss,1\n":                        "gloss:'gloss' | n:1",
	} {
		check(t, must(read(t, content)), want)
	}
}

func TestNamesInAnotherEncodingStayApart(t *testing.T) {
	const latin = "who\nM\xfcller\nM\xf6ller\n"
	check(t, must(read(t, latin, table.Encoding("windows-1252"))), "who:'Müller' 'Möller'")
	raw := must(read(t, latin))
	if shown := raw.Distinct().String(); shown != "who\nM\ufffdller\nM\ufffdller" {
		t.Errorf("the two observers are shown as %q", shown)
	}
	path := filepath.Join(t.TempDir(), "out.csv")
	if err := raw.Write(path); err != nil || string(must(os.ReadFile(path))) != latin {
		t.Errorf("the bytes were not written back: %v", err)
	}
}

func TestAmbiguityIsAnErrorThatAnOptionCures(t *testing.T) {
	for _, c := range []struct {
		content, problem string
		cure             table.ReadOption
		want             string
	}{
		{"a;b\n1,234;1\n", `line 2: "1,234" in column "a" may or may not`, table.Decimal(','), "a:1.234 | b:1"},
		{"a;b\n1.234;1\n", `table.Decimal('.')`, table.Decimal('.'), "a:1.234 | b:1"},
		{"a,b\n\"1,2\",1\n", `table.AsText("a")`, table.AsText("a"), "a:'1,2' | b:1"},
		{"a;b\n0,5;1.000\n", `"1.000" in column "b" does not have the decimal comma`, table.AsText("b"), "a:0.5 | b:'1.000'"},
		{"a\n1\n\n#DIV/0!\n3\n", `line 4: "#DIV/0!"`, table.Missing("#DIV/0!"), "a:1 ? 3"},
		{"1,2,\n3,4,\n", "table.Header", table.Header("a", "b"), "a:1 3 | b:2 4"},
		{"x,0.5\ny,1\nx,2\n", `such as "x"`, table.Header("a", "b"), "a:'x' 'y' 'x' | b:0.5 1 2"},
		{"ann,0.5\nbob,1\n", `such as "0.5"`, table.Header("a", "b"), "a:'ann' 'bob' | b:0.5 1"},
		{"ann,NA,7\nbob,1,8\n", `such as "7"`, table.Header("a", "b", "c"), "a:'ann' 'bob' | b:? 1 | c:7 8"},
		{"x,s1.png\ny,s22.png\n", `such as "s1.png"`, table.Header("a", "b"), "a:'x' 'y' | b:'s1.png' 's22.png'"},
		{"x,true\ny,false\n", `such as "true"`, table.Header("a", "b"), "a:'x' 'y' | b:true false"},
		{"ann,2019\nbob,640\n", `such as "2019"`, table.Header("a", "b"), "a:'ann' 'bob' | b:2019 640"},
		{"ann,1,2,3\nbob,2,2,5\n", "table.Skip(0)", table.Skip(0), "ann:'bob' | 1:2 | 2:2 | 3:5"},
		{",0.5,0.7\n0.5,0.6,0.8\n", "table.Header", table.Header("a", "b", "c"), "a:? 0.5 | b:0.5 0.6 | c:0.7 0.8"},
		{"subject,3\nage,25\n", "table.Header", table.Header("a", "b"), "a:'subject' 'age' | b:3 25"},
		{"2019,2020\n2020,2021\n", "table.Header", table.Header("a", "b"), "a:2019 2020 | b:2020 2021"},
		{"a,b,c\n1,2\n3,4,5\n6\n", "line 2: the row has 2 fields instead of 3", table.Ragged(), "a:1 3 6 | b:2 4 ? | c:? 5 ?"},
		{"a,b,c\nx,y,z\nu,w\n", "line 3: the row has 2", table.Ragged(), "a:'x' 'u' | b:'y' 'w' | c:'z' ?"},
		{"a,b,\n1,2,\n4,\n5,6,\n", "line 3: the row has 2", table.Ragged(), "a:1 4 5 | b:2 ? 6"},
		{"a,b,c\n1,2,\n0,5,3,\n4,5,\n", "line 3: the row has 4", table.Ragged(), "a:1 0 4 | b:2 5 5 | c:? 3 ?"},
		{"a b c\n1 2 3 \n4 5 \n", "line 3: the row has 2", table.Ragged(), "a:1 4 | b:2 5 | c:3 ?"},
		{"a,b,c\n1,2,x\n4,5", "cut short", table.Ragged(), "a:1 4 | b:2 5 | c:'x' ?"},
		{"a,b\n\"1,234.5\",\"2,000\"\n1,3\n2,4\n", "thousands", table.Decimal('.'), "a:1234.5 1 2 | b:2000 3 4"},
		{"a;b\n1.234,5;2\u00a0000\n1;3\n2,5;4\n", "table.Decimal(',')", table.Decimal(','), "a:1234.5 1 2.5 | b:2000 3 4"},
		{"a,b\nx,1\ny,2\nMean,1.5\n", "table.Rows(2)", table.Rows(2), "a:'x' 'y' | b:1 2"},
		{"a,b\nx,1\nsee the notes\n", "line 3", table.Rows(1), "a:'x' | b:1"},
		{"a,b,c\n1,2\n", "more names", table.Ragged(), "a:1 | b:2 | c:?"},
		{"blur\nnone\n1\n2\n", `line 2: "none"`, table.AsText("blur"), "blur:'none' '1' '2'"},
		{"n,b\n\"1,234\",1\n987,1\n", `line 2: "1,234"`, table.AsText("n"), "n:'1,234' '987' | b:1 1"},
		{"1,2\n3,4\n", "table.Skip(0)", table.Skip(0), "1:3 | 2:4"},
		{"Who,,What\na,b,c\n1,2,3\n", "both look like headings", table.Skip(1), "a:1 | b:2 | c:3"},
		{"a,b\nx,1\ny,2\nTotal,3\n", "table.Rows(2)", table.Rows(2), "a:'x' 'y' | b:1 2"},
		{"a,b,c\n1,2,3\n4,5", "line 3", table.Rows(1), "a:1 | b:2 | c:3"},
		{"a\x00\n\x001\x00\n\x00", "zero byte", table.Encoding("utf-16le"), "a:1"},
		{"rt\n0,5\n1,5\n", "line 2", table.Separator(';'), "rt:0.5 1.5"},
	} {
		if _, err := read(t, c.content); err == nil || !strings.Contains(err.Error(), c.problem) {
			t.Errorf("%q: got %v, want an error with %q", c.content, err, c.problem)
		}
		check(t, must(read(t, c.content, c.cure)), c.want)
	}
}

func TestBrokenFilesAreRefused(t *testing.T) {
	for content, want := range map[string]string{
		",\n":                                   "empty",
		"a,b\n1,2\n\"open,2\n3,4\n":             "line 3",
		"a,b\n1,2\n1,5,2\n3,4\n":                `line 3: "2" is in field 3`,
		"a,b\n,-\n1,2\n3,4\n":                   "holds units",
		strings.Repeat("a,", 30_000) + "a\n1\n": "the limit is 20000",
	} {
		if _, err := read(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := table.Read(t.TempDir()); err == nil || !strings.Contains(err.Error(), "ReadAll") {
		t.Errorf("a folder gave %v", err)
	}
}

func TestReadAllDecidesKindsOverAllFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run [1]")
	save(t, filepath.Join(dir, "a.csv"), "id,rt\n10,1\n")
	save(t, filepath.Join(dir, "b.TSV"), "key\tid\nf\t02\n")
	save(t, filepath.Join(dir, "._a.csv"), "\x00")
	save(t, filepath.Join(dir, "a.log"), "not a table")
	check(t, must(table.ReadAll(dir)), "file:'a.csv' 'b.TSV' | id:'10' '02' | rt:1 ? | key:? 'f'")

	dir = t.TempDir()
	save(t, filepath.Join(dir, "s1", "trials.csv"), "rt\n1\n")
	save(t, filepath.Join(dir, "s2", "trials.csv"), "rt\n2\n")
	check(t, must(table.ReadAll(filepath.Join(dir, "*", "trials.csv"))), "file:'s1/trials.csv' 's2/trials.csv' | rt:1 2")
	check(t, must(table.ReadAll(dir)), "file:'s1/trials.csv' 's2/trials.csv' | rt:1 2")
	if _, err := table.ReadAll(t.TempDir()); err == nil {
		t.Error("a folder without tables gave no error")
	}
}

func TestReadsAnotherLabsPsychoPyFiles(t *testing.T) {
	dir := filepath.Join("..", "..", "..", "shared", "data", "lab-files", "psychopy-iat")
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("the outside data are absent: %v", err)
	}
	check(t, must(table.ReadAll(dir)).GroupBy("participant").Summarise("rows", "count()"), "participant:1 2 3 5 6 7 | rows:220 220 220 220 220 220")
}

func TestWriteFollowsALink(t *testing.T) {
	target, link := save(t, filepath.Join(t.TempDir(), "real.csv"), "old"), filepath.Join(t.TempDir(), "link.csv")
	if err := errors.Join(os.Symlink(target, link), table.New(table.Ints("n", 7)).Write(link)); err != nil {
		t.Fatal(err)
	}
	check(t, must(table.Read(target)), "n:7")
}

func TestWriteKeepsEveryValueAndNoFormula(t *testing.T) {
	original := table.New(
		table.Texts("=name", "=1+1", "'@x", "-5", "a,\"b\"\n\tc", ""),
		table.Numbers("x", -1.0/3, 1e-300, 1e20, math.Inf(1), math.NaN()),
		table.Texts("id", "01", "2", "3", "4", ""),
	).Derive("big", "x > 1")
	for _, name := range []string{"out.csv", "out.tsv"} {
		path := save(t, filepath.Join(t.TempDir(), name), "an older file")
		if err := original.Write(path); err != nil {
			t.Fatal(err)
		}
		check(t, must(table.Read(path)), compact(original))
		if written := string(must(os.ReadFile(path))); !strings.HasPrefix(written, "'=name") || !strings.Contains(written, "\n'=1+1") {
			t.Errorf("a formula is not escaped:\n%s", written)
		}
	}
	for _, name := range []string{"out.docx", "absent/out.csv"} {
		if original.Write(filepath.Join(t.TempDir(), name)) == nil {
			t.Errorf("writing %s gave no error", name)
		}
	}
}

func contents(path string) string { return string(must(os.ReadFile(path))) }
