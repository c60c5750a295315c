package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/imageset"
)

// A SheetWorld is a [World] of sheets. Each scene takes one of each list, with equal chances, and a
// value from each range, all independently. The fields are explained on [Sheet].
type SheetWorld struct {
	Name         string
	Scenes, Size int // the defaults of [Count] and [Size]; 0 means 100 and 128

	Terrains []*Terrain
	// TerrainsInTurn takes the terrains one after another, so that each has as many scenes.
	TerrainsInTurn bool
	Relief         Range

	Red, Green, Blue Range
	Finishes         []Finish

	Probes []*Probe
	Lamps  []Lamp // as likely, each, as a probe

	X, Z, Height, Roll Range
	FieldOfView        float64

	Linear               bool
	Samples, ReducedFrom int

	// Variations are crossed: each scene gives an image for every combination of their values.
	Variations []Variation
}

// A Finish is a class of surface. Its name goes in the factor "gloss".
type Finish struct {
	Name                 string
	Specular, Smoothness Range
	Tied                 bool // smoothness is as far along its range as the specular reflectance is
}

// A Variation gives a factor each of some values, while the rest of the scene stays as it is.
type Variation struct {
	Factor string
	Values []float64
}

const maxVariants = 10_000

// World returns a world of one scene, this sheet.
func (s Sheet) World() SheetWorld {
	w := SheetWorld{
		Name: "sheet", Scenes: 1, Terrains: []*Terrain{s.Terrain}, Relief: Exactly(s.Relief),
		Red: Exactly(float64(s.Color.R)), Green: Exactly(float64(s.Color.G)), Blue: Exactly(float64(s.Color.B)),
		Finishes: []Finish{{Specular: Exactly(s.Specular), Smoothness: Exactly(s.Smoothness)}},
		X:        Exactly(s.X), Z: Exactly(s.Z), Height: Exactly(s.Height), Roll: Exactly(s.Roll), FieldOfView: s.FieldOfView,
		Linear: s.Linear, Samples: s.Samples, ReducedFrom: s.ReducedFrom,
	}
	if probe, ok := s.Light.(*Probe); ok {
		w.Probes = []*Probe{probe}
	} else if lamp, ok := lampOf(s.Light); ok {
		w.Lamps = []Lamp{lamp}
	}
	return w
}

// Vary returns the world with one more [Variation]. The factor is relief, specular, smoothness, red,
// green, blue, x, z, height, roll, lamp_elevation or lamp_azimuth; or light or terrain, whose values
// count from 0 through the probes and then the lamps, or through the terrains.
//
//	world.Vary("relief", 0.5, 1, 2).Vary("smoothness", 0.3, 0.9)
func (w SheetWorld) Vary(factor string, values ...float64) SheetWorld {
	w.Variations = append(slices.Clip(w.Variations), Variation{factor, slices.Clone(values)})
	return w
}

// Plan implements [World].
func (w SheetWorld) Plan() (Plan, error) {
	plan := Plan{Name: cmp.Or(w.Name, "sheets"), Scenes: cmp.Or(w.Scenes, 100), Size: cmp.Or(w.Size, 128)}
	if err := w.check(); err != nil {
		return plan, fmt.Errorf("%s: %w", plan.Name, err)
	}
	return plan, nil
}

// check tries every part at both ends of every range, so that no set fails halfway.
func (w SheetWorld) check() error {
	switch {
	case len(w.Terrains) == 0:
		return errors.New("the world has no terrains: give one, such as render.Bumps(1, 0.8)")
	case len(w.Finishes) == 0:
		return errors.New("the world has no finishes: give one, with ranges of specular reflectance and smoothness")
	case w.lights() == 0:
		return errNoLight
	case (w.Height.Low == 0) != (w.Height.High == 0):
		return errors.New("the range of the camera's height cannot start at 0")
	}
	if err := w.checkVariations(); err != nil {
		return err
	}
	variants := w.variants()
	for i := range max(len(w.Terrains), len(w.Finishes), w.lights()) {
		for corner := range 4 {
			sheet := w.sheet(i%len(w.Terrains), w.Finishes[i%len(w.Finishes)], i%w.lights(), func() float64 { return float64(corner % 2) })
			sheet.Height = w.Height.at(float64(corner / 2)) // so that each end of it meets each end of the relief
			if err := w.checkVariants(sheet, variants); err != nil {
				return err
			}
		}
		variants = 1 // values that suit one terrain, finish and light suit the others
	}
	return nil
}

