package fruend

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/download"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/papers/internal/papertest"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// dataFolder has CIFAR-10 of one red image a batch, and two photographs, of which one is blank.
func dataFolder(t *testing.T) string {
	dir := t.TempDir()
	cifar, photos, striped := filepath.Join(dir, "cifar10"), filepath.Join(dir, "photos"), img.New(96, 96, 3, img.SRGB)
	for i := range striped.Pix {
		striped.Pix[i] = float32(i / 3 / 8 % 2)
	}
	err := errors.Join(os.Mkdir(cifar, 0o777), os.Mkdir(photos, 0o777),
		striped.Write(filepath.Join(photos, "striped.png")), striped.Scale(0).Write(filepath.Join(photos, "blank.png")))
	for _, name := range strings.Fields("data_batch_1 data_batch_2 data_batch_3 data_batch_4 data_batch_5 test_batch") {
		err = errors.Join(err, os.WriteFile(filepath.Join(cifar, name+".bin"), []byte("\x03"+strings.Repeat("\xff", 1024)+strings.Repeat("\x00", 2048)), 0o666))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestPicturesFallBackAndSayWhere(t *testing.T) {
	pictures, dir, offline := must(At("test")).Pictures, dataFolder(t), fetch
	defer func() { fetch = offline }()
	pictures.Download = true
	for want, served := range map[string][]string{"CIFAR-10": {"cifar10", "photos"}, "crops of 2 photographs": {"photos"}, "crops of 4 rendered scenes": nil} {
		fetch = func(ctx context.Context, name string) (string, error) {
			if !slices.Contains(served, name) {
				return offline(ctx, name)
			}
			return filepath.Join(dir, name), nil
		}
		if images := must(pictures.Open(t.Context(), "auto")); !strings.HasPrefix(images.Origin, want) || images.Training.Shape().Len() != 32*32 {
			t.Errorf("with %q there are %v: %s", served, images.Training, images.Origin)
		}
	}
	fetch = offline
	wantError(t, errorOf(pictures.Open(t.Context(), "cifar10")), "offline")
	wantError(t, errorOf(pictures.Open(t.Context(), "cifar")), "cifar")

	own := must(pictures.Open(t.Context(), filepath.Join(dir, "photos")))
	if !strings.Contains(own.Origin, "your 2 photographs") || own.Training.Where("file", "striped.png").Len() != 64 || own.Validation.Len() != 32 {
		t.Errorf("%s: %v", own.Origin, own.Training.Factors)
	}
}

func TestAtTestScaleNothingIsDownloaded(t *testing.T) {
	offline := fetch
	defer func() { fetch = offline }()
	fetch = func(ctx context.Context, name string) (string, error) {
		t.Error("it would download", name)
		return offline(ctx, name)
	}
	if images := must(must(At("test")).Pictures.Open(t.Context(), "auto")); !strings.Contains(images.Origin, "rendered") {
		t.Error(images.Origin)
	}
}

func TestWithSheenDataNothingIsDownloaded(t *testing.T) {
	pictures, dir, offline := must(At("test")).Pictures, dataFolder(t), fetch
	defer func() { fetch = offline }()
	t.Setenv("SHEEN_DATA", dir)
	pictures.Download = true
	fetch = func(ctx context.Context, name string) (string, error) {
		if !(download.Set{Name: name}).In(dir) {
			t.Fatal("it would download", name)
		}
		return download.Fetch(ctx, name)
	}
	cifar := must(pictures.Open(t.Context(), "auto"))
	if grey := must(cifar.Validation.At(0)).Mean(); cifar.Training.Len() != 5 || cifar.Validation.Len() != 1 || math.Abs(grey-0.299) > 1e-6 {
		t.Errorf("%v, %v, with a grey of %v", cifar.Training, cifar.Validation, grey)
	}
	if err := os.Truncate(filepath.Join(dir, "cifar10", "test_batch.bin"), 100); err != nil {
		t.Fatal(err)
	}
	wantError(t, errorOf(pictures.Open(t.Context(), "auto")), "cut short")
	if err := os.RemoveAll(filepath.Join(dir, "cifar10")); err != nil {
		t.Fatal(err)
	}
	pictures.Grey = [3]float64{}
	if images := must(pictures.Open(t.Context(), "auto")); !strings.Contains(images.Origin, "photographs") || images.Training.Shape().Channels != 3 {
		t.Error(images.Origin, images.Training)
	}
}

func TestNotebooksHaveACellForEveryResult(t *testing.T) {
	papertest.WantCells(t, papertest.Inventory(t, "fruend", 25), papertest.Notebooks(t, "fruend")...)
}

func TestThePrintedNumbersAreThoseOfTheMethods(t *testing.T) {
	methods := papertest.Text(t, "methods/fruend.md")
	verdict := must(Scale{Folder: t.TempDir()}.Verdict())
	for _, number := range verdict.Filter(`!contains(statistic, "difference")`).Col("paper").Texts() {
		if !strings.Contains(methods, strings.ReplaceAll(number, " ", "")) {
			t.Errorf("%s is not in the methods", number)
		}
	}
	if lostNumbers := verdict.Where("paper", lost); lostNumbers.Len() != 8 {
		t.Error(lostNumbers)
	}
}

func ExampleScale_Record() {
	at, _ := At("test")
	at.Folder, _ = os.MkdirTemp("", "fruend")
	defer os.RemoveAll(at.Folder)
	beside, _ := at.Record("width", table.New(table.Ints("width", 16)))
	fmt.Println(beside.Row(0).Text("paper"), beside.Value("ours"))
	// Output: 90 16
}
