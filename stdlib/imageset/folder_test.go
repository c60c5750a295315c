package imageset

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func put(dir, name, content string) {
	path := filepath.Join(dir, name)
	check(os.MkdirAll(filepath.Dir(path), 0o777))
	check(os.WriteFile(path, []byte(content), 0o666))
}

func encoded(picture image.Image) string {
	var content bytes.Buffer
	check(png.Encode(&content, picture))
	return content.String()
}

func flat(width, height int, level byte) string {
	return encoded(&image.Gray{Pix: bytes.Repeat([]byte{level}, width*height), Stride: width, Rect: image.Rect(0, 0, width, height)})
}

// folderOf gives each file its position as its grey level.
func folderOf(t *testing.T, names ...string) string {
	emptyCache(t)
	dir := t.TempDir()
	for i, name := range names {
		put(dir, name, flat(2, 2, byte(i)))
	}
	return dir
}

func TestAFolderIsReadInNaturalOrder(t *testing.T) {
	names := []string{"gloss/img2.PNG", "gloss/IMG10.jpg", "gloss/img100000000000000000000.png", "Matte/b/1.png", "top.Jpeg"}
	dir := folderOf(t, names...)
	for _, litter := range []string{"._top.Jpeg", ".ipynb_checkpoints/top.png", "__MACOSX/a.png", "Thumbs.db"} {
		put(dir, litter, "litter")
	}
	check(os.Symlink(dir, filepath.Join(dir, "gloss", "loop")))
	set := must(Open(t.Context(), dir))
	checkColumn(t, set, "file", names...)
	checkColumn(t, set, "folder", "gloss", "gloss", "gloss", "Matte/b", "")
	for i := range names {
		if m := must(set.At(i)); m.Channels != 1 || int(img.Byte(m.Pix[0])) != i {
			t.Errorf("image %d has %v", i, m.Pix)
		}
	}
}

func TestAnEditNeverBringsBackAnOldResult(t *testing.T) {
	dir := folderOf(t, "a.png", "b.png")
	first, path := must(Open(t.Context(), dir)), filepath.Join(dir, "a.png")
	before := must(os.Stat(path))
	put(dir, "a.png", flat(2, 2, 255))
	check(os.Chtimes(path, before.ModTime(), before.ModTime()))
	if edited := must(Open(t.Context(), dir)); must(edited.At(0)).Pix[0] != 1 || edited.PixelDigest() == first.PixelDigest() || must(first.At(0)).Pix[0] != 0 {
		t.Error("the edit does not show, or shows in the earlier set")
	}
	check(os.Rename(path, filepath.Join(dir, "a2.png")))
	checkColumn(t, must(Open(t.Context(), dir)), "file", "a2.png", "b.png")
}

func TestMixedImagesLoseNothing(t *testing.T) {
	dir := folderOf(t, "a.png")
	deep, empty := image.NewGray16(image.Rect(0, 0, 2, 2)), image.NewNRGBA(image.Rect(0, 0, 2, 2))
	deep.SetGray16(0, 0, color.Gray16{Y: 300})
	put(dir, "b.png", encoded(deep))
	put(dir, "c.png", encoded(empty))
	set := must(Open(t.Context(), dir))
	b, c := must(set.Frame(1)), must(set.Frame(2))
	if !slices.Equal(b.Image.Pixel(0, 0), slices.Repeat([]float32{300.0 / 65535}, 3)) || b.Alpha.Pix[0] != 1 || c.Alpha.Pix[0] != 0 {
		t.Errorf("got %v, and alphas %v and %v", b.Image.Pix, b.Alpha.Pix, c.Alpha.Pix)
	}
	put(dir, "d.png", flat(300, 1, 9))
	checkError(t, failure(Open(t.Context(), dir)), "a.png is 2 × 2", "d.png is 300 × 1", "imageset.Size")
	if shape := must(Open(t.Context(), dir, Fit(5, 3))).Shape(); shape != (Shape{5, 3, 3}) {
		t.Errorf("got %v", shape)
	}
	put(dir, "d.png", flat(2, 2, 9)[:45])
	checkError(t, failure(Open(t.Context(), dir)), "d.png", "truncated")
	checkError(t, failure(Open(t.Context(), dir, Size(0))), "0 × 0")
	checkError(t, failure(Open(t.Context(), t.TempDir())), "no PNG or JPEG")
	checkError(t, failure(Open(t.Context(), filepath.Join(dir, "a.png"))), "not a folder")
	checkError(t, failure(Open(t.Context(), "absent")), "absent", "no such file")
}

