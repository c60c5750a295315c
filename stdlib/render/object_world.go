package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
)

// An ObjectWorld is a [World] of path-traced objects. Each scene takes one of each list, with equal
// chances, and a value from each range. The fields are explained on [Object]; a range that is left
// out gives the zero there.
type ObjectWorld struct {
	Name         string
	Scenes, Size int // the defaults of [Count] and [Size]; 0 means 100 and 128

	Meshes []*Mesh
	Probes []*Probe

	Materials []MaterialRange
	// EveryMaterial shows each scene in every one of Materials, instead of in one.
	EveryMaterial bool
	// Marbles, if there are any, texture the objects. Each scene takes one, with a seed of its own.
	Marbles []Marble

	Stretch         Range // drawn for each axis
	Turn, LightTurn Range
	// Elevation is drawn so that views are spread evenly over the sphere.
	Azimuth, Elevation, Distance Range
	FieldOfView, Exposure        float64

	// Coverage, if it is given, is the share of the image that the object must cover. The pose and
	// view are drawn again until it does. A mesh that fails 40 times gives way to another, and it is an
	// error if all do.
	Coverage Range

	Samples, Bounces int
	Denoise          bool
}

// A MaterialRange is a class of [Material]. Its name goes in the factor "gloss".
type MaterialRange struct {
	Name                string
	Red, Green, Blue    Range // the diffuse reflectance
	Specular, Roughness Range // the specular reflectance is grey
	Model               Model
	Fresnel             bool
}

func (r MaterialRange) at(next func() float64) Material {
	return Material{
		Diffuse: RGB(r.Red.at(next()), r.Green.at(next()), r.Blue.at(next())), Specular: Grey(r.Specular.at(next())),
		Roughness: r.Roughness.at(next()), Model: cmp.Or(r.Model, GGXModel), Fresnel: r.Fresnel,
	}
}

// Plan implements [World].
func (w ObjectWorld) Plan() (Plan, error) {
	plan := Plan{Name: cmp.Or(w.Name, "objects"), Scenes: cmp.Or(w.Scenes, 100), Size: cmp.Or(w.Size, 128)}
	if err := w.check(); err != nil {
		return plan, fmt.Errorf("%s: %w", plan.Name, err)
	}
	return plan, nil
}

