package storrs

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/render"
)

const (
	renderedSize = 800 // what Unity rendered, and observers saw
	networkSize  = 128
	probeMean    = 0.5
)

// The paper's sheet and probes are not published. These stand-ins and their exposures were chosen
// so that brightness and skewness tell gloss about as well as in the paper; see docs/storrs.md.
var (
	mainTerrain = sync.OnceValue(func() *render.Terrain { return render.Bumps(0, 0.8) })
	mainProbes  = sync.OnceValue(func() []*render.Probe {
		return []*render.Probe{
			render.Outdoor(5).Balanced(0.45), render.Outdoor(11).Balanced(0.65), render.Outdoor(16).Balanced(0.65),
			render.Outdoor(22).Balanced(0.3), render.Indoor(1).Balanced(0.45), render.Indoor(4).Balanced(0.65),
		}
	})
)

// Main returns the world that the networks learn from: 10,000 views of one bumpy sheet under six
// lights, each matte or glossy by the toss of a coin. Images are reduced from 800 pixels to 128. The
// paper trains on the first 9,000, validates on the next 500 and tests on the rest.
//
// Like the other worlds it is a value to change at will: to use photographed light, for instance,
// set its Probes to render.Balance(0.5, probes).
func Main() render.SheetWorld {
	albedo, offset := render.Between(0.3, 0.7), render.Between(-10, 10)
	return render.SheetWorld{
		Name: "storrs main", Scenes: 10_000, Size: networkSize, ReducedFrom: renderedSize,
		Terrains: []*render.Terrain{mainTerrain()}, Relief: render.Between(0.1, 2.5),
		Red: albedo, Green: albedo, Blue: albedo,
		Finishes: []render.Finish{
			{Name: "matte", Specular: render.Between(0.1, 0.3), Smoothness: render.Between(0.2, 0.4)},
			{Name: "glossy", Specular: render.Between(0.3, 0.5), Smoothness: render.Between(0.75, 0.95)},
		},
		Probes: slices.Clone(mainProbes()),
		X:      offset, Z: offset, Height: render.Exactly(12), Roll: render.Between(0, 360), FieldOfView: 60,
	}
}

func withFinish(name string, scenes int, finish render.Finish) render.SheetWorld {
	w := Main()
	w.Name, w.Scenes, w.Finishes = "storrs "+name, scenes, []render.Finish{finish}
	return w
}

var continuousFinish = render.Finish{Specular: render.Between(0.1, 0.8), Smoothness: render.Between(0.1, 0.8)}

// Continuous returns [Main] with specular reflectance and smoothness each anywhere from 0.1 to 0.8.
func Continuous() render.SheetWorld { return withFinish("continuous", 10_000, continuousFinish) }

// HigherVariation returns [Main] with 10 new sheets, 50 new lights, and the camera 8 to 12 cm up.
func HigherVariation() render.SheetWorld {
	w := Main()
	w.Name, w.Height = "storrs higher variation", render.Between(8, 12)
	w.Terrains, w.Probes = render.Landforms(10, 1), render.Balance(probeMean, render.Probes(25, 25, 101))
	return w
}

// Generalisation returns the test of Figure 7a: 500 images each of the old sheet and four new ones,
// in turn, under eight new lights, with gloss as in [Continuous].
func Generalisation() render.SheetWorld {
	w := withFinish("generalisation", 5*500, continuousFinish)
	w.Terrains, w.TerrainsInTurn = append(w.Terrains, render.Landforms(4, 11)...), true
	w.Probes = render.Balance(probeMean, render.Probes(6, 2, 201))
	return w
}

// Exp1 returns the 50 images that observers rated, at 800 pixels. Specular reflectance is from 0.2
// to 1, and smoothness equals it.
func Exp1() render.SheetWorld {
	w := withFinish("experiment 1", 50, render.Finish{Specular: render.Between(0.2, 1), Smoothness: render.Between(0.2, 1), Tied: true})
	w.Size = renderedSize
	return w
}

var exp3aFinish = render.Finish{Specular: render.Between(0.2, 1), Smoothness: render.Between(0.7, 1)}

// Exp3a returns the 200 candidate sequences of Experiment 3a: each scene at seven reliefs, from 0.1
// to 3 cm. render.Only and render.Size(800) give the chosen ones as observers saw them.
func Exp3a() render.SheetWorld { return reliefSequences("experiment 3a", exp3aFinish) }

// Exp3b is like [Exp3a], with fainter and sharper reflections.
func Exp3b() render.SheetWorld {
	return reliefSequences("experiment 3b", render.Finish{Specular: render.Between(0.1, 0.3), Smoothness: render.Between(0.8, 1)})
}

func reliefSequences(name string, finish render.Finish) render.SheetWorld {
	return withFinish(name, 200, finish).Vary("relief", 0.10, 0.18, 0.31, 0.55, 0.97, 1.70, 3.0)
}

// Pairs is a world in which each scene is two images of one material. Scenes take four groups in
// turn, which the factor "group" counts:
//
//  1. one probe, both reliefs
//  2. one lamp, both reliefs
//  3. one relief, two probes
//  4. one relief, both lamps
//
// The factor "member" is 1 or 2.
type Pairs struct {
	Sheets  render.SheetWorld // with at least two probes, and two lamps
	Reliefs [2]float64
}

// Exp4 returns the 800 candidate pairs of Experiment 4: reliefs of 0.4 and 1.5 cm, and lamps at
// elevations of 30 and 90 degrees.
func Exp4() Pairs {
	w := withFinish("experiment 4", 4*200, exp3aFinish)
	w.Lamps = []render.Lamp{{Elevation: 30}, {Elevation: 90}}
	return Pairs{w, [2]float64{0.4, 1.5}}
}

// Plan implements [render.World].
func (p Pairs) Plan() (render.Plan, error) {
	if len(p.Sheets.Probes) < 2 || len(p.Sheets.Lamps) != 2 || len(p.Sheets.Variations) > 0 {
		return render.Plan{}, errors.New("a world of pairs needs at least two probes, exactly two lamps, and no variations")
	}
	return p.Sheets.Vary("relief", p.Reliefs[:]...).Plan()
}

// Draw implements [render.World].
func (p Pairs) Draw(ctx context.Context, request render.Request) ([]imageset.Item, error) {
	sheet, gloss := p.Sheets.Sample(request)
	probes, lamps, group := p.Sheets.Probes, p.Sheets.Lamps, 1+request.Scene%4
	relief, lamp, probe := request.Random.IntN(2), request.Random.IntN(2), request.Random.IntN(len(probes))
	otherProbe := (probe + 1 + request.Random.IntN(len(probes)-1)) % len(probes)
	items := make([]imageset.Item, 2)
	for member := range items {
		switch group {
		case 1:
			sheet.Relief, sheet.Light = p.Reliefs[member], probes[probe]
		case 2:
			sheet.Relief, sheet.Light = p.Reliefs[member], lamps[lamp]
		case 3:
			sheet.Relief, sheet.Light = p.Reliefs[relief], probes[[...]int{probe, otherProbe}[member]]
		case 4:
			sheet.Relief, sheet.Light = p.Reliefs[relief], lamps[member]
		}
		item, err := p.Sheets.Item(ctx, request, sheet, gloss)
		if err != nil {
			return nil, err
		}
		item.Factors = slices.Insert(item.Factors, 0, imageset.Factor{Name: "group", Value: group}, imageset.Factor{Name: "member", Value: member + 1})
		items[member] = item
	}
	return items, nil
}
