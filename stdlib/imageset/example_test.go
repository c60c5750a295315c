package imageset_test

import (
	"fmt"
	"log"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/cachetest"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Images are chosen by their factors, which go with them.
func Example() {
	black := img.New(8, 8, 1, img.SRGB)
	patches, err := imageset.Of(black, black.Offset(0.2), black.Offset(1))
	if err != nil {
		log.Fatal(err)
	}
	patches = patches.WithFactors(patches.Factors.Put(table.Texts("paint", "black", "grey", "white")))
	grey, err := patches.Where("paint", "grey").At(0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", grey.Mean())
	// Output: 0.2
}

func TestMain(m *testing.M) { cachetest.Run(m) }
