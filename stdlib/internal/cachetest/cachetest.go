// Package cachetest keeps tests and examples out of the user's cache.
package cachetest

import (
	"errors"
	"log"
	"os"
	"testing"
)

// Run runs a package's tests with a cache that is empty at first and is then removed.
// A test that starts its own program again shares its cache with that process.
func Run(m *testing.M) {
	const isolated = "SHEEN_TEST_CACHE_IS_SET"
	if os.Getenv(isolated) != "" {
		m.Run()
		return
	}
	dir, err := os.MkdirTemp("", "sheen-test-cache")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := errors.Join(os.Setenv("SHEEN_CACHE", dir), os.Setenv(isolated, "1")); err != nil {
		log.Panic(err)
	}
	m.Run()
}
