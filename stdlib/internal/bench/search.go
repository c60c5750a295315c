package main

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/twins"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/search"
	"github.com/sheen-lab/sheen/stdlib/study"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func init() { suites["search"] = append(suites["search"], timeSuggestions, timeNetworkSearch) }

//go:embed search.py
var searchScript string

// A searchRange is a variable as both sides are told it.
type searchRange struct {
	Name string  `json:"name"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	Log  bool    `json:"log"`
	Step int     `json:"step"` // 0 for a real
}

// A searchRecord is a search of ours, whose points the peer is given too.
type searchRecord struct {
	Ranges []searchRange        `json:"ranges"`
	Points []map[string]float64 `json:"points"`
	Losses []float64            `json:"losses"`
}

// cnnRanges are those of Prokott et al.'s CNNs, with the placing of any blocks beyond six.
func cnnRanges(depth int, widest, largestKernel float64) []searchRange {
	ranges := []searchRange{{"rate", 1e-4, 0.1, true, 0}, {"momentum", 0.8, 0.98, false, 0}, {"l2", 1e-10, 1e-2, true, 0}}
	for layer := 1; layer <= depth; layer++ {
		ranges = append(ranges, searchRange{fmt.Sprint("filters", layer), 4, widest, true, 1}, searchRange{fmt.Sprint("kernel", layer), 3, largestKernel, false, 2})
		if layer > 6 {
			ranges = append(ranges, searchRange{fmt.Sprint("place", layer), 0, 6, false, 1})
		}
	}
	return ranges
}

func (s *searchRecord) space() (space search.Space) {
	for _, r := range s.Ranges {
		v := search.Real(r.Name, r.Low, r.High)
		if r.Step == 1 {
			v = search.Int(r.Name, int(r.Low), int(r.High))
		} else if r.Step > 1 {
			var values []float64
			for value := r.Low; value <= r.High; value += float64(r.Step) {
				values = append(values, value)
			}
			v = search.Ordered(r.Name, values...)
		}
		if r.Log {
			v = v.Log()
		}
		space = append(space, v)
	}
	return space
}

func (s *searchRecord) add(p search.Point) {
	values := map[string]float64{}
	for _, r := range s.Ranges {
		values[r.Name] = p.Float(r.Name)
	}
	s.Points = append(s.Points, values)
}

// timeSuggestions gives both sides the same trials of a noisy bowl, and times the choice of the next few.
func timeSuggestions(r *run) error {
	const timed = 5
	for _, c := range []struct{ depth, trials int }{{1, 30}, {1, 300}, {12, 30}, {12, 300}} {
		record, random := &searchRecord{Ranges: cnnRanges(c.depth, 128, 11)}, rand.New(rand.NewPCG(1, 2))
		name := fmt.Sprintf("suggestion, %d variables after %d trials", len(record.Ranges), c.trials)
		if !r.wants(name) {
			continue
		}
		var times []float64
		last := time.Now()
		_, err := search.Minimize(r.ctx, record.space(), func(p search.Point) (float64, error) {
			times = append(times, time.Since(last).Seconds())
			loss := 0.02 * random.NormFloat64()
			for i, v := range record.Ranges {
				loss += math.Pow(math.Sqrt((p.Float(v.Name)-v.Low)/(v.High-v.Low))-0.5, 2) / float64(1+i/3)
			}
			record.add(p)
			record.Losses, last = append(record.Losses, loss), time.Now()
			return loss, nil
		}, search.Starts(c.trials), search.Trials(c.trials+timed))
		if err != nil {
			return err
		}
		timing := result{Case: name, Peer: "Optuna GPSampler", Target: 2, Seconds: slices.Sorted(slices.Values(times[c.trials:]))[timed/2]}
		if err := r.askOptuna(map[string]any{"search": record, "starts": c.trials}, &timing.PeerSeconds); err != nil {
			return err
		}
		if err := r.report(timing); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) askOptuna(question, answer any) error {
	if err := os.WriteFile(filepath.Join(r.scratch, "twins.py"), []byte(twins.Networks), 0o666); err != nil {
		return err
	}
	return r.askPython(searchScript, question, answer, keepFreedMemory...)
}

// A networkSearch is the work of both sides. The peer trains the very networks that we chose, and
// also has Optuna choose a point for each, which it then leaves aside.
type networkSearch struct {
	Size       int             `json:"size"`
	Training   int             `json:"training"` // images
	Validation int             `json:"validation"`
	Scored     int             `json:"scored"`
	Batch      int             `json:"batch"`
	Steps      int             `json:"steps"`
	Starts     int             `json:"starts"`
	Cores      int             `json:"cores"`
	Searches   []*searchRecord `json:"searches"`
}

func timeNetworkSearch(r *run) error {
	const trials = 8
	depths := []int{1, 2, 4, 6}
	name := fmt.Sprintf("a network searched, of %d at 32 px", trials*len(depths))
	if !r.wants(name) {
		return nil
	}
	w := networkSearch{Size: 32, Training: 2000, Validation: 200, Scored: 120, Batch: 64, Steps: 200, Starts: 4, Cores: min(runtime.GOMAXPROCS(0), len(depths))}
	training, err := w.images(w.Training)
	if err != nil {
		return err
	}
	validation, err := w.images(w.Validation)
	if err != nil {
		return err
	}
	scored := validation.Head(w.Scored)
	var searches search.Searches
	for _, depth := range depths {
		w.Searches = append(w.Searches, &searchRecord{Ranges: cnnRanges(depth, 64, 7)})
		searches = searches.And(search.Over(w.Searches[len(w.Searches)-1].space(), func(p search.Point) study.Jobs {
			filters, kernels := make([]int, depth), make([]int, depth)
			for i := range depth {
				filters[i], kernels[i] = p.Int(fmt.Sprint("filters", i+1)), p.Int(fmt.Sprint("kernel", i+1))
			}
			return study.Train("CNN", training, models.Filters(filters...), models.Kernels(kernels...),
				nn.Labels("gloss"), nn.Validation(validation), nn.BatchSize(w.Batch), nn.Steps(w.Steps), nn.CheckEvery(w.Steps),
				nn.SGD(p.Float("rate")).Momentum(p.Float("momentum")).WeightDecay(p.Float("l2"), "*.weight"))
		}).With("depth", depth))
	}
	goal := search.Lowest("misfit", func(ctx context.Context, model *models.Model) (search.Scores, error) {
		row, err := model.Evaluate(ctx, scored, nn.Labels("gloss"))
		if err != nil {
			return nil, err
		}
		return search.Scores{"misfit": math.Log(row.Value("loss"))}, nil
	})
	defer os.Setenv("SHEEN_DEVICE", os.Getenv("SHEEN_DEVICE"))
	if err := os.Setenv("SHEEN_DEVICE", "cpu"); err != nil {
		return err
	}
	began := time.Now()
	found, err := search.Run(r.ctx, filepath.Join(r.scratch, "search"), searches, goal,
		search.Trials(trials), search.Starts(w.Starts), search.InFlight(1), search.On(study.Local{Cores: w.Cores}))
	if err != nil {
		return err
	}
	count := float64(found.Table().Len())
	timing := result{Case: name, Peer: "PyTorch and Optuna", Target: 2, Seconds: time.Since(began).Seconds() / count}
	if done := len(found.Which(`state == "done"`)); done < int(count) {
		return fmt.Errorf("only %d networks took all their steps, so the peer would have more to do", done)
	}
	for row := range int(count) {
		w.Searches[row/trials].add(found.Point(row))
	}
	if err := r.askOptuna(w, &timing.PeerSeconds); err != nil {
		return err
	}
	timing.PeerSeconds /= count
	timing.Note = fmt.Sprintf("%.0f networks an hour beside %.0f", 3600/timing.Seconds, 3600/timing.PeerSeconds)
	return r.report(timing)
}

// images are noise, a little brighter where they are called glossy. The peer makes its own alike.
func (w networkSearch) images(count int) (*imageset.Set, error) {
	random := rand.New(rand.NewPCG(1, uint64(count)))
	images, gloss := make([]*img.Image, count), make([]int, count)
	for i := range images {
		images[i], gloss[i] = img.New(w.Size, w.Size, 3, img.SRGB), i%2
		for k := range images[i].Pix {
			images[i].Pix[k] = float32(random.IntN(250)+2*gloss[i]) / 255
		}
	}
	set, err := imageset.Of(images...)
	if err != nil {
		return nil, err
	}
	return set.WithFactors(table.New(table.Ints("gloss", gloss...))), nil
}
