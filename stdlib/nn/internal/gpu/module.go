package gpu

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/cuda"
	"github.com/sheen-lab/sheen/stdlib/internal/fingerprint"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/cudac"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// moduleSize is how many kernels are compiled together: enough to spread NVRTC's cost of starting, and
// few enough to give every core work.
const moduleSize = 16

func kernelName(number int) string { return fmt.Sprint("kernel", number%moduleSize) }

// images returns machine code for kernels that are named in order by kernelName.
func (d *Device) images(sources []string) ([][]byte, error) {
	modules := slices.Collect(slices.Chunk(sources, moduleSize))
	images, folder := make([][]byte, len(modules)), sync.OnceValue(d.cacheFolder)
	return images, parallel.For(context.Background(), len(modules), func(i int) (err error) {
		source := cudac.Prelude + strings.Join(modules[i], "")
		images[i], err = remembered(folder(), fingerprint.Of(source, cudac.Options)+".cubin", func() ([]byte, error) {
			return d.nvrtc.Compile(source, d.target, cudac.Options)
		})
		return err
	})
}

// cacheFolder returns "" if there is no cache to be had, which only costs time.
func (d *Device) cacheFolder() string {
	entry, err := cache.At(cache.Label{
		Kind: "GPU kernels", Title: fmt.Sprintf("NVRTC %s for sm_%d", d.nvrtc.Version, d.target),
		Name: fmt.Sprintf("gpu/sm_%d-%s", d.target, d.nvrtc.Version),
	})
	if err != nil || entry.Produce(context.Background(), cache.Afresh(func(staging string) error {
		return os.WriteFile(filepath.Join(staging, "prelude.cuh"), []byte(cudac.Prelude), 0o666) // an empty folder counts as missing
	})) != nil {
		return ""
	}
	return entry.Path
}

// remembered returns what produce gave, now or before. A digest guards the file, since the driver trusts an image.
func remembered(folder, name string, produce func() ([]byte, error)) ([]byte, error) {
	if folder == "" {
		return produce()
	}
	path := filepath.Join(folder, name)
	if stored, _ := os.ReadFile(path); len(stored) >= sha256.Size {
		content := stored[:len(stored)-sha256.Size]
		if digest := sha256.Sum256(content); bytes.HasSuffix(stored, digest[:]) {
			return content, nil
		}
	}
	content, err := produce()
	if err == nil {
		digest := sha256.Sum256(content)
		_ = wholefile.Write(path, slices.Concat(content, digest[:])) // or else it is made again next time
	}
	return content, err
}

// load returns the kernels in some images. It needs the device's lock.
func (d *Device) load(c *claim, images [][]byte, count int) (kernels []cuda.Function, err error) {
	for _, image := range images {
		module, err := d.card.Load(image)
		if err != nil {
			return nil, err
		}
		c.undo = append(c.undo, func() { _ = d.card.Unload(module) })
		for range min(moduleSize, count-len(kernels)) {
			kernel, err := d.card.Function(module, kernelName(len(kernels)))
			if err != nil {
				return nil, err
			}
			kernels = append(kernels, kernel)
		}
	}
	return kernels, nil
}
