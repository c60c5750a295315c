package render_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/internal/cachetest"
	"github.com/sheen-lab/sheen/stdlib/render"
)

// One glossy sheet is rendered at three depths of relief.
func Example() {
	sheet := render.Sheet{
		Terrain: render.Bumps(1, 0.8), Light: render.Indoor(1),
		Color: render.RGB(0.6, 0.3, 0.3), Specular: 0.3, Smoothness: 0.85,
	}
	sheets, err := render.Set(context.Background(), sheet.World().Vary("relief", 0.5, 1, 2), render.Size(32))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sheets.Factors.Col("relief").Floats())
	// Output: [0.5 1 2]
}

func TestMain(m *testing.M) { cachetest.Run(m) }
