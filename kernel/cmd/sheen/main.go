// Command sheen is a Jupyter kernel for Go, and runs notebooks without Jupyter.
//
// It is also the process that owns a kernel's sockets, so it links none of the libraries that
// cells use: they are in the worker, which it supervises.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sheen-lab/sheen/kernel/jupyter"
)

// exitInterrupted is what shells report for a program ended by Ctrl-C.
const exitInterrupted = 128 + int(syscall.SIGINT)

var errInterrupted = errors.New("interrupted")

func main() {
	var own installation
	status := execute(own.start)
	own.close()
	os.Exit(status)
}

// execute follows the command line and returns the exit status.
func execute(start starter) int {
	// A write to a closed pipe must fail, not kill the process before it has closed its runner.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	err := newRoot(start).Execute()
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "sheen:", err)
	if errors.Is(err, errInterrupted) {
		return exitInterrupted
	}
	return 1
}

func newRoot(start starter) *cobra.Command {
	root := &cobra.Command{
		Use:           "sheen",
		Short:         "A Jupyter kernel for Go, with libraries for material perception",
		SilenceErrors: true,
		SilenceUsage:  true,

		PersistentPreRunE: func(*cobra.Command, []string) error { return anchorFolders("") },
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	root.AddCommand(
		labCommand(), runCommand(start), exportCommand(), dataCommand(), cacheCommand(), doctorCommand(start), selfTestCommand(start),
		kernelCommand(start), studyCommand(), uninstallCommand(), versionCommand(),
	)
	return root
}

// interruptible gives a command a context that Ctrl-C, SIGTERM or a closed terminal ends.
func interruptible(run func(context.Context, *cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		signalled, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		ctx, cancel := context.WithCancelCause(context.Background())
		defer cancel(nil)
		defer context.AfterFunc(signalled, func() { cancel(errInterrupted) })()
		err := run(ctx, command, args)
		if err != nil && signalled.Err() != nil {
			return errInterrupted
		}
		return err
	}
}

// say prints a line of a command's result.
func say(command *cobra.Command, format string, args ...any) {
	_, _ = fmt.Fprintf(command.OutOrStdout(), format+"\n", args...)
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of sheen and of the Go that cells are compiled with",
		Args:  cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) {
			say(command, "sheen %s (%s, %s/%s)", jupyter.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
