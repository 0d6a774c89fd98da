// Package editing holds a text in a file while the tester's editor has it. The text may be a client's data,
// so the file is private, and does not outlast belay.
package editing

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"belay/internal/userfile"
)

const (
	folderPrefix = "belay-edit-"
	// Each belay that has a file open holds this lock, shared, in the engagement's folder.
	lockName = "edit.lock"
)

// A File stands in a folder of its own, which also takes the editor's swap and backup files.
type File struct {
	Path string

	folder *userfile.TempFolder
	lock   *flock.Flock
}

// Create writes text to a file under an engagement's folder. For an engagement
// in memory that is "", and the file goes into the user's runtime folder or the temporary one.
func Create(engagement, name, text string) (*File, error) {
	f := &File{}
	if err := f.create(engagement, name, text); err != nil {
		f.Remove()
		return nil, err
	}
	return f, nil
}

func (f *File) create(engagement, name, text string) (err error) {
	if engagement != "" {
		f.lock = flock.New(filepath.Join(engagement, lockName))
		if err := f.lock.RLock(); err != nil {
			return err
		}
	}
	f.folder, err = userfile.NewTempFolder(cmp.Or(engagement, os.Getenv("XDG_RUNTIME_DIR")), folderPrefix)
	if engagement == "" && (errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrPermission)) { // as after su
		f.folder, err = userfile.NewTempFolder("", folderPrefix)
	}
	if err != nil {
		return err
	}
	f.Path = filepath.Join(f.folder.Path, name)
	return os.WriteFile(f.Path, []byte(text), 0o600)
}

// Remove deletes the file and its folder.
func (f *File) Remove() {
	if f.folder != nil {
		_ = f.folder.Remove() // Sweep gets what an editor still holds open
	}
	if f.lock != nil {
		_ = f.lock.Unlock()
	}
}

// Sweep removes the files that a power failure left in an engagement's folder, unless another belay is editing one.
func Sweep(engagement string) {
	entries, _ := os.ReadDir(engagement)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), folderPrefix) {
			continue
		}
		lock := flock.New(filepath.Join(engagement, lockName))
		if unused, _ := lock.TryLock(); unused {
			_ = os.RemoveAll(filepath.Join(engagement, entry.Name()))
			_ = lock.Unlock()
		}
	}
}
