package render

import "github.com/sheen-lab/sheen/stdlib/internal/parallel"

// A cubeMap holds a colour for every direction. Each face has nodes on its edges, so that
// interpolation has no seams.
type cubeMap struct {
	cells int // along a face's edge
	nodes []Color
}

// A cubePlace is a direction as a face, and a place on it from 0 to 1.
type cubePlace struct {
	face int
	u, v float32
}

func cubePlaceOf(d Vector) cubePlace {
	face, major, u, v := 0, d.Y, d.X, d.Z
	if abs(u) > abs(major) {
		face, major, u = 2, u, major
	}
	if abs(v) > abs(major) {
		face, major, u, v = 4, v, d.X, d.Y
	}
	if major < 0 {
		face++
	}
	scale := 0.5 / abs(major)
	return cubePlace{face, 0.5 + u*scale, 0.5 + v*scale}
}

func (p cubePlace) direction() Vector {
	major, u, v := float32(1-2*(p.face&1)), 2*p.u-1, 2*p.v-1
	return [...]Vector{{u, major, v}, {major, u, v}, {u, v, major}}[p.face/2].unit()
}

func newCubeMap(cells int) cubeMap { return cubeMap{cells, make([]Color, 6*(cells+1)*(cells+1))} }

func paintCubeMap(cells int, color func(direction Vector) Color) cubeMap {
	m := newCubeMap(cells)
	parallel.Spans(len(m.nodes), 512, func(from, to int) {
		for i := from; i < to; i++ {
			m.nodes[i] = color(m.direction(i))
		}
	})
	return m
}

func (m *cubeMap) direction(node int) Vector {
	side := m.cells + 1
	return cubePlace{node / (side * side), float32(node%side) / float32(m.cells), float32(node/side%side) / float32(m.cells)}.direction()
}

// cell gives the first node of the cell that holds a place, and the place within the cell.
func (m *cubeMap) cell(p cubePlace) (node int, u, v float32) {
	u, v = p.u*float32(m.cells), p.v*float32(m.cells)
	column, row := min(int(u), m.cells-1), min(int(v), m.cells-1)
	return (p.face*(m.cells+1)+row)*(m.cells+1) + column, u - float32(column), v - float32(row)
}

func (m *cubeMap) at(p cubePlace) Color {
	node, u, v := m.cell(p)
	first, second := m.nodes[node:][:2], m.nodes[node+m.cells+1:][:2]
	return first[0].mix(first[1], u).mix(second[0].mix(second[1], u), v)
}

// spread adds to the nodes round a place, in the shares in which at would read them.
func (m *cubeMap) spread(p cubePlace, c Color) {
	node, u, v := m.cell(p)
	first, second := m.nodes[node:][:2], m.nodes[node+m.cells+1:][:2]
	first[0], first[1] = first[0].add(c.scale((1-u)*(1-v))), first[1].add(c.scale(u*(1-v)))
	second[0], second[1] = second[0].add(c.scale((1-u)*v)), second[1].add(c.scale(u*v))
}
