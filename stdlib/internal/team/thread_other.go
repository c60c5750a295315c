//go:build !amd64 && !arm64

package team

func flushDenormals() uint64 { return 0 }

func setFloatMode(uint64) {}

func pause() {}
