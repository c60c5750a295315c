package wholefile

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

func TestAMissingFolderIsNamed(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "figures")
	if err := Write(filepath.Join(folder, "one.pdf"), nil); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "folder "+folder+":") {
		t.Error(err)
	}
}