// check tries every part at both ends of every range, so that no set fails halfway.
func (w ObjectWorld) check() error {
	switch {
	case len(w.Meshes) == 0:
		return errors.New("the world has no meshes: give some, such as render.Shapes(100, 0)")
	case len(w.Probes) == 0:
		return errors.New("the world has no probes: give some, such as render.Probes(4, 2, 0)")
	case len(w.Materials) == 0:
		return errors.New("the world has no materials: give one, with ranges of reflectance and roughness")
	case (w.Distance.Low == 0) != (w.Distance.High == 0), (w.Stretch.Low == 0) != (w.Stretch.High == 0):
		return errors.New("the ranges of distance and stretch cannot start at 0")
	}
	if err := errors.Join(
		inRange("the least coverage", w.Coverage.Low, 0, 1), inRange("the greatest coverage", w.Coverage.High, w.Coverage.Low, 1),
		inRange("the least elevation", w.Elevation.Low, -90, 90), inRange("the greatest elevation", w.Elevation.High, -90, 90)); err != nil {
		return err
	}
	for i := range max(len(w.Meshes), len(w.Probes), len(w.Materials), len(w.Marbles)) {
		object := Object{Shape: w.Meshes[i%len(w.Meshes)], Light: w.Probes[i%len(w.Probes)]}
		if len(w.Marbles) > 0 {
			object.Texture = w.Marbles[i%len(w.Marbles)]
			object.Texture.Seed = 1 // so that it does not pass for no texture
		}
		material := w.Materials[i%len(w.Materials)]
		for _, r := range []*Range{&material.Red, &material.Green, &material.Blue, &material.Specular} {
			*r = Between(min(r.Low, r.High), max(r.Low, r.High)) // so that the greatest are tried together
		}
		for end := range 2 {
			next := func() float64 { return float64(end) }
			object.Material = material.at(next)
			if err := w.posed(object, next).check(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w ObjectWorld) posed(o Object, next func() float64) Object {
	o.Stretch = Vector{float32(w.Stretch.at(next())), float32(w.Stretch.at(next())), float32(w.Stretch.at(next()))}
	o.Turn, o.LightTurn, o.Azimuth, o.Distance = w.Turn.at(next()), w.LightTurn.at(next()), w.Azimuth.at(next()), w.Distance.at(next())
	const radian = 180 / math.Pi
	height := Between(math.Sin(w.Elevation.Low/radian), math.Sin(w.Elevation.High/radian)).at(next())
	if o.Elevation = w.Elevation.Low; w.Elevation.High != w.Elevation.Low {
		o.Elevation = math.Asin(min(max(height, -1), 1)) * radian
	}
	o.FieldOfView, o.Exposure, o.Samples, o.Bounces, o.Denoise = w.FieldOfView, w.Exposure, w.Samples, w.Bounces, w.Denoise
	return o
}

// Draw implements [World].
func (w ObjectWorld) Draw(ctx context.Context, request Request) ([]imageset.Item, error) {
	classes, chosen := w.Materials, pick(request.Random, len(w.Materials))
	if !w.EveryMaterial {
		classes = classes[chosen : chosen+1]
	}
	scene, material := request.Random.Uint64(), request.Random.Uint64()
	items := make([]imageset.Item, len(classes))
	for i, class := range classes {
		m := class.at(rand.New(rand.NewPCG(material, 0)).Float64)
		item, err := w.Photograph(ctx, m, request.Size, rand.New(rand.NewPCG(scene, 1)))
		if err != nil {
			return nil, err
		}
		factors := []imageset.Factor{
			{Name: "gloss", Value: class.Name}, {Name: "specular", Value: decimal(m.Specular.R)}, {Name: "roughness", Value: m.Roughness},
			{Name: "red", Value: decimal(m.Diffuse.R)}, {Name: "green", Value: decimal(m.Diffuse.G)}, {Name: "blue", Value: decimal(m.Diffuse.B)},
		}
		if slices.ContainsFunc(w.Materials, func(r MaterialRange) bool { return cmp.Or(r.Model, GGXModel) != m.Model || r.Fresnel != m.Fresnel }) {
			factors = append(factors, imageset.Factor{Name: "model", Value: string(m.Model)}, imageset.Factor{Name: "fresnel", Value: m.Fresnel})
		}
		items[i] = imageset.Item{Frame: item.Frame, Factors: append(factors, item.Factors...)}
	}
	return items, nil
}

const (
	viewsOfMesh = 40
	// Views are sifted at sizes of their own, so that a scene is the same at every size. Only if the
	// alpha of the image itself then breaks the rule, as it may in a tiny one, is it drawn again.
	glanceSize, glanceSlack = 24, 0.03
	siftSize, siftMargin    = 96, 0.004
)

// Photograph draws a scene and renders it in a material, with the factors of all but the material.
// It serves worlds that are built on this one, which must be one that Plan accepts.
func (w ObjectWorld) Photograph(ctx context.Context, material Material, size int, random *rand.Rand) (imageset.Item, error) {
	object := Object{Material: material, Light: w.Probes[pick(random, len(w.Probes))], Seed: int(random.Int32())}
	if marble := pick(random, len(w.Marbles)); len(w.Marbles) > 0 {
		object.Texture = w.Marbles[marble]
		object.Texture.Seed = object.Seed
	}
	var failed []string
	for left := rand.New(rand.NewPCG(random.Uint64(), 0)).Perm(len(w.Meshes)); len(left) > 0 && len(failed) < 200; left = left[1:] {
		object.Shape = w.Meshes[left[0]]
		for range viewsOfMesh {
			object = w.posed(object, random.Float64)
			if err := ctx.Err(); err != nil {
				return imageset.Item{}, err
			}
			if !w.promising(object) {
				continue
			}
			frame, err := object.Render(ctx, size)
			if err != nil {
				return imageset.Item{}, err
			}
			if w.covers(frame.Alpha.Mean(), 0) {
				return imageset.Item{Frame: frame, Factors: w.factors(object, frame)}, nil
			}
		}
		failed = append(failed, object.Shape.name)
	}
	return imageset.Item{}, fmt.Errorf("no object covers %g to %g of an image of %d pixels, in %d views of each of %d meshes (%.100s): "+
		"change the distance or the coverage", w.Coverage.Low, w.Coverage.High, size, viewsOfMesh, len(failed), strings.Join(failed, ", "))
}

func (w ObjectWorld) promising(object Object) bool {
	if w.Coverage == (Range{}) {
		return true
	}
	s := object.pose()
	margin := min(siftMargin, (w.Coverage.High-w.Coverage.Low)/4)
	return w.covers(s.coverage(glanceSize), -glanceSlack) && w.covers(s.coverage(siftSize), margin)
}

func (w ObjectWorld) covers(share, margin float64) bool {
	return w.Coverage == Range{} || share >= w.Coverage.Low+margin && (share <= w.Coverage.High-margin || w.Coverage.High == 1)
}

func (w ObjectWorld) factors(o Object, frame *img.Frame) []imageset.Factor {
	factors := []imageset.Factor{{Name: "mesh", Value: label(o.Shape, w.Meshes)}, {Name: "light", Value: label(o.Light.(*Probe), w.Probes)}}
	if o.Texture.Probe != nil {
		probes := make([]*Probe, len(w.Marbles))
		for i, marble := range w.Marbles {
			probes[i] = marble.Probe
		}
		factors = append(factors, imageset.Factor{Name: "texture", Value: label(o.Texture.Probe, probes)})
		if own := o.Texture.withDefaults(); slices.ContainsFunc(w.Marbles, func(m Marble) bool {
			m = m.withDefaults()
			return m.Swirl != own.Swirl || m.Gain != own.Gain
		}) {
			factors = append(factors, imageset.Factor{Name: "swirl", Value: own.Swirl}, imageset.Factor{Name: "gain", Value: own.Gain})
		}
	}
	stretch := o.stretch()
	return append(factors, []imageset.Factor{
		{Name: "azimuth", Value: o.Azimuth}, {Name: "elevation", Value: o.Elevation}, {Name: "distance", Value: cmp.Or(o.Distance, 3)},
		{Name: "turn", Value: o.Turn}, {Name: "light_turn", Value: o.LightTurn},
		{Name: "stretch_x", Value: decimal(stretch.X)}, {Name: "stretch_y", Value: decimal(stretch.Y)}, {Name: "stretch_z", Value: decimal(stretch.Z)},
		{Name: "coverage", Value: frame.Alpha.Mean()},
	}...)
}
