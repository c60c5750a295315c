//go:build cu

package gpu

import _ "github.com/sheen-lab/sheen/stdlib/cuda/binding" // links the driver's binding into the program
