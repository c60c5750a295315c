package main

import (
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sheen-lab/sheen/kernel/kit"
)

// studyCommand is how package study starts its processes. It becomes the worker, which has the libraries.
func studyCommand() *cobra.Command {
	return &cobra.Command{
		Use:                kit.StudyCommand,
		Hidden:             true,
		DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, arguments []string) error {
			var own installation
			defer own.close()
			tools, err := own.kit()
			if err != nil {
				return err
			}
			return syscall.Exec(tools.Worker(), append([]string{tools.Worker(), kit.StudyCommand}, arguments...), os.Environ())
		},
	}
}
