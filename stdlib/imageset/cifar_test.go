package imageset

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// publishedLayout gives each batch two images. In image n, the pixel at x, y has red x, green y and blue n.
func publishedLayout() map[string]string {
	files := map[string]string{"batches.meta.txt": "airplane\n"}
	for n := range 12 {
		record := make([]byte, 3073)
		record[0] = byte(n % 10)
		for at := range 1024 {
			record[1+at], record[1025+at], record[2049+at] = byte(at%32), byte(at/32), byte(n)
		}
		name := fmt.Sprintf("data_batch_%d.bin", n/2+1)
		if n >= 10 {
			name = "test_batch.bin"
		}
		files[name] += string(record)
	}
	return files
}

func packed(files map[string]string) string {
	var content bytes.Buffer
	compressed := gzip.NewWriter(&content)
	archive := tar.NewWriter(compressed)
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(files))) {
		check(archive.WriteHeader(&tar.Header{Name: "cifar-10-batches-bin/" + name, Size: int64(len(files[name]))}))
		must(archive.Write([]byte(files[name])))
	}
	check(archive.Close())
	check(compressed.Close())
	return content.String()
}

func TestCIFARIsReadPackedOrUnpacked(t *testing.T) {
	downloaded, unpacked := t.TempDir(), t.TempDir()
	put(downloaded, "cifar-10-binary.tar.gz", packed(publishedLayout()))
	for name, content := range publishedLayout() {
		put(unpacked, "cifar-10-batches-bin/"+name, content)
	}
	for _, path := range []string{downloaded, filepath.Join(downloaded, "cifar-10-binary.tar.gz"), unpacked, filepath.Join(unpacked, "cifar-10-batches-bin")} {
		emptyCache(t)
		set := must(OpenCIFAR10(t.Context(), path))
		checkColumn(t, set, "class", strings.Fields("airplane automobile bird cat deer dog frog horse ship truck airplane automobile")...)
		checkColumn(t, set.Where("part", "test"), "image", "10", "11")
		if got := must(set.At(7)).Pixel(30, 5); !slices.Equal(got, []float32{30.0 / 255, 5.0 / 255, 7.0 / 255}) {
			t.Errorf("%s gives the pixel %v", path, got)
		}
	}
}

func TestBadCIFARFilesNameTheirFault(t *testing.T) {
	emptyCache(t)
	with := func(name, content string) string {
		files := publishedLayout()
		if files[name] = content; content == "" {
			delete(files, name)
		}
		return packed(files)
	}
	good := packed(publishedLayout())
	for want, content := range map[string]string{
		"no .tar.gz":                         "<html>Not found</html>",
		"damaged":                            good[:len(good)/2],
		"invalid checksum":                   good[:len(good)-8] + strings.Repeat("\x00", 8),
		"no test_batch.bin":                  with("test_batch.bin", ""),
		"data_batch_2.bin is cut short":      with("data_batch_2.bin", strings.Repeat("\x00", 3073+100)),
		"image 1 of test_batch.bin has the ": with("test_batch.bin", strings.Repeat("\x00", 3073)+strings.Repeat("\x0a", 3073)),
		"more than 10000 images":             with("data_batch_1.bin", strings.Repeat("\x00", 3073*10_001)),
	} {
		dir := t.TempDir()
		put(dir, "cifar-10-binary.tar.gz", content)
		checkError(t, failure(OpenCIFAR10(t.Context(), dir)), dir, want)
	}
	checkError(t, failure(OpenCIFAR10(t.Context(), t.TempDir())), "not in the versions for Python")
	checkError(t, failure(OpenCIFAR10(t.Context(), filepath.Join(t.TempDir(), "absent"))), "no such file")
}
