package models

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

func TestSavedModelsGoOnAsIfUnbroken(t *testing.T) {
	shape := imageset.Shape{Width: 16, Height: 8, Channels: 3}
	images := patternedImages("saved", shape, 10)
	labels := nn.Labels([]int{0, 1, 2, 0, 1, 2, 0, 1, 2, 0})
	for _, c := range []struct {
		kind     string
		options  []Option
		training []nn.Option
	}{
		{pixelVAE, []Option{Width(3), Depth(1), Latent(2), Components(2), Dropout(0)}, nil},
		{resNet, []Option{Width(3), Depth(1), Classes(3)}, []nn.Option{labels}},
		{resNet, []Option{Width(3), Depth(1), Regression()}, []nn.Option{nn.Targets("image")}},
		{autoencoder, []Option{Width(4), Depth(2)}, nil},
		{cnn, []Option{Filters(3, 4), Kernels(3, 4), PoolAfter(), CenterOn(images), Classes(3)}, []nn.Option{labels}},
		{dcgan, []Option{Width(2), Depth(2), Latent(5)}, nil},
		{wganGP, []Option{Width(2)}, nil},
	} {
		t.Run(c.kind, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "model.safetensors")
			m := must(New(c.kind, shape, append(c.options, Seed(3))...))
			train(t, m, images, append(c.training, nn.BatchSize(4), nn.Steps(2))...)
			check(m.Save(path))
			loaded := must(Load(path))
			for _, either := range []*Model{m, loaded} {
				train(t, either, images, append(c.training, nn.BatchSize(4), nn.Steps(4))...)
			}
			for _, name := range m.WeightNames() {
				if !slices.Equal(must(m.Weights(name)).Values, must(loaded.Weights(name)).Values) {
					t.Errorf("%s differs", name)
				}
			}
			if !reflect.DeepEqual(m.settings, loaded.settings) {
				t.Errorf("%+v came back as %+v", m.settings, loaded.settings)
			}
		})
	}
}

func TestLayersHaveThePapersSizes(t *testing.T) {
	photo, thumbnail := square(128, 3), square(32, 1)
	for _, c := range []struct {
		model *Model
		want  string
	}{
		{PixelVAE(square(16, 3), Depth(1)), "conv1 8×8×64, conv2 4×4×128, conv3 2×2×256, dense 512, code 10"},
		{ResNet(photo), "stage1 128×128×56, stage2 128×128×56, stage3 128×128×56, code 10"},
		{Autoencoder(photo), "block1 64×64×64, block2 32×32×32, block3 16×16×16, code 16×16×16"},
		{CNN(photo, Depth(8), Width(4)), "block1 64×64×4, block2 32×32×4, block3 16×16×4, block4 8×8×4, block5 4×4×4, block6 2×2×4, block7 2×2×4, block8 2×2×4"},
		{CNN(thumbnail, Kernels(3, 11), PoolAfter(2)), "block1 32×32×32, block2 16×16×32"},
		{DCGAN(photo, Width(4)), "stage0 4×4×64, stage1 8×8×32, stage2 16×16×16, stage3 32×32×8, stage4 64×64×4"},
		{DCGAN(photo, Depth(1), Latent(1)), "stage0 64×64×64"},
		{WGANGP(thumbnail), "stage0 4×4×360, stage1 8×8×180, stage2 16×16×90"},
	} {
		var got []string
		for _, layer := range c.model.Layers() {
			got = append(got, layer+" "+strings.ReplaceAll(c.model.Summary().Where("layer", layer).Row(0).Text("output"), " ", ""))
		}
		if got := strings.Join(got, ", "); got != c.want {
			t.Errorf("%v has %s", c.model, got)
		}
	}
}

func TestAGeneratedImageDependsOnItsLatentAlone(t *testing.T) {
	for _, kind := range []string{dcgan, wganGP} {
		m := must(New(kind, square(8, 1), Width(4), Latent(6)))
		train(t, m, patternedImages("genuine", square(8, 1), 4), nn.Steps(30))
		latents := must(m.Latents(40, 5))
		many, one := pixelsOf(must(m.Generate(t.Context(), 40, 5))), pixelsOf(must(m.Sample(t.Context(), latents.Slice(39, 40, 0, 6), 0)))
		if gap := greatestGap(one, many[39*64:]); gap > 1.01/255 || slices.Equal(one, many[:64]) {
			t.Errorf("%s: an image alone and in a batch differ by %g, or all are alike", kind, gap)
		}
		if uniform := mat.Max(latents) <= 1 && mat.Min(latents) >= -1; uniform != (kind == dcgan) || mat.Min(latents) > -0.9 {
			t.Errorf("%s: latents run from %g to %g", kind, mat.Min(latents), mat.Max(latents))
		}
	}
}

