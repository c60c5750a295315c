// Package storrs holds what is particular to Storrs, Anderson & Fleming (2021), "Unsupervised learning
// predicts human perception and misperception of gloss", Nature Human Behaviour 5: the published data
// ([Load]), the numbers that the paper prints, and its worlds of stimuli ([Main] and the like), its
// networks at each scale ([At]), and its rules for reading out gloss, choosing stimuli and scoring models.
//
// The analyses are in the notebooks, made of general calls.
package storrs

import (
	"fmt"
	"path/filepath"

	"github.com/sheen-lab/sheen/stdlib/data"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Data is what the authors published: people's responses, and models' predictions for the same stimuli.
//
// An observer's id is a letter for the group and the number in the files, such as "A01". Group A did
// the pilot and Experiments 1 and 2, group B Experiment 3a, and group C Experiments 3b and 4.
// A model is a key of [Models], and its separately trained instances count from 0.
type Data struct {
	// Observers has a row for each observer in each experiment ("pilot", "1", "2", "3a", "3b" or "4"):
	// experiment, observer, age, gender, trials.
	Observers *table.Table

	// Pilot has a row for each image placed: observer, target (0 to 49), box (1 for the least like
	// the target, to 5) and stimulus (1 to 5, from networks with 2, 5, 10, 20 and 40 latent dimensions).
	Pilot *table.Table

	// Exp1 has a row for each trial: observer, image (1 to 50), rating (1 for matte, to 6) and seconds.
	Exp1 *table.Table
	// Exp1Models has model, instance, image and value, which rises with gloss on a scale of each
	// instance's own.
	Exp1Models *table.Table

	// Exp2 has a row for each image placed: observer, sequence (0 to 79: 8 seed images for each of 10
	// networks), box (1 for the least glossy, to 5) and stimulus (1 to 5, along the gloss axis).
	Exp2 *table.Table

	// Exp3 has a row for each trial of 3a and 3b: observer, sequence (the experiment and scene, such
	// as "3a-004"), the relief steps (0 to 6) of the two images as lower and higher, and the step chosen.
	Exp3 *table.Table
	// Exp3Models has model, instance, sequence, step and predicted, the proportion of simulated
	// choices that the step won.
	Exp3Models *table.Table

	// Exp4 has a row for each trial: observer, pair (0 to 39), lighting ("hdri" or "lamp"), what
	// differs ("bump" or "light"), and chose_b, which is 1 if image b was chosen and 0 if image a.
	Exp4 *table.Table
	// Exp4Models has model, instance, pair, and the values a and b of its images, as in Exp1Models.
	Exp4Models *table.Table
}

// Load reads the files in the folder analysis_data, wherever that lies below dir.
// Get dir from data.Fetch(ctx, "storrs2021").
func Load(dir string) (*Data, error) {
	root, err := data.Find(dir, "analysis_data")
	if err != nil {
		return nil, fmt.Errorf("storrs: %w", err)
	}
	var d Data
	err = table.Try(func() error {
		if err := d.loadResponses(filepath.Join(root, "psychophysics")); err != nil {
			return err
		}
		return d.loadPredictions(filepath.Join(root, "model_predicted_gloss"))
	})
	if err != nil {
		return nil, fmt.Errorf("storrs: %w", err)
	}
	return &d, nil
}
