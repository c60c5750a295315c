// Package data fetches published data, checks it and keeps it in a cache.
//
// [Zenodo] opens any record on Zenodo. [Fetch] gets a data set that sheen's notebooks use, by name,
// and [FetchProbe] a light probe.
package data

import (
	"context"

	"github.com/sheen-lab/sheen/stdlib/download"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Sets lists the data sets that [Fetch] knows: their name, description, url and licence.
func Sets() *table.Table {
	var names, descriptions, urls, licences []string
	for _, set := range download.Sets() {
		names, descriptions = append(names, set.Name), append(descriptions, set.Description)
		urls, licences = append(urls, set.URL), append(licences, set.Licence)
	}
	return table.New(table.Texts("name", names...), table.Texts("description", descriptions...),
		table.Texts("url", urls...), table.Texts("licence", licences...))
}

// Fetch returns a folder that holds the named data set. It looks in $SHEEN_DATA/<name>, then in
// the cache, and uses the network only if neither has it. Treat the folder as read-only.
func Fetch(ctx context.Context, name string) (dir string, err error) {
	return download.Fetch(ctx, name)
}

// ProbeNames lists the twenty panoramas of the data set "light-probes".
func ProbeNames() []string { return download.ProbeNames() }

// FetchProbe returns the path of a CC0 panorama of 1024 × 512 pixels, a Radiance file. The name is
// one of [ProbeNames], or the id of any HDRI on polyhaven.com, such as "studio_small_08". It looks
// for $SHEEN_DATA/light-probes/<name>.hdr, then in the cache, and only then uses the network.
func FetchProbe(ctx context.Context, name string) (path string, err error) {
	return download.Probe(ctx, name)
}
