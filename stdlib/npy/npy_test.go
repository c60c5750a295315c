package npy

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

func file(version byte, descr, fortran, shape string, body []byte) []byte {
	dictionary := fmt.Sprintf("{'shape': %s, 'descr': %s, 'fortran_order': %s}\n", shape, descr, fortran)
	content := append([]byte("\x93NUMPY"), version, 0)
	if version == 1 {
		content = binary.LittleEndian.AppendUint16(content, uint16(len(dictionary)))
	} else {
		content = binary.LittleEndian.AppendUint32(content, uint32(len(dictionary)))
	}
	return append(append(content, dictionary...), body...)
}

func encode(t *testing.T, order binary.ByteOrder, values any) []byte {
	t.Helper()
	body, err := binary.Append(nil, order, values)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func parseBytes(content []byte) (*Array, error) {
	return parse(bytes.NewReader(content), int64(len(content)), packed.NewBudget(0))
}

func mustParse(t *testing.T, content []byte) *Array {
	t.Helper()
	array, err := parseBytes(content)
	if err != nil {
		t.Fatal(err)
	}
	return array
}

func flatten(value any) []float64 {
	list, ok := value.([]any)
	if !ok {
		return []float64{value.(float64)}
	}
	var flat []float64
	for _, item := range list {
		flat = append(flat, flatten(item)...)
	}
	return flat
}

func TestReadAgreesWithNumPy(t *testing.T) {
	const dir = "../../../shared/data/formats/npy"
	paths, _ := filepath.Glob(dir + "/*.npy")
	if len(paths) == 0 {
		t.Skip("no sample files in " + dir)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var want struct {
				Shape       []int
				FirstValues any `json:"first_values"`
			}
			answer, err := os.ReadFile(filepath.Join(dir, "expected", filepath.Base(path)+".json"))
			if err != nil {
				t.Fatal(err)
			}
			if err := json.Unmarshal(answer, &want); err != nil {
				t.Fatal(err)
			}
			got, err := Read(path)
			if err != nil {
				t.Fatal(err)
			}
			if got.Fields != nil {
				want.Shape = append(want.Shape, len(want.FirstValues.([]any)[0].([]any)))
			}
			first := flatten(want.FirstValues)
			if !slices.Equal(got.Shape, want.Shape) || !slices.Equal(got.Data[:len(first)], first) {
				t.Errorf("got %v, want shape %v starting %v", got, want.Shape, first)
			}
		})
	}
}

func TestEveryRealType(t *testing.T) {
	for code, c := range map[string]struct {
		stored any
		want   []float64
	}{
		"b1": {[]bool{true, false}, []float64{1, 0}},
		"i1": {[]int8{-128, 7}, []float64{-128, 7}},
		"i2": {[]int16{-300, 7}, []float64{-300, 7}},
		"i4": {[]int32{-70000, 7}, []float64{-70000, 7}},
		"i8": {[]int64{-1 << 40, 7}, []float64{-1 << 40, 7}},
		"u1": {[]uint8{255, 7}, []float64{255, 7}},
		"u2": {[]uint16{65535, 7}, []float64{65535, 7}},
		"u4": {[]uint32{1 << 31, 7}, []float64{1 << 31, 7}},
		"u8": {[]uint64{1 << 63, 7}, []float64{1 << 63, 7}},
		"f2": {[]uint16{0xc000, 0x0001, 0x7bff, 0xfc00}, []float64{-2, 0x1p-24, 65504, math.Inf(-1)}},
		"f4": {[]float32{-1.5, 7}, []float64{-1.5, 7}},
		"f8": {[]float64{math.Pi, 7}, []float64{math.Pi, 7}},
	} {
		for mark, order := range map[string]binary.ByteOrder{"<": binary.LittleEndian, ">": binary.BigEndian} {
			for version := byte(1); version <= 3; version++ {
				content := file(version, "'"+mark+code+"'", "False", fmt.Sprintf("(%d,)", len(c.want)), encode(t, order, c.stored))
				if got := mustParse(t, content).Data; !slices.Equal(got, c.want) {
					t.Errorf("%s%s, version %d: got %v, want %v", mark, code, version, got, c.want)
				}
			}
		}
	}
}

func TestScalarAndEmptyArrays(t *testing.T) {
	if got := mustParse(t, file(1, "'|u1'", "False", "()", []byte{9})); got.At() != 9 || got.String() != "9" {
		t.Errorf("scalar: %#v", got)
	}
	if got := mustParse(t, file(1, "'<f8'", "True", "(0, 3)", nil)); got.String() != "array of shape [0 3]" || len(got.Rows()) != 0 {
		t.Errorf("empty: %#v", got)
	}
}

