package table_test

import (
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/table"
)

func Example() {
	trials := table.New(
		table.Texts("observer", "01", "01", "01", "02", "02", "02"),
		table.Texts("surface", "flat", "bumpy", "bumpy", "flat", "flat", "bumpy"),
		table.Numbers("rating", 2, 4, 5, 1, 2, 6),
	)
	fmt.Println(trials.
		Derive("gloss", "(rating - 1) / 5").
		GroupBy("observer", "surface").Summarise("gloss", "mean(gloss)").
		Wider("surface", "gloss"))
	// Output:
	// observer  flat  bumpy
	// 01        0.20   0.70
	// 02        0.10   1.00
}
