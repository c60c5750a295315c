package fig

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"

	"gonum.org/v1/plot/plotter"

	"github.com/sheen-lab/sheen/stdlib/img"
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

// swatchImages returns shaded balls of different colours.
func swatchImages(count, side int) []*img.Image {
	images := make([]*img.Image, count)
	for i := range images {
		images[i] = img.New(side, side, 3, img.SRGB)
		for k := range images[i].Pix {
			x, y := float64(k/3%side)/float64(side)-0.4, float64(k/3/side)/float64(side)-0.4
			images[i].Pix[k] = float32(math.Exp(-8*(x*x+y*y)) * (0.7 + 0.3*math.Sin(float64(i*(1+k%3)))))
		}
	}
	return images
}

type fittedResult struct{ curve *table.Table }

func (r fittedResult) Curve() *table.Table { return r.curve }

func dissimilarities(count int) [][]float64 {
	random, rows := rand.New(rand.NewPCG(3, 4)), make([][]float64, count)
	for i := range rows {
		rows[i] = make([]float64, count)
		for j := range i {
			rows[i][j] = 0.3 + 0.2*math.Abs(float64(3*i/count-3*j/count)) + 0.2*random.Float64()
			rows[j][i] = rows[i][j]
		}
	}
	return rows
}

// fullGallery adds distributions, heat maps, images and awkward data.
func fullGallery() map[string]Part {
	gloss := table.New(table.Texts("gloss", "matte", "glossy"))
	trials := noisy(counting("trial", 60).Cross(gloss).Cross(table.New(table.Texts("light", "beach", "forest", "studio")))).
		Derive("time", `exp(0.3*noise + ifelse(gloss == "matte", 0, 0.4))`, "relief", "trial/20", "block", "1 + floor(trial/31)")
	times := Of(trials).X("light").Y("time").Color("gloss")
	cloud := noisy(counting("n", 4000)).Derive("angle", "n/400", "u", "angle*cos(angle) + 0.4*noise", "v", "angle*sin(angle) + 0.5*sin(7*n)")
	few := noisy(counting("n", 15).Cross(gloss)).Derive("size", "n*n")
	grid := noisy(counting("layer", 6).Cross(table.New(table.Texts("cue", "Coverage", "Sharpness", "Contrast", "Skewness")))).Derive("r", "noise/3")
	var blocks, names []string
	for i := range 300 {
		blocks, names = append(blocks, []string{"matte", "satin", "glossy"}[i/100]), append(names, fmt.Sprint("image ", i))
	}
	fifty := noisy(table.New(table.Texts("name", names[:50]...)).Cross(counting("step", 8)))
	curve := gloss.Cross(counting("step", 61).Derive("relief", "(step - 1)/20")).Select("gloss", "relief").
		Derive("time", `ifelse(gloss == "matte", 1, 1.5) + 0.1*sin(2*relief)`, "low", "time - 0.1", "high", "time + 0.1")
	holes := table.New(table.Numbers("contrast", 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 0), table.Numbers("d′", -1, 2, math.NaN(), 3, math.Inf(1), 4, 5, 1))
	balls := Images(swatchImages(12, 32)).By(gloss.Cross(counting("relief", 6)), "gloss", "relief")
	heat := Of(grid).X("layer").Y("cue").Color("r").Heatmap()
	parts := map[string]Part{
		"distributions": Grid(3, Of(trials).X("time"), Of(trials).X("time").Color("gloss").Histogram().Density(), Of(trials).X("light").Color("gloss"),
			times.Violins(), times.Boxes().LogY(), times.X("time").Y("gloss").Violins().Boxes()),
		"mappings": Grid(2, Of(cloud).X("u").Y("v").Color("angle").EqualScales(), Of(few).X("n").Y("noise").Color("gloss").Shape("gloss").SizeBy("size"),
			Of(trials).X("relief").Y("time").Color("gloss").Curve(fittedResult{curve}), Of(few).X("n").Y("noise").Shape("gloss").Points().Fit(Band())),
		"heat": Grid(2, heat.ShowValues(), Matrix(dissimilarities(300)).Names(blocks, blocks).ColorLabel("1 − r"),
			Matrix(dissimilarities(100)).ColorMap("magma").ColorLim(0.2, 0.7), Matrix(dissimilarities(300)).Names(names, names).ColorMap("grey")),
		"two facets": Of(trials).X("relief").Y("time").Color("noise").Facet("gloss", "light").Points().Fit(),
		"images": Column(balls.Title("Stimuli"), Row(Of(cloud.Head(1500)).X("u").Y("v").Color("angle").Images(swatchImages(1500, 8)),
			Images(swatchImages(4, 64)).Columns(2).Labels("a long label under an image", "b", "c", "d")).Shares(2, 1)),
		"awkward": Grid(3, Of(holes).X("contrast").Y("d′").LogX().Lines().Points().XLabel("Luminance (cd m⁻²), σ₁"), XY([]int{3}, []int{4}), Values([]int{5, 5, 5}),
			Values([]float64{1, 3, 2, 5}).Lines(), Values([]float64{2, 2}).Violins(), Of(trials).X("time").LogX().LogY()),
		"fifty": Column(Of(fifty).X("name").Y("noise").Violins(), Of(fifty).X("step").Y("noise").Color("name")),
		"dense": Row(Of(noisy(counting("n", 100_000))).X("n").Y("noise"), Of(noisy(counting("n", 100_000)).Derive("y", "sin(n/5000) + noise/9")).X("n").Y("y").Lines()),
	}
	maps.Copy(parts, gallery())
	return parts
}
