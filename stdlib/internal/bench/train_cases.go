package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/twins"
)

// A trainShape is a network at one size.
type trainShape struct {
	size       string
	spec       twins.Spec
	paperBatch int // if the benchmark's is smaller, so that a step takes seconds
}

var trainShapes = []trainShape{
	{"small", twins.Spec{Model: "PixelVAE", Size: 32, Channels: 3, Batch: 8, Width: 32, Depth: 1, Latent: 10, Components: 5}, 0},
	{"small", twins.Spec{Model: "ResNet", Size: 32, Channels: 3, Batch: 32, Width: 32, Depth: 1, Latent: 10, Classes: 2}, 0},
	{"small", twins.Spec{Model: "Autoencoder", Size: 32, Channels: 3, Batch: 32, Filters: []int{64, 32, 16, 16}}, 0},
	{"small", twins.Spec{Model: "CNN", Size: 32, Channels: 3, Batch: 64, Filters: []int{32, 32, 64}, Kernels: []int{5, 3, 3}, Pools: []int{1, 2, 3}, Classes: 2}, 0},
	{"small", twins.Spec{Model: "DCGAN", Size: 32, Channels: 3, Batch: 32, Width: 32, Depth: 3, Latent: 100}, 0},
	{"small", twins.Spec{Model: "WGANGP", Size: 32, Channels: 1, Batch: 32, Width: 32, Depth: 3, Latent: 128}, 0},

	{"paper", twins.Spec{Model: "PixelVAE", Size: 128, Channels: 3, Batch: 2, Width: 64, Depth: 3, Latent: 10, Components: 12}, 15},
	{"paper", twins.Spec{Model: "ResNet", Size: 128, Channels: 3, Batch: 8, Width: 56, Depth: 3, Latent: 10, Classes: 2}, 32},
	{"paper", twins.Spec{Model: "Autoencoder", Size: 128, Channels: 3, Batch: 32, Filters: []int{64, 32, 16, 16}}, 0},
	// The paper searched over CNNs. This one is from the middle of its ranges.
	{"paper", twins.Spec{Model: "CNN", Size: 128, Channels: 3, Batch: 128, Filters: []int{16, 32, 64, 64}, Kernels: []int{7, 5, 3, 3}, Pools: []int{1, 2, 3, 4}, Classes: 2}, 0},
	{"paper", twins.Spec{Model: "DCGAN", Size: 128, Channels: 3, Batch: 16, Width: 64, Depth: 5, Latent: 100}, 128},
	{"paper", twins.Spec{Model: "WGANGP", Size: 32, Channels: 1, Batch: 64, Width: 90, Depth: 3, Latent: 128}, 0},

	{"untuned", twins.Spec{Model: "PixelVAE", Size: 40, Channels: 3, Batch: 3, Width: 48, Depth: 2, Latent: 20, Components: 6}, 0},
	{"untuned", twins.Spec{Model: "ResNet", Size: 45, Channels: 1, Batch: 12, Width: 40, Depth: 2, Latent: 10, Regression: true}, 0},
	{"untuned", twins.Spec{Model: "Autoencoder", Size: 72, Channels: 1, Batch: 20, Filters: []int{24, 48, 12}}, 0},
	{"untuned", twins.Spec{Model: "CNN", Size: 60, Channels: 3, Batch: 50, Filters: []int{13, 37, 6, 101, 22}, Kernels: []int{11, 3, 9, 5, 7}, Pools: []int{1, 3, 4}, Classes: 2}, 0},
	{"untuned", twins.Spec{Model: "DCGAN", Size: 48, Channels: 3, Batch: 24, Width: 44, Depth: 2, Latent: 100}, 0},

	{"imagenet", twins.Spec{Model: "ResNet18", Size: 224, Channels: 3, Batch: 32}, 0},
	{"imagenet", twins.Spec{Model: "AlexNet", Size: 224, Channels: 3, Batch: 32}, 0},
	{"imagenet", twins.Spec{Model: "VGG16", Size: 224, Channels: 3, Batch: 8}, 32},
}

// A trainCase is what both sides are asked to time.
type trainCase struct {
	Spec      twins.Spec `json:"spec"`
	Inference bool       `json:"inference"`
	BFloat16  bool       `json:"bfloat16"`
	Cores     int        `json:"cores"`
	name      string
}

// trainFacets are the words of a request such as train/resnet,cnn,small,1-core,eager. Of each facet
// that it names, only those kinds are run. With "ours" no peer is, and "profile" also writes
// train.prof, a CPU profile of our side in the last case.
var trainFacets = [][]string{
	{"pixelvae", "resnet", "autoencoder", "cnn", "dcgan", "wgangp", "resnet18", "alexnet", "vgg16"},
	{"small", "paper", "untuned", "imagenet"},
	{"step", "inference"},
	{"float32", "bfloat16"},
	{"1-core", "2-core"},
	{"eager", "compile", "ours", "profile"},
}

type trainRequest []string

func parseTrainRequest(text string) (trainRequest, error) {
	words, known := strings.Fields(strings.ReplaceAll(strings.ToLower(text), ",", " ")), slices.Concat(trainFacets...)
	for _, word := range words {
		if !slices.Contains(known, word) {
			return nil, fmt.Errorf("no case is %q; join some of these by commas: %s", word, strings.Join(known, " "))
		}
	}
	return words, nil
}

func (r trainRequest) names(word string) bool { return slices.Contains(r, word) }

func (r trainRequest) allows(word string) bool {
	return r.names(word) || !slices.ContainsFunc(trainFacets, func(facet []string) bool {
		return slices.Contains(facet, word) && slices.ContainsFunc(facet, r.names)
	})
}

func (r trainRequest) cases() (cases []trainCase) {
	for _, precision := range []string{"float32", "bfloat16"} {
		for _, shape := range trainShapes {
			for _, work := range []string{"step", "inference"} {
				for cores := 1; cores <= 2; cores++ {
					words := []string{strings.ToLower(shape.spec.Model), shape.size, work, precision, fmt.Sprint(cores, "-core")}
					if shape.size == "imagenet" && work == "step" || slices.ContainsFunc(words, func(word string) bool { return !r.allows(word) }) {
						continue
					}
					name := strings.Join(words, " ")
					if shape.paperBatch > 0 {
						name += fmt.Sprintf(" (batch %d of %d)", shape.spec.Batch, shape.paperBatch)
					}
					cases = append(cases, trainCase{shape.spec, work == "inference", precision == "bfloat16", cores, name})
				}
			}
		}
	}
	return cases
}
