package models

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/nn"
)

// asImageNet is torchvision's Resize(side), CenterCrop(side) and Normalize. Grey goes to all three channels.
// It is part of the graph, so that gradients reach the image itself.
func asImageNet(images nn.Tensor, side int) nn.Tensor {
	shorter := min(images.Size(1), images.Size(2))
	for axis := 1; axis <= 2; axis++ {
		old := images.Size(axis)
		resized := side * old / shorter
		first := int(math.RoundToEven(float64(resized-side) / 2))
		if resized == old {
			images = images.Slice(axis, first, first+side)
			continue
		}
		// The triangle of bilinear interpolation widens as an image shrinks, so that nothing aliases.
		step := float64(old) / float64(resized)
		images = resample(images, axis, side, func(to, from int) float64 {
			return max(1-math.Abs(float64(from)+0.5-step*(float64(first+to)+0.5))/max(step, 1), 0)
		})
	}
	g := images.Graph()
	return images.Sub(g.Constant([]float64{0.485, 0.456, 0.406})).Div(g.Constant([]float64{0.229, 0.224, 0.225}))
}

// pooledVectors is PyTorch's AdaptiveAvgPool2d, flattened. Vectors stay as they are.
func pooledVectors(x nn.Tensor, side int) nn.Tensor {
	for axis := 1; axis < len(x.Shape())-1; axis++ {
		if old := x.Size(axis); old != side {
			x = resample(x, axis, side, func(to, from int) float64 {
				if from >= to*old/side && from*side < (to+1)*old {
					return 1
				}
				return 0
			})
		}
	}
	return x.Flatten()
}

// resample makes each of count new rows (axis 1) or columns (axis 2) a weighted mean of the old ones.
func resample(images nn.Tensor, axis, count int, weight func(to, from int) float64) nn.Tensor {
	old := images.Size(axis)
	matrix, weights := make([]float64, old*count), make([]float64, old)
	for to := range count {
		for from := range weights {
			weights[from] = weight(to, from)
		}
		total := floats.Sum(weights)
		for from, value := range weights {
			matrix[from*count+to] = value / total
		}
	}
	swap := []int{0, 1, 2, 3}
	swap[axis], swap[3] = 3, axis
	lines := images.Transpose(swap...)
	product := lines.Reshape(-1, old).MatMul(images.Graph().Constant(matrix, old, count))
	return product.Reshape(lines.Size(0), lines.Size(1), lines.Size(2), count).Transpose(swap...)
}
