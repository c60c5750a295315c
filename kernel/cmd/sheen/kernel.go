package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/jupyter"
	"github.com/sheen-lab/sheen/kernel/wire"
)

func kernelCommand(start starter) *cobra.Command {
	return &cobra.Command{
		Use:   "kernel CONNECTION_FILE",
		Short: "Serve one notebook to Jupyter, which starts this itself",
		// `jupyter run` and `jupyter console` pass their own arguments on.
		Args:               cobra.MinimumNArgs(1),
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE:               func(command *cobra.Command, args []string) error { return serveKernel(command, args[0], start) },
		// Jupyter starts a kernel in the notebook's folder, but PWD is still that of the user's shell.
		PersistentPreRunE: func(*cobra.Command, []string) error { return anchorFolders(os.Getenv("PWD")) },
	}
}

func serveKernel(command *cobra.Command, connectionFile string, start starter) error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if parent, err := strconv.Atoi(os.Getenv("JPY_PARENT_PID")); err == nil && parent > 0 {
		go func() {
			awaitExit(ctx, parent)
			stop()
		}()
	}

	connection, err := jupyter.ReadConnection(connectionFile)
	if err != nil {
		return err
	}
	server, err := jupyter.Listen(jupyter.Config{
		Connection: connection,
		Start:      func(output func(cell.Output)) (cell.Runner, error) { return start("", output) },
		Limits:     wire.DefaultLimits,
		FreeBytes:  jupyter.DefaultFreeBytes,
		Notebook:   os.Getenv("JPY_SESSION_NAME"),
		Log:        log.New(command.ErrOrStderr(), "sheen: ", 0),
	})
	if err != nil {
		return err
	}
	go func() {
		for range interrupts {
			server.Interrupt()
		}
	}()
	return server.Serve(ctx)
}

// awaitExit returns when a process has ended, or ctx has.
func awaitExit(ctx context.Context, pid int) {
	// A dead process answers signals until it is reaped, but its children are adopted at once.
	wasParent := os.Getppid() == pid
	for !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) && wasParent == (os.Getppid() == pid) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(500 * time.Millisecond):
		}
	}
}
