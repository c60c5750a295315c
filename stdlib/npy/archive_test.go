package npy

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func content(a *Array) string {
	return fmt.Sprintf("%v %v %v %q %v", a.Shape, a.Data, a.Imaginary, a.Texts, a.Fields)
}

func TestOtherDTypesAreReadAndWritten(t *testing.T) {
	archive := must(ReadArchive("testdata/dtypes.npz"))
	for name, want := range map[string]string{
		"words":   `[2 2] [NaN NaN NaN NaN] [] ["é" "😀" "" "d"] []`,
		"raw":     `[2] [NaN NaN] [] ["ab" "c"] []`,
		"z":       `[1] [1] [-2] [] []`,
		"long":    `[3] [-1.5 0 +Inf] [] [] []`,
		"days":    `[2] [-86400 NaN] [] ["1969-12-31" ""] []`,
		"months":  `[1] [1.7092512e+09] [] ["2024-03-01"] []`,
		"moments": `[1] [1.70928541525e+09] [] ["2024-03-01T09:30:15.25"] []`,
		"spans":   `[1] [1.5] [] [] []`,
		"ids":     `[1] [9.223372036854776e+18] [] ["9223372036854775809"] []`,
		"records": `[1 5] [1 0.5 2 3 NaN] [] ["" "" "" "" "AB"] [größe gaze.x rgb_1 rgb_2 who]`,
	} {
		array, path := archive.Get(name), filepath.Join(t.TempDir(), "a.npz")
		if got := content(array); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
		if err := WriteArchive(path, name, array); err != nil {
			t.Fatal(err)
		}
		if got := content(must(ReadArchive(path)).Get(name)); got != want && array.DType != dateType {
			t.Errorf("%s came back as %s", name, got)
		}
	}
	for name, want := range map[string]string{"pickled": "pickled Python objects", "word": `nearest is "words"`} {
		if _, err := archive.Lookup(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWriteRefusesWhatDoesNotFit(t *testing.T) {
	for _, a := range []*Array{nil, {Shape: []int{2}, Data: []float64{1}}, {Data: []float64{256}, DType: "uint8"}, {Data: []float64{0.5}, DType: "int64"}} {
		if Write(filepath.Join(t.TempDir(), "a.npy"), a) == nil {
			t.Errorf("wrote %#v", a)
		}
	}
}

func TestABombIsRefusedBeforeItIsUnpacked(t *testing.T) {
	var bomb bytes.Buffer
	zipped, member := zip.NewWriter(&bomb), file(1, "'<f8'", "False", "(1000000000,)", nil)
	must(must(zipped.CreateRaw(&zip.FileHeader{Name: "a.npy", CompressedSize64: uint64(len(member)), UncompressedSize64: 1 << 34})).Write(member))
	must(0, zipped.Close())
	if _, err := parseArchive(bytes.NewReader(bomb.Bytes()), int64(bomb.Len()), nil); err == nil || !strings.Contains(err.Error(), "the limit") {
		t.Error(err)
	}
}

func TestArchivesAgreeWithNumPy(t *testing.T) {
	const dir = "../../../shared/data/formats/npy"
	paths, _ := filepath.Glob(dir + "/*.npz")
	if len(paths) == 0 {
		t.Skip("no sample files in " + dir)
	}
	for _, path := range paths {
		var answers map[string]struct {
			Shape       []int
			FirstValues any `json:"first_values"`
		}
		must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "expected", filepath.Base(path)+".json"))), &answers))
		for name, want := range answers {
			got := must(ReadArchive(path)).Get(name)
			same := slices.Equal(got.Shape, want.Shape)
			if got.Texts != nil {
				same = same && fmt.Sprint(got.Texts) == fmt.Sprint(want.FirstValues)
			} else {
				first := flatten(want.FirstValues)
				same = same && slices.Equal(got.Data[:len(first)], first)
			}
			if !same {
				t.Errorf("%s, %s: got %v, want %v", path, name, got, want)
			}
		}
	}
}
