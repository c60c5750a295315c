//go:build !linux

package pages

func adviseHuge(_, _ uintptr) {}
