package fruend

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/table"
)

const pixel, fourier, latent = "pixel", "Fourier", "latent"

// Spaces names the three spaces in which there is noise, and in which there are paths.
func Spaces() []string { return []string{pixel, fourier, latent} }

func checkSpace(name string) error {
	if !slices.Contains(Spaces(), name) {
		return fmt.Errorf("%q is none of %q", name, Spaces())
	}
	return nil
}

// Noise holds the settings of Experiment 1.
type Noise struct {
	Levels        []float64 // in dB, as [Screen.RMS] takes them (ours)
	Trials        int       // at each level of each kind (ours)
	OwnSpectrum   bool      // Fourier noise has its source's amplitudes, and otherwise those of the Fourier paths (ours)
	AfterClipping bool      // added noise is made stronger, by as much as the screen's range takes from it (ours)
	Tolerance     float64   // the share by which a distance may miss (ours)
	Descent       Descent
	Seed          int
}

// Stimuli are images with the latent vectors that they came from, a row for each.
type Stimuli struct {
	Images *imageset.Set
	Z      *mat.Dense // of the source
	Zeta   *mat.Dense // added to it; 0 but for latent noise
}

// Table returns the images' factors, with the columns z1, z2 and so on, and zeta1, zeta2 and so on.
func (s *Stimuli) Table() *table.Table {
	return s.Images.Factors.Put(table.FromMatrix(s.Z, "z").Columns()...).Put(table.FromMatrix(s.Zeta, "zeta").Columns()...)
}

// A perturbation is an image on its way to lying a distance from its source.
type perturbation struct {
	kind          string
	z, zeta       []float64
	source, image *img.Image
	asked         float64
	random        *rand.Rand
}

