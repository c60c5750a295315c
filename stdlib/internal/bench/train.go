package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/cpu"

	"github.com/sheen-lab/sheen/stdlib/internal/twins"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

func init() { suites["train"] = append(suites["train"], timeTraining) }

// A trainAnswer is one side's timing, from a process of its own.
type trainAnswer struct {
	Seconds    float64 `json:"seconds"`
	Bytes      int64   `json:"bytes"` // the most that was resident
	CPUSeconds float64 `json:"cpu_seconds"`
	Operations float64 `json:"operations"`
	Note       string  `json:"note"`
}

func timeTraining(r *run) error {
	if asked := os.Getenv(ourCaseVariable); asked != "" {
		return answerOurCase(r, asked)
	}
	request, err := parseTrainRequest(r.only)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(r.scratch, "twins.py"), []byte(twins.Networks), 0o666); err != nil {
		return err
	}
	peak, peers := nn.PeakSpeed(), pyTorch{r, map[string]string{}}
	for _, c := range request.cases() {
		if c.BFloat16 && !cpu.X86.HasAVX512BF16 || c.Cores > runtime.NumCPU() {
			fmt.Fprintf(os.Stderr, "train: this processor cannot run %s\n", c.name)
			continue
		}
		var ours trainAnswer
		if err := askSelf(r, ourCaseVariable, ourQuestion{c, request.names("profile")}, &ours, fmt.Sprint("GOMAXPROCS=", c.Cores)); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		timed := result{Case: c.name, Seconds: ours.Seconds, Bytes: ours.Bytes, PeakShare: ours.Operations / ours.Seconds / peak / float64(c.Cores)}
		if !request.allows("eager") && !request.allows("compile") {
			fmt.Printf("%-60s %10.2f ms %10.2f ms of CPU %6d MB %4.0f%% of peak\n", c.name, 1000*ours.Seconds, 1000*ours.CPUSeconds, ours.Bytes>>20, 100*timed.PeakShare)
		}
		for _, peer := range []string{"eager", "compile"} {
			if request.allows(peer) {
				if err := peers.compare(c, timed, peer == "compile"); err != nil {
					return fmt.Errorf("%s: %w", c.name, err)
				}
			}
		}
	}
	return nil
}

// alone is the start of a command whose peak memory is its own. A process that we started ourselves
// would begin with ours as its record.
func alone(environment ...string) []string {
	return append([]string{"sh", "-c", `env "$@"; exit $?`, "sh"}, environment...)
}

// askSelf runs this suite in a new process, with a question in a variable, and reads what that prints.
func askSelf(r *run, variable string, question, answer any, environment ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	asked, err := json.Marshal(question)
	if err != nil {
		return err
	}
	words := append(alone(append(environment, variable+"="+string(asked))...), self, r.suite)
	command := exec.CommandContext(r.ctx, words[0], words[1:]...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return err
	}
	return json.Unmarshal(output, answer)
}

// Left alone, glibc gives large arrays back after every use, and page faults can double PyTorch's time.
var keepFreedMemory = []string{"MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=1000000000000"}

type pyTorch struct {
	*run
	formats map[string]string // the best for each case that has been timed, on whatever number of cores
}

// compare reports a case beside the quicker of PyTorch's two memory formats.
func (r pyTorch) compare(c trainCase, timed result, compiled bool) error {
	caches, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	command := append(alone(keepFreedMemory...),
		"PYTHONPATH="+r.scratch, fmt.Sprint("OMP_NUM_THREADS=", c.Cores),
		"TORCHINDUCTOR_VEC_ISA_OK=1", // its own test of the vector instructions fails in conda-forge's build
		"TORCHINDUCTOR_FREEZING=1",   // folds and packs the weights in inference
		"TORCHINDUCTOR_CACHE_DIR="+cmp.Or(os.Getenv("TORCHINDUCTOR_CACHE_DIR"), filepath.Join(caches, "sheen-bench", "inductor")),
		"python3")
	timed.Peer, timed.Target = "PyTorch eager", 2
	if compiled {
		timed.Peer, timed.Target = "torch.compile", 1
	}
	formats, key := []string{"channels_last", "contiguous_format"}, fmt.Sprint(c.Spec, c.Inference, c.BFloat16, compiled)
	if best := r.formats[key]; best != "" {
		formats = []string{best}
	}
	for _, format := range formats {
		question := struct {
			trainCase
			Format  string  `json:"format"`
			Compile bool    `json:"compile"`
			ToBeat  float64 `json:"to_beat"`
		}{c, format, compiled, timed.PeerSeconds}
		var answer trainAnswer
		if err := r.ask(command, twins.Timing, question, &answer); err != nil {
			return err
		}
		if timed.PeerSeconds == 0 || answer.Seconds < timed.PeerSeconds {
			timed.PeerSeconds, timed.PeerBytes, timed.Note = answer.Seconds, answer.Bytes, answer.Note
			r.formats[key] = format
		}
	}
	return r.report(timed)
}
