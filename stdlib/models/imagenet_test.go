package models

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

var fullSize = flag.String("imagenet", "", "a folder of networks at full size, from twins/imagenet.py")

// A torchNetwork is a line that twins/imagenet.py wrote.
type torchNetwork struct {
	Kind, Library string
	Arrays        map[string][]uint64
	Parameters    int
	Cases         []struct {
		Shape                   imageset.Shape
		Side                    int
		Input, Output, Saliency []float64
		Layers                  [][]float64
	}
}

func torchNetworks(dir string) map[string]torchNetwork {
	networks := map[string]torchNetwork{}
	for line := range bytes.Lines(must(os.ReadFile(filepath.Join(dir, "torchvision.jsonl")))) {
		var n torchNetwork
		check(json.Unmarshal(line, &n))
		networks[n.Kind+"-"+n.Library] = n
	}
	return networks
}

func arrayOf(kind safetensors.DType, values any, shape ...uint64) safetensors.TensorView {
	return must(safetensors.NewTensorView(kind, shape, must(binary.Append(nil, binary.LittleEndian, values))))
}

// batchCount has no axes, which safetensors.NewTensorView cannot make.
func batchCount() safetensors.TensorView {
	const header = `{"n":{"dtype":"I64","shape":[],"data_offsets":[0,8]}}`
	content := slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), make([]byte, 8))
	return must(safetensors.Deserialize(content)).Tensors()[0].TensorView
}

// state makes the script's weights again.
func (n torchNetwork) state() stateDict {
	state := stateDict{}
	for name, shape := range n.Arrays {
		if len(shape) == 0 {
			state[name] = batchCount()
			continue
		}
		inputs := uint64(1)
		for _, length := range shape[1:] {
			inputs *= length
		}
		scale, offset := 0.25, 0.0
		if len(shape) > 1 {
			scale = math.Sqrt(6 / float64(inputs))
		} else if strings.HasSuffix(name, ".weight") || strings.HasSuffix(name, ".running_var") {
			offset = 1
		}
		values := make([]float32, inputs*shape[0])
		for i, value := range pattern(name, len(values)) {
			values[i] = float32(scale*value + offset)
		}
		state[name] = arrayOf(safetensors.F32, values, shape...)
	}
	return state
}

func fileOf(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "model.safetensors")
	check(os.WriteFile(path, content, 0o666))
	return path
}

func (d stateDict) bytes() []byte { return must(safetensors.Serialize(d, nil)) }

func (d stateDict) renamed(rename func(string) string) stateDict {
	state := stateDict{}
	for key, array := range d {
		if key = rename(key); key != "" {
			state[key] = array
		}
	}
	return state
}

func (d stateDict) with(key string, array safetensors.TensorView) stateDict {
	state := maps.Clone(d)
	state[key] = array
	return state
}

func (d stateDict) without(prefix string) stateDict {
	state := maps.Clone(d)
	maps.DeleteFunc(state, func(key string, _ safetensors.TensorView) bool { return strings.HasPrefix(key, prefix) })
	return state
}

func TestImportedNetworksMatchTorchvisionAndTimm(t *testing.T) {
	dir := "testdata"
	if *fullSize != "" {
		dir = *fullSize
	}
	for name, network := range torchNetworks(dir) {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(dir, name+".safetensors")
			if *fullSize == "" {
				path = fileOf(t, network.state().bytes())
			}
			network.compare(t, path)
		})
	}
}

func (n torchNetwork) compare(t *testing.T, path string) {
	for _, c := range n.Cases {
		m, images := must(Import(t.Context(), n.Kind, path, c.Shape, ResizeTo(c.Side))), patternedImages("images", c.Shape, 2)
		if m.ParameterCount() != n.Parameters || len(c.Layers) > 0 && len(c.Layers) != len(m.Layers()) {
			t.Fatalf("there are %d parameters in %v, not %d in %d layers", m.ParameterCount(), m.Layers(), n.Parameters, len(c.Layers))
		}
		worst := 0.0
		compare := func(name string, digest []float64, tolerance float64, options ...nn.Option) {
			off := discrepancy(strings.Fields(name)[0], must(m.Predict(t.Context(), images, options...)).RawMatrix().Data, digest) / digest[0]
			if worst = max(worst, off); !(off < tolerance) {
				t.Errorf("for %v, the %s is off by %.2g", c.Shape, name, off)
			}
		}
		compare("input", c.Input, 1e-6, nn.Layer("input"))
		compare("output", c.Output, 1e-4)
		for i, digest := range c.Layers {
			compare("layer "+m.Layers()[i], digest, 1e-4, nn.Layer(m.Layers()[i]))
		}
		t.Logf("%v: at most %.2g", c.Shape, worst)
		// Among millions of units, rounding takes a few across the kink of a ReLU or a maximum.
		compare("saliency", c.Saliency, 0.02, nn.Saliency(7))
		t.Logf("with the saliency: %.2g", worst)
	}
}