func TestJudgeGivesTheScoresOfTraining(t *testing.T) {
	m, images := WGANGP(square(8, 1), Width(4)), patternedImages("genuine", square(8, 1), 1)
	score := nn.Objective{Loss: func(x, _ nn.Tensor) nn.Tensor { return ganOf(&m.settings).judge(x.Mul(2).Sub(1)) }}
	want := must(m.Gradients(t.Context(), images, score))[0].Loss
	require(t, "the score", must(m.Judge(t.Context(), images)).Value("score"), want-1e-5, want+1e-5)
}

func failure[T any](_ T, err error) error { return err }

func TestMistakesAreNamed(t *testing.T) {
	ctx, shape, folder := t.Context(), square(16, 3), t.TempDir()
	vae, gan := PixelVAE(shape, Width(2), Depth(1)), DCGAN(shape, Width(2))
	others := patternedImages("others", square(8, 3), 2)
	own, text := filepath.Join(folder, "own.safetensors"), filepath.Join(folder, "notes.txt")
	check(must(nn.New(2, func(x nn.Tensor) nn.Tensor { return x.Dense("out", 1) })).Save(own))
	check(os.WriteFile(text, []byte("not a model"), 0o666))
	notFinite := someCodes(2)
	notFinite.Set(1, 3, math.NaN())
	for want, err := range map[string]error{
		`"PixelVAE"`:                    failure(New("PixelVEA", shape)),
		"not 0 × 0":                     failure(New(resNet, imageset.Shape{})),
		"1 or 3 channels":               failure(New(resNet, square(8, 2))),
		"multiples of 8, not 20 × 20":   failure(New(pixelVAE, square(20, 3))),
		"multiples of 32":               failure(New(dcgan, shape, Depth(5))),
		"halves its images 64 times":    failure(New(dcgan, shape, Depth(64))),
		"multiples of 2, not 1 × 1":     failure(New(wganGP, square(1, 1))),
		"halves its images 3 times":     failure(New(autoencoder, square(12, 3))),
		"Width takes from 1 to 8192":    failure(New(resNet, shape, Width(-1))),
		"Latent takes from 1":           failure(New(pixelVAE, shape, Latent(0))),
		"Classes takes from 2":          failure(New(cnn, shape, Classes(1))),
		"not NaN":                       failure(New(pixelVAE, shape, Dropout(math.NaN()))),
		"no setting Kernels":            failure(New(resNet, shape, Kernels(5))),
		"option is empty":               failure(New(resNet, shape, Option{})),
		"at least one number":           failure(New(cnn, shape, Filters())),
		"already give the width":        failure(New(cnn, shape, Filters(4, 4), Depth(3))),
		"3 blocks, but 2 Kernels":       failure(New(cnn, shape, Filters(4, 4, 4), Kernels(3, 5))),
		"blocks from 1 to 3":            failure(New(cnn, shape, PoolAfter(4))),
		"once each":                     failure(New(cnn, shape, PoolAfter(2, 2))),
		"too small for 5 poolings":      failure(New(cnn, shape, Depth(5), PoolAfter(1, 2, 3, 4, 5))),
		"CenterOn needs images of":      failure(New(cnn, shape, CenterOn(others))),
		"CenterOn: ":                    failure(New(cnn, shape, CenterOn(nil))),
		`layer "generator/dense"`:       failure(New(dcgan, square(8192, 3), Depth(1), Width(8192))),
		"Encode is for the models":      failure(gan.Encode(ctx, others)),
		"Generate is for the models":    failure(vae.Generate(ctx, 1, 0)),
		"the model is nil":              failure((*Model)(nil).Latents(1, 0)),
		"the count is from 1":           failure(gan.Generate(ctx, 0, 0)),
		"the model is for images of":    failure(vae.BitsPerSubpixel(ctx, others)),
		"the codes are nil":             failure(vae.Sample(ctx, (*mat.Dense)(nil), 0)),
		"rows of 10 numbers":            failure(vae.Sample(ctx, mat.NewDense(2, 3, nil), 0)),
		"code 1 is not finite":          failure(vae.Sample(ctx, notFinite, 0)),
		"takes examples of 100":         failure(gan.Sample(ctx, someCodes(1), 0)),
		"own.safetensors holds none of": failure(Load(own)),
		"notes.txt is damaged":          failure(Load(text)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("wanted %q in the error, which is: %v", want, err)
		}
	}
	defer func() {
		if _, ok := recover().(error); !ok {
			t.Error("a constructor did not panic with an error")
		}
	}()
	ResNet(shape, Depth(0))
}

func TestSamplingStopsWhenAsked(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := PixelVAE(square(8, 3), Width(2), Depth(1)).Sample(ctx, someCodes(1), 0); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}
