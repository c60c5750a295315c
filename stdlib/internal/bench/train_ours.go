package main

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"os"
	"runtime/pprof"
	"slices"
	"syscall"
	"time"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/twins"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

// ourCaseVariable holds an ourQuestion in the process that times our side of one case.
const ourCaseVariable = "SHEEN_BENCH_TRAIN_CASE"

type ourQuestion struct {
	trainCase
	Profile bool
}

// A trainWork is one step or one batch of inference, and the operations of its convolutions.
type trainWork struct {
	do         func(context.Context) error
	close      func()
	operations float64
}

func answerOurCase(r *run, asked string) error {
	var q ourQuestion
	if err := json.Unmarshal([]byte(asked), &q); err != nil {
		return err
	}
	model, err := q.Spec.Build()
	if err != nil {
		return err
	}
	prepare, options := prepareStep, []nn.Option{nn.BatchSize(q.Spec.Batch), nn.CPU()}
	if q.Inference {
		prepare = prepareInference
	}
	if q.BFloat16 {
		options = append(options, nn.BFloat16())
	}
	work, err := prepare(model, q.Spec, options)
	if err != nil {
		return err
	}
	defer work.close()
	if err := work.do(r.ctx); err != nil {
		return err
	}
	least := 0.5
	if q.Profile {
		file, err := os.Create("train.prof")
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
		least = 3
	}
	answer, err := timeSteadily(r.ctx, work, least)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(answer)
}

// timeSteadily takes the lower median of at least two runs, and as many as fill some seconds. So does timing.py.
func timeSteadily(ctx context.Context, work trainWork, least float64) (trainAnswer, error) {
	var usage syscall.Rusage
	cpuSeconds := func() float64 {
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on wrong arguments
		return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
	}
	var times []float64
	before := cpuSeconds()
	for began := time.Now(); len(times) < 2 || time.Since(began).Seconds() < least; {
		start := time.Now()
		if err := work.do(ctx); err != nil {
			return trainAnswer{}, err
		}
		times = append(times, time.Since(start).Seconds())
	}
	slices.Sort(times)
	answer := trainAnswer{Seconds: times[(len(times)-1)/2], CPUSeconds: (cpuSeconds() - before) / float64(len(times)), Operations: work.operations}
	answer.Bytes = peakBytes()
	return answer, nil
}

func randomLevels(count int, random *rand.Rand) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(random.IntN(256)) / 255
	}
	return values
}

// prepareStep trains from an image set, as a user does, so a step includes gathering its batch.
func prepareStep(model *models.Model, spec twins.Spec, options []nn.Option) (trainWork, error) {
	random := rand.New(rand.NewPCG(1, 2))
	images, labels, targets := make([]*img.Image, spec.Batch), make([]int, spec.Batch), make([]float64, spec.Batch)
	for i := range images {
		images[i] = &img.Image{Width: spec.Size, Height: spec.Size, Channels: spec.Channels, Space: img.SRGB, Pix: randomLevels(spec.Shape().Len(), random)}
		labels[i], targets[i] = i%max(spec.Classes, 1), random.Float64()
	}
	set, err := imageset.Of(images...)
	if err != nil {
		return trainWork{}, err
	}
	if spec.Regression {
		options = append(options, nn.Targets(targets))
	} else if spec.Classes > 0 {
		options = append(options, nn.Labels(labels), nn.Validation(set, nn.Labels(labels))) // in place of a CNN's holdout
	}
	trainer, err := nn.NewTrainer(model, set, options...)
	if err != nil {
		return trainWork{}, err
	}
	return trainWork{trainer.Step, trainer.Close, trainer.Operations()}, nil
}

// prepareInference gives a classifier's logits, reconstructions, a GAN's images, or a PixelVAE's likelihood.
func prepareInference(model *models.Model, spec twins.Spec, options []nn.Option) (trainWork, error) {
	shape := []int{spec.Batch, spec.Size, spec.Size, spec.Channels}
	if spec.Model == "DCGAN" || spec.Model == "WGANGP" {
		shape = []int{spec.Batch, spec.Latent}
	}
	var input, output []float32
	length := func(t nn.Tensor) int { return t.Reshape(-1).Size(0) }
	function, err := model.Compile(func(g *nn.Graph) {
		x := g.Array("input", shape...)
		y := model.Forward(x)
		if spec.Model == "PixelVAE" {
			y = nn.LogisticMixture(y, x.Mul(2).Sub(1))
		}
		g.Set("output", y)
		input, output = randomLevels(length(x), rand.New(rand.NewPCG(1, 2))), make([]float32, length(y))
	}, options...)
	if err != nil {
		return trainWork{}, err
	}
	do := func(ctx context.Context) error {
		if err := function.Run(ctx); err != nil {
			return err
		}
		return function.Read("output", output)
	}
	return trainWork{do, function.Close, function.Operations()}, function.Write("input", input)
}
