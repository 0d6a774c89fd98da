package lab

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// A Folder is the temporary home of one application, in which its programs run.
type Folder struct {
	t        testing.TB
	path     string
	asNobody bool
}

// NewFolder returns an empty folder that is removed when the test ends.
func NewFolder(t testing.TB) *Folder {
	t.Helper()
	// Not t.TempDir, which no other user can enter, and whose path can be too long for a socket.
	path, err := os.MkdirTemp("", "lab")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(path)) })
	return &Folder{t: t, path: path}
}

// Path returns the absolute path of a name in the folder.
func (f *Folder) Path(name string) string { return filepath.Join(f.path, name) }

// Copy copies a tree of files to a name in the folder.
func (f *Folder) Copy(name string, files fs.FS) {
	f.t.Helper()
	must(f.t, os.CopyFS(f.Path(name), files))
}

// Write creates or replaces a file.
func (f *Folder) Write(name, content string) {
	f.t.Helper()
	must(f.t, os.MkdirAll(filepath.Dir(f.Path(name)), 0o700))
	must(f.t, os.WriteFile(f.Path(name), []byte(content), 0o600))
}

// WriteJSON is Write for a value as JSON.
func (f *Folder) WriteJSON(name string, value any) {
	f.t.Helper()
	content, err := json.Marshal(value)
	must(f.t, err)
	f.Write(name, string(content))
}

// Read returns the content of a file.
func (f *Folder) Read(name string) string {
	f.t.Helper()
	content, err := os.ReadFile(f.Path(name))
	must(f.t, err)
	return string(content)
}

// DropRoot gives the folder as it is now to the user nobody, who then runs its programs. It does nothing unless root calls it.
func (f *Folder) DropRoot() {
	f.t.Helper()
	if os.Geteuid() != 0 {
		return
	}
	f.asNobody = true
	must(f.t, filepath.WalkDir(f.path, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, nobody, nobody)
	}))
}
