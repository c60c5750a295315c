package psy

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func errorOf(_ any, err error) error { return err }

// patches gives images whose corner pixel is their factor "grey", in groups of so many.
func patches(count, perGroup, size int) *imageset.Set {
	images, greys := make([]*img.Image, count), make([]int, count)
	for i := range images {
		greys[i], images[i] = 10+2*i, img.New(size, size, 3, img.SRGB)
		for at := range size * size {
			if at%size*(at/size)%7 < 4 {
				copy(images[i].Pix[3*at:], []float32{float32(greys[i]) / 255, float32(at%size) / float32(size), 0.4})
			}
		}
	}
	factors := table.New(table.Ints("grey", greys...), table.Range("n", count)).With("per", perGroup).Derive("group", "floor(n / per)")
	return must(imageset.Of(images...)).WithFactors(factors.Select("grey", "group"))
}

// withoutJSPsych lets a test of the server run with no network.
func withoutJSPsych(t *testing.T) {
	usual := readJSPsych
	readJSPsych = func(context.Context) (map[string][]byte, error) { return nil, nil }
	t.Cleanup(func() { readJSPsych = usual })
}

func closing(t *testing.T, s *Session) *Session {
	t.Cleanup(s.Close)
	return s
}

func send(method, address string, body any) (status int, content string, err error) {
	request := must(http.NewRequest(method, address, bytes.NewReader(must(json.Marshal(body)))))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	return response.StatusCode, string(read), err
}

// pageAt returns what a browser would be told.
func pageAt(t *testing.T, link string) (data pageData, page string) {
	t.Helper()
	_, page, err := send(http.MethodGet, link, nil)
	check(t, err)
	check(t, json.Unmarshal([]byte(regexp.MustCompile(`id="experiment">(.*?)</script>`).FindStringSubmatch(page)[1]), &data))
	return data, page
}

func keyOf(observer int) string {
	return strings.Repeat(string([]byte{'a' + byte(observer%26), 'a' + byte(observer/26%26), 'a' + byte(observer/676)}), 10)
}

func (data pageData) report(observer, step int, given ...int) report {
	schedule := observer % len(data.Schedules)
	return report{keyOf(observer), data.Schedules[schedule][step], reply{Schedule: schedule, Step: step, Answer: given, RT: 0.5}}
}

func post(t *testing.T, link string, body any, want int) string {
	t.Helper()
	status, content, err := send(http.MethodPost, link+"answers", body)
	if status != want {
		t.Fatalf("got %d %s %v, want %d", status, content, err, want)
	}
	return content
}

func rowsAsText(responses *table.Table, columns ...string) (rows []string) {
	for i := range responses.Len() {
		var cells []string
		for _, name := range columns {
			cells = append(cells, responses.Col(name).Text(i))
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return rows
}
