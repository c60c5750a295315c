package prokott_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/papers/prokott"
	"github.com/sheen-lab/sheen/stdlib/render"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestGlossComesFromSubfolders(t *testing.T) {
	at, folder := must(prokott.At("test")), t.TempDir()
	add := func(file string) {
		path := filepath.Join(folder, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := img.New(20, 20, 3, img.SRGB).Write(path); err != nil {
			t.Fatal(err)
		}
	}
	add("a/High/1.png")
	add("low/1.png")
	images := must(at.Images(t.Context(), folder))
	if got := strings.Join(images.Factors.Col("gloss").Texts(), " "); got != "high low" || images.Shape().Width != at.Size {
		t.Errorf("got %s, at %v", got, images.Shape())
	}
	for _, file := range []string{"matte/1.png", "1.png"} {
		add(file)
		if _, err := at.Images(t.Context(), folder); err == nil || !strings.Contains(err.Error(), "the gloss of "+file) {
			t.Errorf("%s: got %v", file, err)
		}
	}
}

func TestSetsFromFilesShareNoScene(t *testing.T) {
	at, ctx := must(prokott.At("test")), t.Context()
	folder, file := filepath.Join(t.TempDir(), "images"), filepath.Join(t.TempDir(), "ratings.csv")
	if err := rendered(t, at.World, render.Size(at.Size), render.Count(40)).Export(ctx, folder); err != nil {
		t.Fatal(err)
	}
	all := must(at.Images(ctx, folder)).Factors
	setsFor := func(rated *table.Table, response string) (prokott.Sets, error) {
		if err := rated.Derive("image", "file", "response", response).With("observer", "ann").Write(file); err != nil {
			t.Fatal(err)
		}
		return at.Sets(ctx, folder, file)
	}
	sets := must(setsFor(all.Filter("scene < 20"), "2 + scene % 3"))
	training, validation, judged := sets.Training.Factors, sets.Validation.Factors, sets.Judged.Factors
	if training.Len() != 36 || validation.Len() != 4 || training.SemiJoin(validation, "scene").Len() > 0 || table.Stack(training, validation).Filter("scene < 20").Len() > 0 {
		t.Errorf("the training is on\n%v\nand the validation on\n%v", training, validation)
	}
	if sets.Responses.Len() != 6*at.Diagnostic || sets.Responses.Simulated() || judged.Filter("rating != 2 + scene % 3").Len() > 0 {
		t.Errorf("the responses\n%v\ngive\n%v", sets.Responses, judged)
	}
	if other := must(setsFor(all.Filter("scene < 20"), "4 - scene % 3")); other.Training.Digest() != sets.Training.Digest() {
		t.Error("other ratings of the same images would train every network again")
	}
	if _, err := setsFor(all.Filter("scene < 20"), "ifelse(row() == 0, 0, 3)"); err == nil || !strings.Contains(err.Error(), "ann has the response 0") {
		t.Errorf("got %v", err)
	}
	if _, err := setsFor(all, "3"); err == nil || !strings.Contains(err.Error(), "only 0 images are left") {
		t.Errorf("got %v", err)
	}
}

func TestTheFirstImagesOfAFolderAreOfBothClasses(t *testing.T) {
	t.Setenv("SHEEN_CACHE", t.TempDir())
	at, folder, file := must(prokott.At("test")), t.TempDir(), filepath.Join(t.TempDir(), "ratings.csv")
	all := table.New(table.Texts("gloss", "high", "low")).Cross(table.New(table.Range("n", 100))).Derive("image", `gloss + "/" + text(n) + ".png"`)
	err := errors.Join(os.Mkdir(filepath.Join(folder, "high"), 0o777), os.Mkdir(filepath.Join(folder, "low"), 0o777),
		all.Filter("n < 2").With("observer", "ann").With("response", 3).Write(file))
	for _, name := range all.Col("image").Texts() {
		err = errors.Join(err, img.New(2, 2, 3, img.SRGB).Write(filepath.Join(folder, name)))
	}
	if err != nil {
		t.Fatal(err)
	}
	if high := must(at.Sets(t.Context(), folder, file)).Training.Head(60).Factors.Filter(`gloss == "high"`).Len(); high < 20 || high > 40 {
		t.Errorf("%d of the first 60 are of high gloss", high)
	}
}
