package models

import (
	"math"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func ripples() *imageset.Set {
	images := make([]*img.Image, 4)
	for i := range images {
		images[i] = img.New(16, 16, 3, img.SRGB)
		for k := range images[i].Pix {
			images[i].Pix[k] = float32(k*(2*i+3)%256) / 255
		}
	}
	return must(imageset.Of(images...)).WithFactors(table.New(table.Texts("gloss", "matte", "glossy", "matte", "glossy")))
}

// Studies keep a result for as long as its plan is the same, so what a plan trains to must not change unnoticed.
func TestARevisionAlwaysTrainsAlike(t *testing.T) {
	images := ripples()
	for _, c := range []struct {
		kind     string
		labelled bool
		revision int
		history  float64 // the summed sizes of the losses in three steps
	}{
		{pixelVAE, false, 0, 27.5591},
		{compactVAE, false, 0, 76.4536},
		{resNet, true, 0, 3.77812},
		{autoencoder, false, 0, 0.747922},
		{cnn, true, 0, 1.36404},
		{dcgan, false, 0, 6.23355},
		{wganGP, false, 0, 6.62568},
	} {
		training := []nn.Option{nn.Steps(3), nn.BatchSize(4), nn.Holdout(0), nn.CPU()}
		if c.labelled {
			training = append(training, nn.Labels("gloss"))
		}
		plan, _, err := NewPlan(c.kind, images, []Option{Width(4), Depth(1)}, training)
		check(err)
		history, sum := must(nn.Train(t.Context(), must(plan.New()), images, plan.Training, nn.NoCache(), nn.Quiet())), 0.0
		for _, column := range history.Drop("epoch", "step").Columns() {
			for _, value := range column.Floats() {
				sum += math.Abs(value)
			}
		}
		if plan.Revision != c.revision || !(math.Abs(sum-c.history) < 1e-3*c.history) {
			t.Errorf("revision %d of %s gives %.6g, and revision %d gave %.6g; if the change is meant, raise its revision and record both here",
				plan.Revision, c.kind, sum, c.revision, c.history)
		}
	}
}

func TestAPlanOfAnotherSheenIsNotFollowed(t *testing.T) {
	plan, _, err := NewPlan(autoencoder, ripples(), []Option{Width(4), Depth(1)}, []nn.Option{nn.Steps(1)})
	check(err)
	plan.Training.Version++
	if _, err := nn.Train(t.Context(), must(plan.New()), ripples(), plan.Training); err == nil || !strings.Contains(err.Error(), "training algorithms") {
		t.Errorf("with other algorithms the error is %v", err)
	}
	plan.Revision++
	if _, err := plan.New(); err == nil || !strings.Contains(err.Error(), "revision") {
		t.Errorf("with another design the error is %v", err)
	}
}
