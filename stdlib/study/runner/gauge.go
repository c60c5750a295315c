package runner

import (
	"context"
	"encoding/json"
	"regexp"
	"runtime/debug"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
)

// usableMemory is the share that jobs may fill. The rest is for their images, the kernel and the user's other programs.
const usableMemory = 0.75

// A gauge finds the share of the machine's memory that a job needs, and remembers it for the job's other instances.
type gauge map[string]float64

var seeds = regexp.MustCompile(`"seed":\d+`)

// need is 0 for a notebook, of which nothing is known, and for a job that cannot start and will say why.
func (g gauge) need(folder store.Folder, key store.Key) float64 {
	spec, err := folder.Job(key).Spec()
	if err != nil || spec.Train == nil {
		return 0
	}
	plan, _ := json.Marshal(spec.Train.Plan) // it has just been read from JSON
	alike := seeds.ReplaceAllString(string(plan), "")
	if _, known := g[alike]; !known {
		if share, err := measure(folder, spec.Train); err == nil {
			g[alike] = share
		}
		debug.FreeOSMemory()
	}
	return g[alike]
}

// measure compiles a step, whose working memory is not taken until it runs.
func measure(folder store.Folder, spec *store.Training) (float64, error) {
	model, err := spec.New()
	if err != nil {
		return 0, err
	}
	images, err := imageset.Open(context.Background(), folder.Data(spec.Images))
	if err != nil {
		return 0, err
	}
	trainer, err := nn.NewTrainer(model, images, spec.Training)
	if err != nil {
		return 0, err
	}
	defer trainer.Close()
	return trainer.MemoryShare(), nil
}
