package fruend

import (
	"context"
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/measure"
	"github.com/sheen-lab/sheen/stdlib/psy"
	"github.com/sheen-lab/sheen/stdlib/stats"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestDistancesAreWithinOnePerCentOrReportedUnreached(t *testing.T) {
	at, gan := must(At("laptop")), smallGAN()
	at.Noise.Descent.Steps = 100
	stimuli := must(at.Perturb(t.Context(), gan, matching(Spaces(), []float64{-36, -24, -14, -3, 7}, 4)))
	var moved mat.Dense
	moved.Add(stimuli.Z, stimuli.Zeta)
	sources, generated := must(gan.Predict(t.Context(), stimuli.Z)), must(gan.Predict(t.Context(), &moved))
	for i := range stimuli.Images.Len() {
		row, pixels := stimuli.Images.Factors.Row(i), converted[float64](must(stimuli.Images.At(i)).Pix)
		asked := row.Float("perturbed") * 54 * math.Pow(10, row.Float("level")/20) / (106.9 - 1.39)
		achieved := floats.Distance(pixels, sources.RawRowView(i), 2) / 32
		if within := math.Abs(achieved-asked) <= 0.01*asked+1e-6; within != (row.Float("reached") == 1) || math.Abs(achieved-row.Float("achieved")) > 1e-6 {
			t.Errorf("%v is asked and %v achieved in %v", asked, achieved, row)
		}
		if floats.Min(pixels) < 0 || floats.Max(pixels) > 1 {
			t.Error("not clipped:", row)
		}
		if row.Text("kind") == latent && !floats.EqualApprox(pixels, generated.RawRowView(i), 1e-4) {
			t.Error("not the generator's image of z + ζ:", row)
		}
	}
	// No two images are further apart than 1, which 7 dB would be.
	if wrong := stimuli.Images.Factors.Filter(`perturbed && (level <= -14 && !reached || level == 7 && reached || level == -3 && kind != "latent" && !reached)`); wrong.Len() > 0 {
		t.Error(wrong)
	}
	if record := stimuli.Table(); record.Col("zeta128").Float(130) != stimuli.Zeta.At(130, 127) || record.Col("z1").Float(2) != stimuli.Z.At(2, 0) {
		t.Error("the table has other vectors")
	}

	at.Noise.AfterClipping = false
	if clipped := must(at.Perturb(t.Context(), gan, matching([]string{pixel}, []float64{-3}, 2))).Images.Factors; clipped.Filter("!reached && achieved < asked").Len() != 4 {
		t.Error("what clipping takes is not reported:", clipped)
	}
}

func TestAddedNoiseHasItsSpectrum(t *testing.T) {
	at := must(At("laptop"))
	noiseOf := func(kind string) (source, noise *img.Image) {
		images := must(at.Perturb(t.Context(), smallGAN(), matching([]string{kind}, []float64{-40}, 1))).Images
		return must(images.At(0)), must(images.At(1)).Sub(must(images.At(0)))
	}
	source, noise := noiseOf(fourier)
	amplitudes := func(m *img.Image) []float64 { return converted[float64](m.FFT().Amplitude().Pix[1:]) }
	if r := stat.Correlation(amplitudes(source), amplitudes(noise), nil); r < 0.999 || math.Abs(noise.Mean()) > 1e-4 {
		t.Errorf("the amplitudes correlate by %v, and the mean is %v", r, noise.Mean())
	}
	at.Noise.OwnSpectrum = false
	for kind, want := range map[string]float64{pixel: 0, fourier: -2} {
		_, noise := noiseOf(kind)
		if slope := must(measure.Values(noise, measure.SpectralSlope()))[0]; math.Abs(slope-want) > 0.3 {
			t.Errorf("%s noise has the slope %v", kind, slope)
		}
	}
}

func TestROCPicksOutTheDistanceThatAnObserverUses(t *testing.T) {
	at := must(At("laptop"))
	stimuli := must(at.Perturb(t.Context(), smallGAN(), matching([]string{latent}, []float64{-30, -24, -18}, 80)))
	distances := []Distance{
		{Name: "Euclidean", Images: About(0, Euclidean)}, {Name: "radial", Images: AboutMean(Radial)}, {Name: "cosine", Images: About(at.Screen.Grey(), Cosine)},
		{Name: "luminance", Images: Measured(measure.LuminanceHistogram())}, {Name: "orientation", Images: Measured(measure.OrientationHistogram())},
		{Name: "slope", Images: Measured(measure.SpectralSlope())}, {Name: "segments", Images: Segmented()},
	}
	evidence := must(stimuli.Evidence(t.Context(), append(distances, Distance{Name: "latent Euclidean", Latents: Euclidean}, Distance{Name: "latent cosine", Latents: Cosine})...))
	for _, used := range distances {
		noise := evidence.Where("distance", used.Name).Summarise("noise", "sd(c)").Value("noise")
		trials := must(psy.Match(stimuli.Images, "item").Simulate(t.Context(), psy.Observer{Apart: used.Images, Noise: noise}, 20))
		areas := must(stats.ROC(trials.Select("item", "correct").Join(evidence, "item"), "c", "correct", stats.By("distance"))).Sort("-auc")
		if areas.Row(0).Text("distance") != used.Name || areas.Row(0).Float("auc") < 0.6 {
			t.Errorf("an observer of %s gives %v", used.Name, areas)
		}
	}
}

func TestEvidenceByHand(t *testing.T) {
	flat := func(value float64) *img.Image { return img.New(2, 2, 1, img.Data).Offset(value) }
	stimuli := Stimuli{
		Images: must(setOf([]*img.Image{flat(0), flat(0.25), flat(1), flat(0.5), flat(0), flat(0.75)}, matching([]string{pixel, latent}, []float64{0}, 1))),
		Z:      mat.NewDense(6, 2, []float64{0, 0, 0, 0, 0, 0, 3, 0, 3, 0, 0, 1}),
		Zeta:   mat.NewDense(6, 2, []float64{0, 0, 0, 0, 0, 0, 0, 0, 0, 4, 0, 3}),
	}
	got := must(stimuli.Evidence(t.Context(), Distance{Name: "pixels", Images: About(0, Euclidean)},
		Distance{Name: "Euclidean", Latents: Euclidean}, Distance{Name: "radial", Latents: Radial}, Distance{Name: "cosine", Latents: Cosine}))
	if !floats.EqualApprox(got.Col("c").Floats(), []float64{2 - 0.5, 0.5 - 1, 5 - 4, 1 - 2, 1 - 0.4}, 1e-12) || !floats.Equal(got.Col("item").Floats(), []float64{0, 1, 1, 1, 1}) {
		t.Error(got)
	}
	wantError(t, errorOf(stimuli.Evidence(t.Context(), Distance{Name: "none"})), "one of Latents and Images")
	wantError(t, errorOf(stimuli.Evidence(t.Context(), Distance{Name: "slope", Images: Measured(measure.SpectralSlope())})), "cycles")
	stimuli.Images = stimuli.Images.Head(4)
	wantError(t, errorOf(stimuli.Evidence(t.Context())), "threes")
	stimuli.Images = stimuli.Images.Head(3)
	wantError(t, errorOf(stimuli.Evidence(t.Context())), "filter the evidence")
}

func TestNudgedImagesMoveWithTheirVectors(t *testing.T) {
	pairs := must(Noise{}.Nudge(t.Context(), smallGAN(), 200, 0.5))
	if r, longest := must(stats.Pearson(pairs, "latent", "pixel")).Value("r"), floats.Max(pairs.Col("latent").Floats()); r < 0.5 || math.Abs(longest-0.5*math.Sqrt(128)) > 1 {
		t.Errorf("r is %v, and the longest ζ %v", r, longest)
	}
}

func TestBadPlansNameTheirFault(t *testing.T) {
	at, plan := must(At("test")), matching(Spaces(), []float64{-20}, 1)
	for want, bad := range map[string]*table.Table{
		"no rows": plan.Head(0), `"source"`: plan.Drop("source"), `"fourier" is none of`: plan.With("kind", "fourier"),
		"needs a value": plan.Derive("level", "ifelse(item == 1, NA, level)"), "dB is a distance": plan.With("level", 1000),
	} {
		wantError(t, errorOf(at.Perturb(t.Context(), smallGAN(), bad)), want)
	}
	wantError(t, errorOf(at.Perturb(t.Context(), nil, plan)), "nil")
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := at.Perturb(stopped, smallGAN(), plan); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	at.Noise.Descent.Draws = 0
	wantError(t, errorOf(at.Perturb(t.Context(), smallGAN(), plan)), "Descent")
	wantError(t, errorOf(At("Laptop")), `not "Laptop"`)
}
