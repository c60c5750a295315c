package loader

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"reflect"

	"github.com/sheen-lab/sheen/kernel/engine/thin"
	"github.com/sheen-lab/sheen/kernel/kit"
)

// selfTestUnit's Entry returns some values, and a function that checks those of any copy of the unit.
//
//go:embed testdata/selftest.go
var selfTestUnit string

// TestIfAsked tests thin linking and exits, if the installer started the worker for that.
func TestIfAsked() {
	if len(os.Args) != 4 || os.Args[1] != kit.ThinTest {
		return
	}
	if err := testThinLinking(kit.Kit{Dir: os.Args[2]}, os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// testThinLinking loads one unit thinly, as a plugin, and thinly again. Each must pass its own
// checks, and take the others' values for its own.
func testThinLinking(k kit.Kit, dir string) error {
	packages, err := k.Packages()
	if err != nil {
		return err
	}
	l := New(k, packages, dir)
	if l.thin, err = thin.New(k.Archive); err != nil {
		return err
	}
	var units [][]any
	for _, link := range []linker{l.linkThinly, l.linkPlugin, l.linkThinly} {
		values, err := l.load(context.Background(), selfTestUnit, link)
		if err != nil {
			return err
		}
		units = append(units, values)
		for i, unit := range units {
			if !reflect.DeepEqual(unit[1:], values[1:]) {
				return fmt.Errorf("the values of units %d and %d differ", i+1, len(units))
			}
			if fault := unit[0].(func([]any) string)(values[1:]); fault != "" {
				return fmt.Errorf("in unit %d, with the values of unit %d: %s", i+1, len(units), fault)
			}
		}
	}
	return nil
}
