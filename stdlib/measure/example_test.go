package measure_test

import (
	"fmt"
	"log"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/measure"
)

// One bright pixel in a hundred, like a highlight, skews the luminances by 98/√99.
func Example() {
	surface := img.New(10, 10, 1, img.SRGB).Offset(0.2)
	surface.Pixel(3, 3)[0] = 1
	moments, err := measure.Of(surface, measure.Luminance())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", moments.Value("luminance_skewness"))
	// Output: 9.85
}
