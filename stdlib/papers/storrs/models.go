package storrs

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// A model is one kind of predictor, whose instances lie in one or more files.
type model struct {
	key, label, family, role string
	accuracy, dimensions     float64
	folder                   string
	files                    []string // the middle of each file's name
	instances                int      // in each file
}

const groundTruth = "ground_truth"

var unpublished = math.NaN()

func allModels() []model {
	compared := func(key, label, family, file string, instances int, accuracy, dimensions float64) model {
		return model{key, label, family, "compared", accuracy, dimensions, "", []string{file}, instances}
	}
	retrained := func(key, label, family string, instances int, files ...string) model {
		return model{key, label, family, "retrained", unpublished, unpublished, "", files, instances}
	}
	models := []model{
		compared("pixelvae", "PixelVAE", "PixelVAE", "all_pixelVAEs", 10, 99.30, 10),
		compared("resnet", "ResNet", "ResNet", "all_Resnets", 10, 99.40, 10),
		compared(groundTruth, "Ground truth", "other", groundTruth, 1, 100, 1),
		compared("object_dnn", "Object DNN", "other", "imagenetDNN", 1, 99.64, 1000),
		compared("texture", "Texture", "other", "ps_texturefeats", 1, 86.15, 1350),
		compared("autoencoder", "Autoencoder", "other", "simpleAE", 1, 76.86, 4096),
		compared("mds", "MDS", "other", "pixel-10D-embedding_MDS", 1, 51.42, 10),
		compared("tsne", "t-SNE", "other", "pixel-10D-embedding_tSNE", 1, 57.29, 10),
		compared("lle", "LLE", "other", "pixel-10D-embedding_LLE", 1, 63.69, 10),
		compared("skewness", "Skewness", "other", "skewness", 1, 87.87, 1),
		retrained("pixelvae_continuous", "PixelVAE, continuous", "PixelVAE", 5, "continuous_gloss_trained_pixelVAEs"),
		retrained("pixelvae_high_variation", "PixelVAE, varied", "PixelVAE", 1, "higher_variance_trained_pixelVAE"),
		retrained("resnet_regression", "ResNet, regression", "ResNet", 1,
			"contResnet00", "contResnet01", "contResnet02", "contResnet03", "contResnet04"),
	}
	models = append(models, layers("PixelVAE", "pixelvae01", 81.8, 97.8, 99.2)...)
	models = append(models, layers("ResNet", "resnet09", 99.3, 98.7, 98.9)...)
	return slices.Concat(models, pixelVAEVariantModels(), resNetVariantModels())
}

func pixelVAEVariantModels() []model {
	return variants("PixelVAE", "filters-%d_resnets-%d_logmixes-%d_lr-%s_decay-%s", pixelVAEVariants)
}

func resNetVariantModels() []model {
	return variants("ResNet", "filters-%d_resnets-%d_batchsize-%d_lr-%s_decay-%s", resNetVariants)
}

func layers(family, network string, accuracies ...float64) []model {
	models := make([]model, len(accuracies))
	for i, accuracy := range accuracies {
		layer := fmt.Sprintf("conv%d", i+1)
		key := strings.ToLower(family) + "_" + layer
		models[i] = model{key, layer, family, "layer", accuracy, unpublished, "", []string{network + "_" + layer}, 1}
	}
	return models
}

// A variant differs from its family's main network as its label says. Its size is the number of
// mixture components of a PixelVAE, or the batch size of a ResNet.
type variant struct {
	label             string
	maps, units, size int
	rate, decay       string // as the file names spell them
}

var pixelVAEVariants = []variant{
	{"deeper", 48, 4, 12, "0.001", "1.0"},
	{"shallower", 80, 2, 12, "0.001", "1.0"},
	{"rate 0.0001", 64, 3, 12, "0.0001", "1.0"},
	{"rate 0.0005", 64, 3, 12, "0.0005", "1.0"},
	{"rate 0.005", 64, 3, 12, "0.005", "1.0"},
	{"rate 0.01", 64, 3, 12, "0.01", "1.0"},
	{"decay × 0.25", 64, 3, 12, "0.001", "0.25"},
	{"decay × 0.5", 64, 3, 12, "0.001", "0.5"},
	{"decay × 2", 64, 3, 12, "0.001", "2.0"},
	{"decay × 4", 64, 3, 12, "0.001", "4.0"},
	{"4 components", 64, 3, 4, "0.001", "1.0"},
	{"6 components", 64, 3, 6, "0.001", "1.0"},
	{"24 components", 64, 3, 24, "0.001", "1.0"},
	{"30 components", 64, 3, 30, "0.001", "1.0"},
}

var resNetVariants = []variant{
	{"deeper", 48, 4, 32, "0.01", "0.1"},
	{"shallower", 80, 2, 32, "0.01", "0.1"},
	{"rate 0.0001", 56, 3, 32, "0.0001", "1.0"},
	{"rate 0.0005", 56, 3, 32, "0.0005", "1.0"},
	{"rate 0.005", 56, 3, 32, "0.005", "1.0"},
	{"rate 0.01", 56, 3, 32, "0.01", "1.0"},
	{"decay × 0.25", 56, 3, 32, "0.001", "0.25"},
	{"decay × 0.5", 56, 3, 32, "0.001", "0.50"},
	{"decay × 2", 56, 3, 32, "0.001", "2.00"},
	{"decay × 4", 56, 3, 32, "0.001", "4.00"},
	{"batch 12", 56, 3, 12, "0.001", "1.0"},
	{"batch 22", 56, 3, 22, "0.001", "1.0"},
	{"batch 42", 56, 3, 42, "0.001", "1.0"},
	{"batch 50", 56, 3, 50, "0.001", "1.0"},
}

func variants(family, format string, list []variant) []model {
	models := make([]model, len(list))
	prefix := strings.ToLower(family)
	for i, v := range list {
		file := fmt.Sprintf(format, v.maps, v.units, v.size, v.rate, v.decay)
		key := prefix + "_" + strings.NewReplacer("-", "", ".", "p").Replace(file)
		models[i] = model{key, v.label, family, "variant", unpublished, unpublished, "hyperparam_" + prefix + "s", []string{file}, 1}
	}
	return models
}

// Models describes every model that has predictions, in these columns:
//
//	model       its key in the tables of [Data], such as "pixelvae"
//	label       its name in a figure; for a layer or a variant, within its family
//	family      "PixelVAE", "ResNet" or "other"
//	role        "compared" (the ten of Fig. 6), "retrained" (on other images or targets),
//	            "layer" (of one network) or "variant" (with other hyperparameters)
//	accuracy    per cent correct at telling glossy from matte
//	dimensions  of its representation
//
// The last two are constants in the authors' analysis code, and missing where that has none.
// They cannot be recomputed from the published files.
func Models() *table.Table {
	var rows []*table.Table
	for _, m := range allModels() {
		rows = append(rows, table.New(table.Texts("model", m.key)).With("label", m.label).With("family", m.family).
			With("role", m.role).With("accuracy", m.accuracy).With("dimensions", m.dimensions))
	}
	return table.Stack(rows...)
}
