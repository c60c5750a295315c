package models

import (
	"hash/crc32"

	"github.com/sheen-lab/sheen/stdlib/imageset"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func square(side, channels int) imageset.Shape {
	return imageset.Shape{Width: side, Height: side, Channels: channels}
}

// pattern returns values from −1 to 1 that depend on a name alone.
func pattern(name string, count int) []float64 {
	values, start := make([]float64, count), crc32.ChecksumIEEE([]byte(name))
	for i := range values {
		x := start + uint32(i)
		for range 3 {
			x = (x ^ x>>16) * 0x45d9f3b
		}
		values[i] = float64(x>>8)/(1<<23) - 1
	}
	return values
}
