package main

import (
	_ "embed"
	"fmt"
	"math"
	"path/filepath"

	"github.com/sheen-lab/sheen/stdlib/table"
)

//go:embed files.py
var filesScript string

func init() { suites["analysis"] = append(suites["analysis"], timeFiles) }

// timeFiles reads, as a table, files that the peer has written. Compressed numbers are nearly all
// inflating, which Go does at best as fast as zlib, so the target there is only to keep close.
func timeFiles(r *run) error {
	for _, c := range []struct {
		form, peer string
		rows       []int
		target     float64
	}{
		{"v7.mat", "scipy.io.loadmat", []int{200, 1_000_000}, 0.6},
		{"structs.mat", "scipy.io.loadmat", []int{20_000}, 2},
		{"v7.3.mat", "h5py", []int{200, 1_000_000}, 0.6},
		{"xlsx", "pandas.read_excel", []int{200, 20_000}, 2},
		{"json", "pandas.read_json", []int{200, 200_000}, 2},
		{"parquet", "pandas.read_parquet", []int{200, 1_000_000}, 2},
	} {
		for _, rows := range c.rows {
			if name := fmt.Sprintf("file %s, %d rows", c.form, rows); r.wants(name) {
				if err := timeFile(r, result{Case: name, Peer: c.peer, Target: c.target}, c.form, rows); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
	}
	return nil
}

func timeFile(r *run, c result, form string, rows int) (err error) {
	path := filepath.Join(r.scratch, "trials."+form)
	var peer struct{ Seconds, Sum float64 }
	if err := r.askPython(filesScript, map[string]any{"path": path, "form": form, "rows": rows}, &peer); err != nil {
		return err
	}
	var trials *table.Table
	c.PeerSeconds = peer.Seconds
	c.Seconds, err = seconds(func() (err error) {
		trials, err = table.Read(path)
		return err
	})
	if err != nil {
		return err
	}
	if sum := trials.Summarise("sum", "sum(rt + gloss + level + response)").Value("sum"); !(math.Abs(sum-peer.Sum) <= 1e-9*peer.Sum) {
		return fmt.Errorf("the numbers sum to %v, and the peer's to %v", sum, peer.Sum)
	}
	return r.report(c)
}
