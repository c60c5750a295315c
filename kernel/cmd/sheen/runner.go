package main

import (
	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/kit"
	"github.com/sheen-lab/sheen/kernel/setup"
	"github.com/sheen-lab/sheen/kernel/supervisor"
)

// A runner runs cells and counts how.
type runner interface {
	cell.Runner
	Counts() (interpreted, compiled int)
}

// A starter starts a runner whose cells work in dir, or in the current folder if that is "".
type starter func(dir string, output func(cell.Output)) (runner, error)

// An installation is the one that the running program belongs to.
type installation struct {
	// release ends the hold that keeps a later install from removing the kit. One hold lasts
	// from the first runner to the end of the command.
	release func()
}

func (i *installation) kit() (kit.Kit, error) {
	build, err := setup.Running()
	if err != nil {
		return kit.Kit{}, err
	}
	if i.release == nil {
		if i.release, err = build.Hold(); err != nil {
			return kit.Kit{}, err
		}
	}
	return kit.Open(build.Kit())
}

func (i *installation) start(dir string, output func(cell.Output)) (runner, error) {
	tools, err := i.kit()
	if err != nil {
		return nil, err
	}
	return supervisor.Start(tools, dir, output)
}

func (i *installation) close() {
	if i.release != nil {
		i.release()
	}
}
