package fig

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/plot/plotter"

	"github.com/sheen-lab/sheen/stdlib/table"
)

func counting(name string, count int) *table.Table {
	values := make([]int, count)
	for i := range values {
		values[i] = i + 1
	}
	return table.New(table.Ints(name, values...))
}

func noisy(t *table.Table) *table.Table {
	random := rand.New(rand.NewPCG(1, 2))
	return t.DeriveFunc("noise", func(table.Row) float64 { return random.NormFloat64() })
}

// gallery has a figure of each kind, from made-up numbers.
func gallery() map[string]Part {
	observers := counting("observer", 20)
	trials := noisy(observers.Cross(counting("bumpiness", 5)).Cross(table.New(table.Texts("gloss", "matte", "glossy")))).
		Derive("rating", `ifelse(gloss == "matte", 2, 3.5) + 0.4*bumpiness + 0.5*noise`)
	models := table.New(
		table.Texts("model", "Unsupervised PixelVAE", "Supervised ResNet", "Ground truth", "Object DNN", "Texture features",
			"Simple autoencoder", "Pixel MDS", "Pixel t-SNE", "Pixel LLE", "Luminance skewness"),
		table.Numbers("error", 0.23, 0.33, 0.32, 0.28, 0.3, 0.36, 0.4, 0.41, 0.39, 0.34),
		table.Numbers("accuracy", 99.3, 99.4, 100, 99.6, 86, 77, 51, 57, 64, 88),
		table.Numbers("dimensions", 10, 10, 1, 1000, 1350, 4096, 10, 10, 10, 1)).With("sem", 0.012)
	errors := noisy(models.Cross(observers)).Derive("rmse", "error + 0.03*noise")
	images := noisy(counting("image", 50)).Derive("model", "image/50 - 0.5", "human", "model*0.8 + 0.08*noise", "sem", "0.03")
	curves := noisy(counting("sequence", 20).Cross(table.New(table.Texts("source", "Observers", "PixelVAE", "ResNet"))).
		Cross(counting("relief", 7)).Cross(counting("instance", 10))).
		Derive("won", `0.5 + ifelse(source == "ResNet", -1, 1) * (relief - 4) * (sequence - 6)/120 + 0.06*noise`)
	experiments := table.New(table.Texts("experiment", "Experiment 1", "Experiment 3", "Experiment 4"),
		table.Numbers("low", 0.1, 0.14, 0.18), table.Numbers("high", 0.12, 0.17, 0.2))
	names := make([]string, 28)
	for i := range names {
		names[i] = fmt.Sprintf("filters_%d_resnets_3_rate_0p001_decay_1", 40+i)
	}
	variants := noisy(table.New(table.Texts("variant", names...))).Derive("rmse", "0.3 + 0.04*noise")

	bars := Of(errors).X("model").Y("rmse").Color("model").Bars().Points().MeanSEM().
		HBand(0.15, 0.17, Named("Observer limit")).XLabel("").YLabel("RMSE")
	scatter := Of(images).X("model").Y("human").XError("sem").YError("sem").Points().Identity().Fit(Named("Line")).
		Curve(func(x float64) float64 { return 0.4 * math.Tanh(3*x) }, Named("Logistic"), Dashed()).YLabel("P(b chosen) − 0.5")
	labelled := Of(models).X("accuracy").Y("error").Color("model").YError("sem").Points().Labels("model")
	lines := Of(trials).X("bumpiness").Y("rating").Color("gloss")
	return map[string]Part{
		"plain":   Of(images).X("model").Y("human"),
		"grammar": lines.Points().MeanCI(Within("observer")).YLabel("Perceived gloss (1–7)"),
		"dodged":  lines.Bars().Points(Per("observer")).MeanCI().Title("Gloss rises with relief: R² = 0.84, η² ≥ 0.9"),
		"bars":    bars.Caption("Made-up numbers. Bars are means over 20 observers, who are the dots, with their standard errors."),
		"facets": Of(curves).X("relief").Y("won").Color("source").Facet("sequence").MeanSD(Band()).HLine(0.5).YLim(0, 1).
			XLabel("Relief step").YLabel("Proportion chosen as glossier"),
		"free": Of(errors.Cross(experiments).Derive("rmse", "rmse + low")).X("rmse").Y("model").Facet("experiment").FreeX().
			Points().MeanCI().VBandOf("low", "high").YLabel(""),
		"variants": Of(variants).X("variant").Y("rmse").Bars(),
		"row":      Row(scatter.Title("Predictions"), bars).Caption("Made-up numbers."),
		"labels":   Row(labelled, labelled.X("dimensions").LogX()),
		"nested": Column(Row(lines.Lines(Group("observer")).MeanCI().Lines(), lines.Categorical().Lines().MeanSEM(), lines.MeanCI(Band()).LogY()),
			Row(Of(errors).X("rmse").Y("model").Bars().Points().MeanCI().VLine(0.2), scatter.Add(plotter.NewGrid()))).Title("A layout of layouts"),
	}
}
