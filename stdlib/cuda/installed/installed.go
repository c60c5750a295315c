// Package installed gives the kernel the part of an installation that is for GPUs. It is a package of its
// own because importing package plugin enlarges any program.
package installed

import (
	"errors"
	"os"
	"path/filepath"
	"plugin"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/cuda"
)

// Use has package cuda look in a folder that the installer filled. Nothing is loaded until a card is found.
func Use(folder string) {
	if roots, err := os.ReadFile(filepath.Join(folder, cuda.RootsFile)); err == nil {
		cuda.Installed = strings.Split(string(roots), "\n")
	}
	cuda.LoadBinding = func() error {
		path := filepath.Join(folder, cuda.PluginFile)
		if _, err := os.Stat(path); err != nil {
			return errors.New("sheen was installed without support for GPUs: install it again with --gpu")
		}
		_, err := plugin.Open(path)
		return err
	}
}
