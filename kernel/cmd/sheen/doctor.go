package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/sheen-lab/sheen/kernel/kit"
	"github.com/sheen-lab/sheen/kernel/lab"
	"github.com/sheen-lab/sheen/kernel/setup"
	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/download"
)

// A check returns what it found, or an error that says how to mend what is wrong.
type check struct {
	name string
	run  func(context.Context) (string, error)
}

// A remark is a check's finding that is worth knowing but stops nothing.
type remark string

func (r remark) Error() string { return string(r) }

func doctorCommand(start starter) *cobra.Command {
	checks := []check{
		{"install", checkInstall},
		{"C compiler", func(context.Context) (string, error) { return "works", kit.CheckCompiler() }},
		{"cells", func(ctx context.Context) (string, error) { return checkCells(ctx, start) }},
		{"linking", checkLinking},
		{"kernelspec", checkKernelspec},
		{"Jupyter", checkJupyter},
		{"widgets", checkWidgets},
		{"cache", checkCache},
		{"SHEEN_DATA", checkData},
		{"GPU", func(ctx context.Context) (string, error) { return checkGPU(ctx, start) }},
	}
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the installation, Jupyter and the GPU, and say how to mend them",
		Args:  cobra.NoArgs,
		RunE: interruptible(func(ctx context.Context, command *cobra.Command, _ []string) error {
			return runChecks(ctx, command, checks)
		}),
	}
}

func runChecks(ctx context.Context, command *cobra.Command, checks []check) error {
	const layout = "%-4s  %-10s  %s"
	indent := fmt.Sprintf("\n"+layout, "", "", "")
	var failed []string
	for _, check := range checks {
		finding, err := check.run(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		verdict := "ok"
		if _, harmless := errors.AsType[remark](err); harmless {
			verdict, finding = "note", err.Error()
		} else if err != nil {
			verdict, finding = "FAIL", err.Error()
			failed = append(failed, check.name)
		}
		say(command, layout, verdict, check.name, strings.ReplaceAll(finding, "\n", indent))
	}
	if len(failed) > 0 {
		return fmt.Errorf("to be mended: %s", strings.Join(failed, ", "))
	}
	return nil
}

func checkInstall(context.Context) (string, error) {
	build, err := setup.Running()
	if err != nil {
		return "", err
	}
	_, err = kit.Open(build.Kit())
	return build.Program(), err
}

func checkLinking(context.Context) (string, error) {
	build, err := setup.Running()
	if err != nil {
		return "", remark("not known until the install is mended")
	}
	if err := (kit.Kit{Dir: build.Kit()}).ThinLinking(); err != nil {
		return "", remark("ordinary plugins, which take longer and use more memory\nThat is because " + err.Error())
	}
	return "thin", nil
}

func checkCells(ctx context.Context, start starter) (string, error) {
	finding, err := selfTest(ctx, start)
	if err != nil {
		return "", fmt.Errorf("%w\nMend any failure above. If there is none, %s", err, setup.Reinstall)
	}
	return finding, nil
}

func checkKernelspec(context.Context) (string, error) {
	folders, err := registeredIn()
	for i, folder := range folders {
		folders[i] = setup.KernelspecDir(folder)
	}
	return strings.Join(folders, "\n"), err
}

func checkJupyter(ctx context.Context) (string, error) {
	jupyter, found := lab.Find()
	if !found {
		if maker := lab.Maker(); maker != "" {
			return "", remark("none yet: `sheen lab` will make a private one with " + maker + "; `sheen run` needs none")
		}
		return "", errors.New("none found, though `sheen run` needs none\nTo get one, " + lab.Cure)
	}
	version, versionErr := jupyter.Version(ctx)
	spec, specErr := jupyter.Kernelspec(ctx)
	if err := errors.Join(versionErr, specErr); err != nil {
		return "", fmt.Errorf("%w\nInstall that JupyterLab again, or take it off the PATH", err)
	}
	finding := fmt.Sprintf("JupyterLab %s in %s", version, jupyter)
	build, err := setup.Running()
	if err != nil || build.Prefix().StartedBy(spec) {
		return finding, nil
	}
	folders, err := registeredIn()
	if err != nil {
		return finding, nil // the kernelspec's check has said why
	}
	return "", remark(finding + "\nIt finds this kernel only through `sheen lab`, unless you set JUPYTER_PATH to " + folders[0])
}

func checkWidgets(ctx context.Context) (string, error) {
	jupyter, found := lab.Find()
	if !found {
		return "", remark("not known until there is a JupyterLab")
	}
	if has, err := jupyter.HasWidgets(ctx); err != nil {
		return "", remark("not known: " + err.Error())
	} else if !has {
		return "", remark("this JupyterLab shows pictures, but no sliders or other controls\nTo get them, " + lab.WidgetsCure)
	}
	return "JupyterLab has the extension", nil
}

func checkCache(context.Context) (string, error) {
	const cure = "set SHEEN_CACHE to a folder that you may write to"
	dir, err := cache.Dir()
	if err != nil {
		return "", err
	}
	// A cache that does not exist yet will be made in the nearest folder that does.
	nearest := dir
	info, err := os.Stat(nearest)
	for errors.Is(err, fs.ErrNotExist) && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
		info, err = os.Stat(nearest)
	}
	if err != nil || !info.IsDir() || unix.Access(nearest, unix.W_OK|unix.X_OK) != nil {
		return "", fmt.Errorf("cannot keep files in %s: %s", dir, cure)
	}
	return dir, nil
}

func checkData(context.Context) (string, error) {
	dir, err := download.LocalDir()
	if err != nil {
		return "", err
	}
	if dir == "" {
		return "not set, so data sets are downloaded to the cache", nil
	}
	var missing []string
	for _, set := range download.Sets() {
		if !set.OnRequest && !set.In(dir) {
			missing = append(missing, set.Name)
		}
	}
	if len(missing) > 0 {
		return "", remark(fmt.Sprintf("%s lacks %s; `sheen data fetch` adds what is missing", dir, strings.Join(missing, ", ")))
	}
	return dir + " has every data set that is fetched by default", nil
}
