package imageset

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/img"
)

const (
	cifarArchive, cifarFolder = "cifar-10-binary.tar.gz", "cifar-10-batches-bin"

	cifarSide      = 32
	cifarRecord    = 1 + 3*cifarSide*cifarSide // a label, and then the red, green and blue planes
	cifarBatchSize = 10_000
)

var (
	cifarBatches = []string{"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin", "data_batch_5.bin", "test_batch.bin"}
	cifarClasses = []string{"airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"}
)

// OpenCIFAR10 reads the binary version of CIFAR-10. The path is that of cifar-10-binary.tar.gz, of the
// folder that it unpacks to, or of a folder that holds either, such as the data set "cifar10". The
// factors are "part", which is "train" or "test", and "class", by name.
//
// Reference: Krizhevsky (2009), Learning multiple layers of features from tiny images.
func OpenCIFAR10(ctx context.Context, path string) (*Set, error) {
	batches, err := readCIFAR(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("cannot read CIFAR-10 at %s: %w", path, err)
	}
	var records [][]byte
	var training int
	hash := sha256.New()
	for _, name := range cifarBatches {
		training = len(records)
		records = slices.AppendSeq(records, slices.Chunk(batches[name], cifarRecord))
		hash.Write(batches[name])
	}
	recipe := Recipe{Name: "CIFAR-10", Key: digestOf("cifar", pixelsVersion, training, hash.Sum(nil)), Scenes: len(records)}
	recipe.Draw = func(_ context.Context, i int) ([]Item, error) {
		picture, part := img.New(cifarSide, cifarSide, 3, img.SRGB), "train"
		for at, value := range records[i][1:] {
			picture.Pix[at%(cifarSide*cifarSide)*3+at/(cifarSide*cifarSide)] = float32(value) / 255
		}
		if i >= training {
			part = "test"
		}
		return []Item{{&img.Frame{Image: picture}, []Factor{{"part", part}, {"class", cifarClasses[records[i][0]]}}}}, nil
	}
	return Make(ctx, recipe)
}

// A cifarFiles holds the contents of the batches by name.
type cifarFiles map[string][]byte

func readCIFAR(ctx context.Context, place string) (cifarFiles, error) {
	for _, name := range []string{cifarFolder, cifarArchive} {
		if _, err := os.Stat(filepath.Join(place, name)); err == nil {
			place = filepath.Join(place, name)
			break
		}
	}
	info, err := os.Stat(place)
	if err != nil {
		return nil, err
	}
	batches := cifarFiles{}
	read := batches.readArchive
	if info.IsDir() {
		read = batches.readFolder
	}
	if err := read(ctx, place); err != nil {
		return nil, err
	}
	for _, name := range cifarBatches {
		if batches[name] == nil {
			return nil, fmt.Errorf("there is no %s; it is in %s, and not in the versions for Python or MATLAB", name, cifarArchive)
		}
	}
	return batches, nil
}

func (batches cifarFiles) readFolder(ctx context.Context, dir string) error {
	for _, name := range cifarBatches {
		file, err := os.Open(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if err := errors.Join(batches.add(name, file), file.Close(), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (batches cifarFiles) readArchive(ctx context.Context, place string) error {
	file, err := os.Open(place)
	if err != nil {
		return err
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return fmt.Errorf("it is no .tar.gz file: %w", err)
	}
	limited := io.LimitReader(unpacked, 2*int64(len(cifarBatches))*cifarBatchSize*cifarRecord)
	for archive := tar.NewReader(limited); ctx.Err() == nil; {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			if _, err = io.Copy(io.Discard, limited); err == nil { // gzip's checksum comes last
				return nil
			}
		}
		if err != nil {
			return fmt.Errorf("the archive is damaged or too large: %w", err)
		}
		if name := path.Base(member.Name); slices.Contains(cifarBatches, name) {
			if err := batches.add(name, archive); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (batches cifarFiles) add(name string, source io.Reader) error {
	content, err := io.ReadAll(io.LimitReader(source, cifarBatchSize*cifarRecord+1))
	switch {
	case err != nil:
		return fmt.Errorf("%s is damaged: %w", name, err)
	case len(content) > cifarBatchSize*cifarRecord:
		return fmt.Errorf("%s has more than %d images", name, cifarBatchSize)
	case len(content) == 0 || len(content)%cifarRecord != 0:
		return fmt.Errorf("%s is cut short: it has %d bytes, and an image takes %d", name, len(content), cifarRecord)
	}
	for at := 0; at < len(content); at += cifarRecord {
		if int(content[at]) >= len(cifarClasses) {
			return fmt.Errorf("image %d of %s has the label %d, and there are %d classes", at/cifarRecord, name, content[at], len(cifarClasses))
		}
	}
	batches[name] = content
	return nil
}
