package surface

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
)

// creaseCosine is that of 50°. Facets that meet at a greater angle keep a sharp edge.
const creaseCosine = 0.6428

// A facet's corners are numbered 3 × its index + 0, 1 and 2, and so are the edges that leave them.
type facet struct {
	corners [3]int32
	normal  r3.Vec
	area    float64
}

func following(corner int32) int32 { return corner - corner%3 + (corner+1)%3 }

// smoothNormals gives each corner the mean normal of the facets that can be reached round its point
// without crossing a crease, weighted by their areas and their angles there. Neighbours may be
// wound in opposite ways, so the normals' signs and lengths mean nothing.
func smoothNormals(points []r3.Vec, facets []facet) []r3.Vec {
	pointOf := func(corner int32) int32 { return facets[corner/3].corners[corner%3] }
	// across[c] holds the corners at the same point beyond the edges that leave and reach c.
	across := make([][2]int32, 3*len(facets))
	for i := range across {
		across[i] = [2]int32{-1, -1}
	}
	eachSharedEdge(len(points), int32(len(across)), pointOf, func(a, b int32) {
		cosine := r3.Dot(facets[a/3].normal, facets[b/3].normal)
		switch opposed := pointOf(a) == pointOf(b); {
		case opposed && -cosine > creaseCosine:
			across[a][0], across[b][0] = b, a
			across[following(a)][1], across[following(b)][1] = following(b), following(a)
		case !opposed && cosine > creaseCosine:
			across[a][0], across[following(b)][1] = following(b), a
			across[b][0], across[following(a)][1] = following(a), b
		}
	})
	normals := make([]r3.Vec, len(across))
	reached := make([]bool, len(across))
	type member struct {
		corner int32
		normal r3.Vec
	}
	var fan []member
	for start := range int32(len(across)) {
		if reached[start] {
			continue
		}
		reached[start] = true
		fan = append(fan[:0], member{start, facets[start/3].normal})
		var sum r3.Vec
		for i := 0; i < len(fan); i++ {
			corner, normal := fan[i].corner, fan[i].normal
			area, tip := facets[corner/3].area, points[pointOf(corner)]
			angle := math.Atan2(area, r3.Dot(r3.Sub(points[pointOf(following(corner))], tip), r3.Sub(points[pointOf(following(following(corner)))], tip)))
			sum = r3.Add(sum, r3.Scale(area*angle, normal))
			for _, other := range across[corner] {
				if other >= 0 && !reached[other] {
					reached[other] = true
					theirs := facets[other/3].normal
					fan = append(fan, member{other, r3.Scale(math.Copysign(1, r3.Dot(theirs, normal)), theirs)})
				}
			}
		}
		for _, m := range fan {
			normals[m.corner] = sum
			// At the tip of a spike the mean says nothing about any one facet.
			if r3.Dot(sum, m.normal) <= 0.3*length(sum) {
				normals[m.corner] = m.normal
			}
		}
	}
	return normals
}

// eachSharedEdge visits the pairs of edges that join the same two points. Where more than two do,
// they are paired in order.
func eachSharedEdge(points int, edges int32, pointOf func(int32) int32, visit func(a, b int32)) {
	ends := make([]int32, points+1)
	for edge := range edges {
		ends[min(pointOf(edge), pointOf(following(edge)))+1]++
	}
	for i := range points {
		ends[i+1] += ends[i]
	}
	// Each edge is filed under its lower point, with the higher one in the upper bits.
	filed := make([]int64, edges)
	for edge := range edges {
		from, to := pointOf(edge), pointOf(following(edge))
		filed[ends[min(from, to)]] = int64(max(from, to))<<32 | int64(edge)
		ends[min(from, to)]++
	}
	var start int32
	for _, end := range ends[:points] {
		file := filed[start:end]
		slices.Sort(file)
		for i := 1; i < len(file); i++ {
			if file[i-1]>>32 == file[i]>>32 {
				visit(int32(file[i-1]), int32(file[i]))
				i++
			}
		}
		start = end
	}
}
