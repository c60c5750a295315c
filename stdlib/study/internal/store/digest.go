package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// maxDepth ends the walk of a folder that links to itself.
const maxDepth = 32

// DigestOf stands for the content of a file, or of a folder without its hidden files. It follows
// links, and leaves out the studies in a folder. A study itself is known by its list and its jobs' ends.
func DigestOf(ctx context.Context, path string) (string, error) {
	list, err := Folder(path).ReadList()
	if err != nil {
		return digestOf(ctx, path, 0)
	}
	hash := sha256.New()
	for _, entry := range list.Jobs {
		outcome, _ := Folder(path).Job(entry.Key).Outcome()
		fmt.Fprintf(hash, "%#v %s\n", entry, outcome.State)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16]), nil
}

func digestOf(ctx context.Context, path string, depth int) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case ctx.Err() != nil:
		return "", ctx.Err()
	case depth > maxDepth:
		return "", fmt.Errorf("%s is more than %d folders deep", path, maxDepth)
	case !info.IsDir() && !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is neither a file nor a folder", path)
	}
	hash := sha256.New()
	if info.IsDir() {
		err = listDigests(ctx, hash, path, depth)
	} else {
		err = copyFile(hash, path)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16]), err
}

func listDigests(ctx context.Context, w io.Writer, folder string, depth int) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if _, err := Folder(path).ReadList(); err == nil || entry.Name()[0] == '.' {
			continue
		}
		digest, err := digestOf(ctx, path, depth+1)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%q %s\n", entry.Name(), digest)
	}
	return err
}

func copyFile(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

// Within returns the file that a path names for a program that works in some folder.
func Within(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}
