package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A run is what a part of a suite works with.
type run struct {
	ctx         context.Context
	suite, only string
	scratch     string // a folder that is removed at the end
	asJSON      bool
}

// A result compares one case. A case with a time limit instead of a peer has the limit as the
// peer's time.
type result struct {
	Suite       string  `json:"suite"`
	Case        string  `json:"case"`
	Peer        string  `json:"peer"`
	Ratio       float64 `json:"ratio"`
	Target      float64 `json:"target"`
	Seconds     float64 `json:"seconds"`
	PeerSeconds float64 `json:"peer_seconds"`

	// Training and tables also give each side's peak resident memory, and training our share of the processor's peak.
	Bytes     int64   `json:"bytes,omitempty"`
	PeerBytes int64   `json:"peer_bytes,omitempty"`
	PeakShare float64 `json:"peak_share,omitempty"`
	Note      string  `json:"note,omitempty"`
}

func (r *run) wants(name string) bool { return strings.Contains(name, r.only) }

func (r *run) report(c result) error {
	c.Suite, c.Ratio = r.suite, c.PeerSeconds/c.Seconds
	if r.asJSON {
		return json.NewEncoder(os.Stdout).Encode(c)
	}
	verdict := ""
	if c.Ratio < c.Target {
		verdict = "  SHORT"
	}
	if c.Bytes > 0 {
		if c.Bytes > c.PeerBytes {
			verdict += "  LARGER"
		}
		if c.PeakShare > 0 {
			verdict = fmt.Sprintf(", %3.0f%% of peak, %s%s", 100*c.PeakShare, c.Note, verdict)
		}
		verdict = fmt.Sprintf(" %5d MB beside %5d%s", c.Bytes>>20, c.PeerBytes>>20, verdict)
	} else if c.Note != "" {
		verdict = " " + c.Note + verdict
	}
	_, err := fmt.Printf("%-8s %-52s %10.3f ms  %-24s %10.3f ms %7.1f× (target %g×)%s\n",
		c.Suite, c.Case, 1000*c.Seconds, c.Peer, 1000*c.PeerSeconds, c.Ratio, c.Target, verdict)
	return err
}

// seconds returns the median time of do: after one call to warm up, at least three more, and as
// many as fit in half a second. The peers' scripts time themselves in the same way.
func seconds(do func() error) (float64, error) {
	if err := do(); err != nil {
		return 0, err
	}
	var times []float64
	for began := time.Now(); len(times) < 3 || time.Since(began) < time.Second/2; {
		start := time.Now()
		if err := do(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(start).Seconds())
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

// peakBytes returns the most memory that this process has had resident.
func peakBytes() int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on wrong arguments
	if runtime.GOOS == "darwin" {
		return usage.Maxrss
	}
	return 1024 * usage.Maxrss
}

// ask runs a peer's script. The command gets three more arguments: the script, a file with the
// question in JSON, and a file to which it writes the answer.
func (r *run) ask(command []string, script string, question, answer any) error {
	folder, err := os.MkdirTemp(r.scratch, "peer")
	if err != nil {
		return err
	}
	asked, err := json.Marshal(question)
	if err != nil {
		return err
	}
	scriptPath, questionPath, answerPath := filepath.Join(folder, "peer.py"), filepath.Join(folder, "question.json"), filepath.Join(folder, "answer.json")
	for path, content := range map[string][]byte{scriptPath: []byte(script), questionPath: asked} {
		if err := os.WriteFile(path, content, 0o666); err != nil {
			return err
		}
	}
	output, err := exec.CommandContext(r.ctx, command[0], append(command[1:], scriptPath, questionPath, answerPath)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("running %s, which needs what .ci/peers.yml lists: %w\n%s", command[0], err, bytes.TrimSpace(output))
	}
	answered, err := os.ReadFile(answerPath)
	if err != nil {
		return fmt.Errorf("%s gave no answer: %w\n%s", command[0], err, bytes.TrimSpace(output))
	}
	return json.Unmarshal(answered, answer)
}
