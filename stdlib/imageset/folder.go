package imageset

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/fft"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/table"
)

const fileColumn, folderColumn = "file", "folder"

// A folder is a user's image files as they were when it was scanned.
type folder struct {
	dir     string
	info    os.FileInfo
	names   []string // below dir, with slashes
	leftOut []string // the images of other formats
	headers []img.Header
	hashes  [][sha256.Size]byte
}

func (f *folder) path(i int) string { return filepath.Join(f.dir, filepath.FromSlash(f.names[i])) }

func (o openSettings) openFolder(ctx context.Context, dir string) (*Set, error) {
	f, err := scanFolder(ctx, dir)
	if err != nil {
		return nil, err
	}
	exported, err := readExportNote(dir)
	if err != nil {
		return nil, err
	}
	factors, err := o.factorsOf(f, exported)
	if err != nil {
		return nil, err
	}
	var set *Set
	if exported.Passes && exported.Images == f.digest() && exists(filepath.Join(dir, passesFolder)) {
		set, err = exported.openPasses(ctx, dir, o.size)
	} else {
		set, err = f.decode(ctx, o.size)
	}
	if err != nil {
		return nil, err
	}
	if len(f.leftOut) > 0 {
		notify(f.otherFormats())
	}
	set = set.Named(nameOf(dir))
	set.Factors, set.source = factors, f.info
	return set, nil
}

func scanFolder(ctx context.Context, dir string) (*folder, error) {
	f := &folder{dir: dir}
	if err := f.list(ctx, ".", nil); err != nil {
		return nil, err
	}
	if len(f.names) == 0 && len(f.leftOut) > 0 {
		return nil, errors.New(f.otherFormats())
	}
	if len(f.names) == 0 {
		return nil, errors.New("it holds no PNG or JPEG files, and no " + manifestFile)
	}
	f.headers, f.hashes = make([]img.Header, len(f.names)), make([][sha256.Size]byte, len(f.names))
	// Times and sizes would be quicker to compare, but copying and unzipping keep old times.
	return f, each(ctx, "Checking "+nameOf(dir), len(f.names), func(i int) (err error) {
		if f.headers[i], err = img.ReadHeader(f.path(i)); err == nil {
			f.hashes[i], err = hashFile(f.path(i))
		}
		return err
	})
}

// notify tells the user of something that they may have expected of a folder, and did not get.
func notify(text string) { fmt.Fprintln(os.Stderr, "Note:", text) }

func (f *folder) otherFormats() string {
	return fmt.Sprintf("only PNG and JPEG files are read, which leaves out %s of %s, such as %s", spell.Count(len(f.leftOut), "image"), f.dir, f.leftOut[0])
}

// isHidden includes the file that Excel keeps beside an open workbook.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || name == "__MACOSX"
}

func isImageName(name string) bool {
	return endsIn(name, ".png", ".jpg", ".jpeg", ".jpe", ".jfif")
}

func endsIn(name string, endings ...string) bool {
	return slices.Contains(endings, strings.ToLower(path.Ext(name)))
}

