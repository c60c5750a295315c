package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sheen-lab/sheen/kernel/export/order"
)

func exportCommand() *cobra.Command {
	var out string
	var settings []string
	command := &cobra.Command{
		Use:   "export NOTEBOOK [-o OUT] [-p name=value]",
		Short: "Turn a notebook into a Go program",
		Long: "Write a Go program that prints what `sheen run` would, without running any cell.\n" +
			"It is printed, or with -o saved. Only an earlier export that you have not edited\n" +
			"is ever overwritten.",
		Example: "  sheen export tour.ipynb -o tour/ -p scale=test && go run -C tour .",
		Args:    cobra.ExactArgs(1),
		RunE: interruptible(func(ctx context.Context, command *cobra.Command, inputs []string) error {
			if out == "" && command.Flags().Changed("output") {
				return errors.New("-o needs the name of a file or a folder")
			}
			jobs, err := planJobs(inputs, "", settings)
			if err != nil {
				return err
			}
			return jobs[0].export(ctx, command, out)
		}),
	}
	command.Flags().StringVarP(&out, "output", "o", "", "save the program as `OUT`: a .go file, or a folder that also gets a go.mod")
	command.Flags().StringArrayVarP(&settings, "parameter", "p", nil, "set `name=value` after the cell tagged \"parameters\"")
	return command
}

func (j job) export(ctx context.Context, command *cobra.Command, out string) error {
	var own installation
	defer own.close()
	tools, err := own.kit()
	if err != nil {
		return err
	}
	result, err := order.Place(ctx, tools, j.input, j.book.ForExport(), command.ErrOrStderr())
	if err != nil {
		return fmt.Errorf("%s: %w", j.input, err)
	}
	if out != "" {
		return result.Save(out)
	}
	_, err = command.OutOrStdout().Write(result.Program)
	return err
}