func (w SheetWorld) checkVariations() error {
	images := 1
	for i, variation := range w.Variations {
		if images *= len(variation.Values); images == 0 || images > maxVariants {
			return fmt.Errorf("varying %s gives %d images of each scene, but there must be from 1 to %d", variation.Factor, images, maxVariants)
		}
		if slices.ContainsFunc(w.Variations[:i], func(v Variation) bool { return v.Factor == variation.Factor }) {
			return fmt.Errorf("%s is varied twice", variation.Factor)
		}
	}
	return nil
}

func (w SheetWorld) checkVariants(sheet Sheet, count int) error {
	for i := range count {
		variant, err := w.variant(sheet, i)
		if err == nil {
			err = variant.check()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w SheetWorld) lights() int { return len(w.Probes) + len(w.Lamps) }

func (w SheetWorld) light(i int) Light {
	if i < len(w.Probes) {
		return w.Probes[i]
	}
	return w.Lamps[i-len(w.Probes)]
}

// Sample draws the sheet of a scene, before any variation, and the name of its finish. The world
// must be one that Plan accepts.
func (w SheetWorld) Sample(request Request) (sheet Sheet, gloss string) {
	terrain, finish, light := pick(request.Random, len(w.Terrains)), w.Finishes[pick(request.Random, len(w.Finishes))], pick(request.Random, w.lights())
	if w.TerrainsInTurn {
		terrain = request.Scene % len(w.Terrains)
	}
	return w.sheet(terrain, finish, light, request.Random.Float64), finish.Name
}

// pick always takes one number from random, unlike IntN.
func pick(random *rand.Rand, choices int) int { return int(random.Float64() * float64(choices)) }

func (w SheetWorld) sheet(terrain int, finish Finish, light int, next func() float64) Sheet {
	specular, smoothness := next(), next()
	if finish.Tied {
		smoothness = specular
	}
	return Sheet{
		Terrain: w.Terrains[terrain], Relief: w.Relief.at(next()), Light: w.light(light),
		Color:    RGB(w.Red.at(next()), w.Green.at(next()), w.Blue.at(next())),
		Specular: finish.Specular.at(specular), Smoothness: finish.Smoothness.at(smoothness),
		X: w.X.at(next()), Z: w.Z.at(next()), Height: w.Height.at(next()), Roll: w.Roll.at(next()), FieldOfView: w.FieldOfView,
		Linear: w.Linear, Samples: w.Samples, ReducedFrom: w.ReducedFrom,
	}
}

// Draw implements [World].
func (w SheetWorld) Draw(ctx context.Context, request Request) ([]imageset.Item, error) {
	return w.drawVariants(ctx, request, 0, w.variants())
}

func (w SheetWorld) drawVariants(ctx context.Context, request Request, from, to int) ([]imageset.Item, error) {
	sheet, gloss := w.Sample(request)
	items := make([]imageset.Item, to-from)
	for i := range items {
		variant, err := w.variant(sheet, from+i)
		if err != nil {
			return nil, err
		}
		if items[i], err = w.Item(ctx, request, variant, gloss); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// Item renders a sheet as the world does, and lists its factors. With [SheetWorld.Sample], it serves
// worlds that are built on this one.
func (w SheetWorld) Item(ctx context.Context, request Request, sheet Sheet, gloss string) (item imageset.Item, err error) {
	if item.Frame, err = sheet.render(ctx, request.Size, len(request.Passes) > 0); err == nil {
		item.Factors = w.Factors(sheet, gloss)
	}
	return item, err
}

// Factors lists the settings of one of the world's sheets.
func (w SheetWorld) Factors(s Sheet, gloss string) []imageset.Factor {
	var factors []imageset.Factor
	add := func(name string, value any) { factors = append(factors, imageset.Factor{Name: name, Value: value}) }
	if slices.ContainsFunc(w.Finishes, func(f Finish) bool { return f.Name != "" }) {
		add("gloss", gloss)
	}
	add("specular", s.Specular)
	add("smoothness", s.Smoothness)
	add("relief", s.Relief)
	lamp, isLamp := lampOf(s.Light)
	color := lamp.light()
	if isLamp {
		add("light", lamp.Name())
	} else {
		add("light", label(s.Light.(*Probe), w.Probes))
		lamp.Elevation, lamp.Azimuth, color = math.NaN(), math.NaN(), Grey(math.NaN())
	}
	if len(w.Lamps) > 0 {
		add("lamp_elevation", lamp.Elevation)
		add("lamp_azimuth", lamp.Azimuth)
	}
	if slices.ContainsFunc(w.Lamps, func(l Lamp) bool { return l.light() != Grey(1) }) {
		add("lamp_red", decimal(color.R))
		add("lamp_green", decimal(color.G))
		add("lamp_blue", decimal(color.B))
	}
	add("red", decimal(s.Color.R))
	add("green", decimal(s.Color.G))
	add("blue", decimal(s.Color.B))
	add("terrain", label(s.Terrain, w.Terrains))
	add("x", s.X)
	add("z", s.Z)
	add("height", s.withDefaults().Height)
	add("roll", s.Roll)
	return factors
}

// decimal keeps a channel that was typed as 0.3 from appearing as 0.30000001192.
func decimal(channel float32) float64 { return math.Round(float64(channel)*1e7) / 1e7 }

// variants is the number of images of each scene.
func (w SheetWorld) variants() int {
	count := 1
	for _, variation := range w.Variations {
		count *= len(variation.Values)
	}
	return count
}

// variant gives one combination of the variations, of which the last changes fastest.
func (w SheetWorld) variant(sheet Sheet, index int) (Sheet, error) {
	for _, light := range [...]bool{true, false} { // the light comes first, or it would undo changes to a lamp
		stride := w.variants()
		for _, variation := range w.Variations {
			if stride /= len(variation.Values); light != (variation.Factor == "light") {
				continue
			}
			if err := w.set(&sheet, variation.Factor, variation.Values[index/stride%len(variation.Values)]); err != nil {
				return sheet, err
			}
		}
	}
	return sheet, nil
}

func (w SheetWorld) set(s *Sheet, factor string, value float64) error {
	lamp, isLamp := lampOf(s.Light)
	red, green, blue := float64(s.Color.R), float64(s.Color.G), float64(s.Color.B)
	numbers := map[string]*float64{
		"relief": &s.Relief, "specular": &s.Specular, "smoothness": &s.Smoothness, "red": &red, "green": &green, "blue": &blue,
		"x": &s.X, "z": &s.Z, "height": &s.Height, "roll": &s.Roll, "lamp_elevation": &lamp.Elevation, "lamp_azimuth": &lamp.Azimuth,
	}
	choices, isChoice := map[string]int{"light": w.lights(), "terrain": len(w.Terrains)}[factor]
	switch number := numbers[factor]; {
	case isChoice && (value != math.Trunc(value) || value < 0 || value >= float64(choices)):
		return fmt.Errorf("there is no %s number %g: the world has %d, counted from 0", factor, value, choices)
	case factor == "light":
		s.Light = w.light(int(value))
	case factor == "terrain":
		s.Terrain = w.Terrains[int(value)]
	case number == nil:
		return fmt.Errorf("%q cannot be varied; these can: light, terrain, %v", factor, slices.Sorted(maps.Keys(numbers)))
	case !isLamp && (number == &lamp.Elevation || number == &lamp.Azimuth):
		return fmt.Errorf("%s cannot be varied under a probe; give the world only lamps", factor)
	default:
		*number = value
		s.Color = RGB(red, green, blue)
		if isLamp {
			s.Light = lamp
		}
	}
	return nil
}
