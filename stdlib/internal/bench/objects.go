package main

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/papers/prokott"
	"github.com/sheen-lab/sheen/stdlib/render"
)

//go:embed cycles.py
var cyclesScript string

func init() { suites["render"] = append(suites["render"], objects) }

// The error of an image is measured on this many pixels in its middle, against two long renders of
// just those, with other seeds. The product of the two differences leaves out their own noise.
const (
	measuredSide     = 128
	referenceSamples = 256
	fieldOfView      = 40
)

// An objectCase is a scene that both renderers make. Neither denoises it.
type objectCase struct {
	name         string
	size         int
	large, sunny bool
	// materials has two for a Prokott scene: Cycles renders each, and the tracer both at once.
	materials []render.Material
	// efforts are the settings that Cycles is tried with. The one that does best against us counts.
	efforts []cyclesShot
}

type cyclesShot struct {
	Size, Samples, Seed    int
	FieldOfView, Threshold float64
	Path                   string
}

type cyclesScene struct {
	Mesh, Probe                  string
	Material                     render.Material
	Azimuth, Elevation, Distance float64
	Bounces                      int
	Exact                        bool // if not, Cycles clamps and blurs caustics, as it does by default
	Shots                        []cyclesShot
}

func objects(r *run) error {
	matte := []render.Material{render.Lambertian(render.RGB(0.8, 0.6, 0.5))}
	glossy := []render.Material{render.GGX(render.RGB(0.5, 0.3, 0.2), render.Grey(0.2), 0.05)}
	layers := []render.Material{render.Mirror(), render.Lambertian(render.Grey(1))}
	long := []cyclesShot{{Samples: 64}, {Samples: 128, Threshold: 0.05}}
	short := []cyclesShot{{Samples: 16}, {Samples: 32, Threshold: 0.1}}
	for _, c := range []objectCase{
		{"object, diffuse, small mesh, 128 px", 128, false, true, matte, long},
		{"object, glossy, large mesh, 128 px", 128, true, false, glossy, long},
		{"object, diffuse, large mesh, 512 px", 512, true, false, matte, short},
		{"object, glossy, small mesh, 512 px", 512, false, true, glossy, short},
		{"object, Prokott's twins, 128 px", 128, false, false, layers, long},
	} {
		if r.wants(c.name) {
			if err := c.compare(r); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}
	return nil
}

func (c objectCase) compare(r *run) error {
	scene := cyclesScene{Mesh: filepath.Join(r.scratch, "mesh.obj"), Probe: filepath.Join(r.scratch, "probe.hdr"), Azimuth: 40, Elevation: 30, Distance: 2.2, Bounces: 6}
	object, err := c.prepare(scene)
	if err != nil {
		return err
	}
	middle := 360 / math.Pi * math.Atan(math.Tan(fieldOfView*math.Pi/360)*measuredSide/float64(c.size))
	shots := []cyclesShot{
		{Size: measuredSide, Samples: referenceSamples, Seed: 1, FieldOfView: middle},
		{Size: measuredSide, Samples: referenceSamples, Seed: 2, FieldOfView: middle},
	}
	for _, effort := range c.efforts {
		effort.Size, effort.FieldOfView = c.size, fieldOfView
		shots = append(shots, effort)
	}
	theirs, times, err := c.askCycles(r, scene, shots)
	if err != nil {
		return err
	}
	var references [2][]*img.Image
	for i, shot := range shots[:2] {
		if references[i], err = c.trace(r, object, shot); err != nil {
			return err
		}
	}
	// The renderers must be showing the same thing.
	if apart := rootMeanProduct(references[0], theirs[0], theirs[1]); apart > 0.02 {
		return fmt.Errorf("the two renderers differ by %.3f", apart)
	}
	worst := result{Case: c.name, Peer: "Cycles at equal error", Target: 2, Seconds: 1, PeerSeconds: math.Inf(1)}
	for i := 2; i < len(shots); i++ {
		ours, err := c.secondsToReach(r, object, references, rootMeanProduct(theirs[i], theirs[0], theirs[1]))
		if err != nil {
			return err
		}
		if times[i]/ours < worst.PeerSeconds/worst.Seconds {
			worst.Seconds, worst.PeerSeconds = ours, times[i]
		}
	}
	return r.report(worst)
}

// secondsToReach times the fewest samples that give no more than that error.
func (c objectCase) secondsToReach(r *run, object render.Object, references [2][]*img.Image, allowed float64) (float64, error) {
	for _, samples := range []int{2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192} {
		shot := cyclesShot{Size: c.size, Samples: samples, FieldOfView: fieldOfView}
		images, err := c.trace(r, object, shot)
		if err != nil {
			return 0, err
		}
		if rootMeanProduct(images, references[0], references[1]) <= allowed {
			return seconds(func() error {
				_, err := c.trace(r, object, shot)
				return err
			})
		}
	}
	return 0, errors.New("the tracer does not reach the error of Cycles")
}

// prepare writes the scene's files, and gives the object that is read from them.
func (c objectCase) prepare(scene cyclesScene) (render.Object, error) {
	object := render.Object{
		Material: c.materials[0], Azimuth: scene.Azimuth, Elevation: scene.Elevation, Distance: scene.Distance, Bounces: scene.Bounces, Exposure: 1,
	}
	mesh, err := benchMesh(c.large)
	if err != nil {
		return object, err
	}
	probe, err := benchProbe(c.sunny)
	if err != nil {
		return object, err
	}
	if err := errors.Join(mesh.Write(scene.Mesh), probe.Panorama().Scale(0.25/probe.MeanLuminance()).Write(scene.Probe)); err != nil {
		return object, err
	}
	object.Shape = mesh
	object.Light, err = render.ReadProbe(scene.Probe)
	if len(c.materials) == 2 {
		// The marble costs its time, but is all white, since Cycles has none.
		object.Material = render.Material{Specular: render.Grey(0.5), Diffuse: render.Grey(0.5), Layered: true}
		object.Texture = render.Marble{Probe: probe, Gain: 1e6}
	}
	return object, err
}

func benchProbe(sunny bool) (*render.Probe, error) {
	name, probe := "workshop.hdr", render.Indoor(1)
	if sunny {
		name, probe = "sunrise.hdr", render.Outdoor(0)
	}
	if path, found := outsideFile("light-probes", name); found {
		return render.ReadProbe(path)
	}
	return probe, nil
}

func outsideFile(set, name string) (path string, found bool) {
	folder := os.Getenv("SHEEN_DATA")
	path = filepath.Join(folder, set, name)
	_, err := os.Stat(path)
	return path, folder != "" && err == nil
}

// benchMesh has about 7,000 or 300,000 triangles.
func benchMesh(large bool) (*render.Mesh, error) {
	if !large {
		if path, found := outsideFile("meshes", "koala_low_resolution.obj"); found {
			return render.ReadMesh(path)
		}
		return render.Shape(4), nil
	}
	const columns, rows = 750, 200
	var vertices [][3]float64
	var faces [][]int
	for i := range columns * rows {
		column, row := i%columns, i/columns
		around, across := 2*math.Pi*float64(column)/columns, 2*math.Pi*float64(row)/rows
		thickness := 0.6 + 0.15*math.Sin(3*across+5*around) + 0.02*math.Sin(11*across)*math.Sin(23*around)
		out := 1 + thickness*math.Cos(across)
		vertices = append(vertices, [3]float64{out * math.Cos(around), out * math.Sin(around), thickness * math.Sin(across)})
		right, below := (column+1)%columns, (row+1)%rows
		faces = append(faces, []int{i, row*columns + right, below*columns + right, below*columns + column})
	}
	return render.MeshOf("wreath", vertices, faces)
}

// twinWeights are the specular weights of Prokott's classes.
var twinWeights = []float64{0.98, 0.02}

func (c objectCase) trace(r *run, object render.Object, shot cyclesShot) ([]*img.Image, error) {
	object.Samples, object.Seed, object.FieldOfView = shot.Samples, shot.Seed, shot.FieldOfView
	frame, err := object.Render(r.ctx, shot.Size)
	if err != nil {
		return nil, err
	}
	if len(c.materials) == 1 {
		return []*img.Image{frame.Image}, nil
	}
	var twins []*img.Image
	for _, weight := range twinWeights {
		twin, err := prokott.Reweight(frame, 0.5, weight)
		if err != nil {
			return nil, err
		}
		twins = append(twins, twin.Image)
	}
	return twins, nil
}

// askCycles gives the displayed images of each shot, and the time that they took.
func (c objectCase) askCycles(r *run, scene cyclesScene, shots []cyclesShot) (images [][]*img.Image, times []float64, err error) {
	var scenes []cyclesScene
	for m, material := range c.materials {
		scene.Material, scene.Shots = material, nil
		for i, shot := range shots {
			shot.Path = filepath.Join(r.scratch, fmt.Sprint("cycles-", m, "-", i))
			scene.Shots = append(scene.Shots, shot)
		}
		scenes = append(scenes, scene)
	}
	var answer [][]float64
	if err := r.ask([]string{"blender", "--background", "--factory-startup", "--python"}, cyclesScript, scenes, &answer); err != nil {
		return nil, nil, err
	}
	images, times = make([][]*img.Image, len(shots)), make([]float64, len(shots))
	for i, shot := range shots {
		var layers []*img.Image
		for m := range scenes {
			layer := img.New(shot.Size, shot.Size, 3, img.Linear)
			content, err := os.ReadFile(scenes[m].Shots[i].Path)
			if err != nil {
				return nil, nil, err
			}
			if _, err := binary.Decode(content, binary.LittleEndian, layer.Pix); err != nil {
				return nil, nil, err
			}
			layers, times[i] = append(layers, layer.FlipY()), times[i]+answer[m][i]
		}
		for _, weight := range twinWeights[:len(layers)] {
			images[i] = append(images[i], layers[0].Scale(weight).Add(layers[len(layers)-1].Scale(1-weight)).Clip().To(img.SRGB))
		}
	}
	return images, times, nil
}

func rootMeanProduct(images, first, second []*img.Image) float64 {
	var sum float64
	for i, whole := range images {
		middle := whole.Crop(whole.Bounds().Inset((whole.Width - measuredSide) / 2))
		sum += middle.Sub(first[i]).Mul(middle.Sub(second[i])).Mean()
	}
	return math.Sqrt(max(sum, 0) / float64(len(images)))
}
