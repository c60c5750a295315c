package fruend

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestMain(m *testing.M) {
	cache := must(os.MkdirTemp("", "fruend"))
	defer os.RemoveAll(cache)
	if err := errors.Join(os.Setenv("SHEEN_CACHE", cache), os.Unsetenv("SHEEN_DATA")); err != nil {
		panic(err)
	}
	fetch = func(context.Context, string) (string, error) { return "", errors.New("offline") }
	m.Run()
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func errorOf(_ any, err error) error { return err }

// smallGAN has learned just enough for its images to have some structure.
var smallGAN = sync.OnceValue(func() *models.Model {
	pictures := must(At("test")).Pictures
	pictures.Training, pictures.Scenes = 400, 20
	images := must(pictures.Open(context.Background(), "renders"))
	gan := models.WGANGP(images.Training.Shape(), models.Width(4))
	must(nn.Train(context.Background(), gan, images.Training, nn.BatchSize(8), nn.Rate(0.002), nn.Steps(100), nn.Quiet()))
	return gan
})

// matching plans trials of Experiment 1 as the notebook does.
func matching(kinds []string, levels []float64, trials int) *table.Table {
	return table.New(table.Texts("kind", kinds...)).Cross(table.New(table.Numbers("level", levels...))).Cross(table.New(table.Range("repeat", trials))).
		Derive("item", "row()").Cross(table.New(table.Texts("role", "target", "match", "foil"))).
		Derive("source", `2*item + (role == "foil")`, "perturbed", `role != "target"`)
}
