package search_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/sheen-lab/sheen/stdlib/search"
)

// The loss is least at a rate of 0.01 and a depth of 3, with Adam, and is not finite at rates over 0.2.
func Example() {
	space := search.Space{search.Real("rate", 1e-5, 1).Log(), search.Int("depth", 1, 8), search.Choice("optimiser", "SGD", "Adam")}
	loss := func(p search.Point) (float64, error) {
		if p.Float("rate") > 0.2 {
			return math.NaN(), nil
		}
		handicap := map[string]float64{"SGD": 1}[p.Text("optimiser")]
		return math.Pow(math.Log10(p.Float("rate"))+2, 2) + math.Pow(p.Float("depth")-3, 2)/4 + handicap, nil
	}
	found, err := search.Minimize(context.Background(), space, loss, search.Trials(35))
	if err != nil {
		log.Fatal(err)
	}
	best := found.Point(found.Best())
	fmt.Printf("rate %.2f, depth %d, %s\n", best.Float("rate"), best.Int("depth"), best.Text("optimiser"))
	// Output: rate 0.01, depth 3, Adam
}
