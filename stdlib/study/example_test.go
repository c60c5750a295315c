package study_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/internal/cachetest"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/papers/storrs"
	"github.com/sheen-lab/sheen/stdlib/render"
	"github.com/sheen-lab/sheen/stdlib/study"
)

// Two depths of network are trained on this computer's cores. A last argument of study.Slurm{} would send them to a cluster.
func Example() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "depths")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(folder)
	sheets, err := render.Set(ctx, storrs.Main(), render.Count(20), render.Size(16))
	if err != nil {
		log.Panic(err)
	}
	jobs := study.Train("CNN", sheets, nn.Labels("gloss"), nn.Steps(5)).Vary("depth", models.Depth, 1, 2)
	depths, err := study.Run(ctx, folder, jobs)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(depths.Table().Select("depth", "state"))
	// Output:
	// depth  state
	//     1  done
	//     2  done
}

func TestMain(m *testing.M) { cachetest.Run(m) }
