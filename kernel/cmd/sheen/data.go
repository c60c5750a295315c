package main

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sheen-lab/sheen/stdlib/download"
)

func dataCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "data",
		Short: "List and fetch the data sets that the notebooks use",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(&cobra.Command{
		Use:   "list",
		Short: "List each data set with its address, checksum and licence",
		Args:  cobra.NoArgs,
		Run:   listData,
	}, &cobra.Command{
		Use:   "fetch DIR [NAME...]",
		Short: "Fetch data sets (if none is named, all but CIFAR-10 and networks' weights) or Zenodo records into a folder for SHEEN_DATA",
		Args:  cobra.MinimumNArgs(1),
		RunE:  interruptible(fetchData),
	})
	return command
}

func listData(command *cobra.Command, _ []string) {
	for _, set := range download.Sets() {
		checksum := "as its record states"
		if len(set.Files()) > 0 {
			checksum = "for each file, below"
		} else if set.Recipe != "" {
			checksum = "none; the names and shapes of its arrays are checked"
		}
		say(command, "%s\n  %s\n  url       %s\n  checksum  %s\n  licence   %s", set.Name, set.Description, set.URL, checksum, set.Licence)
		for _, file := range set.Files() {
			say(command, "  file      %s  %s", file.Checksum, file.URL)
		}
		for line := range strings.Lines(set.Recipe) {
			say(command, "  python    %s", strings.TrimSpace(line))
		}
		if set.OnRequest && set.Recipe == "" {
			say(command, "  fetched   only if it is named")
		}
	}
}

func fetchData(ctx context.Context, command *cobra.Command, args []string) error {
	dir, err := filepath.Abs(args[0])
	if err != nil {
		return err
	}
	if err := download.FetchInto(ctx, dir, args[1:]...); err != nil {
		return err
	}
	say(command, "To work without the network, set SHEEN_DATA to %s", dir)
	return nil
}
