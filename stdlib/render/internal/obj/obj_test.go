package obj

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/sheen-lab/sheen/stdlib/render/internal/surface"
)

const corners = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"

func triangles(text string) ([]surface.Triangle, error) {
	model, err := Read(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return model.Triangles()
}

func spellingsOfASquare() map[string]string {
	const plain = corners + "f 1 2 3 4\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	return map[string]string{
		"textures":         corners + "vt 0 0\nf 1/1 2/1 3/1 4/1\n",
		"normals":          corners + "vn 0 0 7\nf 1//1 2//1 3//1 4//1\n",
		"both":             corners + "vt 0 0\nvn 0 0 1\nf 1/1/1 2/1/1 3/1/1 4/1/1\n",
		"empty slots":      corners + "f 1// 2// 3// 4//\n",
		"zero normal":      corners + "vn 0 0 0\nf 1//1 2//1 3//1 4//1\n",
		"backward normal":  corners + "vn 0 0 -1\nf 1//1 2//1 3//1 4//1\n",
		"negative":         "v 9 9 9\n" + corners + "vn 0 0 1\nf -4//-1 -3//-1 -2//-1 -1//-1\nv 5 5 5\n",
		"faces first":      "f 1 2 3 4\n" + corners,
		"Windows":          "\ufeff" + strings.ReplaceAll("mtllib C:\\models\\\n"+plain, "\n", "\r\n"),
		"old Mac":          strings.ReplaceAll(plain, "\n", "\r"),
		"UTF-16":           wide,
		"tabs":             "\t" + strings.ReplaceAll(plain, " ", " \t"),
		"continued":        corners + "f 1 2 \\\r\n 3\\\n4\n",
		"comments":         "# caf\xe9 \\\n" + corners + "\n\nf 1 2 3 4 # 5\n",
		"colours":          strings.ReplaceAll(corners, "\n", " 0.1 0.2 0.3\n") + "f 1 2 3 4\n",
		"other statements": "o a\ng b c\nusemtl d\ns off\nvp 1\n" + plain + "l 1 2\np 1\ncurv 0 1\n",
		"degenerate":       plain + "f 1 1 2\nf 3 3 3\nf 1 2\n",
		"no last break":    strings.TrimSpace(plain),
		"far":              "v 1e9 -4e9 7\nv 1000000001 -4e9 7\nv 1000000001 -3999999999 7\nv 1e9 -3999999999 7\nf 1 2 3 4\n",
		"tiny":             strings.ReplaceAll(corners, "1", "1E-200") + "f 1 2 3 4\n",
		"vast":             strings.NewReplacer("1", "+1.7e308", "0", "-1.7e308").Replace(corners) + "f 1 2 3 4\n",
	}
}

func TestEverySpellingGivesTheSameSquare(t *testing.T) {
	want, err := triangles(corners + "f 1 2 3 4\n")
	if err != nil || len(want) != 2 || math.Abs(float64(want[0].Corners[0][0])+math.Sqrt(0.5)) > 1e-6 || want[1].Normals[2] != [3]float32{0, 0, 1} {
		t.Fatalf("got %v, %v", want, err)
	}
	for name, text := range spellingsOfASquare() {
		if got, err := triangles(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestNormalsOfTheFileAreUsed(t *testing.T) {
	got, err := triangles(corners + "vn 3 0 4\nf 1//1 2 3\n")
	if want := [3][3]float32{{0.6, 0, 0.8}, {0, 0, 1}, {0, 0, 1}}; err != nil || got[0].Normals != want {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestErrorsGiveLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "line 0: the file ends without any face",
		corners:                          "line 4: the file ends without any face, after 4 vertices",
		"v 0 0 0\nv 1 0":                 "line 2: a vertex needs 3 coordinates, and this has 2; the file seems to be cut short",
		corners + "f 1 2 3\nf 1 2":       "line 6: a face needs 3 corners, and this has 2; the file seems to be cut short",
		corners + "f 1/1/1 2/1/1 3/1":    `line 5: the corner "3/1" is incomplete`,
		corners + "f 1//1 2//1 3//":      `line 5: the corner "3//" is incomplete`,
		corners + "f 1 2 \\\n":           "line 5: the statement is continued, but nothing follows",
		"v 0 nan 0\n":                    `line 1: a vertex has the coordinate "nan", which is not a finite number`,
		"\r\nv 0 1e999 0\n":              `line 2: a vertex has the coordinate "1e999"`,
		"vn -Inf 0 0\n":                  `line 1: a normal has the coordinate "-Inf"`,
		"v 0,5 1 1\n":                    `line 1: a vertex has the coordinate "0,5"`,
		corners + "f 0 1 2\n":            `line 5: "0" is not the number of a vertex`,
		corners + "f 1 2 99999999999\n":  `line 5: "99999999999" is not the number of a vertex`,
		corners + "f 1 2 3\nf 1 2 5\n\n": "line 6: a face refers to vertex 5, but the file has 4",
		corners + "f 1 2 -5\n":           "line 5: a face refers to vertex -5, but only 4 come before it",
		corners + "f 1//1 2//1 3//1\n":   "line 5: a face refers to normal 1, but the file has 0",
		corners + "f 1 2 2\n":            "no face has any area",
		"\x89PNG\r\n\x1a\n\x00\x00":      "line 3: this is not text",

		strings.Repeat(corners, 60) + "f 1 2 3":            "line 241: the file seems to be cut short",
		"\n" + strings.Repeat("#", 2<<20):                  "line 2: a statement is over the limit",
		"f \\\n" + strings.Repeat("1 2 3 \\\n", 200000):    "a statement is over the limit",
		corners + "f" + strings.Repeat(" 1", 10001) + "\n": "line 5: a face of 10001 corners is over the limit of 10000",
	} {
		if _, err := triangles(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range spellingsOfASquare() {
		f.Add(text)
	}
	f.Add(corners + "v 0.5 0.3 1\nvn 1 2 3\nf 1 2 5\nf 2//1 3 5\nf 5 4 3\nf 4 1 5\nf 1 3 5 2 4 1 5\n")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := triangles(text)
		if err == nil && len(got) == 0 {
			t.Fatal("there is neither a triangle nor an error")
		}
		length := func(p [3]float32) float64 { return math.Sqrt(float64(p[0]*p[0] + p[1]*p[1] + p[2]*p[2])) }
		for _, triangle := range got {
			for c := range 3 {
				if !(length(triangle.Corners[c]) < 1.00001 && math.Abs(length(triangle.Normals[c])-1) < 1e-5) {
					t.Fatalf("a triangle is %v", triangle)
				}
			}
		}
	})
}
