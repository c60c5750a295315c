// Generate writes the assembly of package conv. The kernels' arguments are described in its kernels.go.
package main

import (
	"log"

	"github.com/sheen-lab/sheen/stdlib/nn/internal/conv/recipe"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/simd/gen"
)

func main() {
	if err := files().Write("."); err != nil {
		log.Fatal(err)
	}
}

func files() gen.Files {
	matrices := func(simd.Set) int { return len(recipe.Toom().Matrices) }
	blocks := func(set simd.Set) int { return len(recipe.Blocks(set)) }
	return gen.Generate("conv", "kernels",
		gen.Kernel{Name: "product", Args: "factors", Variants: blocks, Body: product},
		gen.Kernel{Name: "transform", Args: "lines", Variants: matrices, Body: transform},
		gen.Kernel{Name: "sum", Args: "terms", Body: sum},
		gen.Kernel{Name: "transpose", Args: "squares", Body: transpose},
		gen.Kernel{Name: "spin", Args: "rounds", Body: spin})
}
