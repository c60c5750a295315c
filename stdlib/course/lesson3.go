package course

import (
	"context"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/measure"
	"github.com/sheen-lab/sheen/stdlib/render"
)

const noShading = "These are the highlights alone. Put them back on the diffuse part."

func halfStrength(answer, diffuse, specular *img.Image) Verdict {
	return key{
		right: pixels(diffuse.Add(specular.Scale(0.5))), tolerance: oneLevel,
		moral: "Half the light need not look half as glossy. Does it, to you?",
		mistakes: []mistake{
			{pixels(diffuse.Add(specular).Scale(0.5)), "This dims the whole picture, as a weaker lamp would. Scale the specular part before you add it."},
			{pixels(specular.Scale(0.5)), noShading},
			{pixels(diffuse.Scale(0.5).Add(specular)), "This halves the diffuse part, and leaves the highlights as they were."},
		},
		hint: "Scale the specular part by a half, and add it to the diffuse part as that is.",
	}.mark(pixels(answer)...)
}

func mirroredHighlights(answer, diffuse, specular, outline *img.Image) Verdict {
	return key{
		right: pixels(diffuse.Add(specular.FlipX().Mul(outline))), tolerance: oneLevel,
		alsoRight: [][]float64{
			pixels(diffuse.Add(specular.FlipX()).Mul(outline)),
			pixels(diffuse.FlipX().Add(specular.Mul(outline.FlipX()))), // the shading is flipped instead
			pixels(diffuse.FlipX().Add(specular).Mul(outline.FlipX())),
		},
		moral: "They are as bright and as sharp as before. Only their fit to the shading has gone.",
		mistakes: []mistake{
			{pixels(diffuse.Add(specular).FlipX()), "This mirrors the shading too, so the highlights still fit it. Flip the specular part alone."},
			{pixels(diffuse.Add(specular).FlipX().Mul(outline)), "This mirrors the shading too. Flip the specular part alone."},
			{pixels(diffuse.Add(specular.FlipX())), "Nearly. Some highlights float outside the object: multiply them by outline after flipping."},
			{pixels(diffuse.Add(specular.FlipY().Mul(outline))), "These highlights are upside down. FlipX is the one that swaps left and right."},
			{pixels(specular.FlipX().Mul(outline)), noShading},
		},
		hint: "Flip the specular part, keep what lies inside the outline, and add that to the diffuse part.",
	}.mark(pixels(answer)...)
}

func moreCoverage(answer, original render.Sheet) Verdict {
	if isBlank(answer.Relief) {
		return unanswered()
	}
	if answer.Specular != original.Specular || answer.Smoothness != original.Smoothness || answer.Color != original.Color {
		return wrong("You have changed the material. Leave Specular, Smoothness and Color as they were.")
	}
	var covered [2]float64
	for i, sheet := range []render.Sheet{answer, original} {
		frame, err := sheet.Render(context.Background(), 200)
		if err != nil {
			return wrong("This cannot be rendered: %v.", err)
		}
		values, err := measure.Values(frame, measure.Coverage(measure.Margin(0.2)))
		if err != nil {
			return wrong("This cannot be measured: %v.", err)
		}
		covered[i] = values[0]
	}
	if covered[0] <= covered[1] || covered[0] < 3*covered[1] {
		return wrong("Highlights cover %.1f%% of your sheet, and %.1f%% of the first. Which way does coverage go with relief?", 100*covered[0], 100*covered[1])
	}
	return right("The material is the same, yet a cue to gloss has tripled. The next lesson asks whether people are fooled.")
}
