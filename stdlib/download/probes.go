package download

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/cache"
)

const probesSet = "light-probes"

// polyHaven is a variable so that tests can serve their own.
var polyHaven = "https://api.polyhaven.com"

// ProbeNames lists the twenty panoramas of the data set "light-probes".
func ProbeNames() []string {
	var names []string
	for _, file := range pinned(probesSet) {
		names = append(names, strings.TrimSuffix(file.Name, ".hdr"))
	}
	return names
}

// Probe returns the path of a panorama, from $SHEEN_DATA, the cache or the network, in that order.
func Probe(ctx context.Context, name string) (path string, err error) {
	if !regexp.MustCompile(`^\w[\w-]{0,99}$`).MatchString(name) {
		return "", fmt.Errorf("%.100q is not the name of a light probe; %s", name, probeHint())
	}
	local, err := LocalDir()
	if err != nil {
		return "", err
	}
	if path = filepath.Join(local, probesSet, name+".hdr"); local != "" && cache.Present(path) {
		return path, nil
	}
	path, err = cachedProbe(ctx, name)
	if unreachable(err) {
		return "", fmt.Errorf("fetching the light probe %[1]s: %[2]w\nTo work offline, put it at $SHEEN_DATA/%[3]s/%[1]s.hdr; "+
			"`sheen data fetch DIR %[3]s` fetches the twenty named ones", name, err, probesSet)
	}
	if err != nil {
		return "", fmt.Errorf("fetching the light probe %s: %w", name, err)
	}
	return path, nil
}

func cachedProbe(ctx context.Context, name string) (string, error) {
	if i := slices.Index(ProbeNames(), name); i >= 0 {
		return pinned(probesSet)[i].Download(ctx)
	}
	label := cache.Label{Kind: "light probe", Title: name, Name: "probes/" + name + ".hdr"}
	return cached(ctx, label, func(staging string) error {
		file, err := findProbe(ctx, name)
		if err != nil {
			return err
		}
		return file.downloadAlone(ctx, staging)
	})
}

func probeHint() string {
	return "give the id of an HDRI on polyhaven.com, or one of " + strings.Join(ProbeNames(), ", ")
}

func findProbe(ctx context.Context, name string) (File, error) {
	body, err := getJSON(ctx, polyHaven+"/files/"+name)
	if err != nil && !unreachable(err) && ctx.Err() == nil {
		err = fmt.Errorf("%w; %s", err, probeHint())
	}
	if err != nil {
		return File{}, err
	}
	var answer struct {
		HDRI map[string]map[string]struct { // by resolution and format
			URL, MD5 string
			Size     int64
		}
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return File{}, fmt.Errorf("the answer of %s cannot be read: %w", polyHaven, err)
	}
	const largest = 100 << 20 // fifty times what such a file needs
	found := answer.HDRI["1k"]["hdr"]
	if found.URL == "" || found.Size < 1 || found.Size > largest {
		return File{}, fmt.Errorf("%s has no panorama of that name; %s", polyHaven, probeHint())
	}
	return File{name + ".hdr", found.Size, "md5:" + found.MD5, found.URL}, nil
}
