package prokott_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/papers/prokott"
)

// put gives a folder of data sets a file that holds nothing of use.
func put(t *testing.T, local, set, name string) {
	if err := os.CopyFS(filepath.Join(local, set), fstest.MapFS{name: {Data: []byte("junk")}}); err != nil {
		t.Fatal(err)
	}
}

func TestARecordIsAskedForOnceOrNotAtAll(t *testing.T) {
	var requests atomic.Int32
	busy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer busy.Close()
	t.Setenv("SHEEN_ZENODO", busy.URL)
	t.Setenv("SHEEN_CACHE", t.TempDir())
	local := t.TempDir()
	for _, c := range []struct {
		scale, data, want string
		requests          int32
	}{
		{"laptop", "", "503", 1},
		{"laptop", local, "not in SHEEN_DATA", 0},
		{"test", "", "downloads nothing", 0},
		{"laptop", filepath.Join(local, "slip"), "must name a folder", 0},
	} {
		t.Setenv("SHEEN_DATA", c.data)
		_, err := must(prokott.At(c.scale)).Published(t.Context(), "5413960")
		if asked := requests.Swap(0); err == nil || !strings.Contains(err.Error(), c.want) || asked != c.requests {
			t.Errorf("%+v: got %v after %d requests", c, err, asked)
		}
	}
	t.Setenv("SHEEN_DATA", local)
	put(t, local, "storrs2021", "ratings.csv")
	if record := must(must(prokott.At("test")).Published(t.Context(), "10.5281/zenodo.4495586")); record.ID != 4495586 || requests.Load() > 0 {
		t.Errorf("got %v after %d requests", record, requests.Load())
	}
}

// AlexNet has nothing to download, so no server is asked even if this fails.
func TestWeightsAreLeftOutOnlyIfTheyAreAbsent(t *testing.T) {
	at, local, shape := must(prokott.At("laptop")), t.TempDir(), imageset.Shape{Width: 16, Height: 16, Channels: 3}
	at.Pretrained.Bases = []string{"AlexNet"}
	for _, data := range []string{"", local} {
		t.Setenv("SHEEN_DATA", data)
		if bases, err := at.ImageNet(t.Context(), shape); len(bases) > 0 || err != nil {
			t.Errorf("got %v, %v", bases, err)
		}
	}
	put(t, local, "alexnet", "model.safetensors")
	if _, err := at.ImageNet(t.Context(), shape); err == nil {
		t.Error("damaged weights pass for absent ones")
	}
}
