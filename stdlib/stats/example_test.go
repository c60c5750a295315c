package stats_test

import (
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/stats"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Student's own data: the hours of sleep that ten patients gained under each of two drugs.
func Example() {
	sleep := table.New(
		table.Ints("patient", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10),
		table.Numbers("dextro", 0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0),
		table.Numbers("laevo", 1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4),
	).Longer("drug", "hours", "dextro", "laevo")

	result, err := stats.PairedT(sleep, "hours", "drug", "patient", stats.Against("dextro"))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(result)
	// Output:
	// a      b        n  difference    low   high      t  df        p      d     dz  dz_low  dz_high  dropped
	// laevo  dextro  10        1.58  0.700  2.460  4.062   9  0.00283  0.832  1.285   0.415    2.118        0
	//
	// laevo − dextro: difference = 1.58, 95% CI [0.70, 2.46], t(9) = 4.06, p = .003, dz = 1.28, 95% CI [0.41, 2.12].
}
