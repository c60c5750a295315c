package prokott_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/papers/prokott"
	"github.com/sheen-lab/sheen/stdlib/render"
	"github.com/sheen-lab/sheen/stdlib/study"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestAListOfNetworksMustBeThatOfTheStudy(t *testing.T) {
	at := must(prokott.At("test"))
	at.Folder = t.TempDir()
	wantError := func(want string) {
		t.Helper()
		if _, _, err := at.Searched(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	images := rendered(t, at.World, render.Size(at.Size), render.Count(8))
	train := func(depths ...int) *table.Table {
		jobs := study.Train("CNN", images, models.Width(2), at.Search.Training(), nn.Validation(images)).With("trial", 0).Vary("depth", models.Depth, depths)
		return must(study.Run(t.Context(), filepath.Join(at.Folder, "search"), jobs)).Table().Derive("accuracy", "100 * validation_accuracy")
	}
	wantError("run 04-")
	if err := train(1, 2).Select("job", "depth", "trial", "accuracy").Write(filepath.Join(at.Folder, "networks.csv")); err != nil {
		t.Fatal(err)
	}
	if living, trained, err := at.Searched(); err != nil || living.Len() != 2 || trained.Len() != 2 {
		t.Fatal(living, trained, err)
	}
	train(2, 1)
	wantError("has changed")
}
