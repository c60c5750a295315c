package main

import (
	"time"

	"github.com/sheen-lab/sheen/stdlib/papers/storrs"
	"github.com/sheen-lab/sheen/stdlib/render"
)

func init() { suites["render"] = append(suites["render"], timeOneSheet, timeMainSet) }

// Unity cannot be had, so sheets are timed against the limits that their uses set.

func timeOneSheet(r *run) error {
	const name = "sheet, 256 px, with passes"
	if !r.wants(name) {
		return nil
	}
	sheet := render.Sheet{
		Terrain: render.Bumps(7, 0.8), Relief: 2.5, Color: render.RGB(0.6, 0.4, 0.3), Specular: 0.4, Smoothness: 0.85, Light: render.Outdoor(7),
	}
	ours, err := seconds(func() error {
		sheet.Roll += 7 // as a slider would
		_, err := sheet.Render(r.ctx, 256)
		return err
	})
	if err != nil {
		return err
	}
	return r.report(result{Case: name, Peer: "a slider's 20 ms", Target: 1, Seconds: ours, PeerSeconds: 0.020})
}

func timeMainSet(r *run) error {
	const name = "sheets of the main set, 10,000 at 128 px"
	if !r.wants(name) {
		return nil
	}
	began := time.Now() // once only, with making the probes and writing the files
	if _, err := render.Set(r.ctx, storrs.Main()); err != nil {
		return err
	}
	return r.report(result{Case: name, Peer: "one minute", Target: 1, Seconds: time.Since(began).Seconds(), PeerSeconds: 60})
}
