package imageset

import (
	"context"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/img"
)

// watched calls before ahead of each scene.
func watched(recipe Recipe, before func(scene int)) Recipe {
	draw := recipe.Draw
	recipe.Draw = func(ctx context.Context, scene int) ([]Item, error) {
		before(scene)
		return draw(ctx, scene)
	}
	return recipe
}

func countDraws(t *testing.T, recipe Recipe) (*Set, int) {
	var draws atomic.Int32
	set := must(Make(t.Context(), watched(recipe, func(int) { draws.Add(1) })))
	checkSample(t, set)
	return set, int(draws.Load())
}

func onlyEntry() string { return must(cache.List())[0].Path }

func filesIn(dir string) (files []string) {
	for _, entry := range must(os.ReadDir(dir)) {
		files = append(files, entry.Name(), string(must(os.ReadFile(filepath.Join(dir, entry.Name())))))
	}
	return files
}

func damage(path string, at int64) {
	file := must(os.OpenFile(path, os.O_WRONLY, 0))
	must(file.WriteAt([]byte("damage"), at))
	check(file.Close())
}

func TestTheFilesDoNotDependOnTheCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var made [][]string
	for _, cores := range []int{1, 7} {
		runtime.GOMAXPROCS(cores)
		emptyCache(t)
		first := must(Make(t.Context(), watched(sampleRecipe(50, 5, 3), func(scene int) { time.Sleep(time.Duration(scene%3) * time.Millisecond) })))
		again, draws := countDraws(t, sampleRecipe(50, 5, 3))
		if checkSame(t, again, first); draws != 0 {
			t.Errorf("a cached set was drawn %d times", draws)
		}
		made = append(made, filesIn(onlyEntry()))
	}
	if !slices.Equal(made[0], made[1]) {
		t.Error("the files differ")
	}
}

func TestAnInterruptedSetRedrawsOnlyWhatIsMissingOrDamaged(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	recipe := sampleRecipe(20, 4, 4)
	emptyCache(t)
	countDraws(t, recipe)
	whole := filesIn(onlyEntry())
	for name, c := range map[string]struct {
		crash func(dir string)
		draws int
	}{
		"nothing": {func(string) {}, 8},
		"pixels":  {func(dir string) { damage(filepath.Join(dir, "depth.npy"), 128+64*5) }, 9},
		"header":  {func(dir string) { damage(filepath.Join(dir, "image.npy"), 0) }, 8},
		"length":  {func(dir string) { check(os.Truncate(filepath.Join(dir, "image.npy"), 128+48*20)) }, 10},
		"plan":    {func(dir string) { damage(filepath.Join(dir, journalFile), 30) }, 20},
		"last line": {func(dir string) {
			check(os.Truncate(filepath.Join(dir, journalFile), must(os.Stat(filepath.Join(dir, journalFile))).Size()-9))
		}, 9},
	} {
		dir := emptyCache(t)
		ctx, interrupt := context.WithCancel(t.Context())
		_, err := Make(ctx, watched(recipe, func(scene int) {
			if scene == 12 {
				interrupt()
			}
		}))
		interrupt()
		c.crash(must(filepath.Glob(dir + "/imagesets/.*.partial"))[0])
		if _, draws := countDraws(t, recipe); !errors.Is(err, context.Canceled) || draws != c.draws || !slices.Equal(filesIn(onlyEntry()), whole) {
			t.Errorf("%s: after %v, %d draws (want %d), or other files", name, err, draws, c.draws)
		}
	}
}

func TestAKilledProcessLeavesItsWorkToThoseWhoWait(t *testing.T) {
	if os.Getenv("SHEEN_TEST_CHILD") != "" {
		must(Make(t.Context(), watched(sampleRecipe(20, 4, 4), func(scene int) {
			if scene == 15 {
				must(os.Stdout.WriteString("!"))
				time.Sleep(time.Minute)
			}
		})))
	}
	emptyCache(t)
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "SHEEN_TEST_CHILD=1", "GOMAXPROCS=1")
	output := must(child.StdoutPipe())
	check(child.Start())
	must(output.Read(make([]byte, 1)))
	var draws atomic.Int32
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			_, count := countDraws(t, sampleRecipe(20, 4, 4))
			draws.Add(int32(count))
		})
	}
	time.Sleep(50 * time.Millisecond)
	early := draws.Load()
	check(child.Process.Kill())
	_ = child.Wait() // it was killed
	if group.Wait(); early != 0 || draws.Load() != 5 {
		t.Errorf("%d draws before the kill, and %d in all", early, draws.Load())
	}
}

