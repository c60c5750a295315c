package storrs

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/npy"
	"github.com/sheen-lab/sheen/stdlib/table"
)

const (
	exp1Images      = 50
	exp3Candidates  = 200
	exp3ReliefSteps = 7
	exp4Pairs       = 40
)

// A predictionFile is the part of a model that lies in one file for each experiment.
type predictionFile struct {
	model
	dir, name     string
	firstInstance int
}

func (d *Data) loadPredictions(dir string) error {
	sequences := d.Exp3.Distinct("sequence").Sort("sequence")
	exp3 := func(half string) func(predictionFile) (*table.Table, error) {
		shown := sequences.Filter(fmt.Sprintf("hasPrefix(sequence, %q)", half))
		return func(f predictionFile) (*table.Table, error) { return f.exp3(half, shown) }
	}
	readers := []func(predictionFile) (*table.Table, error){predictionFile.exp1, exp3("3a"), exp3("3b"), predictionFile.exp4}
	parts := make([][]*table.Table, len(readers))
	for _, m := range allModels() {
		for i, name := range m.files {
			for r, read := range readers {
				part, err := read(predictionFile{m, dir, name, i * m.instances})
				if err != nil {
					return err
				}
				parts[r] = append(parts[r], part)
			}
		}
	}
	d.Exp1Models = table.Stack(parts[0]...)
	d.Exp3Models = table.Stack(slices.Concat(parts[1], parts[2])...)
	d.Exp4Models = table.Stack(parts[3]...)
	return nil
}

// path follows the authors' file names, which vary between experiments.
func (f predictionFile) path(experiment string) string {
	prefix, name := "gloss_vals_", f.name
	switch {
	case f.key == groundTruth:
		prefix, name = "", "ground_truth_gloss"
	case experiment == "1":
		name = strings.Replace(name, "pixelvae01", "pixelVAE01", 1)
	case experiment != "4":
		prefix = "2AFC_simulation_"
	}
	if f.folder == "hyperparam_resnets" && experiment != "4" {
		prefix += "logs_"
	}
	return filepath.Join(f.dir, "expt"+experiment[:1]+"_images", f.folder, prefix+name+"_expt"+experiment+".npy")
}

// read returns the file's values if it has one of the shapes, ignoring axes of length 1.
func (f predictionFile) read(experiment string, shapes ...[]int) ([]float64, error) {
	array, err := npy.Read(f.path(experiment))
	if err != nil {
		return nil, err
	}
	squeeze := func(shape []int) []int {
		return slices.DeleteFunc(slices.Clone(shape), func(length int) bool { return length == 1 })
	}
	if !slices.ContainsFunc(shapes, func(shape []int) bool { return slices.Equal(squeeze(shape), squeeze(array.Shape)) }) {
		return nil, fmt.Errorf("%s has the shape %v, not %v; fetch the data again", f.path(experiment), array.Shape, shapes[0])
	}
	return array.Data, nil
}

// counting makes a table of one column, with n whole numbers from first on.
func counting(name string, first, n int) *table.Table {
	values := make([]int, n)
	for i := range values {
		values[i] = first + i
	}
	return table.New(table.Ints(name, values...))
}

func (f predictionFile) instanceRows() *table.Table {
	return table.New(table.Texts("model", f.key)).Cross(counting("instance", f.firstInstance, f.instances))
}

func (f predictionFile) exp1() (*table.Table, error) {
	values, err := f.read("1", []int{f.instances, exp1Images})
	if err != nil {
		return nil, err
	}
	return f.instanceRows().Cross(counting("image", 1, exp1Images)).Put(table.Numbers("value", values...)), nil
}

// exp3 picks the sequences that people saw, in rising order of scene, from among the candidates.
// Some files hold only those.
func (f predictionFile) exp3(half string, shown *table.Table) (*table.Table, error) {
	rows := shown.Cross(f.instanceRows()).Cross(counting("step", 0, exp3ReliefSteps)).Select("model", "instance", "sequence", "step")
	if f.key == groundTruth {
		return rows.With("predicted", 0.5), nil // the material is the same at every step
	}
	values, err := f.read(half, []int{exp3Candidates, f.instances, exp3ReliefSteps}, []int{shown.Len(), f.instances, exp3ReliefSteps})
	if err != nil {
		return nil, err
	}
	if len(values) > rows.Len() {
		candidates := slices.Collect(slices.Chunk(values, f.instances*exp3ReliefSteps))
		values = nil
		for _, sequence := range shown.Col("sequence").Texts() {
			scene, err := strconv.Atoi(strings.TrimPrefix(sequence, half+"-"))
			if err != nil || scene < 1 || scene > exp3Candidates {
				return nil, fmt.Errorf("the responses name a sequence %s, for which there are no predictions", sequence)
			}
			values = append(values, candidates[scene-1]...)
		}
	}
	return rows.Put(table.Numbers("predicted", values...)), nil
}

func (f predictionFile) exp4() (*table.Table, error) {
	rows := f.instanceRows().Cross(counting("pair", 0, exp4Pairs))
	if f.key == groundTruth {
		return rows.With("a", 0).With("b", 0), nil // the material is the same in both images
	}
	values, err := f.read("4", []int{f.instances, 2 * exp4Pairs})
	if err != nil {
		return nil, err
	}
	return rows.Cross(table.New(table.Texts("image", "a", "b"))).Put(table.Numbers("value", values...)).Wider("image", "value"), nil
}
