package models

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/internal/packed"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// maxStateBytes leaves room for two VGG16s and an optimiser.
const maxStateBytes = 2_000_000_000

// A stateDict holds the arrays of a PyTorch module, by name.
type stateDict map[string]safetensors.TensorView

// torchKinds are PyTorch's names for the arrays of a normalisation.
var torchKinds = map[string]string{"gain": "weight", "mean": "running_mean", "variance": "running_var"}

func readStateDict(path string) (stateDict, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() || info.Size() > maxStateBytes {
		return nil, fmt.Errorf("%s is not a file of at most %s", path, display.Bytes(maxStateBytes))
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := safetensors.Deserialize(content)
	switch starts := func(magic string) bool { return bytes.HasPrefix(content, []byte(magic)) }; {
	case err == nil:
	case starts("PK\x03\x04") || starts("\x80\x02\x8a\x0a"): // torch.save's two formats
		return nil, fmt.Errorf("%s is a zip or a pickle, not a safetensors file. If PyTorch saved it, convert it in Python with "+
			`safetensors.torch.save_file(torch.load(path), "model.safetensors")`, path)
	case starts("version https://git-lfs"):
		return nil, fmt.Errorf("%s is only Git LFS's pointer to the weights; run `git lfs pull` in its folder", path)
	default:
		return nil, fmt.Errorf("%s is cut short, damaged, or not a safetensors file: %w", path, err)
	}
	state := stateDict{}
	for _, array := range file.Tensors() {
		state[array.Name] = array.TensorView
	}
	if _, ok := state[headName+".weight"]; ok && bytes.Contains(content[:8+binary.LittleEndian.Uint64(content)], []byte(`"sheen_format"`)) {
		return nil, fmt.Errorf("%s was saved by sheen, so open it with models.Load", path)
	}
	return state, nil
}

// splitName parts "layer1.0.bn1.bias" into the layer and "bias".
func splitName(name string) (layer, kind string) {
	stop := strings.LastIndex(name, ".")
	return name[:max(stop, 0)], name[stop+1:]
}

// under returns the arrays that have the same prefix as a landmark, without it, and with some layers renamed.
func (d stateDict) under(landmark string, renamed map[string]string) (stateDict, error) {
	// DataParallel adds "module" to a name, at its start or within it.
	unwrapped := func(key string) string { return strings.ReplaceAll("."+key, ".module.", ".") }
	keys := slices.Sorted(maps.Keys(d))
	var found []string
	for _, key := range keys {
		if strings.HasSuffix(unwrapped(key), "."+landmark) {
			found = append(found, key)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("it holds another network, or another library's names: none is %q%s", landmark, spell.Suggest(landmark, keys))
	}
	if len(found) > 1 {
		return nil, fmt.Errorf("it holds several networks, with both %q and %q; save one of them alone", spell.Clip(found[0]), spell.Clip(found[1]))
	}
	prefix, chosen := strings.TrimSuffix(unwrapped(found[0]), landmark), stateDict{}
	for _, key := range keys {
		name, ok := strings.CutPrefix(unwrapped(key), prefix)
		if !ok {
			continue
		}
		if layer, kind := splitName(name); renamed[layer] != "" {
			name = renamed[layer] + "." + kind
		}
		if _, taken := chosen[name]; taken {
			return nil, fmt.Errorf("it has %q under two names", spell.Clip(name))
		}
		chosen[name] = d[key]
	}
	return chosen, nil
}

// units returns how many outputs a layer has, or 0 if there is no such layer.
func (d stateDict) units(layer string) int {
	if shape := d[layer+".weight"].Shape(); len(shape) > 0 {
		return int(min(shape[0], maxUnits))
	}
	return 0
}

// move takes an array out, and makes it the model's weights of a name. Those of a dense layer read
// maps of side × side pixels, which PyTorch flattens channel by channel and we pixel by pixel.
func (d stateDict) move(key string, m *Model, name string, side int) error {
	array, ok := d[key]
	if !ok {
		return fmt.Errorf("it has no %q, so it is another network or only a part of this one", key)
	}
	delete(d, key)
	ours, err := m.WeightShape(name)
	if err != nil {
		return err
	}
	var theirs []int
	for _, length := range array.Shape() {
		theirs = append(theirs, int(length))
	}
	outputs, area, wanted := ours[len(ours)-1], 1, ours
	switch len(ours) {
	case 4:
		area, wanted = ours[0]*ours[1], []int{outputs, ours[2], ours[0], ours[1]}
	case 2:
		area, wanted = side*side, []int{outputs, ours[0]}
		if len(theirs) == 4 { // timm's VGG has convolutions for its dense layers
			wanted = []int{outputs, ours[0] / area, side, side}
		}
	}
	if !slices.Equal(theirs, wanted) {
		return fmt.Errorf("its %q has the shape %v, not %v", key, theirs, wanted)
	}
	values, err := reordered(array, outputs, area)
	if err == nil && strings.HasSuffix(name, ".variance") && slices.Min(values) < 0 {
		err = fmt.Errorf("a variance is %v", slices.Min(values))
	}
	if err = cmp.Or(err, m.SetWeights(name, values)); err != nil {
		return fmt.Errorf("in its %q: %w", key, err)
	}
	return nil
}

// reordered turns outputs × channels × area into area × channels × outputs.
func reordered(array safetensors.TensorView, outputs, area int) ([]float32, error) {
	data := array.Data()
	numbers := packed.Numbers{Type: packed.Type{Kind: packed.Float, Size: int(array.DType().Size())}, Bytes: data}
	var at func(i int) float32
	switch array.DType() {
	case safetensors.F32:
		at = func(i int) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])) }
	case safetensors.BF16:
		at = func(i int) float32 { return math.Float32frombits(uint32(numbers.Bits(i)) << 16) }
	case safetensors.F16, safetensors.F64:
		at = func(i int) float32 { return float32(numbers.At(i)) }
	default:
		return nil, fmt.Errorf("the numbers are %v, not F16, BF16, F32 or F64", array.DType())
	}
	const block = 64 // outputs at a time, so that reads and writes both use whole lines of the cache
	values, inputs := make([]float32, numbers.Len()), numbers.Len()/outputs
	for first := 0; first < outputs; first += block {
		for input := range inputs {
			row := values[(input%area*(inputs/area)+input/area)*outputs:]
			for output := first; output < min(first+block, outputs); output++ {
				row[output] = at(output*inputs + input)
			}
		}
	}
	return values, nil
}
