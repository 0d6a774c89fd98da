// Package editing opens a text in the tester's own editor, by way of a file. The text may be a client's data,
// so the file is private, and does not outlast belay.
package editing

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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

	text string // as it was written

	folder *userfile.TempFolder
	lock   *flock.Flock
}

// Create writes text to a file under an engagement's folder. For an engagement
// in memory that is "", and the file goes into the user's runtime folder or the temporary one.
func Create(engagement, name, text string) (*File, error) {
	f := &File{text: text}
	if err := f.create(engagement, name, text); err != nil {
		f.Remove()
		return nil, fmt.Errorf("nothing was changed, as the editor's file cannot be written (%w); free some space", err)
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

// Editor returns the command that edits the file. It goes through the shell as
// git does, so that $VISUAL or $EDITOR may hold arguments and quotes.
func (f *File) Editor() *exec.Cmd {
	editor := cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")))
	words := []string{"/bin/sh", "-c", cmp.Or(editor, "vi") + ` "$1"`, "editor"}
	if runtime.GOOS == "windows" {
		words = strings.Fields(cmp.Or(editor, "notepad"))
	}
	command := exec.Command(words[0], append(words[1:], f.Path)...)
	command.Stdin = os.Stdin // the terminal itself, and not the reader that package keyboard gives Bubble Tea
	return command
}

// Finish takes the outcome of Editor's command, returns the edited text, and removes the file.
func (f *File) Finish(err error) (string, error) {
	defer f.Remove()
	var saved []byte
	if err == nil {
		saved, err = userfile.Read(f.Path)
	}
	if err != nil {
		return "", fmt.Errorf("nothing was changed, as the editor failed (%w); set $VISUAL or $EDITOR to one that works", err)
	}
	// Editors add a line end to a file that had none, which would become a part of a request's body.
	if trimmed, added := strings.CutSuffix(string(saved), "\n"); added && !strings.HasSuffix(f.text, "\n") {
		return strings.TrimSuffix(trimmed, "\r"), nil
	}
	return string(saved), nil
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
