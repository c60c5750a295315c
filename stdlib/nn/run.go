package nn

import (
	"cmp"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// A run is the training of a model by one recipe from one start. It holds all that is needed to go
// on, and a checkpoint stores its exported fields as JSON.
type run struct {
	Recipe string `json:"recipe"`          // a digest of the graphs, optimisers, data, seed and precision
	Start  string `json:"start"`           // a digest of the starting weights
	Blank  bool   `json:"blank,omitempty"` // their running statistics had seen no data

	Updates        int `json:"updates"`
	Remeasured     int `json:"remeasured,omitempty"` // the update after which the statistics last were
	UpdatesPerStep int `json:"updates_per_step"`
	// An epoch has Batches batches, of which a step uses BatchesPerStep.
	Batches        int `json:"batches"`
	BatchesPerStep int `json:"batches_per_step"`
	CheckEvery     int `json:"check_every,omitempty"`

	Measures    []string `json:"measures"`
	Losses      []string `json:"losses"`      // those of the measures that are minimised
	Validations []string `json:"validations"` // the measures of a check
	Checks      []int    `json:"checks"`      // the step of each
	Best        int      `json:"best"`        // the index of the check with the least loss
	Stopped     bool     `json:"stopped"`     // early

	measured  []float32 // for each step, each measure
	validated []float32 // for each check, each measure
	arrays    arrays
}

func (r *run) steps() int { return r.Updates / r.UpdatesPerStep }

// stepsIn returns the steps that it takes to finish some epochs.
func (r *run) stepsIn(epochs int) int {
	return (epochs*r.Batches + r.BatchesPerStep - 1) / r.BatchesPerStep
}

func (r *run) epochAt(step int) float64 { return float64(step*r.BatchesPerStep) / float64(r.Batches) }

// scheduled reports whether a check and a row of the history follow a step, however long the run.
func (r *run) scheduled(step int) bool {
	if r.CheckEvery > 0 {
		return step%r.CheckEvery == 0
	}
	return step*r.BatchesPerStep/r.Batches > (step-1)*r.BatchesPerStep/r.Batches
}

func (r *run) lastCheck() int {
	if len(r.Checks) == 0 {
		return 0
	}
	return r.Checks[len(r.Checks)-1]
}

// mean averages a measure over the steps after from, up to and with to.
func (r *run) mean(measure, from, to int) float64 {
	sum := 0.0
	for step := from; step < to; step++ {
		sum += float64(r.measured[step*len(r.Measures)+measure])
	}
	return sum / float64(to-from)
}

func (r *run) validation(check, measure int) float64 {
	return float64(r.validated[check*len(r.Validations)+measure])
}

// History returns the course of the model's run, as [Train] does. It has no rows before training.
func (m *Model) History() *table.Table {
	r := cmp.Or(m.run, &run{UpdatesPerStep: 1})
	var steps []int
	var epochs []float64
	values := make([][]float64, len(r.Measures)+len(r.Validations))
	for from, step := 0, 1; step <= r.steps(); step++ {
		if !r.scheduled(step) && step < r.steps() {
			continue
		}
		steps, epochs = append(steps, step), append(epochs, r.epochAt(step))
		check, checked := slices.BinarySearch(r.Checks, step)
		for i := range values {
			value := math.NaN()
			if i < len(r.Measures) {
				value = r.mean(i, from, step)
			} else if checked {
				value = r.validation(check, i-len(r.Measures))
			}
			values[i] = append(values[i], value)
		}
		from = step
	}
	columns := []*table.Column{table.Numbers("epoch", epochs...), table.Ints("step", steps...)}
	for i, name := range slices.Concat(r.Measures, r.Validations) {
		columns = append(columns, table.Numbers(name, values[i]...))
	}
	return table.New(columns...)
}
