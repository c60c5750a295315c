// Package shell does for cells what one would do in a terminal: it runs commands, changes folder,
// and reads and sets the environment.
package shell

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// grace is how long an interrupted command has to end by itself.
const grace = 500 * time.Millisecond

// Run runs a script with sh or bash. Both its streams go to os.Stdout, which keeps them in order.
// Nothing that it starts outlives it, or this process, unless that leaves its process group.
func Run(ctx context.Context, shell, script string) error {
	// The leader of the group ends it when its input closes, as that does however we die.
	leader := exec.Command("/bin/sh", "-c", `trap "" INT TERM HUP; read line; kill -s KILL 0`)
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := leader.StdinPipe(); err != nil {
		return err
	}
	if err := leader.Start(); err != nil {
		return err
	}
	group := leader.Process.Pid
	defer func() {
		_ = syscall.Kill(-group, syscall.SIGKILL)
		_ = leader.Wait() // it was killed
	}()
	command := exec.CommandContext(ctx, shell, "-c", script)
	command.Stdout, command.Stderr = os.Stdout, os.Stdout
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	command.Cancel, command.WaitDelay = func() error { return syscall.Kill(-group, syscall.SIGINT) }, grace
	if err := command.Run(); err != nil {
		return fmt.Errorf("the command failed: %w", err)
	}
	return nil
}