func TestDamageIsAnErrorAndNoCrash(t *testing.T) {
	emptyCache(t)
	set, _ := countDraws(t, sampleRecipe(4, 64, 64))
	path := filepath.Join(onlyEntry(), "image.npy")
	damage(path, 200)
	checkError(t, failure(set.At(0)), path, "checksum")
	check(os.Truncate(path, 40_000))
	checkError(t, failure(set.At(7)), path, "cut short")
	checkError(t, set.Take(7).Save(t.Context(), filepath.Join(t.TempDir(), "copy")), path, "cut short")
	checkError(t, failure(Open(t.Context(), onlyEntry())), path, "truncated")

	remade, draws := countDraws(t, sampleRecipe(4, 64, 64))
	if removed, _, err := cache.Prune(t.Context(), cache.Policy{All: true}); draws != 4 || len(removed) != 1 {
		t.Errorf("%d draws; removed %v, %v", draws, removed, err)
	}
	checkSample(t, remade)
}

func TestAFileThatChangesAfterItWasReadIsCheckedAgain(t *testing.T) {
	emptyCache(t)
	countDraws(t, sampleRecipe(4, 8, 8))
	path := filepath.Join(onlyEntry(), "image.npy")
	check(os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)))
	set := must(Open(t.Context(), onlyEntry()))
	must(set.At(0))
	damage(path, 200)
	checkError(t, failure(set.At(0)), path, "checksum")
	must(set.At(1))
}

func TestBadRecipes(t *testing.T) {
	emptyCache(t)
	for want, spoil := range map[string]func(*Item){
		"another gave":    func(item *Item) { item.Frame = sampleFrame(0, 9, 9) },
		"is NaN":          func(item *Item) { item.Frame.Depth.Pix[0] = float32(math.NaN()) },
		"pass is missing": func(item *Item) { item.Frame.Depth = nil },
		"does not fit":    func(item *Item) { item.Frame.Depth = img.New(1, 1, 1, img.Data) },
		"is a []int":      func(item *Item) { item.Factors[0].Value = []int{} },
		`named "scene"`:   func(item *Item) { item.Factors[0].Name = "scene" },
		"glossy:text":     func(item *Item) { item.Factors[0].Value = "yes" },
	} {
		recipe := sampleRecipe(3, 2, 2)
		draw := recipe.Draw
		recipe.Draw = func(ctx context.Context, scene int) ([]Item, error) {
			items, err := draw(ctx, scene)
			for i := 0; scene == 1 && i < len(items); i++ {
				spoil(&items[i])
			}
			return items, err
		}
		recipe.Key = ""
		checkError(t, failure(Make(t.Context(), recipe)), `"sample"`, want)
	}
	checkError(t, failure(Make(t.Context(), sampleRecipe(0, 2, 2))), "from 1 to")
	checkError(t, failure(Make(t.Context(), sampleRecipe(math.MaxInt, 2, 2))), "from 1 to")
	checkError(t, failure(Make(t.Context(), sampleRecipe(MaxImages/2, 1024, 1024))), "need 146.8 TB", "SHEEN_CACHE")
	escaping := sampleRecipe(1, 2, 2)
	escaping.Key = "../x"
	checkError(t, failure(Make(t.Context(), escaping)), "not a hexadecimal")
	if left := must(cache.List()); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestAFailedWriteIsAnError(t *testing.T) {
	emptyCache(t)
	var limit syscall.Rlimit
	check(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	restore := func() { check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }
	_, err := Make(t.Context(), watched(sampleRecipe(40, 64, 64), func(scene int) {
		if scene == 30 {
			check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 700_000, Max: limit.Max}))
		}
	}))
	restore()
	checkError(t, err, ".npy", "file too large")
	if _, draws := countDraws(t, sampleRecipe(40, 64, 64)); draws == 40 {
		t.Error("everything was drawn again")
	}
}

// residentBytes returns how much of the mappings of a file is in memory, or -1 if it has none.
func residentBytes(t *testing.T, path string) int {
	maps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Skip("only Linux tells this")
	}
	_, after, found := strings.Cut(string(maps), path)
	if !found {
		return -1
	}
	_, after, _ = strings.Cut(after, "Rss:")
	return must(strconv.Atoi(strings.Fields(after)[0])) << 10
}

func TestPagesAndMappingsAreGivenBack(t *testing.T) {
	emptyCache(t)
	frame := sampleFrame(0, 512, 512)
	frame.Image.Space = img.Data
	set := must(Make(t.Context(), Recipe{Key: "b1", Scenes: 30, Draw: func(context.Context, int) ([]Item, error) { return []Item{{Frame: frame}}, nil }}))
	path := filepath.Join(onlyEntry(), "image.npy")
	view := set.Take(29)
	for i := range set.Len() {
		check(set.CopyFloats(frame.Image.Pix, i))
		if resident := residentBytes(t, path); resident < 0 || resident > 48<<20 {
			t.Fatalf("%d bytes are resident after image %d", resident, i)
		}
	}
	runtime.GC()
	must(view.At(0))
	for attempt := 0; residentBytes(t, path) >= 0; attempt++ {
		if runtime.GC(); attempt == 1000 {
			t.Fatal("the mapping outlives its sets")
		}
		time.Sleep(time.Millisecond)
	}
}
