package render

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"weak"
)

func TestAMeshSurvivesItsFile(t *testing.T) {
	folder := t.TempDir()
	if err := errors.Join(Shape(2).Write(filepath.Join(folder, "b.OBJ")), floorTile.Write(filepath.Join(folder, "a.obj")),
		os.WriteFile(filepath.Join(folder, "._a.obj"), []byte{0}, 0o666), os.WriteFile(filepath.Join(folder, "a.mtl"), nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	meshes := made(ReadMeshes(folder))
	if len(meshes) != 2 || meshes[0].String() != "mesh a, 2 triangles" || meshes[1].Triangles() != Shape(2).Triangles() {
		t.Fatalf("got %v", meshes)
	}
	before, after := traced(Object{Shape: Shape(2), Light: Lamp{}, Samples: 1}, 32), traced(Object{Shape: meshes[1], Light: Lamp{}, Samples: 1}, 32)
	if apart := largestDifference(before.Normals, after.Normals); apart > 1e-3 {
		t.Errorf("the normals differ by %g", apart)
	}
}

func TestDigestFollowsTheContent(t *testing.T) {
	digest := func(height float64) string {
		return made(MeshOf("mine", [][3]float64{{}, {1}, {0, height}}, [][]int{{0, 1, 2}})).Digest()
	}
	if first, again, other := digest(1), digest(1), digest(2); first == "" || first != again || first == other || Shape(1).Digest() == Shape(9).Digest() {
		t.Errorf("got %q, %q and %q", first, again, other)
	}
}

func TestBadMeshesAreRefused(t *testing.T) {
	folder := t.TempDir()
	cut, huge := filepath.Join(folder, "cut.obj"), filepath.Join(folder, "huge.obj")
	if err := errors.Join(os.WriteFile(cut, []byte("v 0 0 0\nv 1 2"), 0o666), os.WriteFile(huge, nil, 0o666), os.Truncate(huge, 3<<30)); err != nil {
		t.Fatal(err)
	}
	failure := func(_ any, err error) error { return err }
	corners := [][3]float64{{}, {1}, {0, 1}}
	for want, err := range map[string]error{
		cut + ": line 2: a vertex needs 3 coordinates": failure(ReadMeshes(folder)),
		huge + " has 3221225472 bytes, which is over":  failure(ReadMesh(huge)),
		folder + " is not a file":                      failure(ReadMesh(folder)),
		"has no .obj files":                            failure(ReadMeshes(t.TempDir())),
		"mesh m: face 0 refers to vertex 3":            failure(MeshOf("m", corners, [][]int{{1, 2, 3}})),
		"mesh m: face 0: a face needs 3 corners":       failure(MeshOf("m", corners, [][]int{{1, 2}})),
		"mesh m: vertex 0 is [NaN 0 0]":                failure(MeshOf("m", [][3]float64{{math.NaN()}}, nil)),
		"mesh m: no face has any area":                 failure(MeshOf("m", nil, nil)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// wantWellFormed checks that a mesh fits the unit sphere, is seen, and loses next to no light.
func wantWellFormed(t *testing.T, mesh *Mesh) {
	t.Helper()
	var radius float32
	for _, triangle := range mesh.geometry().triangles {
		for c := range 3 {
			radius = max(radius, vectorAt(&triangle.Corners[c]).length())
			wantClose(t, "a normal's length", vectorAt(&triangle.Normals[c]).length(), 1, 1e-5)
		}
	}
	wantClose(t, "the radius", radius, 1, 1e-5)
	frame := traced(Object{Shape: mesh, Material: Mirror(), Light: whiteFurnace, Azimuth: 30, Elevation: 20, Exposure: 1, Samples: 2, Bounces: 500}, 32)
	if kept := frame.Specular.Mean() / frame.Alpha.Mean(); !(kept > 0.99) {
		t.Errorf("%v reflects %g of the light", mesh, kept)
	}
}

func TestShapesAreWellFormed(t *testing.T) {
	for _, shape := range Shapes(48, -8) {
		wantWellFormed(t, shape)
	}
}

func TestAShapeIsFreedAndComesBackTheSame(t *testing.T) {
	shape := Shape(3)
	first, held := shape.geometry().triangles, weak.Make(shape.geometry())
	runtime.GC()
	if held.Value() != nil || !reflect.DeepEqual(first, shape.geometry().triangles) {
		t.Error("the shape was kept, or has changed")
	}
}

func TestRealMeshesLoad(t *testing.T) {
	folder := filepath.Join("..", "..", "..", "shared", "data", "meshes")
	if _, err := os.Stat(folder); err != nil {
		t.Skipf("the outside data are absent: %v", err)
	}
	meshes := made(ReadMeshes(folder))
	if len(meshes) != 20 {
		t.Fatalf("there are %d meshes", len(meshes))
	}
	for _, mesh := range meshes {
		wantWellFormed(t, mesh)
	}
}
