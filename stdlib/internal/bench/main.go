// Bench times sheen beside the tools that a user would otherwise pick, in one run.
//
//	go run ./stdlib/internal/bench [--json] [SUITE...]
//
// The peers are python3, with the packages of .ci/peers.yml, and blender, both found on the PATH.
// A SUITE of the form measure/canny runs only the cases whose names contain what follows the slash.
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
)

// suites maps each suite's name to its parts.
var suites = map[string][]func(*run) error{}

func main() {
	asJSON := flag.Bool("json", false, "print one JSON object for each case")
	flag.Parse()
	if err := runSuites(flag.Args(), *asJSON); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func runSuites(requests []string, asJSON bool) error {
	known := slices.Sorted(maps.Keys(suites))
	if len(requests) == 0 {
		requests = known
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	scratch, err := os.MkdirTemp("", "sheen-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	// Nothing may be served from the user's cache, or left in it.
	if err := os.Setenv("SHEEN_CACHE", scratch); err != nil {
		return err
	}
	for _, request := range requests {
		name, only, _ := strings.Cut(request, "/")
		if suites[name] == nil {
			return fmt.Errorf("there is no suite named %q; the suites are %s", name, strings.Join(known, ", "))
		}
		for _, part := range suites[name] {
			if err := part(&run{ctx: ctx, suite: name, only: only, scratch: scratch, asJSON: asJSON}); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}
