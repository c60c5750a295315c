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

// A gauge finds the share of memory that a job needs, and remembers it for the job's other instances.
type gauge struct {
	card  int64 // the bytes of a GPU, or 0 for this machine's own memory
	known map[string]float64
}

var seeds = regexp.MustCompile(`"seed":\d+`)

// need is 0 for a notebook, of which nothing is known, and for a job that cannot start and will say why.
func (g gauge) need(folder store.Folder, key store.Key) float64 {
	spec, err := folder.Job(key).Spec()
	if err != nil || spec.Train == nil {
		return 0
	}
	plan, _ := json.Marshal(spec.Train.Plan) // it has just been read from JSON
	alike := seeds.ReplaceAllString(string(plan), "")
	if _, known := g.known[alike]; !known {
		if share, err := g.measure(folder, spec.Train); err == nil {
			g.known[alike] = share
		}
		debug.FreeOSMemory()
	}
	return g.known[alike]
}

// measure compiles a step, whose working memory is not taken until it runs.
func (g gauge) measure(folder store.Folder, spec *store.Training) (float64, error) {
	model, err := spec.New()
	if err != nil {
		return 0, err
	}
	images, err := imageset.Open(context.Background(), folder.Data(spec.Images))
	if err != nil {
		return 0, err
	}
	trainer, err := nn.NewTrainer(model, images, spec.Training, nn.CPU())
	if err != nil {
		return 0, err
	}
	defer trainer.Close()
	if g.card == 0 {
		return trainer.MemoryShare(), nil
	}
	return shareOfCard(trainer.Memory(), 4*int64(images.Len())*int64(images.Shape().Len()), g.card), nil
}

// shareOfCard errs high, since a job that does not fit fails. It doubles the processor's need for the
// libraries' workspaces, and adds a process's context and the images that training would keep on the card.
func shareOfCard(training, images, card int64) float64 {
	const context = 600 << 20
	return float64(context+2*training+min(images, card/4)) / float64(card)
}
