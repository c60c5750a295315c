package provision

import (
	"archive/tar"
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/klauspost/compress/zstd"

	"github.com/sheen-lab/sheen/stdlib/download"
)

// channel is where conda-forge publishes NVIDIA's libraries.
var channel = "https://conda.anaconda.org/conda-forge/"

// packages are for CUDA 12, which runs on more cards and drivers than 13 does.
var packages = []download.File{
	{Name: "noarch/cuda-cudart-dev_linux-64-12.9.79-h3f2d84a_0.conda", Size: 389140, Checksum: "sha256:ffe86ed0144315b276f18020d836c8ef05bf971054cf7c3eb167af92494080d5"},
	{Name: "linux-64/cuda-nvrtc-12.9.86-hecca717_1.conda", Size: 67168282, Checksum: "sha256:68f81268c25befa9b70dc49af469ab0eb131960e3700b9a4edb46a32da343a28"},
	{Name: "linux-64/libcublas-12.9.1.4-h676940d_1.conda", Size: 467746725, Checksum: "sha256:671a5204ae983c775d17b3f55b2b0f8ee8cb73b8f0c8b6036070dfadc2770707"},
	{Name: "linux-64/libcudnn-9.10.2.21-hf7e9902_0.conda", Size: 526823453, Checksum: "sha256:dc6b89e874867b2cdf08224059bd1543cbb72ed646da177c1454596469c9a4bb"},
}

// wanted matches the files that are kept, up to the end of the name by which a program asks for each.
var wanted = regexp.MustCompile(`^(cuda\.h$|libnvrtc-builtins\.so\.\d+\.\d+|lib(nvrtc|cublas|cublasLt|cudnn\w*)\.so\.\d+)`)

// fetch fills a new folder with the libraries and cuda.h. The downloads stay in the cache.
func fetch(ctx context.Context, folder string) error {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		return fmt.Errorf("CUDA's libraries are fetched only for Linux on x86-64, and this is %s on %s", runtime.GOOS, runtime.GOARCH)
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	for _, file := range packages {
		file.URL = channel + file.Name
		archive, err := file.Download(ctx)
		if err != nil {
			return err
		}
		if err := unpack(ctx, archive, folder); err != nil {
			return fmt.Errorf("unpacking %s: %w", archive, err)
		}
	}
	return nil
}

// unpack reads a conda package, which is a zip file with its content in a compressed tar file.
func unpack(ctx context.Context, archive, folder string) error {
	outer, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer outer.Close()
	names, _ := fs.Glob(outer, "pkg-*.tar.zst") // the pattern is valid
	if len(names) != 1 {
		return errors.New("it is not a conda package")
	}
	compressed, err := outer.Open(names[0])
	if err != nil {
		return err
	}
	defer compressed.Close()
	content, err := zstd.NewReader(compressed)
	if err != nil {
		return err
	}
	defer content.Close()
	for members := tar.NewReader(content); ctx.Err() == nil; {
		member, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if name := wanted.FindString(path.Base(member.Name)); name != "" && member.Typeflag == tar.TypeReg {
			if err := save(filepath.Join(folder, name), members); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func save(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
