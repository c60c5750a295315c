package img_test

import (
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/img"
)

// A blur spreads a point of light and keeps its total.
func Example() {
	point := img.New(21, 21, 1, img.Linear)
	point.Pixel(10, 10)[0] = 1
	blurred := point.Blur(2)
	_, peak := blurred.Range()
	fmt.Printf("peak %.3f, total %.3f\n", peak, blurred.Mean()*21*21)
	// Output: peak 0.040, total 1.000
}