func smallAlexNet() stateDict { return torchNetworks("testdata")["AlexNet-torchvision"].state() }

func TestPrefixesChangeNothing(t *testing.T) {
	state, images := smallAlexNet(), patternedImages("images", square(20, 3), 2)
	predict := func(state stateDict) *mat.Dense {
		m := must(Import(t.Context(), alexNet, fileOf(t, state.bytes()), images.Shape(), ResizeTo(64)))
		return must(m.Predict(t.Context(), images))
	}
	want := predict(state)
	for _, prefix := range []string{"module.", "_orig_mod.", "model.backbone."} {
		prefixed := state.renamed(func(key string) string { return prefix + strings.Replace(key, "features", "features.module", 1) })
		if prefix != "module." {
			prefixed = prefixed.with("temperature", arrayOf(safetensors.F32, float32(1), 1))
		}
		if !mat.Equal(predict(prefixed), want) {
			t.Errorf("%q changes the result", prefix)
		}
	}
}

func TestEveryKindOfFloatIsRead(t *testing.T) {
	for kind, values := range map[safetensors.DType]any{
		safetensors.F16:  []uint16{0x3c00, 0xc100, 0x0001, 0x7800},
		safetensors.BF16: []uint16{0x3f80, 0xc020, 0x3380, 0x4700},
		safetensors.F64:  []float64{1, -2.5, 0x1p-24, 32768},
	} {
		if got := must(reordered(arrayOf(kind, values, 2, 2), 2, 1)); !slices.Equal(got, []float32{1, 0x1p-24, -2.5, 32768}) {
			t.Errorf("%v gives %v", kind, got)
		}
	}
}

func TestAWrongFileOfWeightsIsNamed(t *testing.T) {
	ctx, shape := t.Context(), square(8, 3)
	alex, res := smallAlexNet(), torchNetworks("testdata")["ResNet18-timm"].state()
	open := func(kind string, content []byte, options ...Option) error {
		return failure(Import(ctx, kind, fileOf(t, content), shape, options...))
	}
	filled := func(value float32) safetensors.TensorView {
		return arrayOf(safetensors.F32, slices.Repeat([]float32{value}, 64), 64)
	}
	saved := filepath.Join(t.TempDir(), "saved.safetensors")
	check(AlexNet(shape, ReadOut("conv1")).Save(saved))
	stopped, stop := context.WithCancel(ctx)
	stop()
	for want, err := range map[string]error{
		"cut short":                        open(alexNet, alex.bytes()[:1<<20]),
		"not a safetensors file":           open(alexNet, nil),
		"torch.load":                       open(alexNet, []byte("PK\x03\x04 and so on")),
		"git lfs pull":                     open(alexNet, []byte("version https://git-lfs.github.com/spec/v1")),
		"another network, or":              open(vgg16, alex.bytes()),
		`also has "layer1.2.bn1.bias"`:     open(resNet18, res.with("layer1.2.bn1.bias", filled(0)).bytes()),
		`"bn1.running_var": a variance`:    open(resNet18, res.with("bn1.running_var", filled(-1)).bytes()),
		"several networks":                 open(alexNet, alex.with("ema.features.3.weight", filled(0)).bytes()),
		"under two names":                  open(alexNet, alex.with("module.features.0.bias", filled(0)).bytes()),
		`no "features.8.weight"`:           open(alexNet, alex.without("features.8").bytes()),
		"give models.Classes":              open(alexNet, alex.without("classifier.6").bytes()),
		"shape [64], not [192]":            open(alexNet, alex.with("features.3.bias", filled(0)).bytes()),
		"[24 9216], not [30 9216]":         open(alexNet, alex.bytes(), Latent(30)),
		"is NaN":                           open(alexNet, alex.with("features.0.bias", filled(float32(math.NaN()))).bytes()),
		"numbers are I8":                   open(alexNet, alex.with("features.0.bias", arrayOf(safetensors.I8, make([]int8, 64), 64)).bytes()),
		"open it with models.Load":         failure(Import(ctx, alexNet, saved, shape)),
		"is not a file":                    failure(Import(ctx, alexNet, t.TempDir(), shape)),
		"canceled":                         failure(Import(stopped, alexNet, fileOf(t, alex.bytes()), shape)),
		`the nearest is "VGG16"`:           open("vgg16", nil),
		`no layer "fc8"`:                   open(alexNet, nil, ReadOut("fc8")),
		"no setting ReadOut":               open(resNet18, nil, ReadOut("stem")),
		"ResizeTo takes from 64 to 1024, ": open(vgg16, nil, ResizeTo(32)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("wanted %q in the error, which is: %v", want, err)
		}
	}
}

