package models_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/papers/storrs"
	"github.com/sheen-lab/sheen/stdlib/render"
)

// A variational autoencoder is trained without labels, and then gives each image a code.
func Example() {
	ctx := context.Background()
	sheets, err := render.Set(ctx, storrs.Main(), render.Count(40), render.Size(32))
	if err != nil {
		log.Fatal(err)
	}
	model := models.CompactVAE(sheets.Shape(), models.Latent(6))
	if _, err := nn.Train(ctx, model, sheets, nn.Epochs(1), nn.Quiet()); err != nil {
		log.Fatal(err)
	}
	codes, err := model.Encode(ctx, sheets)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(codes.Dims())
	// Output: 40 6
}