// list adds the images in a subfolder and below. It follows links, but not back to where it has been.
func (f *folder) list(ctx context.Context, sub string, parents []os.FileInfo) error {
	dir := filepath.Join(f.dir, filepath.FromSlash(sub))
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() || slices.ContainsFunc(parents, func(p os.FileInfo) bool { return os.SameFile(p, info) }) {
		return ctx.Err() // a link to nothing, or to a file that is no image
	}
	if parents == nil {
		f.info = info
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return compareNaturally(a.Name(), b.Name()) })
	for _, entry := range entries {
		switch name := path.Join(sub, entry.Name()); {
		case isHidden(entry.Name()):
		case !entry.IsDir() && isImageName(name):
			f.names = append(f.names, name)
		case !entry.IsDir() && endsIn(name, ".heic", ".heif", ".avif", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".ppm", ".pgm", ".dng", ".exr", ".hdr"):
			f.leftOut = append(f.leftOut, name)
		case !entry.Type().IsRegular():
			if err := f.list(ctx, name, append(parents, info)); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// compareNaturally orders names by their letters whatever the case, and runs of digits by their value.
func compareNaturally(first, second string) int {
	const digits = "0123456789"
	a, b := strings.ToLower(first), strings.ToLower(second)
	for a != "" && b != "" {
		restA, restB := strings.TrimLeft(a, digits), strings.TrimLeft(b, digits)
		order := cmp.Compare(a[0], b[0])
		if len(restA) < len(a) && len(restB) < len(b) {
			numberA, numberB := strings.TrimLeft(a[:len(a)-len(restA)], "0"), strings.TrimLeft(b[:len(b)-len(restB)], "0")
			order = cmp.Or(cmp.Compare(len(numberA), len(numberB)), strings.Compare(numberA, numberB))
		} else {
			restA, restB = a[1:], b[1:]
		}
		if order != 0 {
			return order
		}
		a, b = restA, restB
	}
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(first, second))
}

func hashFile(path string) (sum [sha256.Size]byte, err error) {
	file, err := os.Open(path)
	if err != nil {
		return sum, err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return [sha256.Size]byte(hash.Sum(nil)), err
}

func digestOf(parts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, parts...)))
}

// digest identifies the files' content, in order.
func (f *folder) digest() string {
	hash := sha256.New()
	for _, sum := range f.hashes {
		hash.Write(sum[:])
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// common returns a header that every image can be brought to without loss.
func (f *folder) common(resized bool) (img.Header, error) {
	common := f.headers[0]
	for i, h := range f.headers {
		if !resized && (h.Width != common.Width || h.Height != common.Height) {
			return common, fmt.Errorf("%s is %d × %d pixels but %s is %d × %d; an option such as imageset.Size(128) crops and resizes them all",
				f.names[0], common.Width, common.Height, f.names[i], h.Width, h.Height)
		}
		if h.Space != img.SRGB {
			return common, fmt.Errorf("%s is a Radiance file in spite of its name", f.names[i])
		}
		common.Channels, common.Bits, common.Alpha = max(common.Channels, h.Channels), max(common.Bits, h.Bits), common.Alpha || h.Alpha
	}
	return common, nil
}

func (f *folder) decode(ctx context.Context, size *image.Point) (*Set, error) {
	common, err := f.common(size != nil)
	if err != nil {
		return nil, err
	}
	size = cmp.Or(size, &image.Point{common.Width, common.Height})
	recipe := Recipe{Name: nameOf(f.dir), Key: digestOf("folder", pixelsVersion, f.digest(), *size, common), Scenes: len(f.names), bytes: []img.Pass{}}
	if common.Bits == 8 {
		recipe.bytes = img.Passes()
	}
	if common.Alpha {
		recipe.Keep = []img.Pass{img.Alpha}
	}
	recipe.Draw = func(_ context.Context, i int) ([]Item, error) {
		// Large photographs take turns, so that many cores do not run out of memory.
		var memory fft.Memory
		defer memory.Release()
		memory.Reserve(10 * f.headers[i].Width * f.headers[i].Height)
		frame, err := img.ReadFrame(f.path(i))
		if err != nil {
			return nil, err
		}
		// Otherwise its new pixels would be cached under its old content.
		if hash, err := hashFile(f.path(i)); err != nil || hash != f.hashes[i] {
			return nil, fmt.Errorf("%s changed while it was being read; try again", f.path(i))
		}
		frame = fitFrame(frame, *size)
		frame.Image = withChannels(frame.Image, common.Channels)
		if common.Alpha && frame.Alpha == nil {
			frame.Alpha = img.New(size.X, size.Y, 1, img.Data).Offset(1)
		}
		return []Item{{Frame: frame}}, nil
	}
	return recipe.make(ctx)
}

// factors returns what the files' names tell.
func (f *folder) factors() *table.Table {
	factors := table.New(table.Range(imageColumn, len(f.names)), table.Texts(fileColumn, f.names...))
	folders := make([]string, len(f.names))
	for i, name := range f.names {
		if strings.Contains(name, "/") {
			folders[i] = path.Dir(name)
		}
	}
	if slices.Max(folders) == "" {
		return factors
	}
	return factors.Put(table.Texts(folderColumn, folders...))
}
