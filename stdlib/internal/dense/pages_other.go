//go:build !linux

package dense

func preferHugePages([]byte) {}
