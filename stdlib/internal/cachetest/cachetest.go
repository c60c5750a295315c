// Package cachetest keeps tests and examples out of the user's cache.
package cachetest

import (
	"log"
	"os"
	"testing"
)

// Run runs a package's tests with a cache that is empty at first and is then removed.
func Run(m *testing.M) {
	dir, err := os.MkdirTemp("", "sheen-test-cache")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := os.Setenv("SHEEN_CACHE", dir); err != nil {
		log.Panic(err)
	}
	m.Run()
}