// Perturb makes an image for each row of a plan. Rows with the same whole number in the column "source"
// start from the same sample of the generator. Where "perturbed" is true, noise of that "kind" (see
// [Spaces]) moves it by the RMS distance in pixels of that "level".
//
// The factors are the plan's, and "asked" and "achieved", the distances after clipping; "reached", which
// says that they agree within the tolerance; and "zeta_norm". An image that was not reached is the nearest found.
func (s Scale) Perturb(ctx context.Context, gan *models.Model, plan *table.Table) (*Stimuli, error) {
	return guarded(func() (*Stimuli, error) {
		if err := checkPlan(plan, 1, "source", "perturbed", "kind", "level"); err != nil {
			return nil, err
		}
		g, err := generatorOf(ctx, gan)
		if err != nil {
			return nil, err
		}
		all, err := s.readPlan(ctx, g, plan)
		if err != nil {
			return nil, err
		}
		onManifold := slices.DeleteFunc(slices.Clone(all), func(p *perturbation) bool { return p.kind != latent || p.asked == 0 })
		if err := s.Noise.Descent.run(ctx, g, onManifold, s.Noise.Tolerance); err != nil {
			return nil, err
		}
		err = parallel.For(ctx, len(all), func(i int) error {
			if all[i].kind != latent && all[i].asked > 0 {
				s.addNoise(g, all[i])
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		return s.Noise.gather(all, plan)
	})
}

func (s Scale) readPlan(ctx context.Context, g generator, plan *table.Table) ([]*perturbation, error) {
	if !(s.Noise.Tolerance > 0 && s.Noise.Tolerance < 1) {
		return nil, fmt.Errorf("the Tolerance is a share, such as 0.01, not %v", s.Noise.Tolerance)
	}
	all, latents := make([]*perturbation, plan.Len()), make([][]float64, plan.Len())
	for i := range all {
		row := plan.Row(i)
		latents[i] = normals(stream(s.Noise.Seed, forSources, int(row.Float("source"))), g.dimensions, 1)
		all[i] = &perturbation{kind: row.Text("kind"), z: latents[i], zeta: make([]float64, g.dimensions), random: stream(s.Noise.Seed, forNoise, i)}
		if err := checkSpace(all[i].kind); err != nil {
			return nil, fmt.Errorf("the kind %w", err)
		}
		if row.Float("perturbed") == 0 {
			continue
		}
		if all[i].asked = s.Screen.RMS(row.Float("level")); !(all[i].asked > 1e-6 && all[i].asked < 1e6) {
			return nil, fmt.Errorf("%v dB is a distance of %v on the Screen %+v", row.Float("level"), all[i].asked, s.Screen)
		}
	}
	sources, err := g.paint(ctx, latents)
	for i, source := range sources {
		all[i].source, all[i].image = source, source
	}
	return all, err
}

func (s Scale) addNoise(g generator, p *perturbation) {
	noise := g.image(converted[float32](normals(p.random, g.shape.Len(), 1)))
	if p.kind == fourier {
		amplitude := s.Paths.falloff(g.shape)
		if s.Noise.OwnSpectrum {
			amplitude = p.source.FFT().Amplitude()
		}
		clear(amplitude.Pixel(0, 0))
		noise = img.FromPolar(amplitude, noise.FFT().Phase()).Inverse()
	}
	if rms(noise) < 1e-9 { // a flat source has no spectrum to lend
		return
	}
	noisy := func(gain float64) *img.Image { return p.source.Add(noise.Scale(gain)).Clip() }
	gain := p.asked / rms(noise)
	if s.Noise.AfterClipping {
		gain = gainFor(p.asked, gain, func(gain float64) float64 { return RMS(noisy(gain), p.source) })
	}
	p.image = noisy(gain)
}

func (n Noise) gather(all []*perturbation, plan *table.Table) (_ *Stimuli, err error) {
	stimuli := &Stimuli{Z: mat.NewDense(len(all), len(all[0].z), nil), Zeta: mat.NewDense(len(all), len(all[0].z), nil)}
	var images []*img.Image
	var asked, achieved, norms []float64
	var reached []bool
	for i, p := range all {
		stimuli.Z.SetRow(i, p.z)
		stimuli.Zeta.SetRow(i, p.zeta)
		images, norms = append(images, p.image), append(norms, floats.Norm(p.zeta, 2))
		asked, achieved = append(asked, p.asked), append(achieved, RMS(p.image, p.source))
		reached = append(reached, math.Abs(achieved[i]-p.asked) <= n.Tolerance*p.asked)
	}
	stimuli.Images, err = setOf(images, plan.Put(table.Numbers("asked", asked...), table.Numbers("achieved", achieved...),
		table.Bools("reached", reached...), table.Numbers("zeta_norm", norms...)))
	return stimuli, err
}

// Nudge adds Gaussian noise to so many latent vectors, with no descent. Its standard deviation is drawn evenly
// from 0 to the largest for each. The result has the Euclidean distance "latent", and the RMS distance "pixel".
func (n Noise) Nudge(ctx context.Context, gan *models.Model, count int, largest float64) (*table.Table, error) {
	return guarded(func() (*table.Table, error) {
		if count < 1 || count > maxImages/2 {
			return nil, fmt.Errorf("the count is from 1 to %d, not %d", maxImages/2, count)
		}
		g, err := generatorOf(ctx, gan)
		if err != nil {
			return nil, err
		}
		var latents [][]float64
		apart, random := [2][]float64{}, stream(n.Seed, forNudges, 0)
		for range count {
			z, zeta := normals(random, g.dimensions, 1), normals(random, g.dimensions, largest*random.Float64())
			latents, apart[0] = append(latents, z, sum(z, zeta)), append(apart[0], floats.Norm(zeta, 2))
		}
		images, err := g.paint(ctx, latents)
		for pair := range slices.Chunk(images, 2) {
			apart[1] = append(apart[1], RMS(pair[0], pair[1]))
		}
		if err != nil {
			return nil, err
		}
		return table.New(table.Numbers(latent, apart[0]...), table.Numbers(pixel, apart[1]...)), nil
	})
}

func sum(a, b []float64) []float64 { return floats.AddTo(make([]float64, len(a)), a, b) }
