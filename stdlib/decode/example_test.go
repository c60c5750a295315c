package decode_test

import (
	"context"
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/decode"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Each of 40 scenes has a matte and a glossy image, whose two features differ a little.
func Example() {
	factors := table.New(table.Range("image", 80)).Derive("scene", "floor(image / 2)", "gloss", `ifelse(image % 2 == 1, "glossy", "matte")`)
	codes := factors.Derive("skewness", `image * 7 % 10 + 4 * (gloss == "glossy")`, "brightness", "scene % 7").Select("skewness", "brightness")

	result, err := decode.Classify(context.Background(), codes, factors.Col("gloss"))
	if err != nil {
		panic(err)
	}
	fmt.Println(result)
	// Output:
	// accuracy    low   high  chance   n  groups  features  dropped
	//     0.80  0.670  0.888    0.50  80      40         2        0
	// Balanced accuracy and 95% interval for "gloss", by linear SVM on standardised features (skewness, brightness); 5 stratified folds, grouped by scene (40 groups).
}
