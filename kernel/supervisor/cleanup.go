package supervisor

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

const folderPrefix = "sheen-kernel-"

// A folder is a kernel's private one for temporary files. It is locked for as long as the kernel
// lives, which tells it from one that was left behind.
type folder struct {
	path  string
	lock  *os.File
	swept chan struct{}
}

// newFolder also starts to remove the folders of kernels that could not remove their own.
func newFolder() (*folder, error) {
	parent, err := filepath.Abs(os.TempDir()) // cells can change folder
	if err != nil {
		return nil, err
	}
	for {
		path, err := os.MkdirTemp(parent, folderPrefix)
		if err != nil {
			return nil, err
		}
		lock, err := os.Open(path)
		if err == nil {
			_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) // where there are no locks, nothing is swept
			if _, err = os.Stat(path); err == nil {
				f := &folder{path, lock, make(chan struct{})}
				go f.sweep(parent)
				return f, nil
			}
			_ = lock.Close()
		}
		if !errors.Is(err, fs.ErrNotExist) { // else another kernel swept it before it was locked
			return nil, err
		}
	}
}

func (f *folder) sweep(parent string) {
	defer close(f.swept)
	entries, _ := os.ReadDir(parent) // some systems let nobody list it
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), folderPrefix) {
			continue
		}
		lock, err := os.OpenFile(filepath.Join(parent, entry.Name()), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_DIRECTORY, 0)
		if err != nil {
			continue
		}
		info, err := lock.Stat()
		ours := err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
		if ours && syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			_ = os.RemoveAll(lock.Name()) // the next kernel tries again
		}
		_ = lock.Close()
	}
}

func (f *folder) remove() error {
	<-f.swept
	defer f.lock.Close()
	return os.RemoveAll(f.path)
}

// startWarden starts a process that ends a worker's group and removes its folder when this process
// dies, however that happens. The worker cannot be relied on: it may have been killed too, or be stuck.
func startWarden(group int, tempDir string) (*exec.Cmd, error) {
	warden := exec.Command("/bin/sh", "-c", `trap "" INT TERM HUP; read line; kill -s KILL -- "-$1"; rm -rf -- "$2" || rm -rf -- "$2"`,
		"sheen-warden", strconv.Itoa(group), tempDir)
	warden.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := warden.StdinPipe(); err != nil {
		return nil, err
	}
	return warden, warden.Start()
}
