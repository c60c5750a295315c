package jupyter

import (
	"runtime"
	"strings"
)

// How the kernel introduces itself, in its kernelspec, its replies and the notebooks it runs.
const (
	KernelName      = "sheen"
	DisplayName     = "Go (sheen)"
	Language        = "go"
	Version         = "0.1.0"
	ProtocolVersion = "5.5"
)

// LanguageInfo describes Go to front ends, which also save it in a notebook's metadata.
func LanguageInfo() map[string]any {
	return map[string]any{
		"name":            Language,
		"version":         strings.TrimPrefix(runtime.Version(), "go"),
		"mimetype":        "text/x-go",
		"file_extension":  ".go",
		"pygments_lexer":  "go",
		"codemirror_mode": "go",
	}
}

func kernelInfo() object {
	return object{
		"status":                 "ok",
		"protocol_version":       ProtocolVersion,
		"implementation":         KernelName,
		"implementation_version": Version,
		"language_info":          LanguageInfo(),
		"banner":                 "sheen " + Version + ", " + runtime.Version(),
		"debugger":               false,
		"supported_features":     []string{},
		"help_links":             []object{{"text": "Go Reference", "url": "https://go.dev/ref/spec"}},
	}
}
