//go:build cu

// Plugin is built by the installer. Loading it gives a kernel the driver's binding.
package main

import _ "github.com/sheen-lab/sheen/stdlib/cuda/binding" // which registers itself

func main() {}
