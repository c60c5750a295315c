package main

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/sheen-lab/sheen/stdlib/decode"
	"github.com/sheen-lab/sheen/stdlib/table"
)

//go:embed decode.py
var decodeScript string

func init() { suites["analysis"] = append(suites["analysis"], timeDecoding) }

// A decodeCase is also the question that the peer is asked.
type decodeCase struct {
	Method        string
	Rows, Columns int
	Count         int    // of components or iterations
	Path          string // of the features and then the labels, as raw float64
}

func decodeCases() (cases []decodeCase) {
	for _, rows := range []int{4000, 10_000} {
		wide := map[int]int{4000: 4096, 10_000: 1000}[rows]
		for _, c := range []decodeCase{
			{Method: "SVM", Columns: 10}, {Method: "SVM", Columns: wide},
			{Method: "PCA", Columns: 50, Count: 10}, {Method: "PCA", Columns: wide, Count: 50},
			// The peer takes a second for an iteration of the larger size.
			{Method: "MDS", Columns: 10, Count: 100_000 / rows}, {Method: "MDS", Columns: wide, Count: 100_000 / rows},
			{Method: "t-SNE", Columns: 10, Count: 1000}, {Method: "t-SNE", Columns: wide, Count: 1000},
		} {
			c.Rows = rows
			cases = append(cases, c)
		}
	}
	return cases
}

// simulateCodes returns features like a network's: six clusters and many sources of falling strength, mixed, in noise.
// The labels depend on two of the sources, and on chance.
func simulateCodes(rows, columns int) (features *mat.Dense, labels []float64) {
	random, count := rand.New(rand.NewPCG(uint64(rows), uint64(columns))), min(columns, 100)
	sources, mixing, centers := mat.NewDense(rows, count, nil), mat.NewDense(count, columns, nil), mat.NewDense(6, count, nil)
	centers.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, centers)
	mixing.Apply(func(k, _ int, _ float64) float64 { return random.NormFloat64() / math.Sqrt(float64(k+1)) }, mixing)
	sources.Apply(func(i, k int, _ float64) float64 { return centers.At(i%6, k) + random.NormFloat64() }, sources)
	features = &mat.Dense{}
	features.Mul(sources, mixing)
	features.Apply(func(_, _ int, v float64) float64 { return v + random.NormFloat64() }, features)
	for i := range rows {
		labels = append(labels, math.Copysign(1, sources.At(i, 0)-centers.At(i%6, 0)+sources.At(i, 2)-centers.At(i%6, 2)+random.NormFloat64()/2))
	}
	return features, labels
}

func timeDecoding(r *run) error {
	for _, c := range decodeCases() {
		if name := fmt.Sprintf("decode %s, %d × %d", c.Method, c.Rows, c.Columns); r.wants(name) {
			if err := c.compare(r, name); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

func (c decodeCase) compare(r *run, name string) error {
	features, labels := simulateCodes(c.Rows, c.Columns)
	raw, err := binary.Append(nil, binary.LittleEndian, append(features.RawMatrix().Data, labels...))
	if err != nil {
		return err
	}
	c.Path = filepath.Join(r.scratch, "features")
	if err := os.WriteFile(c.Path, raw, 0o666); err != nil {
		return err
	}
	var peer struct{ Seconds, Loss float64 }
	if err := r.askPython(decodeScript, c, &peer); err != nil {
		return err
	}
	ours, loss, err := c.time(r, features, table.Numbers("class", labels...))
	if err != nil {
		return err
	}
	// Two runs of t-SNE end in different minima, whose divergences differ by up to about a hundredth.
	if slack := map[bool]float64{true: 1e-2, false: 1e-4}[c.Method == "t-SNE"]; !(loss <= peer.Loss*(1+slack)) {
		return fmt.Errorf("our loss is %v, and scikit-learn's only %v", loss, peer.Loss)
	}
	note := fmt.Sprintf("loss %.6g beside %.6g", loss, peer.Loss)
	return r.report(result{Case: name, Peer: "scikit-learn", Target: 2, Seconds: ours, PeerSeconds: peer.Seconds, Note: note})
}

// time also returns the loss: the SVM's objective, the variance that PCA leaves, the stress or the divergence.
func (c decodeCase) time(r *run, features *mat.Dense, labels *table.Column) (elapsed, loss float64, err error) {
	switch c.Method {
	case "SVM":
		var model *decode.Model
		elapsed, err = seconds(func() (err error) {
			model, err = decode.FitClassifier(r.ctx, features, labels, decode.Unweighted())
			return err
		})
		if err != nil {
			return 0, 0, err
		}
		return elapsed, model.Objective, nil
	case "PCA":
		var projection *decode.Projection
		elapsed, err = seconds(func() (err error) {
			projection, err = decode.PCA(r.ctx, features, decode.Components(c.Count))
			return err
		})
		if err != nil {
			return 0, 0, err
		}
		return elapsed, totalVariance(features) - totalVariance(projection.Scores.Coordinates), nil
	}
	embed, start := decode.MDS, time.Now()
	if c.Method == "t-SNE" {
		embed = decode.TSNE
	}
	embedding, err := embed(r.ctx, features, decode.Iterations(c.Count))
	if err != nil {
		return 0, 0, err
	}
	return time.Since(start).Seconds(), embedding.Loss, nil
}

func totalVariance(m *mat.Dense) (total float64) {
	for j := range m.RawMatrix().Cols {
		total += stat.Variance(mat.Col(nil, j, m), nil)
	}
	return total
}
