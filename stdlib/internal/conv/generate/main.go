// Generate writes the assembly of package conv. The kernels' arguments are described in its kernels.go.
package main

import (
	"log"

	"github.com/sheen-lab/sheen/stdlib/internal/conv/recipe"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/internal/simd/gen"
)

func main() {
	if err := files().Write("."); err != nil {
		log.Fatal(err)
	}
}

func files() gen.Files {
	matrices := func(simd.Set) int { return len(recipe.Toom().Matrices) }
	// AVX-512 has each product and combination again, for bfloat16.
	formats := func(set simd.Set) int {
		if set == simd.AVX512 {
			return 2
		}
		return 1
	}
	plainBlocks := func(set simd.Set) int { return len(recipe.Blocks(set)) }
	blocks := func(set simd.Set) int { return formats(set) * plainBlocks(set) }
	return gen.Generate("conv", "kernels",
		gen.Kernel{Name: "product", Args: "factors", Variants: blocks, Body: product},
		gen.Kernel{Name: "transform", Args: "lines", Variants: matrices, Body: transform},
		gen.Kernel{Name: "combine", Args: "terms", Variants: formats, Body: combine},
		gen.Kernel{Name: "transpose", Args: "squares", Body: transpose},
		gen.Kernel{Name: "spin", Args: "rounds", Body: spin},
		gen.Kernel{Name: "doubleProduct", Args: "factors", Variants: plainBlocks, Body: doubleProduct})
}
