package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/sheen-lab/sheen/stdlib/cuda"
	"github.com/sheen-lab/sheen/stdlib/cuda/provision"
	"github.com/sheen-lab/sheen/stdlib/internal/twins"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

func init() { suites["gpu"] = append(suites["gpu"], timeGPU) }

// gpuCaseVariable holds a gpuCase in the process that times our side of it.
const gpuCaseVariable = "SHEEN_BENCH_GPU_CASE"

type gpuCase struct {
	Spec     twins.Spec `json:"spec"`
	BFloat16 bool       `json:"bfloat16"`
	Compile  bool       `json:"compile"`
}

// A gpuAnswer counts time and the card's memory from when CUDA had started, with nothing cached.
type gpuAnswer struct {
	trainAnswer
	FirstSeconds float64 `json:"first_seconds"` // to the end of the first step
	Peak         float64 `json:"peak"`          // operations a second in a large product of matrices
}

// timeGPU takes the words of a request as the suite "train" does, for the model, precision and peer.
func timeGPU(r *run) error {
	if asked := os.Getenv(gpuCaseVariable); asked != "" {
		return answerGPUCase(r, asked)
	}
	request, err := parseTrainRequest(r.only)
	if err != nil {
		return err
	}
	switch _, err := cuda.Probe(); {
	case errors.Is(err, cuda.ErrNoCard) && flag.NArg() == 0:
		fmt.Fprintln(os.Stderr, "gpu: left out, since", err)
		return nil
	case err != nil:
		return err
	case cuda.Binding == nil:
		command := exec.CommandContext(r.ctx, "go", "run", "-tags=cu", "github.com/sheen-lab/sheen/stdlib/internal/bench", fmt.Sprint("-json=", r.asJSON), "gpu/"+r.only)
		command.Stdout, command.Stderr = os.Stdout, os.Stderr
		return provision.WithBinding(r.ctx, cuda.Roots(), command)
	}
	var failures []error // one case's does not waste the rest of a turn on a card
	for _, precision := range []string{"float32", "bfloat16"} {
		for _, shape := range trainShapes {
			if model := strings.ToLower(shape.spec.Model); shape.size == "paper" && request.allows(model) && request.allows(precision) && r.ctx.Err() == nil {
				c, name := gpuCase{Spec: shape.spec, BFloat16: precision == "bfloat16"}, model+" paper step "+precision
				c.Spec.Batch = cmp.Or(shape.paperBatch, c.Spec.Batch)
				if err := compareOnGPU(r, request, name, c); err != nil {
					fmt.Fprintf(os.Stderr, "gpu: %s: %v\n", name, err)
					failures = append(failures, errors.New(name+" failed"))
				}
			}
		}
	}
	return errors.Join(append(failures, r.ctx.Err())...)
}

func compareOnGPU(r *run, request trainRequest, name string, c gpuCase) (err error) {
	var ours gpuAnswer
	if err := askSelf(r, gpuCaseVariable, c, &ours); err != nil {
		return err
	}
	if !request.allows("eager") && !request.allows("compile") {
		fmt.Printf("%-40s %10.2f ms %6d MB, first step in %.1f s, on the %s\n", name, 1000*ours.Seconds, ours.Bytes>>20, ours.FirstSeconds, ours.Note)
	}
	modules, err := os.MkdirTemp(r.scratch, "modules")
	if err != nil {
		return err
	}
	err = errors.Join(os.WriteFile(filepath.Join(modules, "twins.py"), []byte(twins.Networks), 0o666),
		os.WriteFile(filepath.Join(modules, "timing.py"), []byte(twins.Timing), 0o666))
	for _, peer := range []struct {
		word, name string
		target     float64
	}{{"eager", "PyTorch eager", 2}, {"compile", "torch.compile, CUDA graph", 1}} {
		if !request.allows(peer.word) {
			continue
		}
		var theirs gpuAnswer
		c.Compile = peer.word == "compile"
		command := []string{"env", "PYTHONPATH=" + modules, "TORCHINDUCTOR_CACHE_DIR=" + filepath.Join(modules, "inductor"), "python3"}
		if failure := r.ask(command, twins.GPUTiming, c, &theirs); failure != nil {
			err = errors.Join(err, failure)
			continue
		}
		err = errors.Join(err, r.report(result{
			Case: name, Peer: peer.name, Target: peer.target, Seconds: ours.Seconds, PeerSeconds: theirs.Seconds,
			Bytes: ours.Bytes, PeerBytes: theirs.Bytes, PeakShare: ours.Operations / ours.Seconds / theirs.Peak,
			Note: fmt.Sprintf("first step in %.1f s beside %.1f s, %s, on the %s", ours.FirstSeconds, theirs.FirstSeconds, theirs.Note, ours.Note),
		}))
	}
	return err
}

func answerGPUCase(r *run, asked string) error {
	var c gpuCase
	if err := json.Unmarshal([]byte(asked), &c); err != nil {
		return err
	}
	model, err := c.Spec.Build()
	if err != nil {
		return err
	}
	options := []nn.Option{nn.BatchSize(c.Spec.Batch), nn.GPU()}
	if c.BFloat16 {
		options = append(options, nn.BFloat16())
	}
	if _, err := nn.DescribeGPU(); err != nil {
		return err
	}
	before, err := freeOnCard()
	if err != nil {
		return err
	}
	began := time.Now()
	work, err := prepareStep(model, c.Spec, options)
	if err != nil {
		return err
	}
	defer work.close()
	if err := work.do(r.ctx); err != nil {
		return err
	}
	answer := gpuAnswer{FirstSeconds: time.Since(began).Seconds()}
	if answer.trainAnswer, err = timeSteadily(r.ctx, work, 1); err != nil {
		return err
	}
	after, err := freeOnCard()
	answer.Bytes, answer.Note = before-after, model.Device()
	return errors.Join(err, json.NewEncoder(os.Stdout).Encode(answer))
}

func freeOnCard() (bytes int64, err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	card, err := cuda.Open()
	if err == nil {
		err = card.Bind()
	}
	if err == nil {
		bytes, _, err = card.Memory()
	}
	return bytes, err
}
