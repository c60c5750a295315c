package render

import (
	"bufio"
	"fmt"
	"io"

	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// Write saves the mesh, with its normals, as a Wavefront OBJ file.
func (m *Mesh) Write(path string) error {
	if err := m.check(); err != nil {
		return err
	}
	return wholefile.Stream(path, func(w io.Writer) error {
		text := bufio.NewWriter(w)
		numberer := func(keyword string) func([3]float32) int {
			numbers := map[[3]float32]int{}
			return func(v [3]float32) int {
				if numbers[v] == 0 {
					numbers[v] = len(numbers) + 1
					fmt.Fprintln(text, keyword, v[0], v[1], v[2])
				}
				return numbers[v]
			}
		}
		vertex, normal := numberer("v"), numberer("vn")
		for _, t := range m.geometry().triangles {
			fmt.Fprintf(text, "f %d//%d %d//%d %d//%d\n",
				vertex(t.Corners[0]), normal(t.Normals[0]), vertex(t.Corners[1]), normal(t.Normals[1]), vertex(t.Corners[2]), normal(t.Normals[2]))
		}
		return text.Flush()
	})
}
