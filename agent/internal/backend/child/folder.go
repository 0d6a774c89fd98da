package child

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// abandonedAfter is far longer than any program needs its folder.
const abandonedAfter = 24 * time.Hour

// A Folder is a private temporary folder for one run of a program. It is deleted even if belay is killed.
type Folder struct {
	Path    string
	dismiss func() // ends the process that would delete it
}

// NewFolder makes a folder whose name starts with prefix. It first deletes the
// abandoned ones that a power failure leaves, or on Windows a kill.
func NewFolder(prefix string) (*Folder, error) {
	removeAbandoned(prefix)
	path, err := os.MkdirTemp("", prefix)
	if err != nil {
		return nil, err
	}
	dismiss, err := removeAfterBelay(path)
	if err != nil {
		_ = os.Remove(path) // it is empty
		return nil, err
	}
	return &Folder{path, dismiss}, nil
}

// Remove deletes the folder.
func (f *Folder) Remove() error {
	defer f.dismiss()
	return os.RemoveAll(f.Path)
}

// removeAbandoned reports no errors, as they are about other users' folders and do not hinder the run.
func removeAbandoned(prefix string) {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		// os.MkdirTemp ends a name with digits, and any other is not belay's.
		suffix, named := strings.CutPrefix(entry.Name(), prefix)
		if !named || suffix == "" || strings.Trim(suffix, "0123456789") != "" || !entry.IsDir() {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(filepath.Join(os.TempDir(), entry.Name()))
		}
	}
}
