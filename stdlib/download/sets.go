// Package download fetches published files, checks them and keeps them in the cache. Notebooks reach
// it through package data; it stands apart so that the sheen program links no table code.
package download

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/cache"
)

// A Set is an outside data set that sheen's notebooks use.
type Set struct {
	Name        string
	Description string
	URL         string
	Licence     string
	OnRequest   bool   // it is large, so [FetchInto] takes it only by name
	Recipe      string // Python that makes the set's file, if there is none to download
}

// WeightsFile is the one file of a set that holds a network's weights.
const WeightsFile = "model.safetensors"

const weightsLicence = "BSD-3-Clause, as torchvision; the terms of ImageNet may apply as well"

// Sets returns the manifest of every outside data set.
func Sets() []Set {
	return []Set{{
		Name:        "storrs2021",
		Description: "gloss judgements and model predictions of Storrs, Anderson & Fleming (2021)",
		URL:         "https://doi.org/10.5281/zenodo.4495586",
		Licence:     "none stated in the authors' repository; see the record",
	}, {
		Name:        probesSet,
		Description: "twenty HDR panoramas from Poly Haven, indoors and outdoors, of 1024 × 512 pixels",
		URL:         "https://polyhaven.com/hdris",
		Licence:     "CC0",
	}, {
		Name:        "lab-files",
		Description: "MATLAB files of five observers, and the author's d′, from Takuma Morimoto's \"When the Brightest Is Not the Best\"",
		URL:         "https://github.com/takuma929/brightest_is_not_the_best",
		Licence:     "MIT",
	}, {
		Name:        "gloss-bumpiness",
		Description: "two observers' choices in Ho, Landy & Maloney (2008), from the R package MLCM of Knoblauch and colleagues",
		URL:         "https://github.com/cran/MLCM",
		Licence:     "GPL-2.0-or-later",
	}, {
		Name:        "photos",
		Description: "eighteen photographs of 576 × 576 pixels, from Gianni Rosato's GB82 set",
		URL:         "https://github.com/gianni-rosato/gb82-image-set",
		Licence:     "CC0",
	}, {
		Name:        "cifar10",
		Description: "CIFAR-10 (Krizhevsky 2009) in its binary layout: 60,000 colour images of 32 × 32 pixels (170 MB)",
		URL:         "https://www.cs.toronto.edu/~kriz/cifar.html",
		Licence:     "none stated; its author asks that his report be cited",
		OnRequest:   true,
	}, {
		Name:        "jspsych",
		Description: "jsPsych 8.3.0 (de Leeuw, Gilbert & Luchterhandt 2023), which runs experiments in a browser",
		URL:         "https://www.jspsych.org",
		Licence:     "MIT",
	}, {
		Name:        "resnet18",
		Description: "torchvision's ImageNet weights of ResNet-18, as timm publishes them (47 MB)",
		URL:         "https://huggingface.co/timm/resnet18.tv_in1k",
		Licence:     weightsLicence,
		OnRequest:   true,
	}, {
		Name:        "vgg16",
		Description: "torchvision's ImageNet weights of VGG16, as timm publishes them (553 MB)",
		URL:         "https://huggingface.co/timm/vgg16.tv_in1k",
		Licence:     weightsLicence,
		OnRequest:   true,
	}, {
		Name:        "alexnet",
		Description: "torchvision's ImageNet weights of AlexNet, which you convert with two lines of Python (244 MB)",
		URL:         "https://download.pytorch.org/models/alexnet-owt-7be5be79.pth",
		Licence:     weightsLicence,
		OnRequest:   true,
		Recipe: "import safetensors.torch, torchvision\n" +
			`safetensors.torch.save_file(torchvision.models.alexnet(weights="IMAGENET1K_V1").state_dict(), "` + WeightsFile + `")`,
	}}
}

// Files lists the set's files if the manifest itself fixes them. Otherwise its record does.
func (s Set) Files() []File { return pinned(s.Name) }

// In reports whether a folder of data sets holds this one.
func (s Set) In(dir string) bool { return cache.Present(filepath.Join(dir, s.Name)) }

