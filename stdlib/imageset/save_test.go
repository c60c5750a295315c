package imageset

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/npy"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// firstVersion was saved by the first release. It must never be written again.
const firstVersion = "testdata/version1"

func TestTheFirstVersionStillOpens(t *testing.T) {
	emptyCache(t)
	set := must(Open(t.Context(), firstVersion))
	checkSample(t, set)
	checkSame(t, set, must(Make(t.Context(), sampleRecipe(4, 3, 2))))
	depth := must(npy.Read(firstVersion + "/depth.npy"))
	if !slices.Equal(depth.Shape, []int{8, 2, 3, 1}) || depth.At(5, 1, 1, 0) != 4.5 {
		t.Errorf("as an array the depth is %v", depth)
	}
}

func copyOfFirstVersion(t testing.TB) string {
	dir := t.TempDir()
	check(os.CopyFS(dir, os.DirFS(firstVersion)))
	return dir
}

func edit(path, from, to string) {
	check(os.WriteFile(path, []byte(strings.Replace(string(must(os.ReadFile(path))), from, to, 1)), 0o666))
}

func TestADamagedSetNamesItsFile(t *testing.T) {
	for _, entry := range must(os.ReadDir(firstVersion)) {
		path := filepath.Join(copyOfFirstVersion(t), entry.Name())
		check(os.Truncate(path, must(entry.Info()).Size()-5))
		checkError(t, failure(Open(t.Context(), filepath.Dir(path))), path, "damaged")
	}
	for _, c := range [][4]string{
		{manifestFile, `"version": 1`, `"version": 2, "count": "many"`, "install a newer sheen"},
		{manifestFile, `"depth"`, `"../depth"`, "does not describe"},
		{manifestFile, `"glossy"`, `"scene"`, "damaged"},
		{factorsFile, "\xf0\x3f", "\xf0\x40", "checksum"},
		{"depth.npy", "<f4", ">f4", "header"},
	} {
		path := filepath.Join(copyOfFirstVersion(t), c[0])
		edit(path, c[1], c[2])
		checkError(t, failure(Open(t.Context(), filepath.Dir(path))), path, c[3])
	}
}

func FuzzManifest(f *testing.F) {
	f.Add(must(os.ReadFile(filepath.Join(firstVersion, manifestFile))))
	dir := copyOfFirstVersion(f)
	f.Fuzz(func(t *testing.T, content []byte) {
		check(os.WriteFile(filepath.Join(dir, manifestFile), content, 0o666))
		if set, err := Open(t.Context(), dir); err == nil {
			if frame, err := set.Frame(set.Len() - 1); err == nil && frame.Image.Check() != nil {
				t.Errorf("got %v", frame.Image)
			}
		}
	})
}

func TestSaveReplacesOnlyASet(t *testing.T) {
	set := must(Open(t.Context(), firstVersion))
	set = set.WithFactors(set.Factors.Derive("rough", "relief > 0.2").With("latin", "caf\xe9"))
	dir := filepath.Join(t.TempDir(), "new", "stimuli")
	check(set.Save(t.Context(), dir))
	saved := must(Open(t.Context(), dir))
	check(saved.Take(6, 1).Save(t.Context(), dir+"/"))
	checkSame(t, saved, set)
	checkSame(t, must(Open(t.Context(), dir)), set.Take(6, 1))

	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	if err := set.Save(ctx, dir); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	notes := filepath.Join(dir, "notes.txt")
	check(os.WriteFile(notes, []byte("mine"), 0o666))
	before := filesIn(dir)
	checkError(t, set.Save(t.Context(), dir), "notes.txt")
	checkError(t, set.Save(t.Context(), notes), "not a directory")
	checkError(t, set.Head(0).Save(t.Context(), dir), "no images")
	if !slices.Equal(filesIn(dir), before) || len(must(os.ReadDir(filepath.Dir(dir)))) != 1 {
		t.Error("a failed save changed something")
	}
}

func TestAnExportOpensAsItWas(t *testing.T) {
	emptyCache(t)
	whole := must(Open(t.Context(), firstVersion))
	for _, set := range []*Set{whole, whole.Take(7, 2).Pass(img.Picture), whole.Pass(img.Depth)} {
		dir := t.TempDir()
		check(set.Export(t.Context(), dir))
		check(set.Export(t.Context(), dir))
		checkSame(t, must(Open(t.Context(), dir)), set)
		checkError(t, set.Head(1).Export(t.Context(), dir), "replaces none")
		checkError(t, set.WithFactors(set.Factors.With("x", 1)).Export(t.Context(), dir), "replaces none")
		listed := must(table.Read(filepath.Join(dir, "factors.csv")))
		if got := must(img.Read(filepath.Join(dir, listed.Col("file").Text(1)))); got.At(2, 1) != must(set.At(1)).At(2, 1) {
			t.Errorf("the PNG of image 1 has %v", got.Pix)
		}
	}
}

func TestEditsToAnExportShow(t *testing.T) {
	emptyCache(t)
	set, dir := must(Open(t.Context(), firstVersion)).Head(2), t.TempDir()
	check(set.Export(t.Context(), dir))
	edit(filepath.Join(dir, "factors.csv"), "0.1", "0.7")
	checkColumn(t, must(Open(t.Context(), dir)), "relief", "0.7", "")
	check(img.New(3, 2, 3, img.SRGB).Write(filepath.Join(dir, "00001.png")))
	if edited := must(Open(t.Context(), dir)); slices.Max(must(edited.At(1)).Pix) != 0 || len(edited.Passes()) != 1 {
		t.Errorf("got the old %v", edited)
	}
	checkError(t, set.Export(t.Context(), dir), "replaces none")
}
