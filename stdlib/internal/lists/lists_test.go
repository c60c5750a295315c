package lists

import (
	"fmt"
	"strconv"
)

func Example() {
	fmt.Printf("%q\n", Pick(Map(UpTo(4), strconv.Itoa), []int{3, 0, 3}))
	// Output: ["3" "0" "3"]
}
