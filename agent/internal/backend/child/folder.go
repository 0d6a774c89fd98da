package child

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"belay/internal/tempfolder"
)

// abandonedAfter is far longer than any program needs its folder.
const abandonedAfter = 24 * time.Hour

// NewFolder makes the folder for one run of a program, with a name that starts with prefix.
// It first deletes the abandoned ones that a power failure leaves, or on Windows a kill.
func NewFolder(prefix string) (*tempfolder.Folder, error) {
	removeAbandoned(prefix)
	return tempfolder.New("", prefix)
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
