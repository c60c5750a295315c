package nn

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type sizes struct{ Maps int }

// The file is a classifier after two epochs on these data, as the first release saved it. Never replace it.
func TestAnOldCheckpointOpensAndGoesOn(t *testing.T) {
	const path = "testdata/format1.safetensors"
	var recorded sizes
	succeed(t, ReadSettings(path, &recorded))
	m, data := classifier(Settings(recorded)), stripes(64, 1)
	succeed(t, m.Load(path))
	history := m.History()
	if recorded.Maps != 4 || history.Len() != 2 || !slices.Equal(m.Classes(), []string{"flat", "upright"}) {
		t.Fatalf("the settings are %v, the classes %v and the history\n%v", recorded, m.Classes(), history)
	}
	loss := must(m.Evaluate(t.Context(), stripes(9, 2))).Value("loss")
	wantClose(t, "the loss", []float64{loss}, []float64{history.Col("validation_loss").Float(1)}, 1e-5)
	must(Train(t.Context(), m, data, Epochs(3), NoCache()))
	if later := must(m.Evaluate(t.Context(), stripes(9, 2))).Value("loss"); later >= loss {
		t.Errorf("more training took the loss from %v to %v", loss, later)
	}
}

func TestCheckpointsFollowTheSafetensorsSpecification(t *testing.T) {
	m := classifier()
	must(Train(t.Context(), m, stripes(8, 1), NoCache()))
	file := []byte(saved(t, m))
	length := binary.LittleEndian.Uint64(file)
	var header map[string]struct {
		Dtype   string
		Shape   []int
		Offsets [2]int `json:"data_offsets"`
	}
	succeed(t, json.Unmarshal(file[8:8+length], &header))
	for _, name := range m.WeightNames() {
		want, entry := must(m.Weights(name)), header[name]
		got := make([]float32, (entry.Offsets[1]-entry.Offsets[0])/4)
		must(binary.Decode(file[8+length:][entry.Offsets[0]:], binary.LittleEndian, got))
		if entry.Dtype != "F32" || !slices.Equal(entry.Shape, want.Shape) || !slices.Equal(got, want.Values) {
			t.Errorf("%s is stored as %+v", name, entry)
		}
	}
}

func TestBadCheckpointsAreRefused(t *testing.T) {
	good, path := saved(t, classifier(Seed(1))), filepath.Join(t.TempDir(), "bad.safetensors")
	other := func(input any, f func(Tensor) Tensor) string { return saved(t, must(New(input, f))) }
	m := classifier()
	before := m.weightDigest()
	for want, content := range map[string]string{
		"not a safetensors file":       "",
		"is damaged":                   good[:len(good)-4],
		"checksum is wrong":            good[:len(good)-1] + "\x7f",
		"its checksum":                 strings.Replace(good, `[6,6,1]`, `[6,6,3]`, 1),
		"format 9, from a later sheen": strings.Replace(good, `"sheen_format":"1"`, `"sheen_format":"9"`, 1),
		"not a model that sheen saved": strings.Replace(good, "sheen_format", "other_format", 1),
		"its input is 5":               other(5, func(x Tensor) Tensor { return x }),
		`no weights "norm.gain"`:       other(stripeShape, func(x Tensor) Tensor { return x.Conv("conv", 4, 3) }),
		"3 × 3 × 1 × 5, not":           other(stripeShape, func(x Tensor) Tensor { return x.Conv("conv", 5, 3) }),
		`also has the weights "more.`:  other(stripeShape, func(x Tensor) Tensor { return m.forward(x).Dense("more", 1) }),
	} {
		succeed(t, os.WriteFile(path, []byte(content), 0o666))
		wantError(t, m.Load(path), want, path)
	}
	succeed(t, os.WriteFile(path, []byte(good), 0o666))
	wantError(t, errorOf(Train(t.Context(), m, stripes(8, 1), Checkpoint(path))), "holds another run")
	if m.weightDigest() != before || string(must(os.ReadFile(path))) != good {
		t.Error("a refusal changed the model or the file")
	}
}

func TestWeightsThatALossAddedAreSaved(t *testing.T) {
	m, path := classifier(), filepath.Join(t.TempDir(), "model")
	must(Train(t.Context(), m, stripes(8, 1), NoCache(), Loss(func(y, target Tensor) Tensor {
		return CrossEntropy(y.Mul(y.Graph().Parameter("sharpness", Fixed(1))), target)
	})))
	succeed(t, m.Save(path))
	loaded := classifier()
	succeed(t, loaded.Load(path))
	if saved(t, loaded) != saved(t, m) || must(loaded.Weights("sharpness")).Values[0] == 1 {
		t.Error("the loaded model differs")
	}
}
