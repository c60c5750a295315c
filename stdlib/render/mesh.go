package render

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"unsafe"
	"weak"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/sheen-lab/sheen/stdlib/internal/fingerprint"
	"github.com/sheen-lab/sheen/stdlib/render/internal/bvh"
	"github.com/sheen-lab/sheen/stdlib/render/internal/obj"
	"github.com/sheen-lab/sheen/stdlib/render/internal/surface"
)

// A Mesh is the shape of an [Object]: triangles, centred on their bounding box and scaled to just
// fit a sphere of radius 1. It never changes. Both sides of a triangle look the same, so a mesh may
// be open, and its faces wound either way.
type Mesh struct {
	name     string
	digest   func() string
	geometry func() *geometry
}

type geometry struct {
	triangles []surface.Triangle
	tree      func() *bvh.Tree
}

func newGeometry(triangles []surface.Triangle) *geometry {
	return &geometry{triangles, sync.OnceValue(func() *bvh.Tree {
		return bvh.Build(len(triangles), func(i int) *[3]bvh.Point { return &triangles[i].Corners })
	})}
}

// whileInUse keeps a geometry only for as long as something else does, and then builds it again.
func whileInUse(build func() *geometry) func() *geometry {
	var mutex sync.Mutex
	var kept weak.Pointer[geometry]
	return func() *geometry {
		mutex.Lock()
		defer mutex.Unlock()
		shape := kept.Value()
		if shape == nil {
			shape = build()
			kept = weak.Make(shape)
		}
		return shape
	}
}

func meshOfModel(name string, model *surface.Model) (*Mesh, error) {
	triangles, err := model.Triangles()
	if err != nil {
		return nil, err
	}
	shape := newGeometry(triangles)
	digest := sync.OnceValue(func() string {
		content := unsafe.Slice((*byte)(unsafe.Pointer(&triangles[0])), len(triangles)*int(unsafe.Sizeof(triangles[0])))
		return fingerprint.Of(name, sha256.Sum256(content))
	})
	return &Mesh{name, digest, func() *geometry { return shape }}, nil
}

// MeshOf makes a mesh of vertices, each x, y, z with y up, and of faces, each three or more indices
// of vertices, counted from 0. It is shaded smoothly, except across edges that bend by more than 50°.
func MeshOf(name string, vertices [][3]float64, faces [][]int) (*Mesh, error) {
	var model surface.Model
	for i, v := range vertices {
		if v[0]*0+v[1]*0+v[2]*0 != 0 {
			return nil, fmt.Errorf("mesh %s: vertex %d is %v, which is not finite", name, i, v)
		}
		model.Positions = append(model.Positions, r3.Vec{X: v[0], Y: v[1], Z: v[2]})
	}
	for i, face := range faces {
		corners := make([]surface.Corner, len(face))
		for c, index := range face {
			if index < 0 || index >= min(len(vertices), math.MaxInt32) {
				return nil, fmt.Errorf("mesh %s: face %d refers to vertex %d, but there are %d, counted from 0", name, i, index, len(vertices))
			}
			corners[c] = surface.Corner{Position: int32(index), Normal: surface.NoNormal}
		}
		if err := model.Add(corners); err != nil {
			return nil, fmt.Errorf("mesh %s: face %d: %w", name, i, err)
		}
	}
	mesh, err := meshOfModel(name, &model)
	if err != nil {
		return nil, fmt.Errorf("mesh %s: %w", name, err)
	}
	return mesh, nil
}

// ReadMesh reads the polygons of a Wavefront OBJ file, with y up. It uses the file's normals where
// there are any, and otherwise shades as [MeshOf] does. Materials and textures are passed over. A
// file may have up to 2 GiB, 10 million triangles, and 10,000 corners in a face.
func ReadMesh(path string) (*Mesh, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file; render.ReadMeshes reads a folder", path)
	case info.Size() > obj.MaxBytes:
		return nil, fmt.Errorf("%s has %d bytes, which is over the limit of %d", path, info.Size(), obj.MaxBytes)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	model, err := obj.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	mesh, err := meshOfModel(stem(path), model)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return mesh, nil
}

// ReadMeshes reads the .obj files of a folder, in order of name. The first 5 million triangles stay
// in memory. Later meshes are read again whenever they are needed, and it is a mistake, which
// panics, to change or remove their files meanwhile.
func ReadMeshes(folder string) ([]*Mesh, error) { return loadMeshes(folder, 5_000_000) }

func loadMeshes(folder string, triangles int) ([]*Mesh, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	paths, err := filesIn(folder, ".obj")
	if err != nil {
		return nil, err
	}
	meshes := make([]*Mesh, len(paths))
	for i, path := range paths {
		if meshes[i], err = ReadMesh(path); err != nil {
			return nil, err
		}
		if triangles -= meshes[i].Triangles(); triangles < 0 {
			meshes[i] = meshOnDisk(path, meshes[i].Digest())
		}
	}
	return meshes, nil
}

func meshOnDisk(path, digest string) *Mesh {
	return &Mesh{stem(path), func() string { return digest }, whileInUse(func() *geometry {
		mesh, err := ReadMesh(path)
		if err != nil || mesh.Digest() != digest {
			panic(errors.Join(fmt.Errorf("%s has changed since render.ReadMeshes read it; load the folder again", path), err))
		}
		return mesh.geometry()
	})}
}

// Name returns the name under which the mesh appears in a table of factors.
func (m *Mesh) Name() string { return m.name }

// Digest identifies the mesh's name and content.
func (m *Mesh) Digest() string { return m.digest() }

// Triangles returns the number of triangles.
func (m *Mesh) Triangles() int { return len(m.geometry().triangles) }

// String describes the mesh.
func (m *Mesh) String() string {
	if m.check() != nil {
		return "no mesh"
	}
	return fmt.Sprintf("mesh %s, %d triangles", cmp.Or(m.name, "without a name"), m.Triangles())
}

func (m *Mesh) check() error {
	if m == nil || m.geometry == nil {
		return errors.New("there is no shape: give a mesh, such as render.Sphere() or render.Shape(1)")
	}
	return nil
}

func vectorAt(p *bvh.Point) Vector { return Vector{p[0], p[1], p[2]} }

func (a Vector) point() bvh.Point { return bvh.Point{a.X, a.Y, a.Z} }

// times multiplies axis by axis.
func (a Vector) times(b Vector) Vector { return Vector{a.X * b.X, a.Y * b.Y, a.Z * b.Z} }
