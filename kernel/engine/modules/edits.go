package modules

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/kit"
)

// A source is the files of a package that can be edited, as they were when it was built.
type source struct {
	dir    string
	files  []string
	digest [sha256.Size]byte
	// stamp is what the file system last said of the files, and edited whether they then differed.
	stamp  string
	edited bool
}

func readSource(p kit.Listed) (*source, error) {
	s := &source{dir: p.Dir, files: p.Files()}
	s.stamp = s.takeStamp()
	var err error
	s.digest, err = s.takeDigest()
	return s, err
}

// takeStamp includes the folder, which changes when a file is added.
func (s *source) takeStamp() string {
	var stamp strings.Builder
	for _, name := range append([]string{"."}, s.files...) {
		if info, err := os.Stat(filepath.Join(s.dir, name)); err == nil {
			fmt.Fprintln(&stamp, name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp.String()
}

func (s *source) takeDigest() (digest [sha256.Size]byte, err error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return digest, err
	}
	hash := sha256.New()
	for _, entry := range entries {
		// Go ignores the names that editors give to their own files.
		if name := entry.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") && !strings.ContainsAny(name[:1], "._") {
			fmt.Fprintln(hash, name)
		}
	}
	for _, name := range s.files {
		content, err := os.ReadFile(filepath.Join(s.dir, name))
		if err != nil {
			return digest, err
		}
		fmt.Fprintln(hash, name, sha256.Sum256(content))
	}
	return [sha256.Size]byte(hash.Sum(nil)), nil
}

// changed reads the files only if the file system says that they were touched.
func (s *source) changed() bool {
	if stamp := s.takeStamp(); stamp != s.stamp {
		digest, err := s.takeDigest()
		s.stamp, s.edited = stamp, err != nil || digest != s.digest
	}
	return s.edited
}

// Stale returns a notice if the files of any loaded package have changed, or else "".
func (m *Importer) Stale() string {
	if len(m.history) == 0 {
		return ""
	}
	var edited []string
	for path, p := range m.held {
		if p.source != nil && p.fault == nil && p.source.changed() {
			edited = append(edited, path)
		}
	}
	if len(edited) == 0 {
		return ""
	}
	slices.Sort(edited)
	return editedNotice(strings.Join(edited, " and "))
}

func editedNotice(packages string) string {
	return "the source of " + packages + " has changed, but Go cannot unload the earlier code; to use the new, " + restart
}
