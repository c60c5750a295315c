package matfile

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

// forSamples calls check with each variable or path that a sample's answer describes.
func forSamples(t *testing.T, folder string, check func(t *testing.T, v *Value, answer map[string]any)) {
	dir := "../../../shared/data/formats/" + folder
	paths, _ := filepath.Glob(dir + "/*.mat")
	if len(paths) == 0 {
		t.Skip("no sample files in " + dir)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var answers map[string]map[string]any
			must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "expected", filepath.Base(path)+".json"))), &answers))
			file := must(Read(path))
			for name, answer := range answers {
				folder, part := filepath.Split(name)
				if parent := file.Get(strings.ReplaceAll(filepath.Clean("/" + folder)[1:], "/", ".")); parent.kind == Sparse {
					checkNumbers(t, sparsePart(parent.sparse, part), answer["first_values"])
				} else {
					check(t, parent.Get(part), answer)
				}
			}
		})
	}
}

// sparsePart makes again one of the datasets in which version 7.3 keeps a sparse matrix.
func sparsePart(s *SparseMatrix, name string) *Value {
	parts := map[string][]float64{"data": s.Values}
	for _, row := range s.Row {
		parts["ir"] = append(parts["ir"], float64(row))
	}
	for column := range s.Columns + 1 {
		start, _ := slices.BinarySearch(s.Column, column)
		parts["jc"] = append(parts["jc"], float64(start))
	}
	return newNumbers(parts[name])
}

// checkNumbers compares the first numbers with a list, or with lists of real and imaginary parts.
func checkNumbers(t *testing.T, v *Value, answer any) {
	parts, ok := answer.(map[string]any)
	if !ok {
		parts = map[string]any{"real": answer}
	}
	for part, list := range parts {
		for i, word := range list.([]any) {
			stored := map[string]packed.Numbers{"real": v.real, "imag": v.imaginary}[part]
			if want := must(strconv.ParseFloat(fmt.Sprint(word), 64)); fmt.Sprint(stored.At(i)) != fmt.Sprint(want) {
				t.Errorf("%s: %s part %d is %v, want %v", v.Path(), part, i, stored.At(i), want)
			}
		}
	}
}

func checkAgainstSciPy(t *testing.T, v *Value, answer map[string]any) {
	expect(t, v.shape, fmt.Sprint(answer["shape"]))
	switch values, _ := answer["values"].([]any); {
	case v.kind == Sparse:
		s, full := v.sparse, *v
		for stored, values := range map[*packed.Numbers][]float64{&full.real: s.Values, &full.imaginary: s.Imaginary} {
			all := make([]float64, v.Len())
			for i, value := range values {
				all[s.Row[i]+s.Column[i]*s.Rows] = value
			}
			*stored = packed.Pack(packed.Float64, all)
		}
		checkNumbers(t, &full, answer["values"])
	case answer["kind"] == "numeric":
		checkNumbers(t, v, answer["values"])
	case answer["kind"] == "char":
		for i, character := range values {
			expect(t, v.take([]int{i}, []int{1, 1}).Text(), character.(string))
		}
	default:
		for i, item := range v.Items() {
			if inner, _ := values[i].(map[string]any); v.kind == Cell {
				checkAgainstSciPy(t, item, inner)
			} else {
				for name, field := range inner {
					checkAgainstSciPy(t, item.Get(name), field.(map[string]any))
				}
			}
		}
	}
}

func TestAgreesWithSciPy(t *testing.T) { forSamples(t, "mat", checkAgainstSciPy) }

func TestAgreesWithH5py(t *testing.T) {
	forSamples(t, "mat73", func(t *testing.T, v *Value, answer map[string]any) {
		if class, _ := answer["class"].(string); class != "" {
			expect(t, v.class, class)
		}
		shape, _ := answer["hdf5_shape"].([]any)
		slices.Reverse(shape)
		switch {
		case v.class == "missing":
		case v.Len() == 0:
			expect(t, v.shape, fmt.Sprint(answer["first_values"]))
		case answer["first_values"] != nil:
			checkNumbers(t, v, answer["first_values"])
			fallthrough
		case shape != nil:
			expect(t, v.shape, fmt.Sprint(shape))
		}
	})
}
