package matfile

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); !strings.Contains(text, want) {
		t.Errorf("got %s, want %s", text, want)
	}
}

func failure[T any](_ T, err error) error { return err }

func TestReadsWhatSciPyWritesAndWritesItBack(t *testing.T) {
	for _, version := range []string{"4", "5", "7"} {
		original, path := must(Read("testdata/version"+version+".mat")), filepath.Join(t.TempDir(), "copy.mat")
		must(0, Write(path, "all", original))
		for _, file := range []*Value{original, must(Read(path)).Get("all")} {
			expect(t, file.Get("x").Floats(), "[0 3 1 4 2 5]")
			expect(t, file.Get("x").Array().Data, "[0 1 2 3 4 5]")
			expect(t, file.Get("x(:, 2:end)").Matrix().RawMatrix().Data, "[1 2 4 5]")
			expect(t, file.Get("z").Complexes(), "[(1+2i)]")
			expect(t, mat.DenseCopyOf(file.Get("s").Sparse()).RawMatrix().Data, "[0 2.5 1 0]")
			expect(t, file.Get("name").Texts(), "[gloss]")
			if version != "4" {
				expect(t, file.Get("results(2).rt").Floats(), "[3 4]")
				expect(t, file.Get("results.who").Texts(), "[Jörg😀 B]")
				expect(t, file.Get("id").Text(), "9223372036854775809")
			}
		}
	}
}

func TestReadsWhatOctaveWrites(t *testing.T) {
	for _, version := range []string{"4", "6", "7"} {
		file := must(Read("testdata/octave" + version + ".mat"))
		expect(t, append(file.Get("rows").Texts(), file.Get("name").Text()), "[ab cd Jörg 日本]")
		if version == "6" { // the stated end of many is at the first cell of next
			expect(t, file.Names(), "[rows name many next inside]")
			expect(t, append(file.Get("many{12}").Texts(), file.Get("next{2}").Texts()...), "[ab cd 2]")
		}
		if version != "4" {
			expect(t, file.Get("inside{2}").Sparse().Row, "[0 1]")
		}
	}
}

func TestMistakesAreExplained(t *testing.T) {
	file := must(Read("testdata/version7.mat"))
	for path, want := range map[string]string{
		"results(1).wh": `results(1) has no "wh"; the nearest is "who"`, "x(0)": "a number from 1", "x(3, 1)": "x is 2×3 double",
		"x{1}": "not a cell array", "x.y": "not a struct", "x(1": "not closed",
	} {
		expect(t, failure(file.Lookup(path)), want)
	}
	expect(t, failure(Read("testdata/version7.mat", "result")), `nearest is "results"`)
	expect(t, failure(Read("testdata/make.py")), "make.py: this is not a MAT-file")
	expect(t, Write(filepath.Join(t.TempDir(), "a.mat"), "2 b", 1), "does not allow the name")
}

func TestEveryLayoutOfHDF5(t *testing.T) {
	for _, path := range []string{"testdata/layouts-earliest.mat", "testdata/layouts-latest.mat"} {
		variables := must(Read(path)).Fields()
		expect(t, len(variables), "9")
		for _, v := range variables {
			for i, value := range v.Floats() {
				if value != float64(i) {
					t.Fatalf("%s: element %d of %s is %v", path, i, v.Path(), value)
				}
			}
		}
	}
}

func TestWhatCannotBeReadDoesNotLoseTheRest(t *testing.T) {
	file := must(Read("testdata/odd.mat", "lzf", "filled", "text", "elsewhere"))
	expect(t, file.Get("filled").Floats(), "[7 7]")
	expect(t, file.Get("text").Text(), "matte")
	expect(t, file.Get("lzf").Err(), "filter 32000")
	expect(t, file.Get("elsewhere").Err(), "another path or file")
	expect(t, failure(Read("testdata/odd.mat", "loop")), "contains itself")
	expect(t, failure(Read("testdata/odd.mat", "huge")), "the limit")
}

func TestATableOfStringsInTheStoreOfObjects(t *testing.T) {
	words := func(class string, tag int, values ...float64) *Value {
		return &Value{class: class, shape: []int{len(values), 1}, real: packed.Pack(elementTypes[tag], values)}
	}
	cells := func(items ...*Value) *Value { return &Value{kind: Cell, shape: []int{len(items), 1}, items: items} }
	const names = "table\x00string\x00any\x00data\x00varnames\x00\x00"
	catalogue := words("uint8", miUint32, 4, 5, 72, 120, 144, 216, 256, 256, 256, 256)
	catalogue.real.Bytes = slices.Concat(catalogue.real.Bytes, []byte(names), words("", miUint32,
		0, 0, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, // classes
		0, 0, 1, 3, 1, 0, // from saveobj
		0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 2, 0, 0, 1, 0, 0, // objects
		0, 0, 2, 4, 1, 1, 5, 1, 2, 0).real.Bytes)
	store := cells(catalogue, empty(), words("uint64", 13, 1, 2, 2, 1, 2, 1, 'a'+'b'<<16+'c'<<32),
		cells(words("uint32", miUint32, referenceMark, 2, 1, 1, 2, 2)), cells(newText("who (id)")), empty())
	object := foreignObject("table")
	object.items = []*Value{words("uint32", miUint32, referenceMark, 2, 1, 1, 1, 1)}
	file := withObjects(newFile([]string{"t"}, []*Value{object}), store, packed.NewBudget(0))
	expect(t, file.Get("t.who (id)").Texts(), "[ab c]")
}

func TestDamagedFilesGiveAnErrorOrAWholeValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, path := range must(filepath.Glob("testdata/[lv]*.mat")) {
		whole := must(os.ReadFile(path))
		for range 200 {
			content := slices.Clone(whole[:len(whole)-random.IntN(4)/3*random.IntN(len(whole))])
			for range 3 {
				content[random.IntN(min(len(content), 4000))] = byte(random.Uint32())
			}
			if file, err := parse(bytes.NewReader(content), int64(len(content)), nil); err == nil {
				expect(t, file.String(), "MAT-file")
			}
		}
	}
}

func Example() {
	file := must(Read("testdata/version7.mat", "results", "x"))
	fmt.Println(file)
	fmt.Println(file.Get("results(2).rt").Floats())
	// Output:
	// a MAT-file of 2 variables
	//   x            2×3 double  0 3 1 4 2 5
	//   results      1×2 struct
	//   results.who  1×2 cell    "Jörg😀" "B"
	//   results.rt   1×2 cell    {1×2 int64} {1×2 int64}
	// [3 4]
}
