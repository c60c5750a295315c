package bvh

import (
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"gonum.org/v1/gonum/spatial/r3"
)

func treeOf(triangles [][3]Point) *Tree {
	return Build(len(triangles), func(i int) *[3]Point { return &triangles[i] })
}

func near(random *rand.Rand, p Point, reach float32) Point {
	for axis := range p {
		p[axis] += reach * (2*random.Float32() - 1)
	}
	return p
}

func vector(p Point) Vector { return Vector{p[0], p[1], p[2]} }

func exact(p Point) r3.Vec { return r3.Vec{X: float64(p[0]), Y: float64(p[1]), Z: float64(p[2])} }

// bruteForce is Möller and Trumbore's test in double precision.
func bruteForce(triangles [][3]Point, origin, direction Point) Hit {
	nearest := Hit{Distance: math.MaxFloat32, Triangle: missed}
	for i, c := range triangles {
		first, second := r3.Sub(exact(c[1]), exact(c[0])), r3.Sub(exact(c[2]), exact(c[0]))
		offset := r3.Sub(exact(origin), exact(c[0]))
		p, q := r3.Cross(exact(direction), second), r3.Cross(offset, first)
		volume := r3.Dot(first, p)
		u, v, distance := r3.Dot(offset, p)/volume, r3.Dot(exact(direction), q)/volume, r3.Dot(second, q)/volume
		if u >= 0 && v >= 0 && u+v <= 1 && distance > 0 && float32(distance) < nearest.Distance {
			nearest = Hit{float32(distance), float32(u), float32(v), int32(i)}
		}
	}
	return nearest
}

func portably(tree *Tree, origin, direction Point) Hit {
	var q query
	q.aim(vector(origin), vector(direction))
	tree.searchPortably(&q)
	return q.hit
}

func TestTreeAgreesWithBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{1, 8, 9, 100, 3000} {
		triangles := make([][3]Point, count)
		for i := range triangles {
			centre, reach := near(random, Point{}, 0.5), 0.5/float32(1+i%9)
			triangles[i] = [3]Point{near(random, centre, reach), near(random, centre, reach), near(random, centre, reach)}
		}
		tree, hits := treeOf(triangles), 0
		for ray := range 3000 {
			origin, direction := near(random, Point{}, 0.7), near(random, Point{}, 3)
			for axis := range ray % 3 {
				direction[(ray/3+axis)%3] *= 0 // along a plane or an axis, with either sign of zero
			}
			want := bruteForce(triangles, origin, direction)
			got, found := tree.Nearest(vector(origin), vector(direction))
			if got.Triangle != want.Triangle || found != (want.Triangle != missed) || tree.Blocked(vector(origin), vector(direction)) != found ||
				math.Abs(float64(got.Distance-want.Distance))+math.Abs(float64(got.U-want.U))+math.Abs(float64(got.V-want.V)) > 1e-3 {
				t.Fatalf("%d triangles, ray %d: got %v, want %v", count, ray, got, want)
			}
			if twin := portably(tree, origin, direction); twin != got {
				t.Fatalf("%d triangles, ray %d: the portable search gives %v, not %v", count, ray, twin, got)
			}
			if found {
				hits++
			}
		}
		if hits == 0 {
			t.Errorf("no ray hit any of %d triangles", count)
		}
	}
}

func TestNoRaySlipsThroughAnEdgeOrCorner(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	const side = 40
	var grid [side][side]Point
	var triangles [][3]Point
	for y := range side {
		for x := range side {
			grid[y][x] = near(random, Point{float32(x)/side - 0.5, float32(y)/side - 0.5, 0.3}, 0.002*float32(y/20))
			if x > 0 && y > 0 {
				triangles = append(triangles, [3]Point{grid[y][x], grid[y-1][x], grid[y][x-1]}, [3]Point{grid[y-1][x-1], grid[y-1][x], grid[y][x-1]})
			}
		}
	}
	tree := treeOf(triangles)
	for ray := range 100000 {
		x, y := 1+random.IntN(side-3), 1+random.IntN(side-3)
		origin, along := near(random, Point{0, 0, -1}, 0.5), float32(ray%2)*random.Float32()
		var direction Point
		for axis, from := range grid[y][x] {
			direction[axis] = from + along*(grid[y][x+1][axis]-from) - origin[axis]
		}
		if !tree.Blocked(vector(origin), vector(direction)) || portably(tree, origin, direction).Triangle == missed {
			t.Fatalf("the ray from %v along %v slips through", origin, direction)
		}
	}
}

func TestAwkwardTrianglesFitTheStack(t *testing.T) {
	triangles := make([][3]Point, 50000)
	for i := range triangles {
		size := float32(math.Pow(0.9997, float64(i%40000)))
		triangles[i] = [3]Point{{0, 0, size}, {size, 0, size}, {0, size, size}}
		if i >= 40000 {
			triangles[i] = triangles[0]
		}
	}
	tree := treeOf(triangles)
	var levels func(int32) int
	levels = func(index int32) (deepest int) {
		for _, child := range tree.nodes[index].children {
			if child > 0 {
				deepest = max(deepest, levels(child))
			}
		}
		return deepest + 1
	}
	if got := levels(0); got*width > stackSize {
		t.Errorf("the tree has %d levels", got)
	}
	if hit, _ := tree.Nearest(Vector{0.1, 0.1, 2}, Vector{0, 0, -1}); hit.Distance != 1 {
		t.Errorf("got %v", hit)
	}
}

func TestLayoutIsWhatTheAssemblyAssumes(t *testing.T) {
	if size := unsafe.Sizeof(node{}); size != 1<<8 || stackSize != 256 {
		t.Errorf("a node has %d bytes and the stack %d places", size, stackSize)
	}
}