// AlexNet has nothing to download, so these calls can reach no server.
func TestPretrainedWeightsComeFromTheDataFolder(t *testing.T) {
	ctx, dir, images := t.Context(), t.TempDir(), patternedImages("images", square(16, 1), 2)
	t.Setenv("SHEEN_DATA", dir)
	folder := filepath.Join(dir, "alexnet")
	for _, want := range []string{"save_file", "no such file"} {
		if _, err := Pretrained(ctx, alexNet, images.Shape()); !errors.Is(err, ErrNoWeights) || !strings.Contains(err.Error(), want) {
			t.Errorf("without weights the error is: %v", err)
		}
		check(os.MkdirAll(filepath.Join(folder, "other"), 0o777))
	}
	path := filepath.Join(folder, "model.safetensors")
	check(os.WriteFile(path, []byte("damaged"), 0o666))
	if _, err := Pretrained(ctx, alexNet, images.Shape()); err == nil || errors.Is(err, ErrNoWeights) {
		t.Errorf("with a damaged file the error is: %v", err)
	}
	check(os.WriteFile(path, smallAlexNet().bytes(), 0o666))
	m := must(Pretrained(ctx, alexNet, images.Shape()))
	saved := filepath.Join(dir, "saved.safetensors")
	check(m.Save(saved))
	loaded := must(Load(saved))
	if !mat.Equal(must(loaded.Encode(ctx, images)), must(m.Encode(ctx, images))) || !strings.HasSuffix(loaded.String(), "pretrained on ImageNet") {
		t.Errorf("%v was loaded as %v, or has other codes", m, loaded)
	}
	if _, err := loaded.Predict(ctx, img.New(16, 16, 1, img.Linear)); err == nil || !strings.Contains(err.Error(), "convert them") {
		t.Errorf("for linear light the error is: %v", err)
	}
}

func TestTrainingGoesOnFromImportedWeights(t *testing.T) {
	ctx, images, labels := t.Context(), patternedImages("images", square(16, 3), 4), nn.Labels([]int{0, 1, 0, 1})
	alex := fileOf(t, smallAlexNet().without("classifier.6").bytes())
	res := fileOf(t, torchNetworks("testdata")["ResNet18-timm"].state().bytes())
	for _, c := range []struct {
		kind, path, first string
		option            Option
		frozen            bool
	}{
		{resNet18, res, "conv1.weight", Classes(2), false},
		{alexNet, alex, "features.0.weight", Classes(2), false},
		{alexNet, alex, "features.0.weight", ReadOut("conv2"), true},
		{alexNet, alex, "features.0.weight", ReadOut("fc7"), true},
	} {
		m := must(Import(ctx, c.kind, c.path, images.Shape(), c.option, ResizeTo(64)))
		before, codes := must(m.Weights(c.first)).Values, must(m.Encode(ctx, images))
		losses := must(nn.Train(ctx, m, images, labels, nn.Epochs(12), nn.Rate(1e-4), nn.CheckEvery(4), nn.Holdout(0), nn.NoCache(), nn.Quiet())).Col("loss").Floats()
		if slices.Equal(before, must(m.Weights(c.first)).Values) != c.frozen || !(losses[2] < losses[0]) {
			t.Errorf("%v has the losses %v, or the wrong weights moved", m, losses)
		}
		if c.frozen {
			whole := must(Import(ctx, c.kind, c.path, images.Shape(), Classes(2), ResizeTo(64)))
			if !mat.Equal(codes, must(whole.Activations(ctx, images, m.settings.ReadOut))) {
				t.Errorf("the read-out of %s reads something else", m.settings.ReadOut)
			}
		}
	}
}

func TestAnyImageOfOneLevelStaysSo(t *testing.T) {
	sizes := pattern("sizes", 20)
	for i := 0; i < len(sizes); i += 2 {
		image := img.New(int(math.Exp(3+3*sizes[i])), int(math.Exp(3+3*sizes[i+1])), 1, img.SRGB)
		for k := range image.Pix {
			image.Pix[k] = 1
		}
		m := AlexNet(imageset.Shape{Width: image.Width, Height: image.Height, Channels: 1}, ReadOut("conv1"), ResizeTo(64))
		want := slices.Repeat([]float64{0.515 / 0.229, 0.544 / 0.224, 0.594 / 0.225}, 64*64)
		if got := must(m.Activations(t.Context(), image, "input")).RawRowView(0); !floats.EqualApprox(got, want, 1e-5) {
			t.Errorf("%d × %d gives %v", image.Width, image.Height, got[:6])
		}
	}
}
