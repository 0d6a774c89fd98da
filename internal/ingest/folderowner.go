package ingest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"belay/internal/userfile"
)

// ownerFile names the engagement that a watched folder feeds. Without it, a
// folder in the main settings would bring one client's traffic to every other.
const ownerFile = ".belay-engagement"

// checkOwner refuses a folder that feeds another engagement.
func (f *Folder) checkOwner() error {
	path := filepath.Join(f.path, ownerFile)
	written, err := userfile.Read(path)
	owner := strings.TrimSpace(string(written))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("cannot tell whose the watched folder is: %w; make that file readable", err)
	case f.store.Dir() != "" && strings.EqualFold(owner, filepath.Base(f.store.Dir())):
		return nil
	}
	return fmt.Errorf("the watched folder holds the exports of the engagement %q, so they are not imported here; "+
		"set burp.watch to another folder in this engagement's settings, or delete %s to hand it over", owner, path)
}

// claim makes the folder this engagement's, unless another was first. A store in memory writes nothing, and a folder may be read-only.
func (f *Folder) claim() error {
	if f.store.Dir() == "" {
		return nil
	}
	err := userfile.WriteNew(filepath.Join(f.path, ownerFile), func(w io.Writer) error {
		_, err := fmt.Fprintln(w, filepath.Base(f.store.Dir()))
		return err
	})
	if err != nil {
		return f.checkOwner()
	}
	return nil
}
