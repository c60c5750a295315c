package worker

import (
	"log"
	"os"
	"path/filepath"

	"github.com/sheen-lab/sheen/kernel/kit"
	"github.com/sheen-lab/sheen/kernel/setup"
	"github.com/sheen-lab/sheen/stdlib/cuda/installed"
	"github.com/sheen-lab/sheen/stdlib/study/runner"
)

// introduce tells the libraries about the installation that a kit is part of.
func introduce(k kit.Kit) setup.Build {
	installed.Use(k.GPU())
	build := setup.Build(filepath.Dir(k.Dir))
	if _, err := os.Stat(build.Program()); err == nil { // a kit may also stand alone
		// A job may wait in a queue for longer than this build lasts, so it starts from the link.
		runner.UseInstalled(build.Prefix().Program(), kit.StudyCommand)
	}
	return build
}

// serveStudy runs some of a study's jobs, and returns the exit status.
func serveStudy(arguments []string) int {
	program, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	release, err := introduce(kit.Kit{Dir: filepath.Dir(program)}).Hold()
	if err != nil {
		log.Fatal(err)
	}
	defer release()
	return runner.Main(arguments)
}