func TestATableBesideTheImagesGivesTheirFactors(t *testing.T) {
	dir := folderOf(t, "set/1.png", "set/2.png", "set/e\u0301.png")
	put(dir, "unrelated.csv", "observer,age\n1,30\n2,40\n")
	for content, want := range map[string][]string{
		"gloss,image\n2,1.png\n1,2.png\n3,\u00c9.PNG\n":                    {"2", "1", "3"},
		"stimulus;gloss\r\nC:\\lab\\set\\2.png;0,5\r\n./set/1.png;1,5\r\n": {"1.5", "0.5", ""},
		"gloss,id\n1,2\n2,1\n":                                 {"2", "1", ""},
		"file,gloss\n1.png,a\n2.png,b\n\u00e9,c\ngone.png,d\n": {"a", "b", "c"},
	} {
		put(dir, "labels.CSV", content)
		set := must(Open(t.Context(), dir))
		checkColumn(t, set, "gloss", want...)
		checkColumn(t, set, "image", "0", "1", "2")
	}
	for content, want := range map[string]string{
		"file,gloss\n1.png,a\n1.png,b\n":         "several rows",
		"file,gloss\n1.png,a\n22.png,b\n":        `"22.png" is not among`,
		"left,right\n1.png,2.png\n2.png,1.png\n": `both "left" and "right"`,
		"1.png,a\n2.png,b\n":                     "first row",
	} {
		put(dir, "labels.CSV", content)
		checkError(t, failure(Open(t.Context(), dir)), "labels.CSV", want, "NoFactors")
		must(Open(t.Context(), dir, NoFactors()))
	}
	put(dir, "labels.CSV", "1.png,a\n2.png,b\n")
	checkColumn(t, must(Open(t.Context(), dir, FactorsFrom("labels.CSV", table.Header("file", "gloss")))), "gloss", "a", "b", "")
	put(dir, "labels.CSV", "file,gloss\n1.png,a\n")
	put(dir, "more.tsv", "file\tsize\n1.png\t2\n")
	checkError(t, failure(Open(t.Context(), dir)), "both labels.CSV and more.tsv")
	put(dir, "other/1.png", flat(2, 2, 0))
	checkError(t, failure(Open(t.Context(), dir, FactorsFrom("more.tsv"))), "could be several images")
}

func TestLabelsSavedFromASpreadsheet(t *testing.T) {
	dir := folderOf(t, "a/007.png", "b/010.png", "b/Café.png")
	for content, want := range map[string][]string{
		"image,gloss\n10,low\n7,high\n":                                              {"high", "low", ""},
		"File;gloss\r\n007.png;gl\xe4nzend\r\n010;matt\r\nCaf\xe9.png;matt\r\n;\r\n": {"glänzend", "matt", "matt"},
		"File,gloss\r007.png,gl\x8anzend\r010,matt\rCaf\x8e.png,matt\r":              {"glänzend", "matt", "matt"},
	} {
		put(dir, "labels.csv", content)
		checkColumn(t, must(Open(t.Context(), dir)), "gloss", want...)
	}
	put(dir, "labels.csv", "file,image,folder\n007.png,apple,x\n010.png,plum,y\n")
	set := must(Open(t.Context(), dir))
	checkColumn(t, set, "image", "0", "1", "2")
	checkColumn(t, set, "folder", "a", "b", "b")
	checkColumn(t, set, "image_", "apple", "plum", "")
	checkColumn(t, set, "folder_", "x", "y", "")
	put(dir, "labels.csv", "file,gloss\n007.png,a\n\x83\x4a.png,b\n")
	checkError(t, failure(Open(t.Context(), dir)), "not in UTF-8")
}

