// Package nn builds, trains and runs neural networks.
//
//	model, err := nn.New(sheets.Shape(), func(x nn.Tensor) nn.Tensor {
//		return x.Conv("conv1", 16, 3).BatchNorm("norm1").ReLU().MaxPool(2).Flatten().Dense("out", 2)
//	})
//	history, err := nn.Train(ctx, model, sheets, nn.Labels("gloss"), nn.Epochs(10))
//	codes, err := model.Activations(ctx, sheets, "conv1")
//
// A few rules explain the package.
//
//   - A [Tensor] has a shape and no values. A function over tensors is called once to lay out a
//     [Graph], which gorgonia differentiates and a device then runs many times.
//   - The first axis counts the examples of a batch. Images are batch × height × width × channels.
//   - A layer's name stands for its weights: the same name twice is the same weights. They are
//     called "conv1.weight", "conv1.bias" and so on, and their sizes follow from the input's.
//   - A tensor's verbs chain, so they panic on a mistake. The call that laid out the graph returns
//     that as its error, with the layer's name.
//   - Data are an *imageset.Set or one *img.Image; a mat.Matrix, [][]float64 or [][]float32 with
//     an example in each row; or a []float64 or *table.Column with one number for each example.
//   - A [Model] may be used by one goroutine at a time.
package nn
