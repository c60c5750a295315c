package nn_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/internal/cachetest"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

// A hidden layer learns exclusive or, which no line can separate.
func Example() {
	ctx, inputs := context.Background(), mat.NewDense(4, 2, []float64{0, 0, 0, 1, 1, 0, 1, 1})
	model, err := nn.New(2, func(x nn.Tensor) nn.Tensor { return x.Dense("hidden", 8).Tanh().Dense("out", 1) })
	if err != nil {
		log.Fatal(err)
	}
	if _, err := nn.Train(ctx, model, inputs, nn.Targets([]float64{1, 2, 2, 1}), nn.Adam(0.03), nn.Steps(500), nn.Quiet()); err != nil {
		log.Fatal(err)
	}
	outputs, err := model.Predict(ctx, inputs)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", mat.Col(nil, 0, outputs))
	// Output: [1.0 2.0 2.0 1.0]
}

func TestMain(m *testing.M) { cachetest.Run(m) }