func TestLabelsComeFromAWorkbookUnlessACSVFileHasThem(t *testing.T) {
	dir := folderOf(t, "a.png", "b.png")
	labels := table.New(table.Texts("Image name", "b", "a"), table.Texts("gloss", "low", "high"))
	check(labels.Write(filepath.Join(dir, "labels.xlsx")))
	put(dir, "~$labels.xlsx", "Excel's lock")
	put(dir, "budget.xlsx", "no workbook")
	put(dir, "other.csv", "x\n1\n")
	checkColumn(t, must(Open(t.Context(), dir)), "gloss", "high", "low")
	check(labels.Write(filepath.Join(dir, "copy.xlsx")))
	checkError(t, failure(Open(t.Context(), dir)), "both copy.xlsx and labels.xlsx")
	put(dir, "saved.csv", "file,gloss\na,some\nb,none\n")
	checkColumn(t, must(Open(t.Context(), dir)), "gloss", "some", "none")
}

func TestALabelTypedInTwoWaysIsPointedOutWithItsCure(t *testing.T) {
	defer func(usual *os.File) { os.Stderr = usual }(os.Stderr)
	dir := folderOf(t, "a.png", "b.png")
	put(dir, "labels.csv", "file,Material type\na,wood\nb,Wood\n")
	os.Stderr = must(os.Create(filepath.Join(t.TempDir(), "notes")))
	set := must(Open(t.Context(), dir))
	check(os.Stderr.Close())
	const cure = "Derive(\"Material type\", `lower(col(\"Material type\"))`)"
	if notes := string(must(os.ReadFile(os.Stderr.Name()))); !strings.Contains(notes, `both "wood" and "Wood"`) || !strings.Contains(notes, cure) {
		t.Errorf("the notes are %q", notes)
	}
	checkColumn(t, set.Derive("Material type", `lower(col("Material type"))`), "Material type", "wood", "wood")
	checkColumn(t, set, "Material type", "wood", "Wood")
}

func TestWhatIsLeftOutOfAFolderIsNamed(t *testing.T) {
	defer func(usual *os.File) { os.Stderr = usual }(os.Stderr)
	for name, want := range map[string]string{
		"IMG_2.HEIC": "leaves out 1 image", "labels.ods": "FactorsFrom", "labels.csv": "no column of labels.csv",
	} {
		dir := folderOf(t, "a.png")
		put(dir, name, "photo,gloss\nother,high\n")
		os.Stderr = must(os.Create(filepath.Join(t.TempDir(), "notes")))
		must(Open(t.Context(), dir))
		check(os.Stderr.Close())
		if notes := string(must(os.ReadFile(os.Stderr.Name()))); !strings.Contains(notes, want) || !strings.Contains(notes, name) {
			t.Errorf("with %s the notes are %q", name, notes)
		}
	}
	dir := t.TempDir()
	put(dir, "scan.tif", "")
	checkError(t, failure(Open(t.Context(), dir)), "only PNG and JPEG", "scan.tif")
	put(dir, "stimuli.zip", "")
	checkError(t, failure(Open(t.Context(), filepath.Join(dir, "stimuli.zip"))), "unpack it")
}

func TestAnExportStaysOutOfTheFolderThatItCameFrom(t *testing.T) {
	dir := folderOf(t, "photos/a.png")
	photos := must(Open(t.Context(), filepath.Join(dir, "photos")))
	small := must(photos.Head(1).Resize(t.Context(), 1, 1))
	checkError(t, small.Export(t.Context(), filepath.Join(dir, "photos", "new", "small")), "twice")
	check(small.Export(t.Context(), filepath.Join(dir, "small")))
	checkError(t, failure(photos.Map(t.Context(), nil)), "nil")
	checkError(t, failure(photos.MapFrames(t.Context(), nil)), "nil")
}
