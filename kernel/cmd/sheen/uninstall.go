package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/sheen-lab/sheen/kernel/setup"
)

func uninstallCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "uninstall",
		Short: "Remove this installation, leaving notebooks and the cache",
		Args:  cobra.NoArgs,
		RunE: interruptible(func(ctx context.Context, command *cobra.Command, _ []string) error {
			build, err := setup.Running()
			if err != nil {
				return err
			}
			return setup.Uninstall(ctx, build.Prefix(), command.OutOrStdout())
		}),
	}
}
