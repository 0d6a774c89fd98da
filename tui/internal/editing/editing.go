// Package editing holds a text in a file while the tester's editor has it. The text may be a client's data,
// so the file is private, and does not outlast belay.
package editing

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
)

const (
	folderPrefix = "belay-edit-"
	// Each belay that has a file open holds this lock, shared, in the engagement's folder.
	lockName = "edit.lock"
)

// A File stands in a folder of its own, which also takes the editor's swap and backup files.
type File struct {
	Path string

	folder   string
	lock     *flock.Flock
	remover  *exec.Cmd
	lifeline io.Closer // the remover's input, which the system closes if belay is killed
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
	f.folder, err = os.MkdirTemp(cmp.Or(engagement, os.Getenv("XDG_RUNTIME_DIR")), folderPrefix)
	if engagement == "" && (errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrPermission)) { // as after su
		f.folder, err = os.MkdirTemp("", folderPrefix)
	}
	if err != nil {
		return err
	}
	if err := f.startRemover(); err != nil {
		return err
	}
	f.Path = filepath.Join(f.folder, name)
	return os.WriteFile(f.Path, []byte(text), 0o600)
}

// startRemover starts a shell that removes the folder once belay is gone, and outlives a closing pane to do so.
func (f *File) startRemover() (err error) {
	if runtime.GOOS == "windows" {
		return nil
	}
	f.remover = exec.Command("/bin/sh", "-c", `trap '' HUP INT QUIT TERM TSTP; read -r _; command -p rm -rf -- "$1"`, "belay-remover", f.folder)
	if f.lifeline, err = f.remover.StdinPipe(); err != nil {
		return err
	}
	return f.remover.Start()
}

// Remove deletes the file and its folder.
func (f *File) Remove() {
	_ = os.RemoveAll(f.folder) // Sweep gets what an editor still holds open
	if f.lifeline != nil {
		_ = f.lifeline.Close()
		_ = f.remover.Wait()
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
