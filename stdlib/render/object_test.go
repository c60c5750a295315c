package render

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/sheen-lab/sheen/stdlib/img"
)

func made[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func traced(o Object, size int) *img.Frame { return made(o.Render(context.Background(), size)) }

func wantColor(t *testing.T, what string, got, want Color, tolerance float32) {
	t.Helper()
	if apart := got.sub(want); !(max(abs(apart.R), abs(apart.G), abs(apart.B)) <= tolerance) {
		t.Fatalf("%s is %v, not %v", what, got, want)
	}
}

func blankPanorama(height int) *img.Image { return img.New(2*height, height, 3, img.Linear) }

func meanColor(m *img.Image) Color {
	return RGB(m.Channel(0).Mean(), m.Channel(1).Mean(), m.Channel(2).Mean())
}

// sunnySky has coloured bands, and a sun of one pixel that gives most of its light.
func sunnySky(height int) *Probe {
	panorama := paintPanorama(height, func(d Vector) Color {
		return Color{0.3 + 0.25*sine(float64(200*d.X)), 0.3 + 0.25*d.Y, 0.3 + 0.25*sine(float64(300*d.Z))}
	})
	Color{1, 0.9, 0.7}.scale(float32(height*height)/2).store(panorama.Pix, height/4*2*height+height*8/5)
	return made(ProbeOf("sunny", panorama))
}

var (
	whiteFurnace = UniformProbe(Grey(1))
	testSky      = sunnySky(128)
	floorTile    = made(MeshOf("tile", [][3]float64{{-1, 0, -1}, {1, 0, -1}, {1, 0, 1}, {-1, 0, 1}}, [][]int{{0, 1, 2, 3}}))
)

// onTile gives the light that a flat tile sends towards leaning(degrees).
func onTile(material Material, light Light, degrees float64) (diffuse, specular Color) {
	frame := traced(Object{
		Shape: floorTile, Material: material, Light: light, Azimuth: 90, Elevation: 90 - degrees, FieldOfView: 0.1, Exposure: 1, Samples: 4096,
	}, 2)
	return meanColor(frame.Diffuse), meanColor(frame.Specular)
}

func TestWhiteObjectsVanishInAFurnace(t *testing.T) {
	coarse := made(MeshOf("roof", [][3]float64{{-2, 0, 1}, {-2, 0, -1}, {0, 0.8, 1}, {0, 0.8, -1}, {2, 0, 1}, {2, 0, -1}}, [][]int{{0, 1, 3, 2}, {4, 5, 3, 2}}))
	for _, material := range []Material{Lambertian(Grey(1)), Mirror(), GGX(RGB(0.2, 0.5, 0.8), RGB(0.8, 0.5, 0.2), 0)} {
		for i, shape := range []*Mesh{Sphere(), Shape(0), Shape(1), Shape(4), coarse} {
			frame := traced(Object{
				Shape: shape, Material: material, Light: whiteFurnace, Elevation: 10, Stretch: Vector{1, 0.7, 1.3}, Exposure: 1, Samples: 128, Bounces: 200,
			}, 32)
			light, what := frame.Diffuse.Add(frame.Specular), fmt.Sprint(shape, material)
			wantColor(t, what, meanColor(light).scale(1/float32(frame.Alpha.Mean())), Grey(1), 0.006)
			// Where no path has a choice to make, every pixel is right: there is no acne and no dark fringe.
			if _, worst := light.Sub(frame.Alpha).Mul(light.Sub(frame.Alpha)).Range(); (i == 0 || material.Diffuse.R != 0.2) && worst > 1e-6 {
				t.Errorf("%s: a pixel is off by %g", what, math.Sqrt(worst))
			}
		}
	}
}

func TestTileReflectsWhatItsFormulaSays(t *testing.T) {
	for _, material := range []Material{
		Ward(Grey(0.3), RGB(0.6, 0.5, 0.4), 0.15), GGX(RGB(0.1, 0.4, 0.7), Grey(0.3), 0.3), {Diffuse: Grey(0.9), Specular: Grey(0.1), Roughness: 0.2, Fresnel: true},
	} {
		shine, toEye := lobe{float32(material.Roughness), material.Model == WardModel}, leaning(65)
		rim := func(cosine float32) float32 {
			if !material.Fresnel {
				return 0
			}
			return float32(math.Pow(float64(1-cosine), 5))
		}
		diffuseOf := func(l Vector) Color {
			return material.Diffuse.scale(max(l.Y, 0) / math.Pi * (1 - rim(l.Y)) * (1 - rim(toEye.Y)))
		}
		specularOf := func(l Vector) Color {
			value, _, _ := shine.evaluate(zenith, toEye, l)
			return material.Specular.mix(Grey(1), rim(l.add(toEye).unit().dot(l))).scale(value)
		}
		diffuse, specular := onTile(material, Lamp{Elevation: 40, Azimuth: -90}, 65)
		wantColor(t, "the diffuse light under a lamp", diffuse, diffuseOf(leaning(-50)).scale(math.Pi), 1e-4)
		wantColor(t, "the specular light under a lamp", specular, specularOf(leaning(-50)).scale(math.Pi), 1e-3)
		for _, probe := range []*Probe{whiteFurnace, testSky} {
			diffuse, specular = onTile(material, probe, 65)
			under := func(part func(Vector) Color) Color {
				return overSphere(256, func(l Vector) Color { return lookUp(probe.panorama(), l).mul(part(l)) })
			}
			wantColor(t, "the diffuse light under "+probe.name, diffuse, under(diffuseOf), 0.002)
			wantColor(t, "the specular light under "+probe.name, specular, under(specularOf), 0.002)
			if probe == whiteFurnace && diffuse.add(specular).brightest() > 1 {
				t.Errorf("%v makes light", material)
			}
		}
	}
}

// Every point inside a sphere sees every other equally, so a bowl's light has a closed form.
func TestBowlHasTheInterreflectionOfAnIntegratingSphere(t *testing.T) {
	var c clay
	c.patch(96, 32, func(around, along float64) Vector { return onSphere(around, 0.5+along/2) })
	bowl := made(meshOfModel("bowl", &c.Model))
	const albedo = 0.8
	for bounces, want := range map[int]float64{1: albedo / 2, 2: albedo / 2 * (1 + albedo/2), 50: albedo / 2 / (1 - albedo/2)} {
		frame := traced(Object{Shape: bowl, Material: Lambertian(Grey(albedo)), Light: whiteFurnace, Elevation: 90, FieldOfView: 15, Exposure: 1, Bounces: bounces}, 16)
		wantColor(t, fmt.Sprint("the light after ", bounces, " bounces"), meanColor(frame.Diffuse), Grey(want), 0.004)
	}
}

func TestMirrorSphereShowsItsProbe(t *testing.T) {
	const size, distance = 64, 4
	sky := func(d Vector) Color { return Color{0.5 + 0.4*d.X, 0.5 + 0.4*sine(float64(170*d.Y)), 0.5 + 0.4*d.Z*d.X} }
	frame := traced(Object{Shape: Sphere(), Material: Mirror(), Light: made(ProbeOf("", paintPanorama(256, sky))), Distance: distance, Exposure: 1, Samples: 16}, size)
	reach := float32(math.Tan(20 * math.Pi / 180))
	for i := range size * size {
		ray := Vector{(float32(2*(i%size)+1)/size - 1) * reach, (1 - float32(2*(i/size)+1)/size) * reach, -1}.unit()
		wantColor(t, "the background", colorAt(frame.Background.Pix, i), sky(ray), 0.001)
		along := -distance * ray.Z
		if inside := 1 - distance*distance + along*along; inside > 0.25 {
			normal := ray.scale(along - sqrt(inside)).add(Vector{Z: distance})
			wantColor(t, "the reflection", colorAt(frame.Specular.Pix, i), sky(ray.scale(-1).mirror(normal)), 0.01)
			wantColor(t, "the normal", colorAt(frame.Normals.Pix, i), Color{normal.X, normal.Y, normal.Z}, 0.003)
			wantClose(t, "the depth", frame.Depth.Pix[i], float64(distance-normal.Z), 0.003)
		}
	}
	wantClose(t, "the coverage", float32(frame.Alpha.Mean()), math.Pi/(distance*distance-1)/float64(4*reach*reach), 0.001)
}

// From afar a mirror ball shows every direction equally, so its mean is the probe's.
func TestGlintOfTheSunHasItsEnergy(t *testing.T) {
	frame := traced(Object{Shape: Sphere(), Material: Mirror(), Light: testSky, Distance: 200, FieldOfView: 0.6, Exposure: 1}, 64)
	wantColor(t, "the mean", meanColor(frame.Specular).scale(1/float32(frame.Alpha.Mean())), testSky.mean(), 0.02)
}

func TestFewSamplesAreUnbiasedAndMakeNoFireflies(t *testing.T) {
	object := Object{Shape: Shape(1), Material: GGX(Grey(0.6), Grey(0.3), 0), Light: sunnySky(512), Elevation: 30, Exposure: 1, Samples: 16}
	rough := traced(object, 48).Diffuse
	object.Samples, object.Seed = 256, 1
	fine := traced(object, 48).Diffuse
	wantClose(t, "the ratio of the means", float32(rough.Mean()/fine.Mean()), 1, 0.01)
	if _, excess := rough.Sub(fine).Range(); excess > 0.5 {
		t.Errorf("a pixel is too bright by %g", excess)
	}
}

func TestDenoisingTakesOutGrainAndKeepsTheLight(t *testing.T) {
	object := Object{Shape: Shape(1), Material: Lambertian(Grey(0.9)), Light: testSky, Elevation: 30, Distance: 2, Samples: 128}
	fine := traced(object, 64).Image
	object.Samples, object.Seed = 8, 1
	grain := traced(object, 64).Image.Sub(fine)
	object.Denoise = true
	left := traced(object, 64).Image.Sub(fine)
	if before, after := grain.Mul(grain).Mean(), left.Mul(left).Mean(); after > 0.6*before || math.Abs(left.Mean()) > 0.003 {
		t.Errorf("the squared error goes from %g to %g, and the mean is off by %g", before, after, left.Mean())
	}
}

func TestTurningEverythingTogetherChangesNothing(t *testing.T) {
	object := Object{Shape: Shape(4), Light: testSky, Texture: Marble{Probe: testSky}, Tilt: 20, Roll: -30, Stretch: Vector{Y: 1.5}, Samples: 8}
	before := traced(object, 24)
	object.Turn, object.LightTurn, object.Azimuth = 70, 70, 70
	if apart := traced(object, 24).Image.Sub(before.Image); apart.Mul(apart).Mean() > 1e-5 {
		t.Errorf("the squared difference is %g", apart.Mul(apart).Mean())
	}
	// A tile that is tilted up and then turned faces +x and the camera equally.
	frame := traced(Object{Shape: floorTile, Light: Lamp{}, Tilt: 90, Turn: 45, FieldOfView: 1}, 1)
	wantColor(t, "the normal", colorAt(frame.Normals.Pix, 0), RGB(math.Sqrt(0.5), 0, math.Sqrt(0.5)), 1e-5)
}

func TestLayersAreThoseOfWhiteObjects(t *testing.T) {
	object := Object{Shape: Shape(1), Light: testSky, Texture: Marble{Probe: testSky}, Samples: 8}
	object.Material = Material{Diffuse: Grey(0.25), Specular: Grey(0.75), Layered: true}
	layered := traced(object, 24)
	object.Material, object.Texture = Mirror(), Marble{}
	mirror := traced(object, 24).Specular.Scale(0.75)
	object.Material = Lambertian(Grey(1))
	matte := traced(object, 24).Diffuse.Mul(layered.Texture).Scale(0.25)
	if a, b := largestDifference(layered.Specular, mirror), largestDifference(layered.Diffuse, matte); a > 1e-3 || b > 1e-5 {
		t.Errorf("the layers are off by %g and %g", a, b)
	}
}

func TestNoPixelIsSkippedThatTheMeshCovers(t *testing.T) {
	for seed := range 8 {
		s := Object{Shape: Shape(seed), Distance: 1.01 + 0.4*float64(seed), Turn: 50 * float64(seed), Tilt: 20, Stretch: Vector{X: 2}, FieldOfView: 100}.pose()
		for i, marked := range s.outline(50) {
			for corner := range 4 {
				if _, _, found := s.look(float32(i%50+corner%2), float32(i/50+corner/2), 50); found && !marked {
					t.Fatalf("shape %d covers pixel %d", seed, i)
				}
			}
		}
	}
}

func TestTracingDoesNotDependOnTheCores(t *testing.T) {
	object := Object{Shape: Shape(7), Light: testSky, Samples: 5, Denoise: true}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := traced(object, 50)
	runtime.GOMAXPROCS(5)
	if object.Shape = Shape(7); !reflect.DeepEqual(alone, traced(object, 50)) {
		t.Error("the frames differ")
	}
}

func TestTracingCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
	defer cancel()
	if _, err := (Object{Shape: Shape(1), Light: testSky, Samples: maxSamples}).Render(ctx, 512); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestExtremeObjectsGiveFinitePasses(t *testing.T) {
	spike := blankPanorama(2)
	spike.Pix[0] = maxRadiance
	for i, light := range []Light{UniformProbe(Color{}), made(ProbeOf("", spike)), made(ProbeOf("", blankPanorama(1).Offset(1e-30))), &Lamp{Elevation: 90}, testSky} {
		for j, material := range []Material{{}, Mirror(), Lambertian(Color{}), Ward(Color{}, Grey(1), 1), Ward(Grey(0.5), Grey(0.5), 0.001), {Fresnel: true, Layered: true}} {
			frame := traced(Object{
				Shape: []*Mesh{floorTile, Shape(2), Shape(6)}[j%3], Material: material, Light: light, Elevation: 90 * float64(i%2),
				Stretch: Vector{0.1, 10, 1}, Distance: 1.01, Samples: 1 + 3*j, Denoise: true,
			}, 1+4*i)
			for _, pass := range img.Passes() {
				if err := made(frame.Get(pass)).Check(); err != nil {
					t.Errorf("light %d, material %d, %s: %v", i, j, pass, err)
				}
			}
		}
	}
}

func TestBadObjectsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*Object){
		"there is no shape":         func(o *Object) { o.Shape = &Mesh{} },
		"there is no light":         func(o *Object) { o.Light = nil },
		"the marble has no probe":   func(o *Object) { o.Texture.Seed = 1 },
		"add up to":                 func(o *Object) { o.Material = GGX(Grey(0.8), Grey(0.3), 0.1) },
		`no model named "phong"`:    func(o *Object) { o.Material.Model = "phong" },
		"the roughness is NaN":      func(o *Object) { o.Material.Roughness = math.NaN() },
		"the least stretch is -1":   func(o *Object) { o.Stretch.Y = -1 },
		"the camera's distance":     func(o *Object) { o.Distance = 0.5 },
		"the turn is +Inf":          func(o *Object) { o.Turn = math.Inf(1) },
		"the number of samples":     func(o *Object) { o.Samples = -1 },
		"the camera's elevation is": func(o *Object) { o.Elevation = 100 },
	} {
		object := Object{Shape: floorTile, Light: Lamp{}}
		spoil(&object)
		if _, err := object.Render(context.Background(), 8); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