func TestFortranOrderAndIndexingOnRandomShapes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		p, q, r := 1+random.IntN(5), 1+random.IntN(5), 1+random.IntN(5)
		var stored []int32
		for k := range r {
			for j := range q {
				for i := range p {
					stored = append(stored, int32(100*i+10*j+k))
				}
			}
		}
		a := mustParse(t, file(1, "'<i4'", "True", fmt.Sprintf("(%d, %d, %d)", p, q, r), encode(t, binary.LittleEndian, stored)))
		i, j, k := random.IntN(p), random.IntN(q), random.IntN(r)
		flat, err := a.Reshape(-1, r)
		if err != nil {
			t.Fatal(err)
		}
		for way, got := range map[string]float64{
			"Data":    a.Data[(i*q+j)*r+k],
			"At":      a.At(i, j, k),
			"Index":   a.Index(i).At(j, k),
			"Take":    a.Take(1, 0, j).At(i, 1, k),
			"Slice":   a.Slice(2, k, r).At(i, j, 0),
			"Rows":    a.Rows()[i*q+j][k],
			"Reshape": flat.At(i*q+j, k),
		} {
			if want := float64(100*i + 10*j + k); got != want {
				t.Fatalf("%s in shape %v: got %v, want %v", way, a.Shape, got, want)
			}
		}
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	eight := make([]byte, 8)
	for want, content := range map[string][]byte{
		"not a .npy file":               []byte("a,b\n1,2\n"),
		"archive":                       []byte("PK\x03\x04"),
		"ends inside its header":        []byte("\x93NUMPY\x02\x00\xff\xff\xff\xff{"),
		"version 9":                     file(9, "'<f8'", "False", "(1,)", eight),
		"holds only 1 values":           file(1, "'<f8'", "False", "(1000000000000,)", eight),
		"shape [4294967296 4294967296]": file(1, "'<f8'", "False", "(4294967296, 4294967296)", eight),
		`length "-1"`:                   file(1, "'<f8'", "False", "(-1,)", eight),
		`dtype "<c7"`:                   file(1, "'<c7'", "False", "(1,)", eight),
		"pickled":                       file(1, "'|O'", "False", "(1,)", eight),
		"100000 fields":                 file(1, "[('a', [('b', '<i2', (999,))], (999,))]", "False", "(1,)", eight),
		"lacks descr":                   file(1, "'<f8'", "Maybe", "(1,)", eight),
	} {
		if _, err := parseBytes(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestDamagedFilesGiveAnErrorOrAWholeArray(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	whole := file(1, "[('a', '<f4'), ('b', '>i2')]", "True", "(2, 3)", make([]byte, 36))
	for range 1000 {
		content := slices.Clone(whole[:len(whole)-random.IntN(2)*random.IntN(len(whole))])
		content[random.IntN(len(content))] = "0123456789'(),[]<|fiu\xff"[random.IntN(22)]
		if a, err := parseBytes(content); err == nil && product(a.Shape) != len(a.Data) {
			t.Fatalf("%q gave %#v", content, a)
		}
	}
}

func TestMistakesNameTheShape(t *testing.T) {
	a := &Array{Shape: []int{2, 3}, Data: make([]float64, 6)}
	for _, shape := range [][]int{{4, -1}, {-1, -1}, {7}, {-2, -3}} {
		if _, err := a.Reshape(shape...); err == nil {
			t.Errorf("reshaped to %v", shape)
		}
	}
	for i, mistake := range []func(){
		func() { a.At(0) }, func() { a.At(0, 3) }, func() { a.Index(0, 0, 0) }, func() { a.Take(2, 0) }, func() { a.Slice(0, 1, 3) },
	} {
		func() {
			defer func() {
				if message := fmt.Sprint(recover()); !strings.Contains(message, "shape [2 3]") {
					t.Errorf("mistake %d: %s", i, message)
				}
			}()
			mistake()
		}()
	}
}

func ExampleArray_Take() {
	scores := &Array{Shape: []int{2, 3}, Data: []float64{1, 2, 3, 4, 5, 6.5}}
	fmt.Println(scores.Take(1, 2, 0))
	// Output:
	// array of shape [2 2]
	//     3  1
	//   6.5  4
}
