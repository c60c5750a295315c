package data

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/cache"
)

const probesSet = "light-probes"

// The copies of Poly Haven's panoramas that Poimandres keeps, at fixed commits.
const (
	assets     = "https://raw.githubusercontent.com/pmndrs/assets/d8709a9b11247dc51b72bb32fade56048807d868/src/hdri/"
	dreiAssets = "https://raw.githubusercontent.com/pmndrs/drei-assets/456060a26bbeb8fdf79326f224b6d99b8bcce736/hdri/"
)

// These are variables so that tests can serve their own.
var (
	polyHaven    = "https://api.polyhaven.com"
	pinnedProbes = []File{
		{"apartment.hdr", 1476953, "md5:eb75d6df7d824e83940e2c7f2ef65c70", assets + "apartment.hdr"},
		{"bridge.hdr", 1603137, "md5:f48017a736795695691baddeb761f5e8", assets + "bridge.hdr"},
		{"city.hdr", 1540678, "md5:d568c71e3cf00329f3ca32582f99338b", assets + "city.hdr"},
		{"dawn.hdr", 1475077, "md5:fcefd321c51b468ead9d5e1a369a3735", assets + "dawn.hdr"},
		{"esplanade.hdr", 1667276, "md5:375181a19c870eb048c0751a468396d4", assets + "esplanade.hdr"},
		{"forest.hdr", 1911073, "md5:d7676fa11b7a6c4cc3333ac6505e08d2", assets + "forest.hdr"},
		{"hall.hdr", 1725266, "md5:2d8c98f2e75647367251284d9692a91a", assets + "hall.hdr"},
		{"immenstadter_horn.hdr", 1720005, "md5:00245b7bdbdaae950af982308330f68c", dreiAssets + "immenstadter_horn_1k.hdr"},
		{"lab.hdr", 1632977, "md5:f33b46693c0bb1e9c0d3db92b514c9b9", assets + "lab.hdr"},
		{"lobby.hdr", 1524050, "md5:937ea0620f22d026a14710f2e1343498", assets + "lobby.hdr"},
		{"night.hdr", 1745132, "md5:4a760813214ec4d97da8e1739bb616a5", assets + "night.hdr"},
		{"park.hdr", 1588504, "md5:1e78936ef17cc1dabaebd4e0bc776e47", assets + "park.hdr"},
		{"sky.hdr", 1435119, "md5:c69498687e876bf68d2a8b8a62234eb9", assets + "sky.hdr"},
		{"studio.hdr", 1680234, "md5:1f56bfdcd2c375457adecfb3fb2f3a59", assets + "studio.hdr"},
		{"sunrise.hdr", 1500948, "md5:101e62113705da89b6fa2299385ce801", assets + "sunrise.hdr"},
		{"sunset.hdr", 1489784, "md5:a510d873e992bbcd01c93fea6142937b", assets + "sunset.hdr"},
		{"venice.hdr", 1451415, "md5:beddcd00c61e7c14ddb1e1e1df71d939", assets + "venice.hdr"},
		{"venice_sunset.hdr", 1397783, "md5:704548cc835be5bb43bbb280395869e7", dreiAssets + "venice_sunset_1k.hdr"},
		{"warehouse.hdr", 1672140, "md5:ab2931b0191b050b97b1e08ab67b0fb0", assets + "warehouse.hdr"},
		{"workshop.hdr", 1701427, "md5:8b02073c41a075417933bff1946422b6", assets + "workshop.hdr"},
	}
)

// ProbeNames lists the twenty panoramas of the data set "light-probes".
func ProbeNames() []string {
	names := make([]string, len(pinnedProbes))
	for i, file := range pinnedProbes {
		names[i] = strings.TrimSuffix(file.Name, ".hdr")
	}
	return names
}

// FetchProbe returns the path of a CC0 panorama of 1024 × 512 pixels, a Radiance file. The name is
// one of [ProbeNames], or the id of any HDRI on polyhaven.com, such as "studio_small_08". It looks
// for $SHEEN_DATA/light-probes/<name>.hdr, then in the cache, and only then uses the network.
func FetchProbe(ctx context.Context, name string) (path string, err error) {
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
	label := cache.Label{Kind: "light probe", Title: name, Name: "probes/" + name + ".hdr"}
	return cached(ctx, label, func(staging string) error {
		file, err := findProbe(ctx, name)
		if err != nil {
			return err
		}
		return file.download(ctx, staging)
	})
}

func probeHint() string {
	return "give the id of an HDRI on polyhaven.com, or one of " + strings.Join(ProbeNames(), ", ")
}

func findProbe(ctx context.Context, name string) (File, error) {
	if i := slices.Index(ProbeNames(), name); i >= 0 {
		return pinnedProbes[i], nil
	}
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

func downloadProbes(ctx context.Context, dir string) error {
	for _, name := range ProbeNames() {
		path, err := cachedProbe(ctx, name)
		if err != nil {
			return err
		}
		if err := copyInto(ctx, dir, name+".hdr", path); err != nil {
			return err
		}
	}
	return nil
}

func copyInto(ctx context.Context, dir, name, path string) error {
	return save(ctx, dir, name, func() (io.ReadCloser, error) { return os.Open(path) })
}
