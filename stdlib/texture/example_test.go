package texture_test

import (
	"fmt"
	"log"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/texture"
)

// A steerable pyramid splits an image by scale and orientation, and loses nothing.
func Example() {
	point := img.New(64, 64, 1, img.Linear)
	point.Pixel(20, 30)[0] = 1
	pyramid, err := texture.RealPyramid(point, 3, 4)
	if err != nil {
		log.Fatal(err)
	}
	rebuilt, err := pyramid.Reconstruct()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", rebuilt.Pixel(20, 30)[0])
	// Output: 1.000
}
