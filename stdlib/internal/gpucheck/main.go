// Gpucheck is one program that tests and times networks on a GPU, on a machine without Go or a network.
//
//	go run ./stdlib/internal/gpucheck/build FILE
//	./FILE [STAGE...] [-- FLAG...]
//
// The stages are smoke, device, gradients, models, learning, sanitize and bench, by default all of them. A
// stage such as bench/cnn,bfloat16 chooses cases as the benchmark does. The flags are for the tests, as in -test.run.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/sheen-lab/sheen/stdlib/cuda"
)

// exact turns off TF32, whose rounding is beyond the tolerances that the CPU's tests have.
const exact = "NVIDIA_TF32_OVERRIDE=0"

// learners are the tests that train a model until it has learned something.
const learners = "Learn|Regress|Approach"

func sanitized(tool string, command ...string) []string {
	// cuDNN and cuBLASLt provoke errors of the driver on purpose, as they probe it.
	return append([]string{"compute-sanitizer", "--tool", tool, "--error-exitcode", "1", "--report-api-errors", "no"}, command...)
}

var (
	order = []string{"smoke", "device", "gradients", "models", "learning", "sanitize", "bench"}
	// stages lists commands for env.
	stages = map[string][][]string{
		"smoke":     {{"./gpu.test", "-test.run=Smoke", "-test.v"}},
		"device":    {{"./gpu.test", "-test.skip=Smoke"}},
		"gradients": {{exact, "./nn.test"}},
		"models":    {{exact, "./models.test", "-test.skip=" + learners}},
		"learning":  {{"./models.test", "-test.run=" + learners}},
		"sanitize": {
			sanitized("memcheck", "./gpu.test", "-test.run=Smoke|Random", "-programs=40"),
			append([]string{exact}, sanitized("memcheck", "./models.test", "-test.run=MatchPyTorch")...),
			sanitized("racecheck", "./gpu.test", "-test.run=RandomPrograms", "-programs=20"),
			sanitized("synccheck", "./gpu.test", "-test.run=RandomPrograms", "-programs=20"),
		},
	}
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "gpucheck:", err)
		os.Exit(1)
	}
}

func run(arguments []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	scratch, err := os.MkdirTemp("", "sheen-gpucheck")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	var flags []string
	if dashes := slices.Index(arguments, "--"); dashes >= 0 {
		arguments, flags = arguments[:dashes], arguments[dashes+1:]
	}
	if len(arguments) == 0 {
		arguments = order
	}
	for _, request := range arguments {
		if stages[request] == nil && request != "bench" && !strings.HasPrefix(request, "bench/") {
			return fmt.Errorf("there is no stage %q; they are %s", request, strings.Join(order, ", "))
		}
	}
	if _, err := cuda.Probe(); err != nil { // the programs inside would not even start
		return fmt.Errorf("no card can be used: %w", err)
	}
	if err := unpack(scratch); err != nil {
		return err
	}
	return runStages(ctx, scratch, arguments, flags)
}

// runStages goes on after a failure, unless it is the smoke test's, and sums up at the end.
func runStages(ctx context.Context, folder string, requests, flags []string) error {
	var summary []string
	var failure error
	for _, request := range requests {
		began, verdict, commands, added := time.Now(), "passed", stages[request], flags
		if commands == nil {
			commands, added = [][]string{{"./bench", "gpu" + strings.TrimPrefix(request, "bench")}}, nil
		}
		for _, words := range commands {
			fmt.Println("===", strings.Join(words, " "))
			command := exec.CommandContext(ctx, "env", slices.Concat(words, added)...)
			command.Dir, command.Stdout, command.Stderr = folder, os.Stdout, os.Stderr
			command.Env = append(os.Environ(), "SHEEN_DEVICE=gpu", "SHEEN_CACHE="+cmp.Or(os.Getenv("SHEEN_CACHE"), filepath.Join(folder, "cache")))
			if command.Run() != nil {
				verdict, failure = "FAILED", errors.New("a stage failed")
			}
		}
		summary = append(summary, fmt.Sprintf("%-10s %s in %.0f s", request, verdict, time.Since(began).Seconds()))
		if ctx.Err() != nil || failure != nil && request == "smoke" {
			break
		}
	}
	fmt.Println(strings.Join(summary, "\n"))
	return failure
}
