package render

import (
	"path/filepath"
	"runtime"
	"testing"
)

func TestAnEmptyMeshSaysSo(t *testing.T) {
	if got := new(Mesh).String(); got != "no mesh" {
		t.Error(got)
	}
}

func TestMeshesPastTheBudgetAreReadAgain(t *testing.T) {
	folder := t.TempDir()
	write := func(name string, seed int) {
		if err := Shape(seed).Write(filepath.Join(folder, name)); err != nil {
			t.Fatal(err)
		}
	}
	write("a.obj", 0)
	write("b.obj", 1)
	held := made(ReadMeshes(folder))
	meshes := made(loadMeshes(folder, held[0].Triangles()))
	picture := func(mesh *Mesh) Object { return Object{Shape: mesh, Light: Lamp{Azimuth: 180}, Samples: 1} }
	if meshes[1].Digest() != held[1].Digest() || largestDifference(traced(picture(meshes[1]), 16).Image, traced(picture(held[1]), 16).Image) != 0 {
		t.Error("a mesh that is read again differs")
	}
	write("a.obj", 2)
	write("b.obj", 2)
	runtime.GC()
	if meshes[0].Triangles() != held[0].Triangles() {
		t.Error("a mesh within the budget followed its file")
	}
	wantPanic(t, "b.obj has changed", func() { meshes[1].Triangles() })
}
