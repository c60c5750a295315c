package study

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// spots returns noisy images, of which the glossy ones have a bright pixel.
func spots(seed uint64) *imageset.Set {
	const count = 40
	random := rand.New(rand.NewPCG(seed, 0))
	images, gloss, level := make([]*img.Image, count), make([]string, count), make([]float64, count)
	for i := range images {
		images[i], gloss[i], level[i] = img.New(8, 8, 3, img.SRGB), []string{"matte", "glossy"}[i%2], float64(i%2)
		for k := range images[i].Pix {
			images[i].Pix[k] = float32(random.IntN(128)) / 255
		}
		images[i].Pix[random.IntN(8*8*3)] += float32(i%2) / 2
	}
	return must(imageset.Of(images...)).WithFactors(table.New(table.Texts("gloss", gloss...), table.Numbers("level", level...)))
}

var sample = sync.OnceValue(func() *imageset.Set { return spots(1) })

func smallModel() []models.Option { return []models.Option{models.Filters(2), models.Kernels(3)} }

func smallTraining(steps int) []nn.Option {
	return []nn.Option{nn.Labels("gloss"), nn.BatchSize(8), nn.Holdout(0), nn.CheckEvery(1 << 20), nn.Steps(steps)}
}

func small(steps int) Jobs { return Train("CNN", sample(), smallModel(), smallTraining(steps)) }

// endless is a job that no test waits for.
func endless() Jobs { return small(1 << 24) }

// inTime gives a test a context, and the name of a study whose jobs end with the test.
func inTime(t *testing.T, name string) (context.Context, string) {
	ctx, cancel := context.WithTimeout(context.Background(), 150*time.Second)
	name = filepath.Join(t.TempDir(), name)
	t.Cleanup(func() {
		defer cancel()
		if s, err := Open(name); err == nil {
			check(s.Cancel(context.Background()))
			await(t, "the pool to end", func() bool { return !s.folder.PoolLock().Held() })
		}
	})
	return ctx, name
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(30 * time.Millisecond) {
		if time.Since(began) > 100*time.Second {
			t.Fatal("waited in vain for", what)
		}
	}
}

func wantStates(t *testing.T, s *Study, want ...string) {
	t.Helper()
	if got := s.Table().Col("state").Texts(); !slices.Equal(got, want) {
		t.Fatalf("the states are %q, not %q:\n%v\n%s", got, want, s, must(s.Log(0)))
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error is %v, and lacks %q", err, part)
		}
	}
}

// logged returns the number in each line of a job's log that has the given words before one.
func logged(s *Study, job int, words string) (numbers []int) {
	for _, found := range regexp.MustCompile(words+` (\d+)`).FindAllStringSubmatch(must(s.Log(job)), -1) {
		numbers = append(numbers, must(strconv.Atoi(found[1])))
	}
	return numbers
}

func starts(s *Study, job int) int { return len(logged(s, job, "as process")) }

// training waits until a job has taken a step in its nth start, and returns its process.
func training(t *testing.T, s *Study, job, n int) *os.Process {
	t.Helper()
	await(t, "a job to train", func() bool { return len(logged(s, job, "at step")) >= n })
	processes := logged(s, job, "as process")
	return must(os.FindProcess(processes[len(processes)-1]))
}

// wantAsTrainedHere compares a job's model, to the bit, with one trained by a plain call.
func wantAsTrainedHere(t *testing.T, got, model *models.Model, options ...nn.Option) {
	t.Helper()
	ctx := context.Background()
	history := must(nn.Train(ctx, model, sample(), append(options, nn.NoCache(), nn.Quiet())...))
	var input any = sample()
	if latents, err := model.Latents(3, 1); err == nil {
		input = latents
	}
	if !mat.Equal(must(got.Predict(ctx, input)), must(model.Predict(ctx, input))) || got.History().String() != history.String() {
		t.Errorf("the job's %v differs from the one trained here:\n%v\n%v", got, got.History(), history)
	}
}

func writeFile(path, content string) string {
	check(os.MkdirAll(filepath.Dir(path), 0o777))
	check(os.WriteFile(path, []byte(content), 0o777))
	return path
}

// writeNotebook tags its first cell "parameters".
func writeNotebook(path string, sources ...string) string {
	var cells []string
	for i, source := range sources {
		tags := map[bool]string{true: `"parameters"`}[i == 0]
		cells = append(cells, `{"cell_type": "code", "metadata": {"tags": [`+tags+`]}, "outputs": [], "execution_count": null, "source": `+strconv.Quote(source)+`}`)
	}
	return writeFile(path, `{"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [`+strings.Join(cells, ",")+`]}`)
}
