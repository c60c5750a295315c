package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/notebook"
)

// selfTestCells pass values from interpreted cells to compiled ones and back.
var selfTestCells = []string{
	`words := strings.Fields("matte glossy")`,
	"type surface struct{ gloss int }\n\nfunc (s surface) String() string { return words[s.gloss] }",
	"var seen []any\nfor gloss := range words {\n\tseen = append(seen, surface{gloss})\n}",
	`fmt.Println(len(words), seen)`,
}

const selfTestOutput = "2 [matte glossy]\n"

// selfTestCommand is how the installer tries a build before it switches to it.
func selfTestCommand(start starter) *cobra.Command {
	return &cobra.Command{
		Use:    "selftest",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: interruptible(func(ctx context.Context, _ *cobra.Command, _ []string) error {
			_, err := selfTest(ctx, start)
			return err
		}),
	}
}

// runCells returns what some cells print in a new kernel, and that kernel once it has ended.
func runCells(ctx context.Context, start starter, sources ...string) (string, runner, error) {
	var printed strings.Builder
	var cells runner
	err := notebook.New(sources...).Run(ctx, func(output func(cell.Output)) (started cell.Runner, err error) {
		cells, err = start("", output)
		return cells, err
	}, notebook.Print(&printed, io.Discard))
	return printed.String(), cells, err
}

// selfTest runs a few cells, some interpreted and some compiled, and says how many.
func selfTest(ctx context.Context, start starter) (string, error) {
	printed, cells, err := runCells(ctx, start, selfTestCells...)
	if err != nil {
		return "", err
	}
	if printed != selfTestOutput {
		return "", fmt.Errorf("test cells printed %q instead of %q", printed, selfTestOutput)
	}
	interpreted, compiled := cells.Counts()
	counts := fmt.Sprintf("%d interpreted and %d compiled", interpreted, compiled)
	if interpreted == 0 || compiled == 0 {
		return "", fmt.Errorf("test cells should run both ways, but were %s", counts)
	}
	return counts + " cells gave the right answer", nil
}