// LocalDir returns the folder of data sets that SHEEN_DATA names, or "" if that is not set.
// It is an error if there is no such folder, so that a slip of the pen does not start a download.
func LocalDir() (string, error) {
	dir := os.Getenv("SHEEN_DATA")
	if dir == "" {
		return "", nil
	}
	if _, err := os.ReadDir(dir); err != nil {
		return "", fmt.Errorf("SHEEN_DATA must name a folder: %w\nCorrect it, unset it, or fill that folder with `sheen data fetch`", err)
	}
	return dir, nil
}

// Fetch returns a folder that holds the named data set. It looks in $SHEEN_DATA/<name>, then in
// the cache, and uses the network only if neither has it. Treat the folder as read-only.
func Fetch(ctx context.Context, name string) (dir string, err error) {
	set, err := lookUp(name)
	if err != nil {
		return "", err
	}
	return set.fetch(ctx)
}

// FetchInto puts data sets in a folder that then works as SHEEN_DATA. If none is named it takes all but
// those that are OnRequest. A name may also be that of a record on Zenodo. What is already there is left as it is.
func FetchInto(ctx context.Context, dir string, names ...string) error {
	if len(names) == 0 {
		for _, set := range Sets() {
			if !set.OnRequest {
				names = append(names, set.Name)
			}
		}
	}
	folders := make([]string, len(names))
	fills := make([]func(string) error, len(names))
	for i, name := range names {
		if id, err := parseReference(name); err == nil {
			folders[i], fills[i] = id.folder(), func(staging string) error { return saveRecord(ctx, id, staging) }
			continue
		}
		set, err := lookUp(name)
		if err != nil {
			return err
		}
		folders[i], fills[i] = set.Name, func(staging string) error {
			source, err := set.fetch(ctx)
			if err != nil {
				return err
			}
			return os.CopyFS(staging, interruptibleFS{ctx, os.DirFS(source)})
		}
	}
	for i, folder := range folders {
		if err := cache.Produce(ctx, filepath.Join(dir, folder), cache.Afresh(fills[i])); err != nil {
			return err
		}
	}
	return nil
}

func lookUp(name string) (Set, error) {
	var known []string
	for _, set := range Sets() {
		if set.Name == name {
			return set, nil
		}
		known = append(known, set.Name)
	}
	return Set{}, fmt.Errorf("no data set is named %q; the data sets are: %s (data.Zenodo opens any other record)", name, strings.Join(known, ", "))
}

func (s Set) fetch(ctx context.Context) (string, error) {
	local, err := LocalDir()
	if err != nil {
		return "", err
	}
	if local != "" && s.In(local) {
		return filepath.Join(local, s.Name), nil
	}
	if s.Recipe != "" {
		return "", fmt.Errorf("%[1]s has no file that sheen can download. Run this in Python, put %[2]s in a folder DIR/%[1]s, "+
			"and set SHEEN_DATA to DIR (it is now %[3]q):\n%[4]s", s.Name, WeightsFile, local, s.Recipe)
	}
	label := cache.Label{Kind: "data set", Title: s.Name, Name: "data/" + s.Name}
	dir, err := cached(ctx, label, cache.Afresh(func(staging string) error { return s.download(ctx, staging) }))
	switch {
	case err == nil:
		return dir, nil
	case unreachable(err):
		return "", fmt.Errorf("fetching %[1]s: %[2]w\nTo work offline, run `sheen data fetch DIR %[1]s` on a connected machine, "+
			"copy DIR here and set SHEEN_DATA to it (it is now %[3]q)", s.Name, err, local)
	default:
		return "", fmt.Errorf("fetching %s: %w", s.Name, err)
	}
}

func (s Set) download(ctx context.Context, dir string) error {
	if files := s.Files(); len(files) > 0 {
		return placePinned(ctx, s.Name, files, dir)
	}
	id, err := parseReference(s.URL)
	if err != nil {
		return err
	}
	record, err := remoteRecord(ctx, id)
	if err != nil {
		return err
	}
	if len(record.Files) == 0 {
		return fmt.Errorf("record %d has no files", record.ID)
	}
	for _, file := range record.Files {
		path, err := file.Download(ctx)
		if err != nil {
			return err
		}
		if file.isZip() {
			err = unzip(ctx, file, path, dir)
		} else {
			err = copyInto(ctx, dir, file.Name, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type interruptibleFS struct {
	ctx context.Context
	fs.FS
}

func (f interruptibleFS) Open(name string) (fs.File, error) {
	if err := f.ctx.Err(); err != nil {
		return nil, err
	}
	return f.FS.Open(name)
}
