package course

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/render"
)

func lambertsLaw(answer func(albedo, light, degrees float64) float64) Verdict {
	const radian = math.Pi / 180
	inputs := [][3]float64{{0.5, 100, 0}, {0.2, 80, 60}, {0.9, 30, 25}, {0.7, 50, 90}, {0.4, 10, 130}}
	with := func(shading func(degrees float64) float64) []float64 {
		return lists.Map(inputs, func(in [3]float64) float64 { return in[0] * in[1] * shading(in[2]) })
	}
	const inDegrees = "math.Cos wants radians. Multiply the degrees by math.Pi / 180 first."
	return key{
		right: with(func(d float64) float64 { return max(0, math.Cos(d*radian)) }), tolerance: 0.01,
		moral: "Three causes are multiplied into one number, and nothing in that number says which was which.",
		mistakes: []mistake{
			{with(func(d float64) float64 { return math.Cos(d * radian) }), "Nearly. Beyond 90° this gives negative light. A patch that faces away gets none: max(0, x) can help."},
			{with(func(d float64) float64 { return math.Abs(math.Cos(d * radian)) }), "Nearly. A patch that faces away from the lamp gets no light at all."},
			{with(math.Cos), inDegrees},
			{with(func(d float64) float64 { return max(0, math.Cos(d)) }), inDegrees},
			{with(func(d float64) float64 { return math.Sin(d * radian) }), "At 0° the patch faces the lamp and is brightest, so it is the cosine that you need."},
		},
		hint: "Multiply three things: albedo, light, and the shading at that angle.",
	}.mark(lists.Map(inputs, func(in [3]float64) float64 { return answer(in[0], in[1], in[2]) })...)
}

func specularPart(answer, shiny, dull *img.Image) Verdict {
	return key{
		right: pixels(shiny.Sub(dull)), tolerance: oneLevel,
		moral: "It was easy with two pictures. Your eyes get only the first.",
		mistakes: []mistake{
			{pixels(dull.Sub(shiny)), "This is the wrong way round, so the light is negative and shows as black."},
			{pixels(shiny.Add(dull)), "This adds the diffuse light a second time. Take it away."},
			{pixels(shiny), "This is still the whole picture, with its diffuse light."},
		},
		hint: "If shiny = dull + highlights, what are the highlights?",
	}.mark(pixels(answer)...)
}

func lookAlike(answer, original render.Object) Verdict {
	if isBlank(answer.Exposure) {
		return unanswered()
	}
	if answer.Material.Diffuse == original.Material.Diffuse {
		return wrong("This is the same paint as the original's. Keep the darker material, and change the light.")
	}
	var pictures [2][]float64
	for i, object := range []render.Object{answer, original} {
		frame, err := object.Render(context.Background(), 48)
		if err != nil {
			return wrong("This cannot be rendered: %v.", err)
		}
		pictures[i] = pixels(frame.Image)
	}
	ratio := floats.Sum(pictures[0]) / floats.Sum(pictures[1])
	switch {
	case slices.EqualFunc(pictures[0], pictures[1], func(a, b float64) bool { return math.Abs(a-b) <= 2*oneLevel }):
		return right("Two different scenes, one image. No eye and no algorithm could tell them apart without more of the scene.")
	case ratio < 0.998:
		return wrong("The twin is too dark. Its paint reflects less of the light: how many times as much does it need?")
	case ratio > 1.002:
		return wrong("The twin is too bright. Albedo × exposure should be the same for both.")
	}
	return wrong("The pictures differ. Keep the original's shape, view and lamp.")
}
